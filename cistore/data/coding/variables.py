"""Whether a column is a variable, on which scale, and with which states."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cistore.data.cells import cell_text, with_loose_listed
from cistore.data.coding.binning import quantile_bins
from cistore.data.coding.cleaning import Column
from cistore.data.coding.spellings import refuse_near_twins, usual_spellings
from cistore.data.coding.states import in_order_of_value, place_of
from cistore.data.column_names import AGE, CODE, IDENTIFIER, TIME, may_name_units
from cistore.errors import InputError
from cistore.model import limits
from cistore.model.arrays import Floats
from cistore.model.coding import Coding
from cistore.model.dataset import MISSING, Measure, Scale, ValueType, WeightKind
from cistore.model.names import clean, in_order
from cistore.model.raw import ROW_NAMES, RawColumn
from cistore.model.spelling import label, quoted
from cistore.options import DataOptions
from cistore.usage import option

DEFAULT_BINS = 4
# Up to so many whole numbers, or other numbers, are the steps of a scale and not a measurement.
FEW_STATES, FEW_FRACTIONS = 20, 10
_MOSTLY_DISTINCT = 0.75
# Text with more values, or with fewer cases for each, is free text.
MOST_TEXT_STATES, _CASES_A_TEXT = 1_000, 5
# With this share of numbers in a column, its other texts are slips.
_MOSTLY_NUMBERS = 0.9
# Whole numbers that never tie, where measurements would do so this often, were handed out. The
# chance of no tie is e to the minus that. Rows that are in their order need less evidence.
_TIES_MISSED, _TIES_MISSED_IN_ORDER = 10, 3
_TIMES = (ValueType.DATE, ValueType.TIME)
_FREE_TEXT = "an identifier or free text, with too many different values"


class LeftOut(Exception):
    """Its message says why a column is no variable."""


class _Census(NamedTuple):
    """A column's different values, its rows that have one, and if they are many their numbers."""

    distinct: int
    present: int
    numbers: Floats | None


@dataclass
class Coder:
    """Decides a column's Coding. One that the user `insisted` on is never left out. `scale` is one
    that they chose, and `order` the order of its states, if they gave one."""

    options: DataOptions
    weights: Floats | None
    insisted: bool
    scale: Scale | None = None
    order: tuple[str, ...] = ()

    def leave_out_if_plainly_names(self, raw: RawColumn) -> None:
        """Raises LeftOut before the column is cleaned, which is slow for a million texts."""
        if raw.skipped:
            raise LeftOut(_FREE_TEXT)
        is_long = len(raw.texts) > MOST_TEXT_STATES and may_name_units(raw.name)
        if is_long and not self.insisted and IDENTIFIER.fullmatch(raw.name):
            raise LeftOut("an identifier")

    def coding_of(self, column: Column) -> Coding:
        """Raises LeftOut if the column is no variable."""
        census = _census(column)
        if not census.present and self.insisted:
            raise InputError(f"the column {label(column.name)} has no values. Leave it out.")
        if not self.insisted:
            _leave_out_if_useless(column.raw, census)
        if census.numbers is None or not self._is_measurement(column, census.numbers, census):
            return self._with_states(column, census, self.scale)
        if self.scale is None and self._are_labels(column, census):
            return self._with_states(column, census, Scale.CATEGORICAL)
        if self.options["bins"] == 0:
            return self._with_states(column, census, Scale.CONTINUOUS)
        return self._with_bins(column, census.numbers)

    @property
    def _counts(self) -> Floats | None:
        """The weights, unless they cannot be counts of cases."""
        if self.weights is None or self.options["weight_kind"] == WeightKind.SAMPLING:
            return None
        return None if (self.weights % 1).any() else self.weights

    def _is_measurement(self, column: Column, numbers: Floats, census: _Census) -> bool:
        known = numbers[~np.isnan(numbers)]
        is_whole = column.value_type not in _TIMES and bool((known == np.floor(known)).all())
        # Steps of a scale repeat, but twenty values in twenty rows are measured.
        repeats = census.distinct <= _MOSTLY_DISTINCT * census.present or self._counts is not None
        few = FEW_STATES if is_whole and repeats else FEW_FRACTIONS
        if census.distinct <= few or self.scale not in (None, Scale.CONTINUOUS):
            return False
        if column.strays:
            if len(known) >= _MOSTLY_NUMBERS * census.present and self.options["bins"] != 0:
                raise _stray_error(column)
            return False
        # A frequency table lists each value once.
        may_never_tie = is_whole and census.distinct >= len(known) and self._counts is None
        is_protected = self.insisted or TIME.fullmatch(column.name)
        if (
            may_never_tie
            and len(known) > FEW_STATES
            and not is_protected
            and _are_handed_out(known)
        ):
            raise LeftOut("an identifier")
        return True

    def _are_labels(self, column: Column, census: _Census) -> bool:
        is_named_so = bool(CODE.fullmatch(column.name)) and column.value_type not in _TIMES
        return is_named_so and not _has_fractions(census) and self._are_few_for_states(census)

    def may_be_labels(self, column: Column, coding: Coding) -> bool:
        """Whether it was cut into bins, though the other columns may show that it has no order."""
        has_order = TIME.fullmatch(column.name) or AGE.fullmatch(column.name)
        is_open = self.scale is None and coding.measure.binned and not has_order
        is_whole = is_open and column.value_type == ValueType.WHOLE
        return is_whole and self._are_few_for_states(_census(column))

    def _are_few_for_states(self, census: _Census) -> bool:
        cases = census.present if self._counts is None else float(self._counts.sum())
        return census.distinct <= min(MOST_TEXT_STATES, cases / _CASES_A_TEXT)

    def _with_bins(self, column: Column, numbers: Floats) -> Coding:
        listed = column.parsed[~np.isnan(column.parsed)]
        ends = [float(listed.min()), float(listed.max())] if len(listed) else []
        count = self.options["bins"] or DEFAULT_BINS
        states, cuts = quantile_bins(numbers, count, self.weights, column.value_type, ends)
        return Coding(
            column.name,
            states,
            Measure(Scale.CONTINUOUS, column.value_type, binned=True),
            number_of=dict(zip(column.raw.texts, column.parsed.tolist(), strict=True)),
            cuts=cuts,
            missing_numbers=column.missing_numbers,
        )

    def _with_states(self, column: Column, census: _Census, scale: Scale | None) -> Coding:
        declared, is_text = column.raw.declared, column.value_type == ValueType.TEXT
        if scale == Scale.CONTINUOUS and is_text:
            raise _stray_error(column)
        if not self.insisted:
            self._leave_out_if_free_text(column, census)
        limits.require_at_most(census.distinct, limits.STATES, f"states in {label(column.name)}")
        raw, meanings = _with_loose_meanings(column)
        if not (self.options["exact_states"] or declared):
            meanings = _merged(raw, meanings)
        states, is_ordered = self._ordered(raw, meanings)
        if len(states) < 2 and not self.insisted:
            raise LeftOut("it has one value")
        if scale is None and column.value_type in _TIMES:
            scale = Scale.CONTINUOUS
        usual = Scale.ORDINAL if is_ordered and len(states) > 2 else Scale.CATEGORICAL
        place: dict[str | None, int] = {state: i for i, state in enumerate(states)}
        codes = (place.get(meaning, MISSING) for meaning in meanings)
        measure = Measure(scale or declared or usual, column.value_type)
        return Coding(column.name, states, measure, dict(zip(raw.texts, codes, strict=True)))

    def _leave_out_if_free_text(self, column: Column, census: _Census) -> None:
        if column.raw.declared:
            if census.distinct > limits.STATES or FEW_STATES < census.present <= census.distinct:
                raise LeftOut(_FREE_TEXT)
        elif column.value_type == ValueType.TEXT:
            if census.distinct > FEW_STATES and not self._are_few_for_states(census):
                raise LeftOut(_FREE_TEXT)
            if max(map(len, column.distinct)) > limits.NAME_CHARACTERS:
                raise LeftOut("free text")

    def _ordered(
        self, raw: RawColumn, meanings: Sequence[str | None]
    ) -> tuple[tuple[str, ...], bool]:
        """The states in order, and whether they have an order of their own."""
        texts = [clean(meaning) for meaning in dict.fromkeys(meanings) if meaning is not None]
        if self.order:
            if unlisted := set(texts).difference(self.order):
                raise InputError(
                    f"the order given for {label(raw.name)} lacks {quoted(min(unlisted))}."
                )
            return tuple(state for state in self.order if state in texts), True
        if raw.declared:
            return tuple(texts), False
        return tuple(in_order_of_value(texts)), None not in map(place_of, texts)


def _census(column: Column) -> _Census:
    raw = column.raw
    has_meaning = np.array([meaning is not None for meaning in column.meanings], bool)
    counts = raw.counts
    present = int(counts[has_meaning].sum())
    if raw.declared:
        return _Census(int(np.count_nonzero(counts[has_meaning])), present, None)
    if raw.loose is None and len(column.distinct) <= FEW_FRACTIONS:
        return _Census(len(column.distinct), present, None)
    numbers = column.numbers()
    loose = numbers[(raw.codes == MISSING) & ~np.isnan(numbers)]
    every = np.append(loose, column.parsed[~np.isnan(column.parsed)])
    return _Census(len(np.unique(every)) + len(column.strays), present + len(loose), numbers)


def _with_loose_meanings(column: Column) -> tuple[RawColumn, list[str | None]]:
    """The raw column with no loose numbers, and the meaning of each of its texts."""
    raw = with_loose_listed(column.raw)
    known = dict(zip(column.raw.texts, column.meanings, strict=True))
    gaps = {cell_text(number): None for number in column.missing_numbers}
    return raw, [known.get(text, gaps.get(text, text)) for text in raw.texts]


def _merged(raw: RawColumn, meanings: Sequence[str | None]) -> list[str | None]:
    rows_of: Counter[str] = Counter()
    for meaning, count in zip(meanings, raw.counts.tolist(), strict=True):
        if meaning is not None:
            rows_of[meaning] += count
    spellings = usual_spellings(rows_of)
    refuse_near_twins(raw.name, in_order(set(spellings.values())))
    return [None if meaning is None else spellings[meaning] for meaning in meanings]


def _are_handed_out(numbers: Floats) -> bool:
    if len(np.unique(numbers)) < len(numbers):
        return False
    # Any spread but the even one would tie more often than this.
    ties = len(numbers) ** 2 / (2 * (np.ptp(numbers) + 1))
    return bool(ties >= (_TIES_MISSED_IN_ORDER if (np.diff(numbers) > 0).all() else _TIES_MISSED))


def _stray_error(column: Column) -> InputError:
    return InputError(
        f"the column {label(column.name)} should hold numbers or dates, but has "
        f"{quoted(min(column.strays)[:60])}. If that marks a missing value, name it with "
        f"{option('missing')}. Otherwise correct it, or leave the column out with "
        f"{option('columns')}."
    )


def _has_fractions(census: _Census) -> bool:
    """As a price index has, and no identifier."""
    return census.numbers is not None and bool((np.nan_to_num(census.numbers) % 1).any())


def _leave_out_if_useless(raw: RawColumn, census: _Census) -> None:
    distinct, present, rows = census.distinct, census.present, len(raw.codes)
    if raw.is_index:
        raise LeftOut("the index of a data frame")
    if raw.name.lower() == ROW_NAMES and distinct >= min(present, limits.STATES):
        raise LeftOut("row names")
    is_varied = distinct > FEW_STATES or distinct == rows > 2
    is_named_so = IDENTIFIER.fullmatch(raw.name) or (may_name_units(raw.name) and distinct == rows)
    if is_named_so and is_varied and not _has_fractions(census):
        raise LeftOut("an identifier")
    if distinct < 2:
        raise LeftOut("it has one value" if distinct else "it is empty")
    if 2 * present < rows:
        raise LeftOut(f"{1 - present / rows:.0%} of it is missing")
