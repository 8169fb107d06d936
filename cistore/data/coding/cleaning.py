"""What a column's cells mean: which are missing, and whether the rest are numbers or dates.

Each distinct text is looked at once, however many rows have it.
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from cistore.data.cells import MISSING_MARKS, MISSING_NUMBER, NUMBER, cell_text, without_guards
from cistore.data.coding.dates import DAY, LOOKS_LIKE_DATE, read_dates
from cistore.data.coding.numbers import COMMA, POINT, Readings, decimal_mark
from cistore.data.coding.states import iso_text
from cistore.model.arrays import Floats
from cistore.model.dataset import MISSING, ValueType
from cistore.model.raw import RawColumn, RawTable
from cistore.options import DataOptions

_UNIT = re.compile(r"(?P<sign>[-+]?)(?P<before>[$€£]?)\s?(?P<number>.*?)\s?(?P<after>[%$€£]?)")
# Up to this many values, "5%" and "10%" are states as they stand.
_FEW_WITH_UNITS = 20


@dataclass(frozen=True, eq=False)
class Column:
    """For each of the `raw` column's texts: its tidy spelling in `meanings`, or None if it is
    missing, and its number in `parsed`, or NaN. `marks` and `missing_numbers` were read as missing.

    A column of which only some texts are numbers has the `value_type` TEXT.
    """

    raw: RawColumn
    meanings: Sequence[str | None]
    parsed: Floats
    value_type: ValueType
    marks: Sequence[str] = ()
    missing_numbers: Sequence[float] = ()

    @property
    def name(self) -> str:
        """That of the raw column."""
        return self.raw.name

    @cached_property
    def distinct(self) -> list[str]:
        """The meanings, each once."""
        return [meaning for meaning in dict.fromkeys(self.meanings) if meaning is not None]

    @cached_property
    def strays(self) -> list[str]:
        """The meanings that are no numbers."""
        unparsed = (self.meanings[i] for i in np.flatnonzero(np.isnan(self.parsed)).tolist())
        return [meaning for meaning in dict.fromkeys(unparsed) if meaning is not None]

    def numbers(self) -> Floats:
        """Each row's, or NaN."""
        return numbers_of_rows(self.raw, self.parsed, self.missing_numbers)

    def without_numbers(self, numbers: Sequence[float]) -> "Column":
        """The column in which these numbers are missing too."""
        is_marked = np.isin(self.parsed, numbers)
        loose = np.zeros(0) if self.raw.loose is None else self.raw.loose
        seen = [n for n in numbers if n in self.parsed or n in loose]
        meanings = [None if gone else m for m, gone in zip(self.meanings, is_marked, strict=True)]
        return replace(
            self,
            meanings=meanings,
            parsed=np.where(is_marked, np.nan, self.parsed),
            marks=list(dict.fromkeys([*self.marks, *(cell_text(n) or "" for n in seen)])),
            missing_numbers=[*self.missing_numbers, *numbers],
        )


def numbers_of_rows(raw: RawColumn, of_texts: Floats, missing: Sequence[float]) -> Floats:
    """Each row's number, given that of each text. Its loose numbers count unless `missing`."""
    listed: Floats = np.append(of_texts, np.nan)[raw.codes]
    if raw.loose is None:
        return listed
    is_loose = raw.codes == MISSING
    if missing:
        is_loose &= ~np.isin(raw.loose, missing)
    return np.where(is_loose, raw.loose, listed)


class _Typed(NamedTuple):
    """Texts in their tidy spelling, with their numbers."""

    spelled: Sequence[str]
    numbers: Floats
    value_type: ValueType


class Cleaner:
    """Reads the columns of one table, whose other columns may settle what one leaves open."""

    def __init__(self, table: RawTable, options: DataOptions) -> None:
        self._table, self._options, self._delimiter = table, options, table.delimiter
        named = options["missing"]
        self._marks = set(MISSING_MARKS if named is None else map(str.strip, named)) | {""}
        self._mark_of_file = cache(self._find_mark_of_file)

    def clean(self, raw: RawColumn, as_text: bool = False) -> Column:
        """`as_text` keeps numbers and dates as they are spelled."""
        texts: Sequence[str] = [unicodedata.normalize("NFC", text.strip()) for text in raw.texts]
        if raw.is_float:
            texts = [cell_text(float(text or "nan")) or "" for text in texts]
        if self._delimiter:
            texts = without_guards(texts)
        is_all_meant = raw.declared and self._options["missing"] is None
        marks = {""} if is_all_meant else self._marks_among(texts)
        present = [text for text in dict.fromkeys(texts) if text not in marks]
        typed = _as_text(raw, present) if as_text or raw.declared else self._typed(raw, present)
        place = {text: i for i, text in enumerate(present)}
        places = [place.get(text, MISSING) for text in texts]
        spelled = [*typed.spelled, None]
        column = Column(
            raw,
            [spelled[i] for i in places],
            np.append(typed.numbers, np.nan)[places],
            typed.value_type,
            sorted(marks.intersection(texts) - {""}),
        )
        codes = sorted(float(mark) for mark in self._marks if NUMBER.fullmatch(mark))
        return column.without_numbers(codes) if codes else column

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

    def _typed(self, raw: RawColumn, texts: Sequence[str]) -> _Typed:
        if 2 * sum(bool(LOOKS_LIKE_DATE.fullmatch(text)) for text in texts) > len(texts):
            return self._as_dates(raw, texts)
        bare = _without_unit(texts) if len(texts) > _FEW_WITH_UNITS else texts
        readings = Readings.of(bare)
        plain = readings.either()
        if None in plain:
            return _Typed(texts, np.array([float(p or "nan") for p in plain]), ValueType.TEXT)
        mark = self._options["decimal"] or decimal_mark(
            raw.name, bare, readings, self._mark_of_file
        )
        spelled = [_without_exponent(text or "") for text in readings.either(mark)]
        numbers = np.array([*map(float, spelled)])
        return _Typed(spelled, numbers, _type_of_numbers(raw, numbers))

    def _as_dates(self, raw: RawColumn, texts: Sequence[str]) -> _Typed:
        seconds = np.array(read_dates(raw.name, texts, self._options["dates"]), float)
        if np.isnan(seconds).any() or raw.loose is not None:
            return _Typed(texts, seconds, ValueType.TEXT)
        value_type = ValueType.TIME if (seconds % DAY).any() else ValueType.DATE
        return _Typed([*map(iso_text, seconds.tolist())], seconds, value_type)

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


def _as_text(raw: RawColumn, texts: Sequence[str]) -> _Typed:
    numbers = np.array([float(text) if NUMBER.fullmatch(text) else np.nan for text in texts])
    return _Typed(texts, numbers, _type_of_numbers(raw, numbers))


def _type_of_numbers(raw: RawColumn, numbers: Floats) -> ValueType:
    if not np.isfinite(numbers).all():
        return ValueType.TEXT
    if raw.loose is not None:
        numbers = np.append(numbers, raw.loose[~np.isnan(raw.loose)])
    is_whole = ((numbers == np.floor(numbers)) & (abs(numbers) < 2**53)).all()
    return ValueType.WHOLE if is_whole else ValueType.NUMBER


def _without_unit(texts: Sequence[str]) -> Sequence[str]:
    """The numbers alone, if all have one currency sign or all are percentages."""
    if not set(texts[0]) & set("%$€£"):
        return texts
    matches = [match for text in texts if (match := _UNIT.fullmatch(text))]
    if len(matches) < len(texts) or len({match.group("before", "after") for match in matches}) > 1:
        return texts
    return [match["sign"] + match["number"] for match in matches]


def _without_exponent(text: str) -> str:
    """A spreadsheet's 2.5E+03 as 2500.0. With no sign, as in 2E3, it may be a label."""
    return repr(float(text)) if "E+" in text or "E-" in text else text
