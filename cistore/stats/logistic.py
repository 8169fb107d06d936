"""Multinomial logistic regression, by Newton's method."""

from itertools import combinations_with_replacement

import numpy as np

from cistore.model.arrays import Floats, Ints

_MOST_STEPS = 12
# In nats. It is small beside the price of one parameter.
_TOLERANCE = 0.1
# A weak prior on standardised slopes, which keeps them finite where a state is separable.
_RIDGE = 0.01


def logistic_gain(features: Floats, codes: Ints, weights: Floats) -> float:
    """The log-likelihood above that of the margin. Each row of `features` is standardised."""
    counts = np.bincount(codes, weights)
    present = np.flatnonzero(counts)
    if len(present) < 2:
        return 0.0
    x = np.vstack([np.ones(len(codes)), features])
    y = codes == present[1:, None]
    slopes = np.zeros((len(y), len(x)))
    slopes[:, 0] = np.log(counts[present[1:]] / counts[present[0]])
    likelihoods: list[float] = []
    for _ in range(_MOST_STEPS):
        logits = (slopes @ x).clip(-30, 30)
        odds = np.exp(logits)
        total = 1 + odds.sum(axis=0)
        likelihoods.append(float(((logits * y).sum(axis=0) - np.log(total)) @ weights))
        p = odds / total
        gradient = (((y - p) * weights) @ x.T - _RIDGE * slopes).ravel()
        step = np.linalg.solve(_information(x, p, weights), gradient)
        # Newton's method expects to gain this much more.
        if (expected := float(gradient @ step) / 2) < _TOLERANCE:
            likelihoods[-1] += expected
            break
        slopes += step.reshape(slopes.shape)
    return max(likelihoods) - likelihoods[0]


def _information(x: Floats, p: Floats, weights: Floats) -> Floats:
    blocks = np.zeros((len(p), len(x), len(p), len(x)))
    for j, k in combinations_with_replacement(range(len(p)), 2):
        blocks[j, :, k] = blocks[k, :, j] = (x * (weights * p[j] * ((j == k) - p[k]))) @ x.T
    size = len(p) * len(x)
    return blocks.reshape(size, size) + _RIDGE * np.eye(size)
