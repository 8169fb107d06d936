"""Whether rows of one group have residuals that are alike, so that the group needs its own mean."""

import math

import numpy as np

from cistore.model.arrays import Floats, Ints


def likeness(residuals: Floats, groups: Ints, counts: Floats | None, parameters: int) -> Floats:
    """For each of the orthonormal `residuals`, the z of the sum of its products over the pairs of
    cases in one group. Each row is so many cases, and the regression had so many `parameters`."""
    sizes = np.bincount(groups, counts)
    pairs = float(sizes @ (sizes - 1))
    if pairs <= 0:
        return np.zeros(len(residuals))
    weighted = residuals if counts is None else residuals * counts
    of_groups = np.array([np.square(np.bincount(groups, own)).sum() for own in weighted])
    # A regression takes the most from neighbours, and so makes their residuals a little unlike.
    expected = -pairs * parameters / sizes.sum() / 2
    return np.asarray(
        (of_groups - np.vecdot(weighted, residuals) - expected) / math.sqrt(2 * pairs)
    )
