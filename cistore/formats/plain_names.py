"""Stand-ins for the names that other programs cannot read, and a way to keep the exact ones."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from urllib.parse import quote, unquote

# pyAgrum's BIF reader reserves these.
_KEYWORDS = (
    "default",
    "discrete",
    "network",
    "probability",
    "property",
    "table",
    "type",
    "variable",
)
_PLAIN_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_PLAIN_STATE = re.compile(rf"{_PLAIN_NAME.pattern}|[0-9]+")
_INTERVAL = re.compile(r"[(\[](.+), (.+)[)\]]")
_WORDS = {"<=": "le_", ">=": "ge_", "<": "lt_", ">": "gt_", "+": "_plus"}


def plain_names(names: Iterable[str], *, states: bool = False) -> dict[str, str]:
    """A distinct identifier for each name. A name that is one already stays."""
    pattern, listed = _PLAIN_STATE if states else _PLAIN_NAME, list(names)
    plain = {name: name for name in listed if pattern.fullmatch(name) and name not in _KEYWORDS}
    taken = set(plain)
    for name in listed:
        if name not in plain:
            candidate = base = _spelled_out(name)
            repeats = 1
            while candidate in taken:
                repeats += 1
                candidate = f"{base}_{repeats}"
            taken.add(candidate)
            plain[name] = candidate
    return {name: plain[name] for name in listed}


def _spelled_out(name: str) -> str:
    if interval := _INTERVAL.fullmatch(name):
        name = f"from_{interval[1]}_to_{interval[2]}"
    name = re.sub(r"(?<![A-Za-z0-9])-(?=[0-9.])", "minus_", name)
    for sign, word in _WORDS.items():
        name = name.replace(sign, word)
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    text = re.sub(r"[^A-Za-z0-9]+", "_", letters).strip("_")
    return text if text[:1].isalpha() and text not in _KEYWORDS else f"x_{text}"


def as_property(plain: Mapping[str, str]) -> str:
    """Each stand-in with its exact name, in signs that a reader of BIF gives no meaning to."""
    return " ".join(f"{new}:{quote(old, safe='')}" for old, new in plain.items() if new != old)


def from_property(text: str) -> dict[str, str]:
    """The exact name of each stand-in. One that was since renamed or removed matches nothing."""
    pairs = (word.partition(":") for word in text.split())
    return {written: unquote(exact) for written, _, exact in pairs}
