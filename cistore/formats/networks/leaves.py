"""Rows of a CPT that stand for several configurations: `*` is any state, and `{a, b}` a set."""

import re
from collections.abc import Collection, Sequence

from cistore.errors import InputError
from cistore.formats.statements.syntax import parse_names
from cistore.model.names import clean
from cistore.model.spelling import labels

ANY = "*"
_SET = re.compile(r"\{(.*)\}", re.DOTALL)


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


def members_of(cell: str) -> list[str]:
    """The states in a set. A state with a comma in it has double quotes."""
    inside = cell[1:-1]
    if not inside.strip():
        raise InputError(f"{{}} has no state. Write {ANY} for any.")
    return parse_names(inside) if '"' in inside else [*map(clean, inside.split(","))]


def cell_for(chosen: Sequence[str], states: Collection[str], may_be_any: bool = False) -> str:
    """What stands for the `chosen` ones of a parent's `states`. `*` needs them named elsewhere."""
    if len(chosen) == 1 and not is_pattern(chosen[0]):
        return chosen[0]
    if may_be_any and len(chosen) == len(states) and ANY not in states:
        return ANY
    return f"{{{labels(chosen)}}}"
