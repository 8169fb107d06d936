"""Where the header and the rows of data are, in a table that people laid out."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest
from pathlib import Path
from typing import NamedTuple

from cistore.data.cells import (
    MISSING_MARKS,
    MISSING_NUMBER,
    NUMBER,
    TOTAL,
    WRITTEN_NUMBER,
    without_guards,
)
from cistore.data.reading.delimited import Row, without_trailing_blanks
from cistore.errors import InputError, located
from cistore.model.names import clean
from cistore.model.raw import ROW_NAMES, require_usable
from cistore.model.spelling import counted
from cistore.progress import report
from cistore.usage import option

# Enough to tell headings from values, at no cost beside reading the file.
_ROWS_LOOKED_AT = 300
_MOST_LINES_ABOVE = 50
_ROWS_A_REPORT = 20_000
_BRACKETED = re.compile(r"[(\[].*[)\]]")
_CODE_FENCE = "```"


class PlainCsv(NamedTuple):
    """A UTF-8 file with nothing above its rows but, perhaps, a header."""

    path: Path
    delimiter: str
    has_header: bool
    gzipped: bool = False


@dataclass(frozen=True)
class Sheet:
    """A table that people laid out. `rows` reads it with care, and says what is wrong with it.
    If it seems to be `plain`, a faster reader may try first."""

    names: Sequence[str]
    rows: Callable[[], Iterator[Sequence[str]]]
    notes: Sequence[str]
    plain: PlainCsv | None = None
    # None for a workbook.
    delimiter: str | None = None


def lay_out(read: Callable[[], Iterator[Row]], header: bool | None) -> tuple[Sheet, bool]:
    """The sheet, and whether its rows follow at once on a full header or the start of the file."""
    head = [(n, without_trailing_blanks(cells)) for n, cells in islice(read(), _ROWS_LOOKED_AT)]
    if not head:
        raise InputError("it is empty.")
    if header is False:
        names = [f"column{i}" for i in range(1, max(len(cells) for _, cells in head) + 1)]
        require_usable(names)
        return Sheet(names, lambda: _checked(read(), [], len(names)), []), True
    _refuse_two_headings(head)
    place = _header_place(head, header)
    (line, cells), body = head[place], head[place + 1 :]
    notes = [f"Skipped {counted(line - head[0][0], 'line')} above the header."] if place else []
    first = place + 1
    with located(line=line):
        has_row_names = _lacks_heading_of_row_names(cells, body)
        names = _names(["", *cells] if has_row_names else cells)
        if header is None and not has_row_names:
            _refuse_data_as_header(cells, [row for _, row in body])
        require_usable(names)
    if len(body) > 1 and _is_units(body[0], [row for _, row in body[1:]], len(names)):
        notes.append(f"Skipped the units on line {body[0][0]}.")
        first += 1
    sheet = Sheet(names, lambda: _checked(islice(read(), first, None), cells, len(names)), notes)
    return sheet, first == 1 and not has_row_names


def _header_place(head: Sequence[Row], header: bool | None) -> int:
    rows = [cells for _, cells in head]
    width = Counter(map(len, rows)).most_common(1)[0][0]
    for place in range(1, min(len(rows) - 1, _MOST_LINES_ABOVE)):
        cells, below = rows[place], rows[place + 1 :]
        titled = all(_is_title(above, width) for above in rows[:place])
        set_apart = head[place][0] > head[place - 1][0] + 1 and _heads_numbers(cells, below)
        if (titled or set_apart) and _is_clear_header(cells, below, width):
            return place
    first = next((n for n, cells in head if not _is_title(cells, width)), None)
    if header is None and first and len(rows[0]) <= width // 2:
        raise InputError(
            f"this looks like a title, but no clear header follows. Pass "
            f"{option('skip', first - 1)} to start on line {first}.",
            head[0][0],
        )
    return 0


def _refuse_two_headings(head: Sequence[Row]) -> None:
    """Headings of groups of columns stand over names that repeat from group to group."""
    if len(head) < 3:
        return
    (line, groups), (next_line, names), *body = head
    repeats = len(set(names)) < len(names) and all(names)
    is_gapped = 1 < sum(map(bool, groups)) < len(names) and len(groups) <= len(names)
    if repeats and is_gapped and _heads_numbers(names, [cells for _, cells in body]):
        raise InputError(
            f"it has two rows of headings, on lines {line} and {next_line}. Join them in one row, "
            "in which each column has a name of its own."
        )


def _is_title(cells: Sequence[str], width: int) -> bool:
    filled = sum(map(bool, cells))
    return 2 * filled <= width or (cells[0].startswith("#") and filled != width)


def _is_clear_header(cells: Sequence[str], below: Sequence[Sequence[str]], width: int) -> bool:
    """Whether each column has a heading of its own that is none of its values."""
    headings = cells if cells[0] else cells[1:]
    if len(cells) < width or not all(headings) or len(set(headings)) < len(headings):
        return False
    numbers = sum(bool(WRITTEN_NUMBER.fullmatch(cell)) for cell in headings)
    return not numbers and not any(_recurring(cells, below))


def _recurring(cells: Sequence[str], below: Sequence[Sequence[str]]) -> list[bool]:
    """Which cells come again in their column, other than in a rare repeat of the whole row."""
    others = [row for row in below if row != cells]
    is_repeated_header = below and below[0] != cells and 2 * len(others) > len(below)
    columns = zip_longest(*(others if is_repeated_header else below))
    return [bool(cell) and cell in column for cell, column in zip(cells, columns, strict=False)]


def _numeric_columns(rows: Sequence[Sequence[str]]) -> list[int]:
    """The columns that have numbers, and besides them only gaps."""
    places = []
    for place, column in enumerate(zip_longest(*rows, fillvalue="")):
        values = [cell for cell in set(column) if not _is_gap(cell)]
        if values and all(map(WRITTEN_NUMBER.fullmatch, values)):
            places.append(place)
    return places


def _is_gap(cell: str) -> bool:
    return not cell or cell in MISSING_MARKS or bool(MISSING_NUMBER.fullmatch(cell.lower()))


def _heads_numbers(cells: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether the row has words over every column of numbers, and there is one."""
    over = [cells[i] if i < len(cells) else "" for i in _numeric_columns(below)]
    worded = [not _is_gap(cell) and not any(c.isdigit() for c in cell[:1]) for cell in over]
    return any(worded) and not any(map(WRITTEN_NUMBER.fullmatch, over))


def _is_units(row: Row, below: Sequence[Sequence[str]], width: int) -> bool:
    line, cells = row
    if any(map(NUMBER.fullmatch, cells)) or any(_recurring(cells, below)):
        return False
    if not _heads_numbers(cells, below):
        return False
    filled = [cell for cell in cells if cell]
    if len(filled) < width or all(map(_BRACKETED.fullmatch, filled)):
        return True
    if len(below) < _MOST_LINES_ABOVE:
        # Among so few rows, a first one with states of its own is nothing strange.
        return False
    raise InputError(
        f"this looks like a second header. If it has the names, pass {option('skip', line - 1)}. "
        "If it has units or questions, delete it.",
        line,
    )


def _lacks_heading_of_row_names(cells: Sequence[str], body: Sequence[Row]) -> bool:
    """R's write.table heads every column but the first, whose cells all differ."""
    wider = sum(len(row) == len(cells) + 1 for _, row in body)
    return 2 * wider > len(body) > 1 and len({row[0] for _, row in body}) == len(body)


def _refuse_data_as_header(cells: Sequence[str], below: Sequence[Sequence[str]]) -> None:
    recurring = _recurring(cells, below)
    numbers = [cell for cell in cells if NUMBER.fullmatch(cell)]
    decimals = any("." in cell for cell in numbers)
    if 2 * sum(recurring) >= len(cells) or decimals or (numbers and any(recurring)):
        raise InputError(
            f"this looks like data, not a header. Pass {option('header', False)} to number the "
            f"columns, or {option('header', True)} if these are their names."
        )


def _names(header: Sequence[str]) -> list[str]:
    # R and pandas leave the column of row names without a heading.
    return [
        clean(cell) if cell else ROW_NAMES if place == 1 else f"column{place}"
        for place, cell in enumerate(without_guards(header), 1)
    ]


def _checked(rows: Iterator[Row], header: Sequence[str], width: int) -> Iterator[Sequence[str]]:
    for count, (line, cells) in enumerate(rows, 1):
        if not count % _ROWS_A_REPORT:
            report("Reading rows", count)
            require_usable([*map(str, range(width))], count)
        if len(cells) == width:
            yield cells
            continue
        filled = without_trailing_blanks(cells)
        if filled == [_CODE_FENCE]:
            continue
        if filled == header and len(header) < width:
            filled = ["", *filled]
        elif len(filled) > width or (len(cells) < width and not TOTAL.fullmatch(filled[0])):
            raise InputError(
                f"this row has {len(cells)} cells where there are {width} columns. Correct or "
                "delete it, and put quotes around any cell that holds the separator.",
                line,
            )
        yield filled + [""] * (width - len(filled))
