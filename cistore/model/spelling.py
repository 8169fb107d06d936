"""How names, lists of them and counts are written in statements and messages."""

import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache

BARE_CHARACTER = r'[^\s,;|(){}"“”#=:\\⟂⊥⫫∅]'
_BARE = re.compile(f"{BARE_CHARACTER}+")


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
    return labels(names) if len(names) <= most else f"{labels(names[:most])}, ..."


def assignments(pairs: Iterable[tuple[str, str]]) -> str:
    return ", ".join(f"{label(name)}={label(state)}" for name, state in pairs)


def counted(count: float, noun: str, plural: str | None = None) -> str:
    """A count with its noun: 1 row, 2,000 rows."""
    return f"{count:,.0f} {noun if count == 1 else plural or noun + 's'}"


def in_words(items: Sequence[str]) -> str:
    """A list as in a sentence: a, b and c."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
