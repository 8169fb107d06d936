"""The log of changes, and where a statement came from."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from cistore.model.display import Displayed


@dataclass(frozen=True)
class Change:
    """A row of `change_log`. `changed_at` is in UTC."""

    change: int
    structure: str
    changed_at: datetime
    author: str
    command: str
    summary: str


class Changes(list[Change], Displayed):
    """Changes, the newest first."""


@dataclass(frozen=True)
class Undone:
    """The change that was taken back."""

    undone: Change


@dataclass(frozen=True)
class Edited:
    """What `copy` or `rename` did to the structure that now has this name."""

    structure: str
    summary: str
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Origin:
    """The change that stated a statement, and why it is believed."""

    change: int
    author: str
    changed_at: datetime
    note: str | None = None

    def __str__(self) -> str:
        stamp = f"{self.author}, {self.changed_at:%Y-%m-%d}, change {self.change}"
        return f"{stamp}: {self.note}" if self.note else stamp
