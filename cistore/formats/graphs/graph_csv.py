"""A graph as a table: a list of arcs, or an adjacency matrix with arcs from row to column.

An arc in each direction is an undirected edge, as bnlearn writes a CPDAG.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice

from cistore.data.cells import NUMBER
from cistore.data.reading.delimited import Row
from cistore.errors import InputError, located
from cistore.formats.graphs.builder import GraphBuilder
from cistore.model.graph import Edge, Graph

_ENDS = (["from", "to"], ["parent", "child"], ["source", "target"])
# bnlearn, igraph and NetworkX write these beside an arc.
_REMARKS = {"strength", "direction", "weight"}
_TRUTHS = {"false": False, "true": True}
_ROWS_SEEN = 2_000
_MOST_TITLE_ROWS = 20


def looks_like_a_graph(rows: Iterator[Row]) -> bool:
    """Data on journeys or payments may have the same headings, but repeats its pairs."""
    (_, header), rows = _header_and_body(rows)
    if ends := _ends_of_arcs(header):
        pairs = [tuple(cells[min(ends) : max(ends) + 1]) for _, cells in islice(rows, _ROWS_SEEN)]
        return 0 < len(pairs) == len({pair for pair in pairs if len(set(pair)) == 2})
    first = list(islice(rows, 1))
    if not first or any(_entry(cell.strip()) is None for cell in first[0][1][1:]):
        return False
    return _as_matrix(header, [*first, *islice(rows, len(header))]) is not None


def read_graph_csv(rows: Iterator[Row]) -> Graph:
    """From a list of arcs or a matrix, whichever the rows are."""
    (first_line, header), rows = _header_and_body(rows)
    body = list(rows)
    builder, arcs = GraphBuilder(), dict[Edge, int]()
    if ends := _ends_of_arcs(header):
        for line, cells in body:
            if len(cells) <= max(ends):
                raise InputError("an arc needs two ends.", line)
            arcs[cells[ends[0]].strip(), cells[ends[1]].strip()] = line
    elif matrix := _as_matrix(header, body) or _as_bare_matrix([(first_line, header), *body]):
        with located(line=first_line):
            for name in matrix[0]:
                builder.add_node(name)
        arcs.update(matrix[1])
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
    wide = (i for i, (_, cells) in enumerate(top) if sum(bool(c.strip()) for c in cells) > 1)
    body = (row for row in chain(top[next(wide, 0) :], rows) if "".join(row[1]).strip("` "))
    return next(body, (1, [])), body


def _ends_of_arcs(header: Sequence[str]) -> tuple[int, int] | None:
    """The columns of the tail and the head. R and pandas put row numbers first, with no heading."""
    names = [cell.strip().lower() for cell in header]
    start = int(names[:1] == [""])
    for tail, head in _ENDS:
        if {*names[start : start + 2]} == {tail, head} and {*names[start + 2 :]} <= {"", *_REMARKS}:
            return names.index(tail), names.index(head)
    return None


def _entry(cell: str) -> bool | None:
    """Whether a cell of a matrix is 1 or 0, however it is spelled. None if it is neither."""
    if NUMBER.fullmatch(cell):
        return {0.0: False, 1.0: True}.get(float(cell))
    return _TRUTHS.get(cell.lower())


def _as_bare_matrix(rows: Sequence[Row]) -> tuple[list[str], Mapping[Edge, int]] | None:
    """With no names at all, as NumPy saves one, the variables are numbered from 0."""
    names = [*map(str, range(len(rows)))]
    named = [(line, [name, *cells]) for name, (line, cells) in zip(names, rows, strict=True)]
    return _as_matrix(["", *names], named)


def _as_matrix(
    header: Sequence[str], body: Sequence[Row]
) -> tuple[list[str], Mapping[Edge, int]] | None:
    size, names = len(body), [cell.strip() for cell in header[-len(body) :]]
    if size < 2 or len(header) - size not in (0, 1):
        return None
    arcs: dict[Edge, int] = {}
    for name, (line, cells) in zip(names, body, strict=True):
        own = [cell.strip() for cell in cells]
        # With no names down the side, only the shape and the diagonal tell it from data.
        is_bare = len(own) == len(header) == size > 2 and not NUMBER.fullmatch(name)
        entries = [*map(_entry, own[-size:])]
        if not (is_bare or own[:-size] == [name]) or None in entries or entries[names.index(name)]:
            return None
        arcs |= {(name, other): line for other, entry in zip(names, entries, strict=True) if entry}
    return names, arcs
