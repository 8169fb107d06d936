"""Rows of a CPT that stand for several configurations: `*` is any state, and `{a, b}` a set."""

import re
from collections.abc import Collection, Sequence

from cistore.errors import InputError
from cistore.formats.statements.syntax import parse_names
from cistore.model import limits
from cistore.model.names import clean
from cistore.model.spelling import labels, quoted

ANY = "*"
_SET = re.compile(r"\{(.*)\}", re.DOTALL)
_BRACKETED = re.compile(r"[(\[][^()\[\]]*[)\]]")
_MEMBER = re.compile(rf"(?:{_BRACKETED.pattern}|[^,])+")


def with_sets_joined(cells: list[str]) -> list[str]:
    """The cells, with an unquoted {a, b} that its commas split put together again."""
    joined: list[str] = []
    start = None
    for cell in cells:
        if start is None and cell.startswith("{"):
            start = len(joined)
        joined.append(cell)
        if start is not None and cell.endswith("}"):
            joined[start:], start = [", ".join(joined[start:])], None
    return joined


def is_pattern(cell: str) -> bool:
    """Whether it is written like any state, or like a set."""
    return cell == ANY or bool(_SET.fullmatch(cell))


def leaf_cell(cell: str) -> str:
    """As a name, unless it is a set, which may be far longer."""
    return cell if _SET.fullmatch(cell) and len(cell) > limits.NAME_CHARACTERS else clean(cell)


def members_of(cell: str) -> list[str]:
    """The states in a set. One with a comma in it has brackets, as a bin has, or double quotes."""
    inside = cell[1:-1]
    if not inside.strip():
        raise InputError(f"{{}} has no state. Write {ANY} for any.")
    if '"' in inside:
        return parse_names(inside)
    if ";" in inside:
        return [*map(clean, inside.split(";"))]
    if ", " in inside and re.search(r"\d,\d", _BRACKETED.sub("", inside)):
        raise InputError(
            f"in {quoted(cell)}, a comma may be a decimal one. Put semicolons between the states."
        )
    return [*map(clean, _MEMBER.findall(inside))]


def cell_for(chosen: Sequence[str], states: Collection[str], may_be_any: bool = False) -> str:
    """What stands for the `chosen` ones of a parent's `states`. `*` needs them named elsewhere."""
    if len(chosen) == 1 and not is_pattern(chosen[0]):
        return chosen[0]
    if may_be_any and len(chosen) == len(states) and ANY not in states:
        return ANY
    return f"{{{labels(chosen)}}}"
