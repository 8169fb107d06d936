"""Names of structures, variables and states: cleaning, order, quoting and suggestions."""

import difflib
import json
import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache

from cistore.errors import InputError
from cistore.model import limits

BARE_CHARACTER = r'[^\s,;|(){}"“”#=:\\⟂⊥⫫∅]'
_BARE = re.compile(f"{BARE_CHARACTER}+")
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


@lru_cache(maxsize=2**16)
def natural_key(name: str) -> tuple[tuple[str | int, ...], str]:
    """A sort key that puts v2 before v10."""
    parts = _DIGITS.split(name.casefold())
    return tuple(int(part) if i % 2 else part for i, part in enumerate(parts)), name


def in_order(names: Iterable[str]) -> list[str]:
    return sorted(names, key=natural_key)


def printable(text: str) -> str:
    """The text with control codes and other invisible characters spelled out, as JSON does."""
    if text.isprintable():
        return text
    with suppress(UnicodeError):
        text = text.encode("utf-8", "surrogateescape").decode("utf-8")
    return "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in text)


def quoted(text: str) -> str:
    return printable(json.dumps(text, ensure_ascii=False))


def is_bare(name: str) -> bool:
    return bool(_BARE.fullmatch(name)) and name.isprintable()


@lru_cache(maxsize=2**16)
def label(name: str) -> str:
    """The name as it is written in a statement."""
    return name if is_bare(name) else quoted(name)


def labels(names: Iterable[str]) -> str:
    return ", ".join(map(label, names))


def first_labels(names: Sequence[str], most: int = 8) -> str:
    return labels(names[:most]) + ", ..." * (len(names) > most)


def assignments(pairs: Iterable[tuple[str, str]]) -> str:
    return ", ".join(f"{label(name)}={label(state)}" for name, state in pairs)


def unknown_name(name: str, role: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not `role`, such as "a variable of survey"."""
    folded = {candidate.casefold(): candidate for candidate in known}
    close = difflib.get_close_matches(name.casefold(), folded, n=1)
    if close:
        hint = f" Did you mean {quoted(folded[close[0]])}?"
    elif folded:
        hint = f" Choose from: {first_labels(list(folded.values()))}"
    else:
        hint = ""
    return InputError(f"{quoted(name)} is not {role}.{hint}")


def first_repeat(names: Iterable[str]) -> str | None:
    seen: set[str] = set()
    for name in names:
        if name in seen:
            return name
        seen.add(name)
    return None


def counted(count: float, noun: str, plural: str | None = None) -> str:
    """A count with its noun: 1 row, 2,000 rows."""
    return f"{count:,.0f} {noun if count == 1 else plural or noun + 's'}"
