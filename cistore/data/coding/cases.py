"""A table of cases, as states of a network's variables."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from cistore.data.cells import MISSING_MARKS, cell_text
from cistore.data.coding.cleaning import Cleaner
from cistore.data.coding.states import as_interval, state_for
from cistore.errors import InputError
from cistore.model.arrays import Ints
from cistore.model.dataset import MISSING
from cistore.model.raw import RawColumn, RawTable
from cistore.model.spelling import label, quoted
from cistore.options import data_options

_NO_STATE = -2


class Cases(NamedTuple):
    """For each variable the number of each case's state, or MISSING. `unknown_states` has the
    cases, counted from 0, with a value that is no state, and says which."""

    codes: Mapping[str, Ints]
    unknown_states: Mapping[int, str]


def read_cases(
    table: RawTable, states: Mapping[str, tuple[str, ...]], binned: Collection[str]
) -> Cases:
    """The columns that are not named like one of the variables are passed over."""
    codes, unknown_states = {}, {}
    for raw in (column for column in table.columns if column.name in states):
        name = raw.name
        column = _in_the_states_spelling(table, raw, states[name])
        codes[name] = _codes(column, states[name], name in binned)
        rows = np.flatnonzero(codes[name] == _NO_STATE).tolist()
        for row in rows:
            unknown_states[row] = f"{quoted(_text_of(column, row))} is no state of {label(name)}"
        codes[name][rows] = MISSING
    return Cases(codes, dict(sorted(unknown_states.items())))


def _in_the_states_spelling(table: RawTable, raw: RawColumn, states: tuple[str, ...]) -> RawColumn:
    if set(states) >= set(raw.texts):
        return raw
    marks = [mark for mark in MISSING_MARKS if mark not in states]
    options = data_options(missing=None if len(marks) == len(MISSING_MARKS) else marks)
    cleaner = Cleaner(table, options)
    column = cleaner.clean(raw, as_text=True)
    if not set(states) >= set(column.distinct):
        try:
            column = cleaner.clean(raw)
        except InputError as error:
            # The options that it advises are those of `load`.
            cause = error.message.partition(". ")[0]
            raise InputError(
                f"{cause}. Write numbers as 1234.5, and dates as 2024-01-31."
            ) from None
    return raw.respelled(column.meanings)


def _codes(column: RawColumn, states: tuple[str, ...], binned: bool) -> Ints:
    def code_of(value: object) -> int:
        try:
            return states.index(state_for(column.name, value, states, open_ended=binned))
        except InputError:
            return _NO_STATE

    codes = np.array([*map(code_of, column.texts), MISSING])[column.codes]
    if column.loose is None:
        return codes
    waiting = (codes == MISSING) & ~np.isnan(column.loose)
    for place, interval in enumerate(map(as_interval, states)):
        if interval:
            codes[waiting & (column.loose > interval.low) & (column.loose < interval.high)] = place
    waiting &= codes == MISSING
    values, places = np.unique(column.loose[waiting], return_inverse=True)
    codes[waiting] = np.array([*map(code_of, values.tolist())], int)[places]
    return codes


def _text_of(column: RawColumn, row: int) -> str:
    if column.codes[row] == MISSING and column.loose is not None:
        return cell_text(column.loose[row]) or ""
    return str(column.texts[column.codes[row]])
