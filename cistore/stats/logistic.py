"""Multinomial logistic regression, by Newton's method."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cistore.model.arrays import Floats, Ints
from cistore.stats.features import products

_MOST_STEPS = 12
# In nats. It is small beside the price of one parameter.
_TOLERANCE = 0.1
# A weak prior on standardised slopes, which keeps them finite where a state is separable.
_RIDGE = 0.01


class Logistic:
    """Of the `codes`, on no features at first. Its `gain` is the log-likelihood above that.

    Each state has slopes of its own. But if the states have `scores`, all have the same slopes
    times their scores: Goodman's association model, which is close to a normal variable in bins.
    """

    def __init__(self, codes: Ints, weights: Floats, scores: Floats | None = None) -> None:
        counts = np.bincount(codes, weights)
        present = np.flatnonzero(counts)
        self._weights, self._y = weights, codes == present[1:, None]
        # How much each set of slopes adds to the log odds of each state against the first.
        self._loadings = np.eye(len(self._y))
        if scores is not None:
            self._loadings = (scores[present[1:]] - scores[present[0]])[:, None]
        self._x = np.ones((0, len(codes)))
        self._levels = np.log(counts[present[1:]] / counts[present[0]])
        self._slopes = np.zeros((self._loadings.shape[1], 0))
        self._of_margin = float(counts[present] @ np.log(counts[present] / counts.sum()))
        self.gain = 0.0

    def widen(self, features: Floats, price: float = 0.0) -> None:
        """Add standardised features, unless the score test expects them to gain under `price`."""
        if not len(self._y):
            return
        x, y, weights = np.vstack([self._x, features]), self._y, self._weights
        levels, loadings = self._levels, self._loadings
        slopes = np.hstack([self._slopes, np.zeros((len(self._slopes), len(features)))])
        for number in range(_MOST_STEPS):
            logits = (loadings @ slopes @ x + levels[:, None]).clip(-30, 30)
            odds = np.exp(logits)
            total = 1 + odds.sum(axis=0)
            gain = float(((logits * y).sum(axis=0) - np.log(total)) @ weights) - self._of_margin
            p = odds / total
            misses = (y - p) * weights
            gradient = np.append(misses.sum(axis=1), loadings.T @ misses @ x.T - _RIDGE * slopes)
            step = np.linalg.solve(self._information(x, p), gradient)
            # Newton's method expects to gain this much more.
            expected = float(gradient @ step) / 2
            if number == 0 and expected < price:
                return
            if expected < _TOLERANCE:
                gain += expected
            if gain > self.gain:
                self._x, self._levels, self._slopes, self.gain = x, levels, slopes, gain
            if expected < _TOLERANCE:
                return
            levels, slopes = levels + step[: len(y)], slopes + step[len(y) :].reshape(slopes.shape)

    def _information(self, x: Floats, p: Floats) -> Floats:
        """For the levels, and then each set of slopes. No state loads on two sets."""
        # It only steers the steps, so single precision is enough.
        single: list[NDArray[Any]] = [
            own.astype(np.float32) for own in (x, p, self._loadings, self._weights)
        ]
        x, p, loadings, weights = single
        means = np.concatenate([p, products(loadings.T @ p, x)]) * np.sqrt(weights)
        weighted, states = p * weights, len(p)
        information = _RIDGE * np.eye(len(means)) - means @ means.T
        information[:states, :states] += np.diag(weighted.sum(axis=1))
        across = weighted @ x.T
        for number, loading in enumerate(loadings.T[:, :, None]):
            own = slice(states + number * len(x), states + (number + 1) * len(x))
            information[own, own] += (x * (loading.T**2 @ weighted)) @ x.T
            information[:states, own] += loading * across
            information[own, :states] += (loading * across).T
        return np.asarray(information)
