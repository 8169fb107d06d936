"""The errors that cistore raises on purpose. Each message names its cause and a fix."""

from collections.abc import Iterator
from contextlib import contextmanager

from cistore.passwords import without_passwords


class CistoreError(Exception):
    """The root of all cistore's errors. The store is as it was before the failed call."""

    def __init__(self, message: str) -> None:
        super().__init__(without_passwords(message))


class InputError(CistoreError):
    """A file, statement, name or option that cannot be used."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.message = without_passwords(message)
        self.line = line
        self.file: str | None = None

    def __str__(self) -> str:
        line = f"line {self.line}" if self.line else None
        place = ", ".join(part for part in (self.file, line) if part)
        return f"{place}: {self.message}" if place else self.message


class LimitError(InputError):
    """Input, or work, past a documented limit."""


class SourceError(CistoreError):
    """Data that stays where it is cannot be reached, or has changed."""


class StoreError(CistoreError):
    """The store cannot be opened, read or written."""


@contextmanager
def located(*, file: object = None, line: int | None = None) -> Iterator[None]:
    """Give the input errors raised inside a file or a line, where they have none."""
    try:
        yield
    except InputError as error:
        if file is not None:
            error.file = error.file or without_passwords(str(file))
        error.line = error.line or line
        raise
