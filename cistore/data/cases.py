"""A table of cases, as states of a network's variables."""

from collections.abc import Mapping

import numpy as np

from cistore.data.cleaning import Cleaner
from cistore.model.arrays import Ints
from cistore.model.cells import MISSING_MARKS
from cistore.model.dataset import MISSING
from cistore.model.raw import DataOptions, RawColumn, RawTable
from cistore.model.states import as_interval, state_for


def codes_of_cases(table: RawTable, states: Mapping[str, tuple[str, ...]]) -> dict[str, Ints]:
    """For each column that is one of the variables, the number of each case's state, or MISSING."""
    columns = (column for column in table.columns if column.name in states)
    return {column.name: _codes(table, column, states[column.name]) for column in columns}


def _codes(table: RawTable, column: RawColumn, states: tuple[str, ...]) -> Ints:
    number = {state: i for i, state in enumerate(states)}
    if not number.keys() >= set(column.texts):
        marks = [mark for mark in MISSING_MARKS if mark not in number]
        options = DataOptions(missing=None if len(marks) == len(MISSING_MARKS) else marks)
        cleaner = Cleaner(table, options)
        spelled = cleaner.clean(column, as_text=True).cells
        column = spelled if number.keys() >= set(spelled.texts) else cleaner.clean(column).cells
    known = [number[state_for(column.name, text, states)] for text in column.texts]
    codes = np.array([*known, MISSING])[column.codes]
    if column.loose is None:
        return codes
    waiting = (codes == MISSING) & ~np.isnan(column.loose)
    for place, interval in enumerate(map(as_interval, states)):
        if interval:
            codes[waiting & (column.loose > interval.low) & (column.loose < interval.high)] = place
    for value in np.unique(column.loose[waiting & (codes == MISSING)]).tolist():
        codes[column.loose == value] = number[state_for(column.name, value, states)]
    return codes
