"""Edges such as `a, b -> c`, and tiers such as `age, sex < smokes`, as the user types them."""

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise, product

from cistore.errors import InputError
from cistore.formats.statements.syntax import (
    DECLARATION,
    DEPENDENT,
    INDEPENDENT,
    STATES,
    parse_names,
    split_comment,
)
from cistore.model.graph import Edge, Link, canonical_link
from cistore.model.names import clean, in_order
from cistore.model.spelling import quoted
from cistore.model.suggestions import unknown_name

_QUOTED = r'"(?:[^"\\]|\\.)*+"'
_MARKS = "<->|->|<-|--"


def parse_arcs(texts: Iterable[str], variables: Collection[str], role: str) -> frozenset[Edge]:
    """All the arcs in the texts. A name that is not among the `variables` is an error, which says
    that it is not `role`, such as "a variable of survey"."""
    arcs: set[Edge] = set()
    for text in texts:
        pieces, arrows = _split(text, "->|<-")
        if not arrows or "<->" in text:
            raise InputError(f'{quoted(text)} is no arc. Write one as "a -> b".')
        groups = [_group(piece, variables, role) for piece in pieces]
        for arrow, (left, right) in zip(arrows, pairwise(groups), strict=True):
            arcs.update(product(left, right) if arrow == "->" else product(right, left))
        if any(parent == child for parent, child in arcs):
            raise InputError(f"{quoted(text)} joins a variable to itself.")
    return frozenset(arcs)


def is_edge(text: str) -> bool:
    """Whether the text draws edges, and is no statement or declaration."""
    unquoted = re.sub(_QUOTED, "x", split_comment(text)[0])
    is_other = re.search(rf"{INDEPENDENT}|{DEPENDENT}|I\s*\(", unquoted) or DECLARATION.match(text)
    return not is_other and not STATES.match(text) and bool(re.search(_MARKS, unquoted))


def parse_links(text: str) -> list[Link]:
    """The edges in a text such as `a, b -> c <-> d`."""
    pieces, marks = _split(split_comment(text)[0], _MARKS)
    groups = [parse_names(piece) for piece in pieces]
    if not all(groups):
        raise InputError(f"each end of an edge needs a variable, and {quoted(text)} lacks one.")
    return [
        (b, "->", a) if mark == "<-" else canonical_link((a, mark, b))
        for mark, (left, right) in zip(marks, pairwise(groups), strict=True)
        for a, b in product(left, right)
    ]


def parse_tiers(text: str, variables: Collection[str], role: str) -> tuple[tuple[str, ...], ...]:
    """The variables of each tier, the earliest first. `role` is as for `parse_arcs`."""
    pieces, signs = _split(text, "<")
    if not signs:
        raise InputError(
            f'{quoted(text)} has one tier. Write them as "age, sex < smokes < cancer".'
        )
    return tuple(tuple(in_order(_group(piece, variables, role))) for piece in pieces)


def _split(text: str, signs: str) -> tuple[list[str], list[str]]:
    """The pieces between the signs that are outside quotes, and those signs."""
    matches = [match for match in re.finditer(f"{_QUOTED}|({signs})", text) if match[1]]
    starts = [0, *(match.end() for match in matches)]
    ends = [*(match.start() for match in matches), len(text)]
    pieces = [text[start:end] for start, end in zip(starts, ends, strict=True)]
    return pieces, [match[1] for match in matches]


def _group(text: str, variables: Collection[str], role: str) -> Sequence[str]:
    names = [clean(text)] if text.strip() and clean(text) in variables else parse_names(text)
    if not names:
        raise InputError("each side of an arrow, and each tier, needs a variable.")
    if unknown := [name for name in names if name not in variables]:
        raise unknown_name(unknown[0], role, variables)
    return names
