"""Data sets in CSV and TSV.

DuckDB's own detection misreads ordinary files without a word, so each file is checked here and
copied to a plain CSV, with no header, that DuckDB reads with nothing left to guess.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice, zip_longest
from pathlib import Path

import numpy as np

from cistore.errors import InputError, located
from cistore.formats.delimited import (
    Row,
    read_rows,
    text_cells,
    without_trailing_blanks,
    write_rows,
)
from cistore.formats.files import Source
from cistore.model import limits
from cistore.model.cells import NUMBER, without_guards
from cistore.model.dataset import ROW_NAMES, DataOptions, Dataset
from cistore.model.names import clean
from cistore.model.progress import report

_TOTAL = re.compile(r"(grand |sub)?(totals?|sum)\b.{0,20}", re.IGNORECASE)
_ROWS_LOOKED_AT = 1_000
_ROWS_AT_ONCE = 20_000


def copy_as_plain_csv(source: Source, options: DataOptions, target: Path) -> list[str]:
    """Write the rows of data to `target`, and return the names of the columns."""
    rows = read_rows(source, options.delimiter, options.skip)
    head = list(islice(rows, _ROWS_LOOKED_AT))
    if not head:
        raise InputError("it is empty.")
    width = Counter(len(without_trailing_blanks(cells)) for _, cells in head).most_common(1)[0][0]
    if options.header is False:
        width = max(len(without_trailing_blanks(cells)) for _, cells in head)
        names = [f"column{i}" for i in range(1, width + 1)]
    else:
        _refuse_title(head, width)
        with located(line=head[0][0]):
            names = _column_names(head.pop(0)[1])
            if options.header is None:
                _refuse_data_as_header(names, head)
    limits.require_at_most(len(names), limits.DATA_COLUMNS, "columns")
    with target.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_ALL)
        writer.writerows(_checked(chain(head, rows), names, head))
    return names


def _refuse_title(head: list[Row], width: int) -> None:
    def is_title(cells: list[str]) -> bool:
        filled = sum(bool(cell.strip()) for cell in cells)
        return filled == 1 < width - 1 or len(without_trailing_blanks(cells)) <= width // 2

    header = next((line for line, cells in head if not is_title(cells)), None)
    if header and is_title(head[0][1]):
        raise InputError(
            f"this looks like a title, with the header on line {header}. Pass --skip {header - 1} "
            "to start there.",
            head[0][0],
        )


def _refuse_data_as_header(names: list[str], rows: list[Row]) -> None:
    columns = zip_longest(*(map(str.strip, cells) for _, cells in rows))
    recurring = [name in column for name, column in zip(names, columns, strict=False)]
    numbers = [name for name in names if NUMBER.fullmatch(name)]
    decimals = any("." in name for name in numbers)
    if 2 * sum(recurring) >= len(names) or decimals or (numbers and any(recurring)):
        for line, cells in rows:
            if without_trailing_blanks(cells) == names and len(set(names)) == len(names) > 2:
                raise InputError(
                    f"this row comes again on line {line}. If it is the header, delete the "
                    "repeat. If the file has no header, pass --no-header."
                )
        raise InputError(
            "this looks like data, not a header. Pass --no-header to number the columns, or "
            "--header if these are their names."
        )


def _column_names(header: list[str]) -> list[str]:
    # R and pandas leave the column of row names without a heading.
    return [
        clean(cell) if cell else ROW_NAMES if place == 1 else f"column{place}"
        for place, cell in enumerate(without_guards(without_trailing_blanks(header)), 1)
    ]


def _checked(rows: Iterator[Row], names: list[str], head: list[Row]) -> Iterator[list[str]]:
    width, count = len(names), 0
    line, cells, before = 0, names, names
    for count, (line, found) in enumerate(rows, 1):
        before, cells = cells, found
        if len(cells) != width:
            if len(cells) < width or "".join(cells[width:]).strip():
                _refuse_totals(cells, line, head)
                raise InputError(
                    f"this row has {len(cells)} cells where there are {width} columns. Correct or "
                    "delete it, and put quotes around any cell that holds the separator.",
                    line,
                )
            del cells[width:]
        if not count % _ROWS_AT_ONCE:
            report("Reading rows", count)
            limits.require_at_most(count, limits.DATA_ROWS, "rows")
            limits.require_at_most(count * width, limits.DATA_CELLS, "cells")
        yield cells
    if not count:
        raise InputError("it has a header and no rows.")
    if next(filter(str.strip, cells)) not in before:
        _refuse_totals(cells, line, head)


def _refuse_totals(cells: list[str], line: int, head: list[Row]) -> None:
    first = next(filter(str.strip, cells))
    is_state = any(first in row for other, row in head if other != line)
    if _TOTAL.fullmatch(first.strip()) and not is_state:
        raise InputError("this looks like a row of totals, not of data. Delete it.", line)


def write_data_csv(dataset: Dataset, delimiter: str) -> Iterator[str]:
    header = [*dataset.states, *filter(None, [dataset.weight_name])]
    yield from write_rows([text_cells(header)], delimiter)
    # The code of a missing value, -1, picks the empty cell at the end.
    cells = [np.array([*text_cells(states), ""], object) for states in dataset.states.values()]
    for start in range(0, len(dataset), _ROWS_AT_ONCE):
        report("Writing rows", start, len(dataset))
        rows = slice(start, start + _ROWS_AT_ONCE)
        named = zip(cells, dataset.states, strict=True)
        columns = [texts[dataset.codes[name][rows]].tolist() for texts, name in named]
        if dataset.weights is not None:
            columns.append([f"{weight:.17g}" for weight in dataset.weights[rows]])
        yield from write_rows(zip(*columns, strict=True), delimiter)
