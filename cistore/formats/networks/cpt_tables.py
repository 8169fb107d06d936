"""Finding the CPTs in a delimited file: which rows head them, and where their cells are."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache
from itertools import accumulate, islice, takewhile
from typing import NamedTuple

from cistore.data.cells import NUMBER, TOTAL
from cistore.data.reading.delimited import Row, without_trailing_blanks
from cistore.errors import InputError
from cistore.formats.networks.leaves import leaf_cell, with_sets_joined
from cistore.model import limits
from cistore.model.names import clean
from cistore.model.spelling import NAMES_CACHED, assignments, label, quoted

P_OF = re.compile(r"\$?pr?\s*\((.*)\)\$?", re.IGNORECASE | re.DOTALL)
_P_WORDS = ("p", "prob", "probability")
_STATE_COLUMN = re.compile(r"([^=|]+)=([^|]+)(?:\|.*)?")
# The layout is judged from the first rows, so that a large data file is not read for it.
ROWS_LOOKED_AT = 200
# The columns of bare states are looked for among this many last ones, as data can be very wide.
_MOST_BARE_STATES = 200
# Loose, so that a table with a slip in it is refused as a table, and not taken for data.
_NEAR_ONE = 0.02
# Likewise loose: a number below this may be a mistyped probability, and a larger one is data.
_TOO_LARGE_FOR_A_SLIP = 2
# Complete distributions sum to a whole number, but for this much rounding.
_NEAR_WHOLE = 1e-6
# Enough of a cell to find it by, without filling the message.
_CHARACTERS_QUOTED = 40

_name = lru_cache(maxsize=NAMES_CACHED)(clean)
_leaf_cell = lru_cache(maxsize=NAMES_CACHED)(leaf_cell)


@dataclass
class TableCells:
    """Where one table's cells are, and what they have held so far."""

    variable: str
    parents: dict[str, int]
    # The column of the variable's state and that of its probability, or else a column a state.
    long_columns: tuple[int, int] | None
    state_columns: dict[str, int]
    line: int
    rows: dict[tuple[str, ...], tuple[int, dict[str, float]]] = field(default_factory=dict)

    @property
    def states(self) -> list[str]:
        """Those of the variable that it has given a probability."""
        return list({state: None for _, row in self.rows.values() for state in row})

    def read(self, cells: list[str], line: int) -> None:
        """Take this table's probabilities from a row of the file. A row in which all its cells are
        empty is passed over, as a table beside it may be longer."""
        columns = [*self.parents.values(), *(self.long_columns or self.state_columns.values())]
        filled = sum(bool(cells[column]) for column in columns)
        if not filled:
            return
        if filled < len(columns):
            raise InputError(f"this row of {label(self.variable)} has an empty cell. Fill it in.")
        configuration = tuple([_leaf_cell(cells[column]) for column in self.parents.values()])
        first_line, row = self.rows.setdefault(configuration, (line, {}))
        limits.require_at_most(len(self.rows), limits.CPT_ROWS, "rows in a table")
        entries = self.state_columns
        if self.long_columns:
            state_column, probability_column = self.long_columns
            entries = {_name(cells[state_column]): probability_column}
        for state, column in entries.items():
            if state in row:
                raise InputError(
                    f"{self.describe(configuration, state)} is given twice: its row starts on "
                    f"line {first_line}. Keep one."
                )
            probability = probability_in(cells[column])
            if probability is None:
                start = cells[column][:_CHARACTERS_QUOTED]
                raise InputError(f"{quoted(start)} is not a probability.")
            row[state] = probability

    def describe(self, configuration: Sequence[str], state: str) -> str:
        """One probability as a message names it, such as `p(D=yes | A=1)`."""
        context = assignments(zip(self.parents, configuration, strict=True))
        return f"p({assignments([(self.variable, state)])}{' | ' if context else ''}{context})"


def probability_in(cell: str) -> float | None:
    """The number in a cell such as 0.25, 0,25 or 25%, or None. It need not lie between 0 and 1."""
    # A probability has no thousands, so a comma in one can only be a decimal comma.
    text = cell.replace(",", ".").removesuffix("%").strip()
    if not NUMBER.fullmatch(text):
        return None
    return float(Decimal(repr(float(text))) / 100) if cell.endswith("%") else float(text)


def body_cells(cells: list[str]) -> list[str]:
    """Those of a row up to its last that is filled, with each set of states as one."""
    return with_sets_joined(without_trailing_blanks(cells))


def header_cells(cells: list[str]) -> list[str]:
    """The cells, with an unquoted p(D|A,B) that its commas split put together again."""
    joined: list[str] = []
    for cell in cells:
        if joined and P_OF.fullmatch(joined[-1] + ")") and not P_OF.fullmatch(joined[-1]):
            joined[-1] += f",{cell}"
        else:
            joined.append(cell)
    return joined


class _StateHeading(NamedTuple):
    variable: str
    state: str


def _state_heading(cell: str) -> _StateHeading | None:
    """What a heading such as D=yes or p(D=yes|A) names, if the cell is one."""
    inner = P_OF.fullmatch(cell)
    match = _STATE_COLUMN.fullmatch(inner[1] if inner else cell)
    if not match or not match[1].strip() or not match[2].strip():
        return None
    return _StateHeading(_name(match[1]), _name(match[2]))


def tables_headed(cells: list[str], line: int) -> list[TableCells]:
    """The tables that a row is the header of, if it is one."""
    if probability_in(cells[-1]) is not None:
        return []
    cells = header_cells(cells)
    if table := _wide_table(cells, line):
        return [table]
    return _long_tables(cells, line)


def _wide_table(cells: list[str], line: int) -> TableCells | None:
    """A table with a column for each state, if the last two headings are states of one variable."""
    headings = [_state_heading(cell) for cell in cells]
    if len(headings) < 2:
        return None
    next_to_last, last = headings[-2:]
    if not last or not next_to_last or last.variable != next_to_last.variable:
        return None
    states, others = [], []
    for column, heading in enumerate(headings):
        if heading and heading.variable == last.variable:
            states.append((heading.state, column))
        else:
            others.append((cells[column], column))
    parents = _named(others)
    for _, column in states:
        _require_conditions(cells[column], parents)
    return TableCells(last.variable, parents, None, _distinct(states), line)


def _long_tables(cells: list[str], line: int) -> list[TableCells]:
    """The tables with a row for each probability. Each ends with its column of probabilities."""
    ends = [i for i, cell in enumerate(cells) if P_OF.fullmatch(cell)]
    if not ends and cells[-1].lower() in _P_WORDS:
        ends = [len(cells) - 1]
    tables = []
    start = 0
    for end in ends:
        family = _named([(cells[i], i) for i in range(start, end)])
        if not family:
            raise InputError(f"{quoted(cells[end])} needs a column for its variable before it.")
        inner = P_OF.fullmatch(cells[end])
        variable = inner[1].partition("|")[0].strip() if inner else ""
        if variable.isidentifier() and variable not in family:
            raise InputError(
                f"{quoted(cells[end])} is about {variable}, which has no column. Add one for its "
                f"state, or give each state a column, as in {variable}=yes,{variable}=no."
            )
        variable = variable if variable in family else list(family)[-1]
        _require_conditions(cells[end], family.keys() - {variable})
        tables.append(TableCells(variable, family, (family.pop(variable), end), {}, line))
        start = end + 1
    return tables


def _require_conditions(heading: str, parents: Collection[str]) -> None:
    """Read without a condition that its heading names, a table would claim to hold everywhere."""
    inner = P_OF.fullmatch(heading)
    listed = (inner[1] if inner else heading).partition("|")[2]
    for parent in sorted(parents, key=len, reverse=True):
        if "," in parent:
            listed = listed.replace(parent, "parent")
    conditions = [part.strip() for part in listed.split(",") if part.strip()]
    fixed = any(
        "=" in text and text.partition("=")[0].strip() not in parents for text in conditions
    )
    if fixed or len(conditions) > len(parents):
        raise InputError(f"{quoted(heading)} names a condition that has no column. Add one for it.")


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
    summing: Counter[int] = Counter()
    for cells in body:
        numbers = takewhile(lambda p: p is not None, map(probability_in, reversed(cells)))
        totals = enumerate(accumulate(p or 0 for p in islice(numbers, _MOST_BARE_STATES)), 1)
        if len(cells) == len(header):
            summing.update(count for count, total in totals if abs(total - 1) < _NEAR_ONE)
    usual = [count for count, rows in summing.items() if count > 1 and rows > len(body) / 2]
    return max(usual, default=0)


def looks_like_cpts(rows: Iterable[Row]) -> bool:
    """Whether a delimited file holds CPTs, and not data."""
    head = [body_cells(cells) for _, cells in islice(rows, ROWS_LOOKED_AT)]
    head = [cells for cells in head if not is_row_of_totals(cells)]
    while head and len(head[0]) == 1:
        del head[0]
    if len(head) < 2:
        return False
    header, body = header_cells(head[0]), head[1:]
    if any(P_OF.fullmatch(cell) for cell in header):
        return True
    named = [column for column, cell in enumerate(header) if cell.lower() in _P_WORDS]
    if named and named[-1] < len(header) - 1:
        # This is no header that can be read, but the reader's message beats taking it for data.
        column = named[-1]
        numbers = [probability_in(cells[column]) or 0 for cells in body if column < len(cells)]
        return _has_fraction(numbers) and abs(sum(numbers) - round(sum(numbers))) < _NEAR_WHOLE
    # Further tables may follow the first.
    body = list(takewhile(lambda cells: not _is_header(cells), body))
    count = 1 if named else _plain_state_columns(header, body)
    numbers = [probability_in(cell) or 0 for cells in body for cell in cells[len(header) - count :]]
    keys = {tuple(cells[: len(header) - count]) for cells in body}
    marked = _has_fraction(numbers) or _state_heading(header[-1]) is not None
    # A table has each configuration once, and data repeats them.
    return count > 0 and marked and len(keys) > len(body) / 2


def is_headed_as_cpts(rows: Iterable[Row]) -> bool:
    """Whether it looks like CPTs, and a heading such as p(D|A) or D=yes says so too."""
    head = list(islice(rows, ROWS_LOOKED_AT))
    lasts = (without_trailing_blanks(cells)[-1] for _, cells in head)
    return any(P_OF.fullmatch(cell) or _state_heading(cell) for cell in lasts) and looks_like_cpts(
        head
    )


def is_row_of_totals(cells: Sequence[str]) -> bool:
    """A label such as Total, and then only sums. A state of that name has a whole row, whose
    numbers are probabilities."""
    total = TOTAL.fullmatch(cells[0]) if cells else None
    sums = [probability_in(cell) for cell in cells[1:] if cell]
    if not total or total["rest"].strip(": ") or not sums or None in sums:
        return False
    return "" in cells or sum(number or 0 for number in sums) > 1 + _NEAR_ONE


def _is_header(cells: list[str]) -> bool:
    return cells[-1].lower() in _P_WORDS or "=" in cells[-1] or cells[-1].endswith(")")


def _has_fraction(numbers: Sequence[float]) -> bool:
    return any(0 < number < 1 for number in numbers) and max(numbers) < _TOO_LARGE_FOR_A_SLIP


def bare_table(header: list[str], body: list[list[str]], variable: str, line: int) -> TableCells:
    """The table of `variable` whose last columns are headed by its states alone. They are told from
    the parents' columns by summing to 1 in the `body`."""
    first = len(header) - _plain_state_columns(header, body)
    if first == len(header):
        raise InputError(
            "this is not the header of a CPT. Write A,B,D,p, with the variable and its probability "
            "last, or A,B,D=yes,D=no."
        )
    columns = [(cell, column) for column, cell in enumerate(header)]
    return TableCells(variable, _named(columns[:first]), None, _named(columns[first:]), line)
