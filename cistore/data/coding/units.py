"""Which rows belong together: those of one cluster, or those that follow each other in time.

Clusters are found from a column's name and its repeats, and never from the order of the rows, so a
file that is merely sorted keeps its results.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cistore.data import column_names
from cistore.data.coding.columns import Columns
from cistore.data.coding.neighbours import are_neighbours_alike
from cistore.data.coding.variables import FEW_STATES
from cistore.data.selection import Selection
from cistore.errors import InputError
from cistore.model.arrays import Floats, Ints
from cistore.model.dataset import Dataset, Design, Units, ValueType, WeightKind
from cistore.model.spelling import counted, label, quoted
from cistore.usage import option

_FEWEST_CLUSTERS = 5
# If a row has fewer others in its cluster than this, on average, no variance grows by over 5%.
_LEAST_COMPANY = 0.05
# A value with more of the rows than this, among many, is a usual answer and no unit.
_MOST_IN_ONE_OF_MANY = 0.1
# Trading days fill 5 days of 7, and months are up to 31 days of which the least is 28.
_LEAST_FILLED = 0.5
# Fewer times could fill half of their range by chance, in order and in any order.
_FEWEST_TIMES_IN_ORDER, _FEWEST_TIMES = 8, 30
_DATES = (ValueType.DATE, ValueType.TIME)


@dataclass(frozen=True, eq=False)
class Keys:
    """A column's name, with a number from 0 for each row, which is equal where its values are."""

    name: str
    numbers: Ints

    @cached_property
    def count(self) -> int:
        """Of its different values."""
        return int(self.numbers.max()) + 1


def find_units(
    dataset: Dataset, columns: Columns, selection: Selection, share: float
) -> Units | None:
    """None if the rows are independent. They are this `share` of their source's."""
    are_counts = dataset.weights is not None and dataset.weight_kind == WeightKind.COUNT
    if are_counts and selection.time:
        raise InputError(f"{option('time')} does not go with counts, as their cases have no order.")
    if selection.options["independent_rows"]:
        return None
    finder = _Finder(columns, selection, share)
    dates = [name for name in dataset.states if dataset.measure(name).value_type in _DATES]
    times = [] if are_counts else finder.times(dates)
    clusters = finder.clusters(times)
    if are_counts and clusters is None:
        return None
    return finder.units(dataset, clusters, times)


class _Finder:
    def __init__(self, columns: Columns, selection: Selection, share: float) -> None:
        self._names, self._cleaned = columns.names, columns.cleaned
        self._identities, self._selection, self._share = columns.identities, selection, share

    def times(self, dates: Sequence[str]) -> list[Keys]:
        """The columns that may give the order in time, of those named so and the `dates`."""
        if named := self._selection.time:
            return [_ranked(named, self._required_times(named))]
        candidates = [name for name in self._names if column_names.may_order(name) or name in dates]
        times = []
        for name in candidates:
            # A column that the user did not ask for must not stop the load.
            with suppress(InputError):
                numbers = self._required_times(name)
                is_count = column_names.TIME.fullmatch(name) or not (numbers % 1).any()
                if (is_count or name in dates) and not column_names.BIRTH.fullmatch(name):
                    times.append(_ranked(name, numbers))
        return times

    def _required_times(self, name: str) -> Floats:
        column = self._cleaned(name)
        numbers = column.numbers()
        if np.isnan(numbers).any():
            cell = quoted(min(column.strays)[:60]) if column.strays else "an empty cell"
            raise InputError(
                f"{option('time')} needs a number or a date in each row, and the column "
                f"{label(name)} has {cell}."
            )
        return numbers

    def clusters(self, times: Sequence[Keys]) -> Keys | None:
        """Those of the column that was named, or else the coarsest of the identifiers that repeat,
        or of the columns whose values have at most one row at each time."""
        if named := self._selection.cluster:
            keys = _with_gaps_apart(named, self._identities(named))
            if keys.count < 2:
                raise InputError(f"{option('cluster')} needs a column with several values.")
            return keys
        candidates = [
            keys
            for name in filter(column_names.may_name_units, self._names)
            if self._are_units(keys := _with_gaps_apart(name, self._identities(name)))
        ]
        repeated = [time for time in times if 2 <= time.count <= len(time.numbers) / 2]
        if not candidates and repeated:
            others = (name for name in self._names if all(name != time.name for time in times))
            keys_of = (_with_gaps_apart(name, self._identities(name)) for name in others)
            candidates = [k for k in keys_of if any(self._is_panel(k, t) for t in repeated)]
        return min(candidates, key=lambda keys: (keys.count, keys.name), default=None)

    def _are_units(self, keys: Keys) -> bool:
        sizes = np.bincount(keys.numbers)
        rows = len(keys.numbers)
        if float(sizes @ (sizes - 1.0)) / rows < _LEAST_COMPANY * self._share:
            return False
        if column_names.UNIT.fullmatch(keys.name):
            return keys.count >= _FEWEST_CLUSTERS
        # An experiment gives each unit the same rows, and no kind is so even by chance.
        is_identifier = column_names.IDENTIFIER.fullmatch(keys.name)
        if keys.count >= _FEWEST_CLUSTERS and sizes.min() == sizes.max() and not is_identifier:
            return True
        is_spread = sizes.max() <= max(_MOST_IN_ONE_OF_MANY * rows, 3 * rows / keys.count)
        is_many = keys.count > FEW_STATES
        return is_many and bool(is_spread or is_identifier)

    def _is_panel(self, keys: Keys, time: Keys) -> bool:
        rows, cells = len(keys.numbers), keys.count * time.count
        is_filled = rows <= cells <= rows / self._share / _LEAST_FILLED
        if not is_filled or rows < _FEWEST_TIMES:
            return False
        return len(np.unique(keys.numbers * time.count + time.numbers)) == rows

    def units(self, dataset: Dataset, clusters: Keys | None, times: Sequence[Keys]) -> Units | None:
        """None if the rows are independent."""
        if clusters is not None:
            in_time = (time for time in times if _never_ties_within(time, clusters))
            time = times[0] if self._selection.time else next(in_time, None)
            design = Design(clusters.name, time.name if time else None, is_series=time is not None)
            places = time.numbers if time else np.zeros(len(dataset), np.int64)
            return Units(design, clusters.numbers, places)
        together = np.zeros(len(dataset), np.int64)
        clocks = [time.name for time in times]
        for time in times:
            if self._selection.time or self._is_regular(time):
                return Units(Design(None, time.name, True), together, time.numbers)
        for time in times:
            order = np.argsort(time.numbers, kind="stable")
            is_fine = 2 * time.count > len(order)
            if is_fine and are_neighbours_alike(dataset, order, clocks):
                return Units(Design(None, time.name, True), together, time.numbers)
        in_file = np.arange(len(dataset))
        if are_neighbours_alike(dataset, in_file, clocks):
            return Units(Design(is_series=True), together, in_file)
        return None

    def _is_regular(self, time: Keys) -> bool:
        """Whether it has a row for most of the steps in its range, and no more than one."""
        rows, steps = len(time.numbers), np.diff(time.numbers)
        is_in_order = bool((steps > 0).all() or (steps < 0).all())
        if time.count < rows or rows < (_FEWEST_TIMES_IN_ORDER if is_in_order else _FEWEST_TIMES):
            return False
        values = np.sort(self._cleaned(time.name).numbers() / 2)
        filled = np.diff(values).min() * (rows - 1) / (values[-1] - values[0])
        return bool(filled >= _LEAST_FILLED * self._share)


def _ranked(name: str, numbers: Floats) -> Keys:
    return Keys(name, np.unique(numbers, return_inverse=True)[1].astype(np.int64))


def _with_gaps_apart(name: str, identities: Ints) -> Keys:
    """A row that names no cluster is one by itself."""
    numbers = identities.astype(np.int64)
    gaps = np.flatnonzero(numbers < 0)
    numbers[gaps] = numbers.max() + 1 + np.arange(len(gaps))
    return Keys(name, numbers)


def _never_ties_within(time: Keys, clusters: Keys) -> bool:
    return len(np.unique(clusters.numbers * time.count + time.numbers)) == len(time.numbers)


def note_on(units: Units, selection: Selection) -> str:
    """What was taken, and how to say otherwise."""
    cluster, time = units.design.cluster, units.design.time
    if cluster:
        count = counted(int(units.clusters.max()) + 1, "cluster")
        note = f"Rows with the same {label(cluster)} belong together, in {count}"
        note += f", in the order of {label(time)}." if time else "."
    elif time:
        note = f"The rows are a series, in the order of {label(time)}."
    else:
        note = "Neighbouring rows are far more alike than chance, so they are taken for a series."
    note += " Tests and learning allow for that."
    if selection.cluster or selection.time:
        return note
    others = f"{option('cluster')}, {option('time')} or {option('independent_rows', True)}"
    return f"{note} To say otherwise, pass {others}."
