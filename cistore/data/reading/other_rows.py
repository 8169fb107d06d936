"""The rows of a sheet that are not data: blank ones, repeats of the header, and totals."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from cistore.data.cells import TOTAL, WRITTEN_NUMBER
from cistore.data.coding.numbers import Readings
from cistore.model.arrays import Bools, Floats
from cistore.model.raw import ROW_NAMES, RawColumn
from cistore.model.spelling import counted

# A spreadsheet sums more decimals than it saves.
_SUM_TOLERANCE = 1e-4
_FEWEST_TERMS = 3


def data_rows(columns: Sequence[RawColumn]) -> tuple[Bools, list[str]]:
    """Which rows are data, and a note on each kind that is not."""
    kept = np.zeros(len(columns[0].codes), bool)
    for column in columns:
        if not kept.all():
            kept |= _filled(column)
    notes = []
    if (repeats := _header_repeats(columns)).any():
        kept &= ~repeats
        notes.append(f"Skipped {counted(repeats.sum(), 'repeat')} of the header.")
    last = len(kept) - 1 - int(kept[::-1].argmax()) if kept.any() else None
    if last is not None and (totals := _totals(columns, kept, last)).any():
        kept &= ~totals
        notes.append(f"Skipped {counted(totals.sum(), 'row')} of totals.")
    return kept, notes


def other_row_among(columns: Sequence[RawColumn]) -> str | None:
    """What is wrong with rows that come in no order, if any of them is no data."""
    if _header_repeats(columns).any():
        return "its headings again in a row"
    everything = np.ones(len(columns[0].codes), bool)
    for last in _may_be_totals(columns):
        if _totals(columns, everything, last).any():
            return "a row of totals"
    return None


def _may_be_totals(columns: Sequence[RawColumn]) -> Iterator[int]:
    """A row with such a label, and that with the largest of the last column of numbers."""
    for column in columns:
        if (rows := _having(column, [TOTAL.fullmatch(t.strip()) for t in column.texts])).any():
            yield int(rows.argmax())
    for column in reversed(columns):
        if not _says_more(column, np.ones(len(column.codes), bool)) and column.texts:
            yield int(np.nan_to_num(_numbers(column), nan=-np.inf).argmax())
            return


def _having(column: RawColumn, chosen: Sequence[object]) -> Bools:
    """The rows whose text is chosen."""
    if not any(chosen):
        return np.zeros(len(column.codes), bool)
    return np.array([*map(bool, chosen), False])[column.codes]


def _filled(column: RawColumn) -> Bools:
    listed = _having(column, [text.strip() for text in column.texts])
    return listed if column.loose is None else listed | ~np.isnan(column.loose)


def _header_repeats(columns: Sequence[RawColumn]) -> Bools:
    """Rows that spell the names, if no other row has any of them."""
    named = [column for column in columns if column.name != ROW_NAMES] or columns
    rows = None
    for column in named:
        own = _having(column, [text.strip("\ufeff \t") == column.name for text in column.texts])
        if not own.any() or (rows is not None and (own != rows).any()):
            return np.zeros(len(own), bool)
        rows = own
    assert rows is not None
    return rows


def _totals(columns: Sequence[RawColumn], kept: Bools, last: int) -> Bools:
    totals = np.zeros(len(kept), bool)
    for place, column in enumerate(columns):
        labels = [TOTAL.fullmatch(text.strip()) for text in column.texts]
        rows = _having(column, labels) & kept
        if not rows.any() or any(_says_more(other, rows) for other in columns[:place]):
            continue
        label = labels[column.codes[last]] if rows[last] else None
        is_footer = bool(label and rows.sum() == 1 and not label["rest"].strip(": "))
        if is_footer or _are_subtotals(columns[place + 1 :], rows):
            totals |= rows
    if not totals[last] and _sums_the_others(columns, kept & ~totals, last):
        totals[last] = True
    return totals


def _says_more(column: RawColumn, rows: Bools) -> bool:
    """Whether these rows have words in the column."""
    words = [text.strip() and not WRITTEN_NUMBER.fullmatch(text.strip()) for text in column.texts]
    return bool(_having(column, words)[rows].any())


def _are_subtotals(columns: Sequence[RawColumn], rows: Bools) -> bool:
    """Whether the rows have only numbers, and leave empty a column of words."""
    worded = [column for column in columns if _says_more(column, ~rows)]
    return bool(worded) and not any(_says_more(column, rows) for column in columns)


def _sums_the_others(columns: Sequence[RawColumn], kept: Bools, last: int) -> bool:
    """Whether the last row has only sums, and a label of its own in whatever language."""
    others = kept.copy()
    others[last] = False
    sums = 0
    for column in columns:
        code = column.codes[last]
        text = column.texts[code].strip() if code >= 0 else ""
        if text and not WRITTEN_NUMBER.fullmatch(text):
            if not column.skipped and (column.codes[others] == code).any():
                return False
        elif text or (column.loose is not None and not np.isnan(column.loose[last])):
            numbers = _numbers(column)
            if not math.isclose(np.nansum(numbers[others]), numbers[last], rel_tol=_SUM_TOLERANCE):
                return False
            sums += bool(np.count_nonzero(numbers[others] > 0) >= _FEWEST_TERMS)
    return sums > 0


def _numbers(column: RawColumn) -> Floats:
    readings = Readings.of([text.strip() for text in column.texts])
    plain = readings.either(min(readings.shown_marks(), default="point"))
    listed: Floats = np.array([*(float(text or "nan") for text in plain), np.nan])[column.codes]
    return listed if column.loose is None else np.where(column.codes < 0, column.loose, listed)
