"""Whether a column is a variable, and with which states."""

import re
import unicodedata
from dataclasses import dataclass

import numpy as np

from cistore.errors import InputError
from cistore.learning.binning import bin_by_quantiles
from cistore.learning.columns import Column, as_numbers, is_long, recoded
from cistore.model import limits
from cistore.model.arrays import Floats, Ints
from cistore.model.cells import NUMBER
from cistore.model.dataset import (
    MISSING,
    ROW_NAMES,
    CodedColumn,
    DataOptions,
    VariedColumn,
)
from cistore.model.names import clean, in_order, label, quoted

DEFAULT_BINS = 4
FEW_STATES = 20
FEW_FRACTIONS = 10
MOST_TEXT_STATES = 1_000
_MOSTLY_NUMBERS = 0.9

_IDENTIFIER = re.compile(r"(?i:(.*[\W_])?(id|uuid|key|index|unnamed: 0))|.*[a-z](Id|ID)")
_WRITTEN_NUMBER = re.compile(r"[-+(]?[$€£]?\s?[0-9][0-9.,'\s]*[%$€£)]?")


class LeftOut(Exception):
    """Its message says why a column is no variable."""


@dataclass
class VariableMaker:
    """A column that the user `insisted` on is never left out."""

    options: DataOptions
    weights: Floats | None
    insisted: bool

    def make(self, column: Column) -> tuple[tuple[str, ...], Ints, str]:
        numeric = as_numbers(column) if _may_need_numbers(column) else None
        if isinstance(column, CodedColumn):
            distinct, rows = len(column.values), len(column.codes)
            present = int(np.count_nonzero(column.codes != MISSING))
        else:
            values = column.numbers[~np.isnan(column.numbers)]
            distinct, rows = max(len(np.unique(values)), limits.STATES + 1), len(column.numbers)
            present = len(values) + column.texts
        if not present and self.insisted:
            raise InputError(f"the column {label(column.name)} has no values. Leave it out.")
        if not self.insisted:
            _leave_out_if_useless(column.name, distinct, present, rows)
        if numeric and self.options.bins != 0 and self._is_continuous(numeric, distinct, present):
            bins = self.options.bins or DEFAULT_BINS
            states, codes = bin_by_quantiles(numeric.numbers, bins, self.weights)
            return states, codes, f"numbers, put in {len(states)} bins by quantiles (--bins)"
        cases = present if self.weights is None else float(self.weights.sum())
        is_text = numeric is None or numeric.texts
        most_states = min(MOST_TEXT_STATES, max(FEW_STATES, cases / 5))
        if is_text and distinct > most_states and not self.insisted:
            raise LeftOut("an identifier or free text, with too many different values")
        if isinstance(column, VariedColumn):
            limits.require_at_most(distinct, limits.STATES, f"states in {label(column.name)}")
        assert isinstance(column, CodedColumn)
        states = self._states(column)
        return states, recoded(column.codes, column.values, states), ""

    def _is_continuous(self, column: VariedColumn, distinct: int, present: int) -> bool:
        numbers = column.numbers[~np.isnan(column.numbers)]
        whole = bool((numbers == np.floor(numbers)).all())
        if distinct <= (FEW_STATES if whole else FEW_FRACTIONS):
            return False
        if column.example is not None:
            mostly = len(numbers) >= _MOSTLY_NUMBERS * present
            if _WRITTEN_NUMBER.fullmatch(column.example) and ("," in column.example or mostly):
                raise InputError(
                    f"the column {label(column.name)} has numbers written like "
                    f"{quoted(column.example)}. Write them plainly, as in 1234.5, or leave the "
                    "column out with --columns."
                )
            if mostly:
                raise InputError(
                    f"the column {label(column.name)} holds numbers, but also "
                    f"{quoted(column.example)}. If that marks a missing value, name it with "
                    "--missing. Otherwise correct it, or leave the column out with --columns."
                )
            return False
        consecutive = whole and np.ptp(numbers) + 1 == len(numbers) == len(np.unique(numbers))
        if consecutive and not self.insisted and self.weights is None:
            raise LeftOut("an identifier")
        return bool(np.ptp(numbers) > 0)

    def _states(self, column: CodedColumn) -> tuple[str, ...]:
        if any(map(is_long, column.values)) and not self.insisted:
            raise LeftOut("free text")
        states = in_order(map(clean, column.values))
        spellings: dict[str | float, str] = {}
        for state in states:
            key = float(state) if NUMBER.fullmatch(state) else _plain_spelling(state)
            first = spellings.setdefault(key, state)
            if first != state and not self.options.exact_states:
                raise InputError(
                    f"the column {label(column.name)} has both {quoted(first)} and "
                    f"{quoted(state)}, which differ only in how they are written. "
                    "Spell them alike, or pass --exact-states if they are different states."
                )
        return tuple(sorted(states, key=float) if all(map(NUMBER.fullmatch, states)) else states)


def _plain_spelling(state: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", state).casefold().split()).rstrip(".") or state


def _may_need_numbers(column: Column) -> bool:
    return isinstance(column, VariedColumn) or len(column.values) > FEW_FRACTIONS


def _leave_out_if_useless(name: str, distinct: int, present: int, rows: int) -> None:
    if name.lower() == ROW_NAMES and distinct >= min(present, limits.STATES):
        raise LeftOut("row names")
    if _IDENTIFIER.fullmatch(name) and (distinct > FEW_STATES or distinct == rows > 2):
        raise LeftOut("an identifier")
    if distinct < 2:
        raise LeftOut("it has one value" if distinct else "it is empty")
    if 2 * present < rows:
        raise LeftOut(f"{1 - present / rows:.0%} of it is missing")
