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
_CELLS = {"0": False, "0.0": False, "false": False, "1": True, "1.0": True, "true": True}
_ROWS_SEEN = 2_000
_MOST_TITLE_ROWS = 20


def looks_like_a_graph(rows: Iterator[Row]) -> bool:
    """Data on journeys or payments may have the same headings, but repeats its pairs."""
    (_, header), rows = _header_and_body(rows)
    if ends := _ends_of_arcs(header):
        pairs = [tuple(cells[min(ends) : max(ends) + 1]) for _, cells in islice(rows, _ROWS_SEEN)]
        return 0 < len(pairs) == len({pair for pair in pairs if len(set(pair)) == 2})
    first = list(islice(rows, 1))
    if not first or any(cell.strip().lower() not in _CELLS for cell in first[0][1][1:]):
        return False
    return _as_matrix(header, [*first, *islice(rows, len(header))]) is not None


def read_graph_csv(rows: Iterator[Row]) -> Graph:
    (first_line, header), rows = _header_and_body(rows)
    body = list(rows)
    builder, arcs = GraphBuilder(), dict[Edge, int]()
    if ends := _ends_of_arcs(header):
        for line, cells in body:
            if len(cells) <= max(ends):
                raise InputError("an arc needs two ends.", line)
            arcs[cells[ends[0]].strip(), cells[ends[1]].strip()] = line
    elif matrix := _as_matrix(header, body):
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
        entries = [_CELLS.get(cell.lower()) for cell in own[-size:]]
        if not (is_bare or own[:-size] == [name]) or None in entries or entries[names.index(name)]:
            return None
        arcs |= {(name, other): line for other, entry in zip(names, entries, strict=True) if entry}
    return names, arcs
