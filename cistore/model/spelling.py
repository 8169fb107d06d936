"""How names, lists of them and counts are written in statements and messages."""

import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache

BARE_CHARACTER = r'[^\s,;|(){}"“”#=:\\⟂⊥⫫∅]'
_BARE = re.compile(f"{BARE_CHARACTER}+")
# A name as it is written in a statement, in quotes or bare.
NAME = rf'(?:"(?:[^"\\]|\\.)*+"|{BARE_CHARACTER}++)'
# The size of a cache of names. It has room for all the variables that a structure may have.
NAMES_CACHED = 2**16
# This many names fit in the one line of a message.
_MOST_NAMES_IN_A_MESSAGE = 8


def printable(text: str) -> str:
    """The text with control codes and other invisible characters spelled out, as JSON does."""
    if text.isprintable():
        return text
    with suppress(UnicodeError):
        text = text.encode("utf-8", "surrogateescape").decode("utf-8")
    return "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in text)


def quoted(text: str) -> str:
    """The text in double quotes, with JSON's escapes."""
    return printable(json.dumps(text, ensure_ascii=False))


def is_bare(name: str) -> bool:
    """Whether the name can stand in a statement without quotes."""
    return bool(_BARE.fullmatch(name)) and name.isprintable()


@lru_cache(maxsize=NAMES_CACHED)
def label(name: str) -> str:
    """The name as it is written in a statement."""
    return name if is_bare(name) else quoted(name)


def labels(names: Iterable[str]) -> str:
    """The names as they are written in a statement, with commas between them."""
    return ", ".join(map(label, names))


def first_labels(names: Sequence[str], most: int = _MOST_NAMES_IN_A_MESSAGE) -> str:
    """Like `labels`, but with "..." in place of all after the first `most`."""
    return labels(names) if len(names) <= most else f"{labels(names[:most])}, ..."


def assignments(pairs: Iterable[tuple[str, str]]) -> str:
    """Variables with their states, as in `a=1, b=yes`."""
    return ", ".join(f"{label(name)}={label(state)}" for name, state in pairs)


def counted(count: float, noun: str, plural: str | None = None) -> str:
    """A count with its noun: 1 row, 2,000 rows."""
    if count != 1:
        noun = plural or f"{noun}s"
    return f"{count:,.0f} {noun}"


def in_words(items: Sequence[str]) -> str:
    """A list as in a sentence: a, b and c."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def p_in_words(p: float) -> str:
    """Not far below 1e-300 a double rounds to 0, which would call the result impossible."""
    return f"p = {p:.2g}" if p > 1e-300 else "p < 1e-300"
