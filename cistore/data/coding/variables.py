"""Whether a column is a variable, on which scale, and with which states."""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from cistore.data.cells import cell_text
from cistore.data.coding.binning import bin_by_quantiles
from cistore.data.coding.cleaning import Column
from cistore.data.coding.spellings import merged_spellings, refuse_near_twins
from cistore.data.coding.states import as_interval, as_number
from cistore.errors import InputError
from cistore.model import limits
from cistore.model.arrays import Floats, Ints
from cistore.model.dataset import MISSING, Measure, Scale, ValueType, WeightKind, code_type
from cistore.model.names import clean, in_order
from cistore.model.raw import ROW_NAMES, RawColumn
from cistore.model.spelling import label, quoted
from cistore.options import DataOptions
from cistore.usage import option

DEFAULT_BINS = 4
FEW_STATES = 20
FEW_FRACTIONS = 10
MOST_TEXT_STATES = 1_000
_CASES_A_TEXT = 5
_MOSTLY_NUMBERS = 0.9
# Whole numbers that never tie, where measurements would do so this often, were handed out. The
# chance of no tie is e to the minus that. Rows that are in their order need less evidence.
_TIES_MISSED, _TIES_MISSED_IN_ORDER = 10, 3
_IDENTIFIER = re.compile(r"(?i:(.*[\W_])?(id|uuid|key|index|seqn|unnamed: 0))|.*[a-z](Id|ID)")
_TIMES = (ValueType.DATE, ValueType.TIME)
_FREE_TEXT = "an identifier or free text, with too many different values"


class LeftOut(Exception):
    """Its message says why a column is no variable."""


class Variable(NamedTuple):
    states: tuple[str, ...]
    codes: Ints
    measure: Measure
    values: Floats | None = None


@dataclass
class VariableMaker:
    """A column that the user `insisted` on is never left out. `scale` is one that they chose, and
    `order` the order of its states, if they gave one."""

    options: DataOptions
    weights: Floats | None
    insisted: bool
    scale: Scale | None = None
    order: tuple[str, ...] = ()

    def make(self, column: Column) -> Variable:
        cells = column.cells
        if cells.skipped:
            raise LeftOut(_FREE_TEXT)
        numbers = None
        present, distinct = int(np.count_nonzero(cells.codes != MISSING)), len(cells.texts)
        if cells.loose is not None or (distinct > FEW_FRACTIONS and not cells.declared):
            numbers = column.numbers()
            known = ~np.isnan(numbers)
            present = int(np.count_nonzero(known | (cells.codes != MISSING)))
            distinct = len(np.unique(numbers[known])) + len(column.strays)
        if not present and self.insisted:
            raise InputError(f"the column {label(column.name)} has no values. Leave it out.")
        if not self.insisted:
            _leave_out_if_useless(column.name, distinct, present, len(cells.codes))
        if numbers is None or not self._is_measurement(column, numbers, distinct, present):
            return self._with_states(column, distinct, present, self.scale)
        if self.options["bins"] == 0:
            return self._with_states(column, distinct, present, Scale.CONTINUOUS)
        bins = self.options["bins"] or DEFAULT_BINS
        states, codes = bin_by_quantiles(numbers, bins, self.weights, column.value_type)
        return Variable(states, codes, Measure(Scale.CONTINUOUS, column.value_type, True), numbers)

    @property
    def _counts(self) -> Floats | None:
        """The weights, unless they cannot be counts of cases."""
        if self.weights is None or self.options["weight_kind"] == WeightKind.SAMPLING:
            return None
        return None if (self.weights % 1).any() else self.weights

    def _is_measurement(self, column: Column, numbers: Floats, distinct: int, present: int) -> bool:
        known = numbers[~np.isnan(numbers)]
        whole = column.value_type not in _TIMES and bool((known == np.floor(known)).all())
        few = FEW_STATES if whole else FEW_FRACTIONS
        if distinct <= few or self.scale not in (None, Scale.CONTINUOUS):
            return False
        if column.strays:
            if len(known) >= _MOSTLY_NUMBERS * present and self.options["bins"] != 0:
                raise _stray_error(column)
            return False
        # A frequency table lists each value once.
        unique = whole and distinct == len(known) and self._counts is None
        if unique and not self.insisted and _are_handed_out(known):
            raise LeftOut("an identifier")
        return True

    def _with_states(
        self, column: Column, distinct: int, present: int, scale: Scale | None
    ) -> Variable:
        cells, is_text = column.cells, column.value_type == ValueType.TEXT
        if scale == Scale.CONTINUOUS and is_text:
            raise _stray_error(column)
        if is_text and not (self.insisted or cells.declared):
            cases = present if self._counts is None else float(self._counts.sum())
            if distinct > min(MOST_TEXT_STATES, max(FEW_STATES, cases / _CASES_A_TEXT)):
                raise LeftOut(_FREE_TEXT)
            if max(map(len, cells.texts)) > limits.NAME_CHARACTERS:
                raise LeftOut("free text")
        limits.require_at_most(distinct, limits.STATES, f"states in {label(column.name)}")
        cells = _listed(cells)
        if not (self.options["exact_states"] or cells.declared):
            cells = merged_spellings(cells)
            refuse_near_twins(column.name, in_order(cells.texts))
        states, is_ordered = self._ordered(cells)
        if len(states) < 2 and not self.insisted:
            raise LeftOut("it has one value")
        if scale is None and column.value_type in _TIMES:
            scale = Scale.CONTINUOUS
        usual = Scale.ORDINAL if is_ordered and len(states) > 2 else Scale.CATEGORICAL
        measure = Measure(scale or cells.declared or usual, column.value_type)
        return Variable(states, cells.respelled(cells.texts, states).codes, measure)

    def _ordered(self, cells: RawColumn) -> tuple[tuple[str, ...], bool]:
        """The states in order, and whether they have an order of their own."""
        texts = [*map(clean, cells.texts)]
        if self.order:
            if unlisted := set(texts).difference(self.order):
                raise InputError(
                    f"the order given for {label(cells.name)} lacks {quoted(min(unlisted))}."
                )
            return tuple(state for state in self.order if state in texts), True
        if cells.declared:
            return tuple(texts), False
        places = {t: (i.low, i.high) if (i := as_interval(t)) else (as_number(t),) for t in texts}
        if (None,) in places.values():
            return tuple(in_order(texts)), False
        return tuple(sorted(in_order(texts), key=places.__getitem__)), True


def _listed(cells: RawColumn) -> RawColumn:
    """The column with its loose numbers among its texts."""
    if cells.loose is None:
        return cells
    rows = ~np.isnan(cells.loose)
    values, places = np.unique(cells.loose[rows], return_inverse=True)
    texts = [*cells.texts, *(cell_text(value) or "" for value in values.tolist())]
    codes = cells.codes.astype(code_type(len(texts)))
    codes[rows] = len(cells.texts) + places
    return replace(cells, codes=codes, loose=None).respelled(texts)


def _are_handed_out(distinct: Floats) -> bool:
    # Any spread but the even one would tie more often than this.
    ties = len(distinct) ** 2 / (2 * (np.ptp(distinct) + 1))
    return bool(ties >= (_TIES_MISSED_IN_ORDER if (np.diff(distinct) > 0).all() else _TIES_MISSED))


def _stray_error(column: Column) -> InputError:
    return InputError(
        f"the column {label(column.name)} should hold numbers or dates, but has "
        f"{quoted(min(column.strays)[:60])}. If that marks a missing value, name it with "
        f"{option('missing')}. Otherwise correct it, or leave the column out with "
        f"{option('columns')}."
    )


def _leave_out_if_useless(name: str, distinct: int, present: int, rows: int) -> None:
    if name.lower() == ROW_NAMES and distinct >= min(present, limits.STATES):
        raise LeftOut("row names")
    if _IDENTIFIER.fullmatch(name) and (distinct > FEW_STATES or distinct == rows > 2):
        raise LeftOut("an identifier")
    if distinct < 2:
        raise LeftOut("it has one value" if distinct else "it is empty")
    if 2 * present < rows:
        raise LeftOut(f"{1 - present / rows:.0%} of it is missing")
