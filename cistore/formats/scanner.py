"""A cursor over text, for the formats that are written in tokens."""

import re
from typing import NoReturn

from cistore.errors import InputError
from cistore.model.spelling import quoted


class Scanner:
    """`token` matches one token, and `skipped` the blanks and comments between two."""

    def __init__(self, text: str, token: str, skipped: str, start: int = 0) -> None:
        self._text = text
        self._token = re.compile(rf"{token}|\S|\Z", re.DOTALL)
        self._skipped = re.compile(rf"(?:\s+|{skipped})*+", re.DOTALL | re.MULTILINE)
        self._line = 1
        self._lines_counted_to = 0
        self._move_to(start)

    def _move_to(self, position: int) -> None:
        gap = self._skipped.match(self._text, position)
        assert gap is not None
        self._position = gap.end()

    @property
    def line(self) -> int:
        """The line of the next token."""
        self._line += self._text.count("\n", self._lines_counted_to, self._position)
        self._lines_counted_to = self._position
        return self._line

    def peek(self) -> str:
        """The next token, which is empty at the end of the text."""
        token = self._token.match(self._text, self._position)
        assert token is not None
        return token.group()

    def take(self, what: str = "more") -> str:
        """Pass over the next token, and give it. `what` is named as missing if the text has
        ended."""
        token = self.peek()
        if not token:
            self.fail(what)
        self._move_to(self._position + len(token))
        return token

    def accept(self, token: str) -> bool:
        """Pass over the token, in either case, if it comes next."""
        is_next = self.peek().lower() == token
        if is_next:
            self.take()
        return is_next

    def expect(self, token: str) -> None:
        """Pass over the token, or raise an error if another comes next."""
        if not self.accept(token):
            self.fail(quoted(token))

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Pass over whatever the pattern matches here."""
        if match := pattern.match(self._text, self._position):
            self._move_to(match.end())
        return match

    def fail(self, expected: str) -> NoReturn:
        """Raise an error that sets what was expected against the next token."""
        token = self.peek()
        shown = quoted(token[:40]) if token else "the end of the file"
        raise InputError(f"expected {expected}, but found {shown}.", self.line)
