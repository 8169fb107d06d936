"""The form in which names of structures, variables and states are kept, and their order."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from cistore.errors import InputError
from cistore.model import limits
from cistore.model.spelling import NAMES_CACHED, quoted

_DIGITS = re.compile(r"([0-9]+)")


def repaired(text: str) -> str:
    """Under an ASCII locale, the UTF-8 bytes of an argument arrive as surrogates."""
    try:
        return text.encode("utf-8", "surrogateescape").decode("utf-8")
    except UnicodeError:
        raise InputError(f"{quoted(text)} is not valid Unicode text.") from None


def clean(text: str) -> str:
    """The form in which a name or a state is kept: trimmed, in Unicode NFC."""
    name = unicodedata.normalize("NFC", repaired(text).strip())
    if not name:
        raise InputError("a name is empty.")
    if "\0" in name:
        raise InputError(f"{quoted(name)} holds a NUL character.")
    limits.require_at_most(len(name), limits.NAME_CHARACTERS, "characters in a name")
    return name


@lru_cache(maxsize=NAMES_CACHED)
def natural_key(name: str) -> tuple[tuple[str | int, ...], str]:
    """A sort key that puts v2 before v10."""
    parts = _DIGITS.split(name.casefold())
    # The split puts the runs of digits in the odd places.
    return tuple(int(part) if i % 2 else part for i, part in enumerate(parts)), name


def in_order(names: Iterable[str]) -> list[str]:
    """The names sorted as people sort them: whatever their case, and with v2 before v10."""
    return sorted(names, key=natural_key)


def first_repeat(names: Iterable[str]) -> str | None:
    """The first name that comes a second time, if any does."""
    seen: set[str] = set()
    for name in names:
        if name in seen:
            return name
        seen.add(name)
    return None


def clean_note(text: str) -> str:
    """The form in which a note is kept: one line, so that it can follow its statement in a file."""
    note = " ".join(unicodedata.normalize("NFC", repaired(text)).replace("\0", " ").split())
    limits.require_at_most(len(note), limits.NOTE_CHARACTERS, "characters in a note")
    return note
