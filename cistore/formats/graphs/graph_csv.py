"""A graph as a table: a list of arcs, or an adjacency matrix with arcs from row to column.

An arc in each direction is an undirected edge, as bnlearn writes a CPDAG.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import NamedTuple

from cistore.data.cells import NUMBER
from cistore.data.reading.delimited import Row
from cistore.errors import InputError, located
from cistore.formats.graphs.builder import GraphBuilder
from cistore.model.graph import Edge, Graph

_HEADINGS_OF_ENDS = (["from", "to"], ["parent", "child"], ["source", "target"])
# bnlearn, igraph and NetworkX write these beside an arc.
_REMARKS = {"strength", "direction", "weight"}
_TRUTHS = {"false": False, "true": True}
# Data would repeat a pair within this many rows, so a large file need not be read to its end.
_ROWS_LOOKED_AT = 2_000
# A title is a few lines, so the header is looked for only near the top.
_MOST_TITLE_ROWS = 20


class _Matrix(NamedTuple):
    """The variables of an adjacency matrix, and its arcs, each with the line that it is on."""

    names: list[str]
    arcs: Mapping[Edge, int]


def looks_like_a_graph(rows: Iterator[Row]) -> bool:
    """Data on journeys or payments may have the same headings, but repeats its pairs."""
    (_, header), rows = _header_and_body(rows)
    if ends := _ends_of_arcs(header):
        columns = slice(min(ends), max(ends) + 1)
        pairs = [tuple(cells[columns]) for _, cells in islice(rows, _ROWS_LOOKED_AT)]
        distinct_arcs = {pair for pair in pairs if len(set(pair)) == 2}
        return bool(pairs) and len(distinct_arcs) == len(pairs)
    first = next(rows, None)
    if first is None:
        return False
    _, first_cells = first
    if any(_entry(cell.strip()) is None for cell in first_cells[1:]):
        return False
    return _as_matrix(header, [first, *islice(rows, len(header))]) is not None


def read_graph_csv(rows: Iterator[Row]) -> Graph:
    """From a list of arcs or a matrix, whichever the rows are."""
    (first_line, header), rows = _header_and_body(rows)
    body = list(rows)
    builder, arcs = GraphBuilder(), dict[Edge, int]()
    if ends := _ends_of_arcs(header):
        tail, head = ends
        for line, cells in body:
            if len(cells) <= max(ends):
                raise InputError("an arc needs two ends.", line)
            arcs[cells[tail].strip(), cells[head].strip()] = line
    elif matrix := _as_matrix(header, body) or _as_bare_matrix([(first_line, header), *body]):
        with located(line=first_line):
            for name in matrix.names:
                builder.add_node(name)
        arcs.update(matrix.arcs)
    else:
        raise InputError(
            "a graph as a table has the headings from and to, or is a square matrix of 0 and 1 "
            "with 0 on its diagonal and the same names along both sides.",
            first_line,
        )
    for (a, b), line in arcs.items():
        with located(line=line):
            builder.add_edge(a, "--" if (b, a) in arcs else "->", b, line)
    return builder.graph()


def _header_and_body(rows: Iterator[Row]) -> tuple[Row, Iterator[Row]]:
    """Titles have one cell, and a fence of Markdown may close the table."""
    top = list(islice(rows, _MOST_TITLE_ROWS))
    start = 0
    for place, (_, cells) in enumerate(top):
        if sum(bool(cell.strip()) for cell in cells) > 1:
            start = place
            break
    body = ((line, cells) for line, cells in chain(top[start:], rows) if "".join(cells).strip("` "))
    return next(body, (1, [])), body


def _ends_of_arcs(header: Sequence[str]) -> tuple[int, int] | None:
    """The columns of the tail and the head. R and pandas put row numbers first, with no heading."""
    names = [cell.strip().lower() for cell in header]
    start = 1 if names and not names[0] else 0
    ends, others = set(names[start : start + 2]), set(names[start + 2 :])
    for tail, head in _HEADINGS_OF_ENDS:
        if ends == {tail, head} and others <= {"", *_REMARKS}:
            return names.index(tail), names.index(head)
    return None


def _entry(cell: str) -> bool | None:
    """Whether a cell of a matrix is 1 or 0, however it is spelled. None if it is neither."""
    if NUMBER.fullmatch(cell):
        number = float(cell)
        return number == 1 if number in (0, 1) else None
    return _TRUTHS.get(cell.lower())


def _as_bare_matrix(rows: Sequence[Row]) -> _Matrix | None:
    """With no names at all, as NumPy saves one, the variables are numbered from 0."""
    names = [str(number) for number in range(len(rows))]
    named = [(line, [name, *cells]) for name, (line, cells) in zip(names, rows, strict=True)]
    return _as_matrix(["", *names], named)


def _as_matrix(header: Sequence[str], body: Sequence[Row]) -> _Matrix | None:
    size = len(body)
    if size < 2 or len(header) - size not in (0, 1):
        return None
    names = [cell.strip() for cell in header[-size:]]
    arcs: dict[Edge, int] = {}
    for name, (line, cells) in zip(names, body, strict=True):
        trimmed = [cell.strip() for cell in cells]
        # With no names down the side, only the shape and the diagonal tell it from data.
        is_bare = len(trimmed) == len(header) == size > 2 and not NUMBER.fullmatch(name)
        is_named = trimmed[:-size] == [name]
        if not (is_bare or is_named):
            return None
        entries = [_entry(cell) for cell in trimmed[-size:]]
        on_diagonal = entries[names.index(name)]
        if None in entries or on_diagonal:
            return None
        arcs |= {(name, other): line for other, entry in zip(names, entries, strict=True) if entry}
    return _Matrix(names, arcs)
