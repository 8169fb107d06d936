"""A table's probabilities from its counts. A thin row borrows from the rows that share its states.

Each row has a Dirichlet prior, whose mean is what a logistic regression on the parents' states
gives that row. So a row with no case is the regression's, and a full row is hardly moved. The
regression's own shrinkage is that which best predicts each case from the others. The prior's weight
is averaged by the same measure, as few cases cannot settle it. No CSI follows from any of this.
"""

import math
from collections.abc import Sequence

import numpy as np

from cistore.model.arrays import Floats, Ints

# Each odds ratio of the regression is pulled toward 1 by so many cases.
_SHRINKAGES = (1.0, 3.0, 9.0, 27.0)
_WEIGHTS = 2.0 ** np.arange(-1, 11)
_ODDS_OF_AN_EXCEPTION = 0.01
_MOST_STEPS, _TOLERANCE = 40, 3e-3
# In nats. Of two shrinkages that the data cannot tell apart, the smaller is taken.
_LEAST_GAIN = 1.0


def smoothed(counts: Floats, groups: Ints) -> Floats:
    """`counts` has an axis for each parent and then the variable's. The rows of a group, which is
    numbered by its first row, get one distribution."""
    rows = counts.reshape(len(groups), -1)
    pooled = np.zeros_like(rows)
    np.add.at(pooled, groups, rows)
    pooled = pooled[groups]
    regression = _Regression(rows, counts.shape[:-1])
    best, ratios = np.full(len(_WEIGHTS), -math.inf), regression.ratios
    for shrinkage in _SHRINKAGES:
        regression.fit(shrinkage)
        likelihoods = regression.left_out_likelihoods(pooled, shrinkage)
        if likelihoods.max() < best.max() + _LEAST_GAIN:
            break
        best, ratios = likelihoods, [own.copy() for own in regression.ratios]
    means = np.zeros_like(rows)
    np.add.at(means, groups, regression.means(ratios) * (rows.sum(axis=1, keepdims=True) + 1e-9))
    priors, chances = _normalised(means[groups]), np.exp(best - best.max())
    # For each row and weight: the weight's chance, over the total of the row with its prior.
    shares = _with_exceptions(chances, pooled, priors)
    shares /= pooled.sum(axis=1, keepdims=True) + _WEIGHTS
    of_counts, of_prior = shares.sum(axis=1, keepdims=True), shares @ _WEIGHTS[:, None]
    posterior = of_counts * pooled + of_prior * priors
    return _normalised(posterior).reshape(counts.shape)


def _with_exceptions(chances: Floats, counts: Floats, priors: Floats) -> Floats:
    """The weights' `chances` for each row. Where most rows follow the regression, the weight is
    large. A row whose own cases contradict the regression gets the least weight all the same."""
    from scipy.special import expit, gammaln

    row, state = np.nonzero(counts)
    filled, starts = np.unique(row, return_index=True)
    expected = priors[row, state, None] * _WEIGHTS
    of_cells = gammaln(counts[row, state, None] + expected) - gammaln(expected)
    of_totals = gammaln(counts[filled].sum(axis=1, keepdims=True) + _WEIGHTS) - gammaln(_WEIGHTS)
    evidence = np.add.reduceat(of_cells, starts) - of_totals
    exceptional = chances * expit(evidence[:, :1] - evidence + math.log(_ODDS_OF_AN_EXCEPTION))
    of_rows = np.tile(chances, (len(counts), 1))
    of_rows[filled] -= exceptional
    of_rows[filled, 0] += exceptional.sum(axis=1)
    return of_rows


def _normalised(odds: Floats) -> Floats:
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


class _Regression:
    """Multinomial and additive. For each parent, the `ratios` multiply the odds by its state."""

    def __init__(self, rows: Floats, shape: Sequence[int]) -> None:
        self._filled = np.flatnonzero(rows.any(axis=1))
        self._rows, self._margin = rows[self._filled], rows.sum(axis=0) + 0.5
        self._cases = self._rows.sum(axis=1, keepdims=True)
        self._states = np.unravel_index(self._filled, shape) if shape else ()
        self._sums = [
            np.asarray(np.arange(size)[:, None] == own, float)
            for size, own in zip(shape, self._states, strict=True)
        ]
        self._observed = [own @ self._rows for own in self._sums]
        self.ratios = [np.ones_like(own) for own in self._observed]
        self._fitted = np.tile(self._margin / self._margin.sum(), (len(self._filled), 1))

    def fit(self, shrinkage: float) -> None:
        """By iterative scaling on the rows that have cases, from the fit before."""
        # With the states first, their sums are far quicker.
        fitted, cases = np.ascontiguousarray(self._fitted.T), self._cases[:, 0]
        for _ in range(_MOST_STEPS):
            moved = 0.0
            for parent, ratio in enumerate(self.ratios):
                expected = self._sums[parent] @ (fitted * cases).T
                step = (self._observed[parent] + shrinkage) / (expected + shrinkage * ratio)
                ratio *= step
                fitted *= step.T @ self._sums[parent]
                fitted /= fitted.sum(axis=0)
                moved = max(moved, float(abs(step - 1).max()))
            if moved < _TOLERANCE:
                break
        self._fitted = fitted.T

    def left_out_likelihoods(self, pooled: Floats, shrinkage: float) -> Floats:
        """For each of the weights, the log-likelihood of every case as the others predict it. The
        fit without a case is taken to be one step of scaling away."""
        row, state = np.nonzero(self._rows)
        cases, fitted = self._rows[row, state], self._fitted[row, state]
        own = np.minimum(cases, 1)
        odds = fitted.copy()
        for observed, states in zip(self._observed, self._states, strict=True):
            total = observed[states[row], state] + shrinkage
            odds *= (total - own) / (total - own * fitted)
        prior = np.maximum(odds / (odds + 1 - fitted), 1e-300)
        others = pooled[self._filled[row], state] - own
        in_row = pooled.sum(axis=1)[self._filled[row]] - own
        weights = _WEIGHTS[:, None]
        return np.asarray(np.log((others + weights * prior) / (in_row + weights)) @ cases)

    def means(self, ratios: Sequence[Floats]) -> Floats:
        """For every row of the table. No state is impossible."""
        logits = np.log(self._margin)
        for ratio in ratios:
            logits = logits[..., None, :] + np.log(ratio)
        odds = np.exp(logits - logits.max(axis=-1, keepdims=True)).reshape(-1, len(self._margin))
        return np.maximum(_normalised(odds), 1e-12)
