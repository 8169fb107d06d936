"""A variable's values as columns for regression."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cistore.data.coding.states import as_number
from cistore.model.arrays import Floats, Ints
from cistore.model.dataset import Dataset, Scale

# Three in four normal samples of 30 reach this `normality`.
_NEARLY_NORMAL = 0.98
# Whole numbers are counted, which is faster than sorting, if they are below so many for each row.
_MOST_COUNTED = 8
_LARGEST_KEY = 2**62


class _Distribution:
    """The distinct values in order, and the weight of each. Every array has one entry for each."""

    def __init__(self, distinct: Floats | Ints, sizes: Floats) -> None:
        self.distinct, self.sizes, self.shares = distinct, sizes, sizes / sizes.sum()

    @cached_property
    def ranks(self) -> Floats:
        # A resample can leave the least value with no weight, and its score would be infinite.
        return np.asarray((self.shares.cumsum() - self.shares / 2).clip(1e-15, 1 - 1e-15))

    @cached_property
    def scores(self) -> Floats:
        from scipy.special import ndtri

        return np.asarray(ndtri(self.ranks))

    @cached_property
    def standard(self) -> Floats:
        centred = self.distinct / max(abs(self.distinct[0]), abs(self.distinct[-1]), 1e-300)
        centred -= centred @ self.shares
        return np.asarray(centred / max(math.sqrt(centred**2 @ self.shares), 1e-300))

    @cached_property
    def spread_of_scores(self) -> float:
        return math.sqrt((self.scores - self.scores @ self.shares) ** 2 @ self.shares)

    @cached_property
    def normality(self) -> float:
        if len(self.distinct) < 2:
            return 1.0
        return float((self.standard * self.scores) @ self.shares) / max(
            self.spread_of_scores, 1e-300
        )

    @cached_property
    def commonest_first(self) -> Ints:
        return np.argsort(-self.sizes, kind="stable")


class Regressor:
    """A variable on the rows in use. Each row's level is its place among the `distinct` values,
    which have these `sizes`."""

    def __init__(self, levels: Ints, distribution: _Distribution) -> None:
        self.levels, self._of = levels, distribution
        self.distinct, self.sizes = distribution.distinct, distribution.sizes

    @classmethod
    def of(cls, values: Floats | Ints, weights: Floats | None) -> "Regressor":
        """From its numbers, or the codes of its states."""
        if values.dtype.kind != "f" and values.max() < _MOST_COUNTED * len(values):
            distinct, levels = _counted(values.astype(np.intp, copy=False))
        else:
            distinct, levels = np.unique(np.asarray(values), return_inverse=True)
        return cls(levels, _Distribution(distinct, np.bincount(levels, weights).astype(float)))

    def at(self, rows: Ints) -> "Regressor":
        """The same variable in just these rows, with the ranks and the scale of all."""
        return Regressor(self.levels.take(rows), self._of)

    def by_level(self) -> "Regressor":
        """The same, in one row for each level."""
        return Regressor(np.arange(len(self.distinct)), self._of)

    @property
    def values(self) -> Floats | Ints:
        """As they were given."""
        return self.distinct.take(self.levels)

    @cached_property
    def scores(self) -> Floats:
        """The normal quantiles of the midranks."""
        return self._of.scores.take(self.levels)

    @property
    def scores_of_levels(self) -> Floats:
        """One for each distinct value."""
        return self._of.scores

    @property
    def spread_of_scores(self) -> float:
        """Their standard deviation, which ties bring below 1."""
        return self._of.spread_of_scores

    @cached_property
    def standard(self) -> Floats:
        """The values with a mean of 0 and a standard deviation of 1."""
        return self._of.standard.take(self.levels)

    @property
    def normality(self) -> float:
        """The correlation of the values with their scores."""
        return self._of.normality

    @property
    def lead(self) -> Floats:
        """The values if they look normal, as that has the most power, and else their scores."""
        return self.standard if self.normality >= _NEARLY_NORMAL else self.scores

    @cached_property
    def order(self) -> Ints:
        """The rows, from the least value to the greatest."""
        return np.argsort(self.levels.astype(np.min_scalar_type(len(self.sizes))), kind="stable")

    @property
    def commonest_share(self) -> float:
        """Of the cases, those that have the commonest value."""
        return float(self._of.shares.max())

    @property
    def signature(self) -> tuple[int, float, float]:
        """Tells nearly any two variables apart, in any order of the rows."""
        return len(self.distinct), round(self.commonest_share, 9), float(self.distinct[-1])

    def bins(self, count: int) -> Ints:
        """For each row, its place among so many ranges of the ranks."""
        return (self._of.ranks * count).astype(np.intp).take(self.levels)

    def polynomials(self, degree: int) -> Floats:
        """Legendre's, of the ranks, from the first. Each is a row."""
        degree = min(degree, len(self.distinct) - 1)
        of_levels = np.polynomial.legendre.legvander(2 * self._of.ranks - 1, degree).T[1:]
        return np.asarray(of_levels.take(self.levels, 1), float)

    def indicators(self, most: int | None = None) -> Floats:
        """A row for each state but the commonest, or for the `most` next commonest."""
        return np.asarray(self._of.commonest_first[1:, None][:most] == self.levels, float)

    def spline(self, pieces: int) -> Floats:
        """Hat functions of the ranks. The pieces are shorter toward the ends, where a skewed or
        heavy-tailed variable moves fastest."""
        pieces = min(pieces, len(self.distinct) - 1)
        if pieces < 1:
            return np.zeros((0, len(self.levels)))
        if pieces == len(self.distinct) - 1:
            return self.indicators()
        place = (np.arccos(1 - 2 * self._of.ranks) * (pieces / np.pi)).take(self.levels)
        left, rows = np.minimum(place.astype(np.intp), pieces - 1), len(place)
        hats, cells = np.zeros((pieces + 1) * rows), left * rows + np.arange(rows)
        hats[cells], hats[cells + rows] = left + 1 - place, place - left
        return hats.reshape(-1, rows)


def _counted(codes: Ints) -> tuple[NDArray[Any], Ints]:
    distinct = np.bincount(codes).nonzero()[0]
    places = np.empty(distinct[-1] + 1, np.intp)
    places[distinct] = np.arange(len(distinct))
    return distinct, places.take(codes)


def values_of(dataset: Dataset, name: str) -> Floats | Ints:
    """A continuous variable's numbers, where they are known, and otherwise the codes."""
    measure, codes = dataset.measure(name), dataset.codes[name]
    if measure.scale == Scale.CONTINUOUS and not measure.binned:
        return np.array([*map(as_number, dataset.states[name])], float)[codes]
    return dataset.values.get(name, codes)


def joint(variables: Sequence[Regressor], weights: Floats | None) -> Regressor:
    """Discrete variables as one, with a state for each combination that occurs."""
    if len(variables) == 1:
        return variables[0]
    keys, count = variables[0].levels, len(variables[0].distinct)
    for variable in variables[1:]:
        if count * len(variable.distinct) > _LARGEST_KEY:
            keys, count = np.unique(keys, return_inverse=True)[1], len(keys)
        keys = keys * len(variable.distinct) + variable.levels
        count *= len(variable.distinct)
    return Regressor.of(keys, weights)


def products(first: Floats, second: Floats) -> Floats:
    """Each row of the first times each row of the second."""
    return (first[:, None] * second).reshape(-1, first.shape[1])


def orthonormal(features: Floats, weights: Floats | None, least: float = 1e-9) -> Floats:
    """The same span, in features that are uncorrelated and have a mean square of 1. A direction
    whose mean square is below `least` is left out."""
    if weights is None:
        moments = features @ features.T / features.shape[1]
    else:
        moments = (features * weights) @ features.T / weights.sum()
    if len(features) == 1 and moments[0, 0] > least:
        return features / math.sqrt(moments[0, 0])
    values, vectors = np.linalg.eigh(moments)
    kept = values > least
    whitening = (vectors[:, kept] / np.sqrt(values[kept])).T
    # Where none is left out, each result stays as near to its own feature as it can.
    return np.asarray((vectors @ whitening if kept.all() else whitening) @ features)
