"""A dependence that turns too often for the test's few polynomials, such as b = sin(8a).

One side's residuals then differ between narrow ranges of the other. So they can where the
regression fits only that side badly, and so this rejects nothing. It only widens the bound.
"""

import math

import numpy as np

from cistore.model.arrays import Floats
from cistore.stats.features import Regressor
from cistore.stats.worth import Independent

_ROWS_A_RANGE, _MOST_RANGES = 20, 200
# Polynomials and states already cover a variable with fewer values.
_FEWEST_RANGES = 8
# By chance it then costs at most one true statement in 200 its `independent`.
_LEVEL = 0.0025


def effect_in_ranges(
    cause: Regressor, response: Floats, units: Independent, inflation: float
) -> float:
    """The correlation ratio of the orthonormal `response`, or 0 if chance explains it. Its rows are
    worth `inflation` times fewer."""
    from scipy.special import chdtri

    count = min(len(cause.levels) // _ROWS_A_RANGE, _MOST_RANGES)
    if min(count, len(cause.distinct)) < _FEWEST_RANGES:
        return 0.0
    ranges, effect = cause.bins(count), 0.0
    even = np.bincount(ranges, units.spreads)
    for feature in response:
        sums = np.bincount(ranges, feature * units.weights)
        squares = np.maximum(np.bincount(ranges, feature**2 * units.spreads), even)[even > 0]
        statistic = float((sums[even > 0] ** 2 / squares).sum()) / inflation
        if statistic > chdtri(len(squares), _LEVEL / len(response)):
            excess = (statistic - len(squares)) * inflation / units.free_cases
            effect = max(effect, math.sqrt(min(excess, 1)))
    return effect
