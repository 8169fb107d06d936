"""CPTs saved as CSV, with a row for each probability or a column for each state.

Several tables may follow one another, and tables of the first kind may stand side by side.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache
from itertools import islice, product, takewhile

from cistore.errors import InputError, located
from cistore.formats.delimited import Row, text_cells, without_trailing_blanks, write_rows
from cistore.formats.network_builder import NetworkBuilder
from cistore.model import limits
from cistore.model.cells import NUMBER, name_in_cell
from cistore.model.cpt import Network
from cistore.model.names import assignments, label, quoted

_P_OF = re.compile(r"\$?pr?\s*\((.*)\)\$?", re.IGNORECASE | re.DOTALL)
_P_WORDS = ("p", "prob", "probability")
_STATE_COLUMN = re.compile(r"([^=|]+)=([^|]+)(?:\|.*)?")
_ROWS_LOOKED_AT = 200

_name = lru_cache(maxsize=2**16)(name_in_cell)


@dataclass
class _Table:
    """Where one table's cells are, and what they have held so far."""

    variable: str
    parents: dict[str, int]
    # The column of the variable's state and that of its probability, or else a column a state.
    long_columns: tuple[int, int] | None
    state_columns: dict[str, int]
    line: int
    rows: dict[tuple[str, ...], tuple[int, dict[str, float]]] = field(default_factory=dict)

    def read(self, cells: list[str], line: int) -> None:
        columns = [*self.parents.values(), *(self.long_columns or self.state_columns.values())]
        filled = sum(bool(cells[column]) for column in columns)
        if not filled:
            return
        if filled < len(columns):
            raise InputError(f"this row of {label(self.variable)} has an empty cell. Fill it in.")
        configuration = tuple([_name(cells[column]) for column in self.parents.values()])
        first_line, row = self.rows.setdefault(configuration, (line, {}))
        limits.require_at_most(len(self.rows), limits.CPT_ROWS, "rows in a table")
        entries = self.state_columns
        if self.long_columns:
            entries = {_name(cells[self.long_columns[0]]): self.long_columns[1]}
        for state, column in entries.items():
            if state in row:
                raise InputError(
                    f"{self.describe(configuration, state)} is given twice: its row starts on "
                    f"line {first_line}. Keep one."
                )
            probability = _probability(cells[column])
            if probability is None:
                raise InputError(f"{quoted(cells[column][:40])} is not a probability.")
            row[state] = probability

    def describe(self, configuration: Sequence[str], state: str) -> str:
        context = assignments(zip(self.parents, configuration, strict=True))
        return f"p({assignments([(self.variable, state)])}{' | ' if context else ''}{context})"


def _probability(cell: str) -> float | None:
    # A probability has no thousands, so a comma in one can only be a decimal comma.
    text = cell.replace(",", ".").removesuffix("%").strip()
    if not NUMBER.fullmatch(text):
        return None
    return float(Decimal(repr(float(text))) / 100) if cell.endswith("%") else float(text)


def _header_cells(cells: list[str]) -> list[str]:
    """The cells, with an unquoted p(D|A,B) that its commas split put together again."""
    joined: list[str] = []
    for cell in cells:
        if joined and _P_OF.fullmatch(joined[-1] + ")") and not _P_OF.fullmatch(joined[-1]):
            joined[-1] += f",{cell}"
        else:
            joined.append(cell)
    return joined


def _state_heading(cell: str) -> tuple[str, str] | None:
    inner = _P_OF.fullmatch(cell)
    found = _STATE_COLUMN.fullmatch(inner[1] if inner else cell)
    return (
        (_name(found[1]), _name(found[2]))
        if found and found[1].strip() and found[2].strip()
        else None
    )


def _tables_headed(cells: list[str], line: int) -> list[_Table]:
    """The tables that a row is the header of, if it is one."""
    if _probability(cells[-1]) is not None:
        return []
    cells = _header_cells(cells)
    headings = [_state_heading(cell) for cell in cells]
    if headings[-1] and len(cells) > 1 and headings[-2] and headings[-2][0] == headings[-1][0]:
        variable = headings[-1][0]
        states = [(h[1], i) for i, h in enumerate(headings) if h and h[0] == variable]
        others = [(cells[i], i) for i, h in enumerate(headings) if not h or h[0] != variable]
        return [_Table(variable, _named(others), None, _distinct(states), line)]
    ends = [i for i, cell in enumerate(cells) if _P_OF.fullmatch(cell)]
    if not ends and cells[-1].lower() in _P_WORDS:
        ends = [len(cells) - 1]
    tables = []
    for start, end in zip([-1, *ends], ends, strict=False):
        family = _named([(cells[i], i) for i in range(start + 1, end)])
        if not family:
            raise InputError(f"{quoted(cells[end])} needs a column for its variable before it.")
        inner = _P_OF.fullmatch(cells[end])
        variable = inner[1].partition("|")[0].strip() if inner else ""
        if variable.isidentifier() and variable not in family:
            raise InputError(
                f"{quoted(cells[end])} is about {variable}, which has no column. Add one for its "
                f"state, or give each state a column, as in {variable}=yes,{variable}=no."
            )
        variable = variable if variable in family else list(family)[-1]
        tables.append(_Table(variable, family, (family.pop(variable), end), {}, line))
    return tables


def _named(columns: Iterable[tuple[str, int]]) -> dict[str, int]:
    """Columns by name. One with no heading, such as R's row names, is passed over."""
    return _distinct([(_name(cell), column) for cell, column in columns if cell])


def _distinct(columns: list[tuple[str, int]]) -> dict[str, int]:
    named = dict(columns)
    for name, column in columns:
        if named[name] != column:
            raise InputError(f"two columns of a table are headed {quoted(name)}. Keep one.")
    return named


def _plain_state_columns(header: list[str], body: list[list[str]]) -> int:
    """How many of the last columns sum to 1 in most rows: the most for which that is so."""
    for count in range(min(len(header), _ROWS_LOOKED_AT), 1, -1):
        rows = ([_probability(cell) for cell in cells[len(header) - count :]] for cells in body)
        sums = [sum(filter(None, row)) for row in rows if None not in row]
        if 2 * sum(abs(total - 1) < 0.02 for total in sums) > len(body):
            return count
    return 0


def looks_like_cpts(rows: Iterable[Row]) -> bool:
    """Whether a delimited file holds CPTs, and not data."""
    head = [without_trailing_blanks(cells) for _, cells in islice(rows, _ROWS_LOOKED_AT)]
    while head and len(head[0]) == 1:
        del head[0]
    if len(head) < 2:
        return False
    header, *body = _header_cells(head[0]), *head[1:]
    if any(_P_OF.fullmatch(cell) for cell in header):
        return True
    named = [column for column, cell in enumerate(header) if cell.lower() in _P_WORDS]
    if named and named[-1] < len(header) - 1:
        # This is no header that can be read, but the reader's message beats taking it for data.
        numbers = [_probability(cell) or 0 for cells in body for cell in cells[named[-1] :][:1]]
        return _has_fraction(numbers) and abs(sum(numbers) - round(sum(numbers))) < 1e-6
    # Further tables may follow the first.
    body = list(takewhile(lambda cells: not _is_header(cells), body))
    count = 1 if named else _plain_state_columns(header, body)
    numbers = [_probability(cell) or 0 for cells in body for cell in cells[len(header) - count :]]
    keys = {tuple(cells[: len(header) - count]) for cells in body}
    marked = _has_fraction(numbers) or _state_heading(header[-1]) is not None
    return bool(count and marked and 2 * len(keys) > len(body))


def _is_header(cells: list[str]) -> bool:
    return cells[-1].lower() in _P_WORDS or "=" in cells[-1] or cells[-1].endswith(")")


def _has_fraction(numbers: Sequence[float]) -> bool:
    return any(0 < number < 1 for number in numbers) and max(numbers) < 2


def read_cpt_csv(rows: Iterable[Row], default_variable: str) -> Network:
    """`default_variable` is the variable of a table whose columns are headed by bare states."""
    tables: list[_Table] = []
    current: list[_Table] = []
    width = 0
    trimmed = ((line, without_trailing_blanks(cells)) for line, cells in rows)
    head = list(islice(trimmed, _ROWS_LOOKED_AT))
    for place, (line, cells) in enumerate(row for part in (head, trimmed) for row in part):
        with located(line=line):
            if headed := _tables_headed(cells, line):
                current, width = headed, len(_header_cells(cells))
                tables += headed
            elif len(cells) == 1 and _probability(cells[0]) is None:
                continue
            elif not current:
                body = [row for _, row in head[place + 1 :]]
                current = tables = [_bare_table(cells, body, default_variable, line)]
                width = len(cells)
            elif len(cells) > width:
                raise InputError(f"this row has {len(cells)} cells, and its header has {width}.")
            else:
                for table in current:
                    table.read(cells + [""] * (width - len(cells)), line)
    return _network(tables)


def _bare_table(header: list[str], body: list[list[str]], variable: str, line: int) -> _Table:
    first = len(header) - _plain_state_columns(header, body)
    if first == len(header):
        raise InputError(
            "this is not the header of a CPT. Write A,B,D,p, with the variable and its probability "
            "last, or A,B,D=yes,D=no."
        )
    columns = [(cell, column) for column, cell in enumerate(header)]
    return _Table(variable, _named(columns[:first]), None, _named(columns[first:]), line)


def _network(tables: list[_Table]) -> Network:
    states: dict[str, dict[str, None]] = {}
    lines: dict[str, int] = {}
    for table in tables:
        for place, parent in enumerate(table.parents):
            states.setdefault(parent, {}).update(dict.fromkeys(key[place] for key in table.rows))
        own = states.setdefault(table.variable, {})
        own.update((state, None) for _, row in table.rows.values() for state in row)
        lines.update(dict.fromkeys({table.variable, *table.parents} - lines.keys(), table.line))
    builder = NetworkBuilder()
    for variable, found in states.items():
        builder.declare(variable, list(found), lines[variable])
    for table in tables:
        with located(line=table.line):
            cpt = builder.start_table(table.variable, list(table.parents), table.line)
        own = states[table.variable]
        for configuration, (line, row) in table.rows.items():
            for state in own.keys() - row.keys():
                message = f"{table.describe(configuration, state)} is missing. Add it."
                raise InputError(message, line)
            cpt.set_row(configuration, [row[state] for state in own], line)
    return builder.network(partial=True)


def write_cpt_csv(network: Network, delimiter: str) -> Iterator[str]:
    for name in network.states:
        if _P_OF.fullmatch(name + ")") or _P_OF.fullmatch(name):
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
        yield from write_rows([[]] * bool(place) + [[*text_cells(family), heading]], delimiter)
        rows = ((*entry, number) for entry, number in zip(entries, numbers, strict=True))
        yield from write_rows(rows, delimiter)
