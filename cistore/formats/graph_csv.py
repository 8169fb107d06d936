"""A graph as a table: a list of arcs, or an adjacency matrix with arcs from row to column.

An arc in each direction is an undirected edge, as bnlearn writes a CPDAG.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from cistore.errors import InputError, located
from cistore.formats.delimited import Row
from cistore.formats.graph_builder import GraphBuilder
from cistore.model.cells import NUMBER
from cistore.model.graph import Edge, Graph

_ENDS = (["from", "to"], ["parent", "child"], ["source", "target"])
# bnlearn, igraph and NetworkX write these beside an arc.
_REMARKS = {"strength", "direction", "weight"}
_CELLS = {"0": False, "0.0": False, "false": False, "1": True, "1.0": True, "true": True}
_ROWS_LOOKED_AT = 2_000


def looks_like_a_graph(rows: Iterator[Row]) -> bool:
    """Data on journeys or payments may have the same headings, but repeats its pairs."""
    _, header = next(rows, (0, []))
    if (start := _start_of_arcs(header)) is not None:
        pairs = [tuple(cells[start : start + 2]) for _, cells in islice(rows, _ROWS_LOOKED_AT)]
        return 0 < len(pairs) == len({pair for pair in pairs if len(set(pair)) == 2})
    first = list(islice(rows, 1))
    if not first or any(cell.strip().lower() not in _CELLS for cell in first[0][1][1:]):
        return False
    return _as_matrix(header, [*first, *islice(rows, len(header))]) is not None


def read_graph_csv(rows: Iterator[Row]) -> Graph:
    (first_line, header), body = next(rows, (1, [])), list(rows)
    builder, arcs = GraphBuilder(), dict[Edge, int]()
    if (start := _start_of_arcs(header)) is not None:
        for line, cells in body:
            if len(cells) < start + 2:
                raise InputError("an arc needs two ends.", line)
            arcs[cells[start].strip(), cells[start + 1].strip()] = line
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


def _start_of_arcs(header: Sequence[str]) -> int | None:
    """R and pandas put row numbers first."""
    names = [cell.strip().lower() for cell in header]
    start = int(names[:1] == [""])
    return (
        start if names[start : start + 2] in _ENDS and set(names[start + 2 :]) <= _REMARKS else None
    )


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
