"""CPTs saved as CSV, with a row for each probability or a column for each state.

A row may be the leaf of a tree, and stand for several configurations.
Several tables may follow one another, and tables of the first kind may stand side by side.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import chain, islice, product

from cistore.context.analysis import fewest_leaves
from cistore.data.cells import is_bare_formula, without_guard
from cistore.data.coding.states import state_for
from cistore.data.reading.delimited import (
    Row,
    read_rows,
    text_cells,
    write_rows,
)
from cistore.data.reading.workbooks import sheet_rows
from cistore.errors import InputError, located
from cistore.files import Source, stem
from cistore.formats.networks.builder import NetworkBuilder
from cistore.formats.networks.cpt_tables import (
    P_OF,
    ROWS_LOOKED_AT,
    TableCells,
    bare_table,
    body_cells,
    header_cells,
    is_row_of_totals,
    probability_in,
    tables_headed,
)
from cistore.formats.networks.leaves import ANY, cell_for, is_pattern, members_of
from cistore.model.cpt import Cpt, Network
from cistore.model.names import clean
from cistore.model.spelling import label, quoted
from cistore.options import DataOptions
from cistore.usage import option


def read_cpt_csv(source: Source, options: DataOptions) -> Network:
    """The file's tables as a network, in which a parent need not have a table of its own."""
    return _read(partial(read_rows, source, options["delimiter"], options["skip"]), source)


def read_cpt_workbook(source: Source, options: DataOptions) -> Network:
    """The same, from a sheet."""
    return _read(sheet_rows(source, options), source)


def _read(read: Callable[[], Iterator[Row]], source: Source) -> Network:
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
    trimmed = ((line, body_cells(cells)) for line, cells in rows)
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
    own_states = {table.variable: table.states for table in tables}

    @cache
    def named_by(parent: str, cell: str) -> list[str]:
        """The states that a cell names, which for any state are none."""
        known = own_states.get(parent, ())
        if cell in known or cell == ANY:
            return [cell] if cell in known else []
        named = members_of(cell) if is_pattern(cell) else [cell]
        return [state_for(parent, state, known) for state in named] if known else named

    states: dict[str, dict[str, None]] = {}
    lines: dict[str, int] = {}
    for table in tables:
        for place, parent in enumerate(table.parents):
            named = states.setdefault(parent, {})
            for cell, line in {key[place]: line for key, (line, _) in table.rows.items()}.items():
                with located(line=line):
                    named |= dict.fromkeys(named_by(parent, cell))
        states.setdefault(table.variable, {}).update(dict.fromkeys(table.states))
        lines.update(dict.fromkeys({table.variable, *table.parents} - lines.keys(), table.line))
    builder = NetworkBuilder()
    for variable, listed in states.items():
        if not listed and variable not in own_states:
            message = f"no row names a state of {label(variable)}. In place of {ANY}, list them all"
            raise InputError(message + " once, as in {yes, no}.", lines[variable])
        builder.declare(variable, list(listed), lines[variable])
    for table in tables:
        with located(line=table.line):
            cpt = builder.start_table(table.variable, list(table.parents), table.line)
        for configuration, (line, row) in table.rows.items():
            if absent := states[table.variable].keys() - row.keys():
                message = f"{table.describe(configuration, min(absent))} is missing. Add it."
                raise InputError(message, line)
            numbers = [row[state] for state in states[table.variable]]
            leaf = [
                named_by(parent, cell) or list(states[parent])
                for parent, cell in zip(table.parents, configuration, strict=True)
            ]
            if all(len(chosen) == 1 for chosen in leaf):
                cpt.set_row([state for (state,) in leaf], numbers, line)
            else:
                cpt.set_leaf(leaf, numbers, line)
    return builder.network(partial=True)


def write_cpt_csv(network: Network, delimiter: str) -> Iterator[str]:
    """Each table with a row for each probability, and an empty row between two tables."""
    _require_plain_names(network)
    for place, cpt in enumerate(network.cpts.values()):
        family = [*cpt.parents, cpt.variable]
        heading = f"p({cpt.variable}{'|' if cpt.parents else ''}{','.join(cpt.parents)})"
        if any(sign in name for name in family for sign in "|="):
            heading = "p()"
        columns = [
            [cell_for([s], network.states[p]) for s in network.states[p]] for p in cpt.parents
        ]
        entries = product(*map(text_cells, (*columns, network.states[cpt.variable])))
        numbers = map(repr, cpt.table.ravel().tolist())
        if place:
            yield from write_rows([[]], delimiter)
        yield from write_rows([[*text_cells(family), heading]], delimiter)
        rows = ((*entry, number) for entry, number in zip(entries, numbers, strict=True))
        yield from write_rows(rows, delimiter)


def write_cpt_trees(network: Network, delimiter: str) -> Iterator[str]:
    """Each table with a row for each leaf of its tree, and a column for each state."""
    _require_plain_names(network)
    states = network.states
    # A parent's own table comes first, and so gives its states their order.
    tabled = [name for name in network.graph.topological_order() if name in network.cpts]
    named = set(tabled)
    for place, cpt in enumerate(map(network.cpts.__getitem__, tabled)):
        tree, leaves = fewest_leaves(cpt), []
        named.update(p for i, p in enumerate(cpt.parents) if any(leaf.states[i] for leaf in tree))
        for leaf in tree:
            cells = []
            for parent, numbers in zip(cpt.parents, leaf.states, strict=True):
                own = [states[parent][k] for k in numbers] or states[parent]
                cells.append(cell_for(own, states[parent], may_be_any=parent in named))
            leaves.append((text_cells(cells), cpt.rows[leaf.configuration].tolist()))
        yield from write_rows([[]] * bool(place), delimiter)
        yield from write_rows(_tree_rows(cpt, states[cpt.variable], leaves), delimiter)


def _tree_rows(
    cpt: Cpt, states: Sequence[str], leaves: Sequence[tuple[Sequence[str], Sequence[float]]]
) -> Iterator[Sequence[str]]:
    """With a row for each probability, if a heading such as D=yes would not read back."""
    family = [*cpt.parents, cpt.variable]
    headings = [f"{cpt.variable}={state}" for state in states]
    has_signs = any("=" in name for name in family) or any("|" in text for text in headings)
    if len(states) > 1 and not has_signs and not any(map(P_OF.fullmatch, headings)):
        yield text_cells([*cpt.parents, *headings])
        yield from ([*cells, *map(repr, numbers)] for cells, numbers in leaves)
        return
    yield [*text_cells(family), "p()"]
    for cells, numbers in leaves:
        for state, number in zip(text_cells(states), numbers, strict=True):
            yield [*cells, state, repr(number)]


def _require_plain_names(network: Network) -> None:
    for name in network.states:
        if P_OF.fullmatch(name + ")") or P_OF.fullmatch(name):
            raise InputError(
                f"CPT CSV cannot hold the variable {quoted(name)}, which reads as the heading of "
                "the probabilities. Export to .xml instead."
            )
