"""The rows on which one statement is tested, and what they weigh."""

from collections.abc import Sequence

import numpy as np

from cistore.model.arrays import Floats, Ints
from cistore.model.dataset import Dataset, WeightKind
from cistore.model.statement import Statement
from cistore.stats.features import Regressor, values_of

# Beyond this many rows, the regression's own error would start to look like dependence.
MOST_ROWS = 200_000


class Rows:
    """Their `places` in the data set are cluster by cluster, and in the order of time. `weights`
    are None for plain rows, and `counts` unless each row is so many cases."""

    def __init__(self, dataset: Dataset, statement: Statement) -> None:
        self.dataset = dataset
        complete = _complete_rows(dataset, statement)
        self.is_sample = len(complete) > MOST_ROWS
        self.places = _in_order(dataset, complete)
        weights = dataset.case_weights
        self.weights = None if weights is None else weights[self.places]
        self.weight = float(len(self) if self.weights is None else self.weights.sum())
        are_counts = dataset.weight_kind == WeightKind.COUNT
        self.counts = self.weights if are_counts else None
        self.cases = self.weight if are_counts else float(len(self))

    def __len__(self) -> int:
        return len(self.places)

    def variable(self, name: str) -> Regressor:
        """In these rows."""
        return Regressor.of(values_of(self.dataset, name)[self.places], self.weights)

    def mean_weights(self, groups: Ints) -> Floats:
        """For each row, that of its group."""
        return np.asarray(np.bincount(groups, self.weights) / np.bincount(groups)).take(groups)

    def worth(self, smooth: Sequence[Regressor]) -> int:
        """Their number, at what sampling weights leave of it. Or that of the clusters, if one of
        the `smooth` variables is the same throughout each, as a curve in it has only that many
        points to follow."""
        units, rows = self.dataset.units, len(self)
        if self.weights is not None and self.dataset.weight_kind == WeightKind.SAMPLING:
            rows = round(self.weights.sum() ** 2 / (self.weights @ self.weights))
        if units is None or units.design.cluster is None:
            return rows
        clusters = units.clusters[self.places]
        is_inside = clusters[1:] == clusters[:-1]
        if any((np.diff(z.levels)[is_inside] == 0).all() for z in smooth):
            return min(len(clusters) - int(is_inside.sum()), rows)
        return rows


def _complete_rows(dataset: Dataset, statement: Statement) -> Ints:
    weights = dataset.weights
    chosen = np.ones(len(dataset), bool) if weights is None else weights > 0
    for name in (*statement.a, *statement.b, *statement.given):
        chosen &= dataset.codes[name] >= 0
    for name, state in statement.context:
        chosen &= dataset.codes[name] == dataset.states[name].index(state)
    return np.flatnonzero(chosen)


def _in_order(dataset: Dataset, rows: Ints) -> Ints:
    """Or a seeded sample of them, if they are too many."""
    if len(rows) > MOST_ROWS:
        rows = np.sort(np.random.default_rng(0).permutation(rows)[:MOST_ROWS])
    if (units := dataset.units) is None:
        return rows
    return rows[np.lexsort([units.places[rows], units.clusters[rows]])]
