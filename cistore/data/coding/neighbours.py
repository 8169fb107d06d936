"""Whether neighbouring rows are alike, beyond what the sorting of the file explains.

Rows are compared within short blocks, each with a mean and a spread of its own. A trend along a
sorted column is then next to nothing, and so is a rare jump from one sorted group to the next.
"""

import math
from collections.abc import Collection

import numpy as np

from cistore.data.coding.variables import FEW_STATES
from cistore.model.arrays import Bools, Floats, Ints
from cistore.model.dataset import MISSING, Dataset, Scale

# The first rows and columns tell as well as all would.
_MOST_ROWS, _MOST_COLUMNS = 10_000, 200
_SHORTEST_BLOCK = 16
# The standard errors that two of the columns reach by chance in about 1 file of 1,000: this, and
# that more for each factor of e in their number.
_SURE, _SURER = 2.0, 0.3
# Between two series with this autocorrelation, a test at 0.05 wrongly rejects 8% of the time.
_LEAST_CORRELATION = 0.33
# A test is misled only if both its sides are alike from row to row.
_FEWEST_ALIKE = 2
_FEWEST_RUNS = 5
_MOST_SLIPS = 0.1


def are_neighbours_alike(dataset: Dataset, order: Ints, times: Collection[str]) -> bool:
    """Whether two measurements drift, or most variables persist, with the rows in this order.
    Sorting by the variables `times` explains nothing."""
    order = order[:_MOST_ROWS]
    if len(order) < _SHORTEST_BLOCK:
        return False
    names = [name for name in dataset.states if name not in times][:_MOST_COLUMNS]
    columns = {name: _numbers(dataset, name, order) for name in names}
    unbroken = np.zeros(len(order) - 1, bool)
    alike = [name for name in names if _is_alike(columns[name], unbroken, len(names))]
    if not alike or (not dataset.values and _lists_each_case_in_a_run(dataset, order)):
        return False
    clocks = {name: _numbers(dataset, name, order) for name in times if name in dataset.states}
    keys = [name for name in _sort_keys(clocks | columns) if name not in times]
    measured = [name for name in keys if dataset.measure(name).scale == Scale.CONTINUOUS]
    breaks = unbroken.copy()
    for name in set(keys).difference(measured):
        breaks |= _changes(columns[name])
    sorting = [columns[name] for name in keys]
    alike = [
        name
        for name in alike
        if name not in keys
        and _is_alike(_beyond_sorting(columns[name], sorting, breaks), breaks, len(names))
    ]
    # A survey that is listed place by place has runs in the few variables that describe the place.
    drifting = [name for name in alike if _changes(columns[name]).mean() > 0.5]
    if 2 * len(alike) > len(set(names).difference(keys)) and len(alike) >= _FEWEST_ALIKE:
        return True
    # Beside a measurement that drifts, one that only ever rises is a trend.
    rises = any(_is_sorted(columns[name], unbroken) for name in measured)
    return len(drifting) + rises >= _FEWEST_ALIKE


def _beyond_sorting(column: Floats, keys: list[Floats], breaks: Bools) -> Floats:
    """Less what the keys explain of its ranks, and less any steady rise within each group, which
    may be sorted by a column that was left out."""
    if not keys:
        return column
    ranks = [np.nan_to_num(_ranks(own) / len(own), nan=0.5) for own in (column, *keys)]
    left = np.full(len(column), np.nan)
    for rows in np.split(np.arange(len(column)), np.flatnonzero(breaks) + 1):
        if len(rows) >= _SHORTEST_BLOCK:
            rising = np.vander(np.linspace(-1, 1, len(rows)), 4 if breaks.any() else 1)
            terms = np.column_stack(
                [rising, *(key[rows] ** k for key in ranks[1:] for k in (1, 2))]
            )
            left[rows] = ranks[0][rows] - terms @ np.linalg.lstsq(terms, ranks[0][rows])[0]
    return np.where(np.isnan(column), np.nan, left.round(9))


def _ranks(column: Floats) -> Floats:
    return np.where(np.isnan(column), np.nan, np.searchsorted(np.sort(column), column))


def _numbers(dataset: Dataset, name: str, rows: Ints) -> Floats:
    if name in dataset.values:
        return np.asarray(dataset.values[name][rows])
    codes = dataset.codes[name][rows]
    return np.where(codes == MISSING, np.nan, codes)


def _changes(column: Floats) -> Bools:
    """From each row to the next."""
    return np.asarray((column[1:] != column[:-1]) & ~(np.isnan(column[1:]) & np.isnan(column[:-1])))


def _is_alike(column: Floats, breaks: Bools, among: int) -> bool:
    """By the mean autocorrelation in the blocks that have none of the `breaks`, for one
    `among` so many columns."""
    size = max(_SHORTEST_BLOCK, math.isqrt(len(column)))
    count = len(column) // size
    is_broken = np.append(breaks, False)[: count * size].reshape(count, size)[:, :-1].any(axis=1)
    # Ranks keep one large value from deciding, and huge ones from overflowing.
    blocks = _ranks(column)[: count * size].reshape(count, size)[~is_broken]
    means = np.nansum(blocks, axis=1) / np.maximum((~np.isnan(blocks)).sum(axis=1), 1)
    centred = np.nan_to_num(blocks - means[:, None])
    squares = (centred**2).sum(axis=1)
    varied = squares > 0
    if not varied.any():
        return False
    # In a random order, a block's autocorrelation has a mean of -1 / size.
    lagged = (centred[:, 1:] * centred[:, :-1]).sum(axis=1)
    correlation = float((lagged[varied] / squares[varied]).mean()) + 1 / size
    errors = _SURE + _SURER * math.log(among)
    return correlation >= max(_LEAST_CORRELATION, errors / math.sqrt(size * varied.sum()))


def _lists_each_case_in_a_run(dataset: Dataset, rows: Ints) -> bool:
    """As a table of counts does that was written out as a row for each case. A series that
    went through most of the table's cells would come back to many, and a slip of the pen to few."""
    table = np.stack([codes[rows] for codes in dataset.codes.values()], axis=1)
    runs = 1 + int((table[1:] != table[:-1]).any(axis=1).sum())
    distinct = len(np.unique(table, axis=0))
    is_full = 2 * distinct >= math.prod(map(len, dataset.states.values()))
    return 2 * runs <= len(rows) and runs - distinct <= is_full * _MOST_SLIPS * distinct


def _sort_keys(columns: dict[str, Floats]) -> list[str]:
    """The columns that are sorted throughout, or within the runs of those before them."""
    keys: list[str] = []
    breaks = np.zeros(len(next(iter(columns.values()))) - 1, bool)
    while new := [v for v in columns if v not in keys and _is_sorted(columns[v], breaks)]:
        keys += new
        for name in new:
            finer = breaks | _changes(columns[name])
            # In runs of one row or two, any column would look sorted.
            if 3 * (finer.sum() + 1) <= len(finer):
                breaks = finer
    return keys


def _is_sorted(column: Floats, breaks: Bools) -> bool:
    """Between the breaks it only rises or only falls, or has one run for each of a few values."""
    steps = np.nan_to_num(np.diff(column / 2))[~breaks]
    if (steps >= 0).all() or (steps <= 0).all():
        return True
    distinct, value = np.unique(column, return_inverse=True)
    runs = 1 + int((breaks | _changes(column)).sum())
    if len(distinct) > FEW_STATES and runs > len(column) / _SHORTEST_BLOCK:
        return False
    stretch = np.append(0, breaks.cumsum())
    return runs == len(np.unique(stretch * len(distinct) + value))


def column_of_runs(dataset: Dataset) -> str | None:
    """A variable whose values each have one run of rows, in which another variable stays the same.
    It may name clusters, or the file may only be sorted by it."""
    rows = np.arange(min(len(dataset), _MOST_ROWS))
    columns = {name: _numbers(dataset, name, rows) for name in [*dataset.states][:_MOST_COLUMNS]}
    changes = {name: _changes(column) for name, column in columns.items()}
    for name in sorted(changes, key=lambda name: -changes[name].sum()):
        runs = int(changes[name].sum()) + 1
        if _FEWEST_RUNS <= runs <= len(rows) / 3 and runs == len(np.unique(columns[name])):
            others = (own for other, own in changes.items() if other != name)
            if any(own.any() and not (own & ~changes[name]).any() for own in others):
                return name
    return None
