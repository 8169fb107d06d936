"""What a column's cells mean: which are missing, and whether the rest are numbers or dates.

Each distinct text is looked at once, however many rows have it.
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from cistore.data.cells import MISSING_MARKS, MISSING_NUMBER, NUMBER, without_guards
from cistore.data.coding.dates import LOOKS_LIKE_DATE, read_dates
from cistore.data.coding.numbers import COMMA, POINT, Readings, decimal_mark
from cistore.data.coding.states import iso_text
from cistore.model.arrays import Floats
from cistore.model.dataset import MISSING, ValueType
from cistore.model.raw import RawColumn, RawTable
from cistore.options import DataOptions

_UNIT = re.compile(r"(?P<sign>[-+]?)(?P<before>[$€£]?)\s?(?P<number>.*?)\s?(?P<after>[%$€£]?)")
# Up to this many values, "5%" and "10%" are states as they stand.
_FEW_WITH_UNITS = 20
_DAY = 86_400


@dataclass(frozen=True, eq=False)
class Column:
    """`parsed` has the number of each of the cells' texts, or NaN. `marks` were read as missing.

    A column of which only some texts are numbers has the `value_type` TEXT.
    """

    cells: RawColumn
    parsed: Floats
    value_type: ValueType
    marks: Sequence[str] = ()

    @property
    def name(self) -> str:
        return self.cells.name

    @property
    def strays(self) -> list[str]:
        """The texts that are no numbers."""
        return [self.cells.texts[i] for i in np.flatnonzero(np.isnan(self.parsed)).tolist()]

    def numbers(self) -> Floats:
        listed = np.append(self.parsed, np.nan)[self.cells.codes]
        if self.cells.loose is None:
            return listed
        return np.where(self.cells.codes == MISSING, self.cells.loose, listed)


class Cleaner:
    def __init__(self, table: RawTable, options: DataOptions) -> None:
        self._table, self._options = table, options
        self._delimiter = table.sheet.delimiter if table.sheet else None
        named = options["missing"]
        self._marks = set(MISSING_MARKS if named is None else map(str.strip, named)) | {""}
        self._mark_of_file = cache(self._find_mark_of_file)

    def clean(self, raw: RawColumn, as_text: bool = False) -> Column:
        """`as_text` keeps numbers and dates as they are spelled."""
        texts: Sequence[str] = [unicodedata.normalize("NFC", text.strip()) for text in raw.texts]
        if self._delimiter:
            texts = without_guards(texts)
        declared = raw.declared and self._options["missing"] is None
        marks = {""} if declared else self._marks_among(texts)
        cells = raw.respelled([None if text in marks else text for text in texts])
        found = sorted(marks.intersection(texts) - {""})
        if cells.loose is not None:
            cells, found = self._without_marked_numbers(cells, cells.loose, found)
        column = self._as_text(cells) if as_text or raw.declared else self._typed(cells)
        return replace(column, marks=found)

    def _marks_among(self, texts: Sequence[str]) -> set[str]:
        if self._options["missing"] is not None:
            codes = {float(mark) for mark in self._marks if NUMBER.fullmatch(mark)}
            same = (t for t in texts if codes and NUMBER.fullmatch(t) and float(t) in codes)
            return self._marks.union(same)
        gaps = {text for text in texts if MISSING_NUMBER.fullmatch(text.lower())} - self._marks
        others = [text for text in texts if text not in gaps and text not in self._marks]
        if gaps and (all(Readings.of(others).either()) or all(map(LOOKS_LIKE_DATE.match, others))):
            return self._marks | gaps
        return self._marks

    def _without_marked_numbers(
        self, cells: RawColumn, loose: Floats, found: list[str]
    ) -> tuple[RawColumn, list[str]]:
        for mark in sorted(filter(NUMBER.fullmatch, self._marks)):
            if (marked := loose == float(mark)).any():
                loose, found = np.where(marked, np.nan, loose), [*found, mark]
        return replace(cells, loose=loose), found

    def _as_text(self, cells: RawColumn) -> Column:
        parsed = [float(text) if NUMBER.fullmatch(text) else np.nan for text in cells.texts]
        return _of_numbers(cells, np.array(parsed))

    def _typed(self, cells: RawColumn) -> Column:
        texts = cells.texts
        if 2 * sum(bool(LOOKS_LIKE_DATE.fullmatch(text)) for text in texts) > len(texts):
            return self._as_dates(cells)
        if len(texts) > _FEW_WITH_UNITS:
            texts = _without_unit(texts)
        readings = Readings.of(texts)
        plain = readings.either()
        if None in plain:
            return Column(cells, np.array([float(p or "nan") for p in plain]), ValueType.TEXT)
        mark = self._options["decimal"] or decimal_mark(
            cells.name, texts, readings, self._mark_of_file
        )
        cells = cells.respelled([_without_exponent(one or "") for one in readings.either(mark)])
        return _of_numbers(cells, np.array([*map(float, cells.texts)]))

    def _as_dates(self, cells: RawColumn) -> Column:
        seconds = read_dates(cells.name, cells.texts, self._options["dates"])
        parsed = np.array(seconds, float)
        if np.isnan(parsed).any() or cells.loose is not None:
            return Column(cells, parsed, ValueType.TEXT)
        spelled = [*map(iso_text, parsed.tolist())]
        cells, number = cells.respelled(spelled), dict(zip(spelled, parsed, strict=True))
        value_type = ValueType.TIME if (parsed % _DAY).any() else ValueType.DATE
        return Column(cells, np.array([number[text] for text in cells.texts]), value_type)

    def _find_mark_of_file(self) -> str | None:
        """Where a column cannot tell, the others or the delimiter may."""
        if self._delimiter in (",", None):
            return POINT
        shown: set[str] = set()
        for raw in self._table.columns:
            readings = Readings.of([t.strip() for t in raw.texts if t.strip() not in self._marks])
            if all(readings.either()):
                shown |= readings.shown_marks()
        return COMMA if shown == {COMMA} else POINT if shown == {POINT} else None


def _of_numbers(cells: RawColumn, parsed: Floats) -> Column:
    if not np.isfinite(parsed).all():
        return Column(cells, parsed, ValueType.TEXT)
    every = (
        parsed if cells.loose is None else np.append(parsed, cells.loose[~np.isnan(cells.loose)])
    )
    whole = ((every == np.floor(every)) & (abs(every) < 2**53)).all()
    return Column(cells, parsed, ValueType.WHOLE if whole else ValueType.NUMBER)


def _without_unit(texts: Sequence[str]) -> Sequence[str]:
    """The numbers alone, if all have one currency sign or all are percentages."""
    if not set(texts[0]) & set("%$€£"):
        return texts
    found = [match for text in texts if (match := _UNIT.fullmatch(text))]
    if len(found) < len(texts) or len({match.group("before", "after") for match in found}) > 1:
        return texts
    return [match["sign"] + match["number"] for match in found]


def _without_exponent(text: str) -> str:
    """A spreadsheet's 2.5E+03 as 2500.0. With no sign, as in 2E3, it may be a label."""
    return repr(float(text)) if "E+" in text or "E-" in text else text
