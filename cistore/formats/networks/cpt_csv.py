"""CPTs saved as CSV, with a row for each probability or a column for each state.

Several tables may follow one another, and tables of the first kind may stand side by side.
"""

from collections.abc import Iterable, Iterator
from functools import cache, partial
from itertools import chain, islice, product

from cistore.data.cells import is_bare_formula, without_guard
from cistore.data.reading.delimited import (
    Row,
    read_rows,
    text_cells,
    without_trailing_blanks,
    write_rows,
)
from cistore.errors import InputError, located
from cistore.files import Source, stem
from cistore.formats.networks.builder import NetworkBuilder
from cistore.formats.networks.cpt_tables import (
    P_OF,
    ROWS_LOOKED_AT,
    TableCells,
    bare_table,
    header_cells,
    is_row_of_totals,
    probability_in,
    tables_headed,
)
from cistore.model.cpt import Network
from cistore.model.names import clean
from cistore.model.spelling import quoted
from cistore.options import DataOptions
from cistore.usage import option


def read_cpt_csv(source: Source, options: DataOptions) -> Network:
    """The file's tables as a network, in which a parent need not have a table of its own."""
    read = partial(read_rows, source, options["delimiter"], options["skip"])
    rows = read()
    try:
        if not _has_bare_formula(read()):
            unguarded = cache(lambda cell: without_guard(cell.strip()))
            rows = ((line, list(map(unguarded, cells))) for line, cells in rows)
        return _read_tables(rows, clean(stem(source.path)))
    except InputError as error:
        error.message += f" (If this file is data, and not CPTs, pass {option('kind', 'data')}.)"
        raise


def _has_bare_formula(rows: Iterable[Row]) -> bool:
    distinct_cells = {cell.strip() for _, cells in rows for cell in cells}
    return any(map(is_bare_formula, distinct_cells))


def _read_tables(rows: Iterable[Row], default_variable: str) -> Network:
    """`default_variable` is the variable of a table whose columns are headed by bare states."""
    tables: list[TableCells] = []
    current: list[TableCells] = []
    width = 0
    trimmed = ((line, without_trailing_blanks(cells)) for line, cells in rows)
    trimmed = ((line, cells) for line, cells in trimmed if not is_row_of_totals(cells))
    head = list(islice(trimmed, ROWS_LOOKED_AT))
    for place, (line, cells) in enumerate(chain(head, trimmed)):
        with located(line=line):
            if headed := tables_headed(cells, line):
                current, width = headed, len(header_cells(cells))
                tables += headed
            elif len(cells) == 1 and probability_in(cells[0]) is None:
                continue
            elif not current:
                body = [row for _, row in head[place + 1 :]]
                current = tables = [bare_table(cells, body, default_variable, line)]
                width = len(cells)
            elif len(cells) > width:
                raise InputError(f"this row has {len(cells)} cells, and its header has {width}.")
            else:
                for table in current:
                    table.read(cells + [""] * (width - len(cells)), line)
    return _network(tables)


def _network(tables: list[TableCells]) -> Network:
    states: dict[str, dict[str, None]] = {}
    lines: dict[str, int] = {}
    for table in tables:
        for place, parent in enumerate(table.parents):
            states.setdefault(parent, {}).update(dict.fromkeys(key[place] for key in table.rows))
        own_states = states.setdefault(table.variable, {})
        own_states.update((state, None) for _, row in table.rows.values() for state in row)
        lines.update(dict.fromkeys({table.variable, *table.parents} - lines.keys(), table.line))
    builder = NetworkBuilder()
    for variable, listed in states.items():
        builder.declare(variable, list(listed), lines[variable])
    for table in tables:
        with located(line=table.line):
            cpt = builder.start_table(table.variable, list(table.parents), table.line)
        own_states = states[table.variable]
        for configuration, (line, row) in table.rows.items():
            if absent := own_states.keys() - row.keys():
                message = f"{table.describe(configuration, min(absent))} is missing. Add it."
                raise InputError(message, line)
            cpt.set_row(configuration, [row[state] for state in own_states], line)
    return builder.network(partial=True)


def write_cpt_csv(network: Network, delimiter: str) -> Iterator[str]:
    """Each table with a row for each probability, and an empty row between two tables."""
    for name in network.states:
        if P_OF.fullmatch(name + ")") or P_OF.fullmatch(name):
            raise InputError(
                f"CPT CSV cannot hold the variable {quoted(name)}, which reads as the heading of "
                "the probabilities. Export to .xml instead."
            )
    for place, cpt in enumerate(network.cpts.values()):
        family = [*cpt.parents, cpt.variable]
        heading = f"p({cpt.variable}{'|' if cpt.parents else ''}{','.join(cpt.parents)})"
        if any(sign in name for name in family for sign in "|="):
            heading = "p()"
        entries = product(*(text_cells(network.states[name]) for name in family))
        numbers = map(repr, cpt.table.ravel().tolist())
        if place:
            yield from write_rows([[]], delimiter)
        yield from write_rows([[*text_cells(family), heading]], delimiter)
        rows = ((*entry, number) for entry, number in zip(entries, numbers, strict=True))
        yield from write_rows(rows, delimiter)
