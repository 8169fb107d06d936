"""The likelihood of a category given some numbers, by Fisher's linear discriminant.

It needs no iterations, so it serves where the states are too many for a logistic regression. Taking
their indicators for normal would see only correlations. A category that causes two uncorrelated
numbers would then fit just as well as their common effect.
"""

import numpy as np

from cistore.model.arrays import Floats, Ints


def discriminant_gain(states: Ints, features: Floats, moments: Floats, shares: Floats) -> float:
    """For each case, over the states' own shares. The centred `features` have these `moments`,
    under the rows' `shares`."""
    sizes = np.maximum(np.bincount(states, shares), 1e-300)
    means = np.array([np.bincount(states, feature * shares) for feature in features]) / sizes
    slopes = np.linalg.solve(moments - (means * sizes) @ means.T, means)
    logits = slopes.T @ features + (np.log(sizes) - np.vecdot(slopes.T, means.T) / 2)[:, None]
    logits -= logits.max(axis=0)
    chances = logits[states, np.arange(len(states))] - np.log(np.exp(logits).sum(axis=0))
    return float(chances @ shares - sizes @ np.log(sizes))
