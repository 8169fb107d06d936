"""A variable's values as columns for regression."""

import copy
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from cistore.data.coding.states import as_number
from cistore.model.arrays import Floats, Ints
from cistore.model.dataset import Dataset, Scale

# The correlation of values with their normal scores. Three in four normal samples of 30 reach it.
_NEARLY_NORMAL = 0.98


class Regressor:
    """A variable on the rows in use. `values` are its numbers, or the codes of its states."""

    def __init__(self, values: Floats | Ints, weights: Floats | None) -> None:
        self.values = values
        if values.dtype.itemsize <= 2:
            # Codes are few, so counting them is faster than sorting.
            present = np.bincount(values) > 0
            self.distinct, self.levels = np.flatnonzero(present), (present.cumsum() - 1)[values]
        else:
            self.distinct, self.levels = np.unique(values, return_inverse=True)
        self.sizes = np.bincount(self.levels, weights).astype(float)

    def at(self, rows: Ints) -> "Regressor":
        """The same variable in just these rows, with the ranks and the scale of all."""
        part = copy.copy(self)
        part.values, part.levels = self.values[rows], self.levels[rows]
        for name in ("ranks", "scores", "order"):
            vars(part).pop(name, None)
        part.standard, part.lead = self.standard[rows], self.lead[rows]
        return part

    @cached_property
    def _level_ranks(self) -> Floats:
        return np.asarray((self.sizes.cumsum() - self.sizes / 2) / self.sizes.sum())

    @cached_property
    def ranks(self) -> Floats:
        """Midranks, between 0 and 1."""
        return np.asarray(self._level_ranks[self.levels])

    @cached_property
    def scores(self) -> Floats:
        """The normal quantiles of the ranks."""
        from scipy.special import ndtri

        return np.asarray(ndtri(self._level_ranks)[self.levels])

    @cached_property
    def standard(self) -> Floats:
        """The values with a mean of 0 and a standard deviation of 1."""
        centred = self.values / max(float(np.abs(self.distinct).max()), 1e-300)
        centred = centred - centred.mean()
        return np.asarray(centred / max(centred.std(), 1e-300))

    @cached_property
    def lead(self) -> Floats:
        """The values if they look normal, as that has the most power, and else their scores."""
        likeness = float(self.standard @ self.scores) / len(self.levels)
        return self.standard if likeness >= _NEARLY_NORMAL * self.scores.std() else self.scores

    @cached_property
    def order(self) -> Ints:
        """The rows, from the least value to the greatest."""
        return np.argsort(self.levels, kind="stable")

    @property
    def commonest_share(self) -> float:
        """Of the cases, those that have the commonest value."""
        return float(self.sizes.max() / self.sizes.sum())

    def polynomials(self, degree: int) -> Floats:
        """Legendre's, of the ranks, from the first. Each is a row."""
        degree = min(degree, len(self.distinct) - 1)
        return np.asarray(np.polynomial.legendre.legvander(2 * self.ranks - 1, degree).T[1:], float)

    def indicators(self, most: int | None = None) -> Floats:
        """A row for each state but the commonest, or for the `most` next commonest."""
        states = np.argsort(-self.sizes, kind="stable")[1:][:most]
        return np.asarray(states[:, None] == self.levels, float)

    def spline(self, pieces: int) -> Floats:
        """Hat functions of the ranks. The pieces are shorter toward the ends, where a skewed or
        heavy-tailed variable moves fastest."""
        pieces = min(pieces, len(self.distinct) - 1)
        if pieces < 1:
            return np.zeros((0, len(self.levels)))
        if pieces == len(self.distinct) - 1:
            return self.indicators()
        place = (np.arccos(1 - 2 * self._level_ranks) * (pieces / np.pi))[self.levels]
        left, cases = np.minimum(place.astype(np.int64), pieces - 1), np.arange(len(place))
        hats = np.zeros((pieces + 1, len(place)))
        hats[left, cases], hats[left + 1, cases] = left + 1 - place, place - left
        return hats


def values_of(dataset: Dataset, name: str) -> Floats | Ints:
    """A continuous variable's numbers, where they are known, and otherwise the codes."""
    measure, codes = dataset.measure(name), dataset.codes[name]
    if measure.scale == Scale.CONTINUOUS and not measure.binned:
        return np.array([*map(as_number, dataset.states[name])], float)[codes]
    return dataset.values.get(name, codes)


def joint(variables: Sequence[Regressor], weights: Floats | None) -> Regressor:
    """Discrete variables as one, with a state for each combination that occurs."""
    combined = variables[0]
    for variable in variables[1:]:
        combined = Regressor(combined.levels * len(variable.distinct) + variable.levels, weights)
    return combined


def products(first: Floats, second: Floats) -> Floats:
    """Each row of the first times each row of the second."""
    return (first[:, None] * second).reshape(-1, first.shape[1])


def orthonormal(features: Floats, weights: Floats | None, least: float = 1e-9) -> Floats:
    """The same span, in features that are uncorrelated and have a mean square of 1. A direction
    whose mean square is below `least` is left out."""
    shares = 1 / features.shape[1] if weights is None else weights / weights.sum()
    values, vectors = np.linalg.eigh((features * shares) @ features.T)
    kept = values > least
    whitening = (vectors[:, kept] / np.sqrt(values[kept])).T
    # Where none is left out, each result stays as near to its own feature as it can.
    return np.asarray((vectors @ whitening if kept.all() else whitening) @ features)
