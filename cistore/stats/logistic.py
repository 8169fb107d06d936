"""Multinomial logistic regression, by Newton's method."""

import numpy as np

from cistore.model.arrays import Floats, Ints

_MOST_STEPS = 12
# In nats. It is small beside the price of one parameter.
_TOLERANCE = 0.1
# A weak prior on standardised slopes, which keeps them finite where a state is separable.
_RIDGE = 0.01


class Logistic:
    """Of the `codes`, on no features at first. Its `gain` is the log-likelihood above that."""

    def __init__(self, codes: Ints, weights: Floats) -> None:
        counts = np.bincount(codes, weights)
        present = np.flatnonzero(counts)
        self._weights, self._y = weights, codes == present[1:, None]
        self._x = np.ones((1, len(codes)))
        self._slopes = np.log(counts[present[1:], None] / counts[present[:1]])
        self._of_margin = float(counts[present] @ np.log(counts[present] / counts.sum()))
        self.gain = 0.0

    def widen(self, features: Floats, price: float = 0.0) -> None:
        """Add standardised features, unless the score test expects them to gain under `price`."""
        if not len(self._y):
            return
        x, y, weights = np.vstack([self._x, features]), self._y, self._weights
        slopes = np.hstack([self._slopes, np.zeros((len(y), len(features)))])
        for number in range(_MOST_STEPS):
            logits = (slopes @ x).clip(-30, 30)
            odds = np.exp(logits)
            total = 1 + odds.sum(axis=0)
            gain = float(((logits * y).sum(axis=0) - np.log(total)) @ weights) - self._of_margin
            p = odds / total
            gradient = (((y - p) * weights) @ x.T - _RIDGE * slopes).ravel()
            step = np.linalg.solve(_information(x, p, weights), gradient)
            # Newton's method expects to gain this much more.
            expected = float(gradient @ step) / 2
            if number == 0 and expected < price:
                return
            if expected < _TOLERANCE:
                gain += expected
            if gain > self.gain:
                self._x, self._slopes, self.gain = x, slopes, gain
            if expected < _TOLERANCE:
                return
            slopes = slopes + step.reshape(slopes.shape)


def _information(x: Floats, p: Floats, weights: Floats) -> Floats:
    # It only steers the steps, so single precision is enough.
    rooted = np.multiply(x, np.sqrt(weights), dtype=np.float32)
    by_state = (p.astype(np.float32)[:, None] * rooted).reshape(-1, x.shape[1])
    information = _RIDGE * np.eye(len(by_state)) - by_state @ by_state.T
    own = by_state @ rooted.T
    for start in range(0, len(own), len(x)):
        block = slice(start, start + len(x))
        information[block, block] += own[block]
    return np.asarray(information)
