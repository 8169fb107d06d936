"""A dependence that turns too often for the test's few polynomials, such as b = sin(8a).

One side's residuals then follow a wave in the other, or differ between its narrow ranges or its
values. So they can where the regression fits only that side badly, and so this rejects nothing. It
only widens the bound.
"""

import math

import numpy as np

from cistore.model.arrays import Floats, Ints
from cistore.stats.features import Regressor
from cistore.stats.periodogram import highest_peak
from cistore.stats.worth import Independent

_ROWS_A_RANGE, _MOST_RANGES, _ROWS_A_VALUE = 20, 200, 2
# Polynomials and states already cover a variable with fewer values.
_FEWEST_RANGES = 8
# Enough for the weeks of twelve years. More would double the time of a test.
_MOST_CYCLES = 680
# Each side has up to three looks, which by chance cost under 1 true statement in 100 its
# `independent`.
_LEVEL = 0.0015
# That of pairs of normal residuals.
_LEAST_VARIANCE = 0.5


def uneven_effect(
    cause: Regressor, response: Floats, units: Independent, inflation: float
) -> float:
    """The correlation ratio of the orthonormal `response`, or 0 if chance explains it. Its rows are
    worth `inflation` times fewer."""
    rows, values = len(cause.levels), len(cause.distinct)
    count = min(rows // _ROWS_A_RANGE, _MOST_RANGES)
    if min(count, values) < _FEWEST_RANGES:
        return 0.0
    groupings = [cause.bins(count)] if values > count else []
    if values * _ROWS_A_VALUE <= rows:
        groupings.append(cause.levels)
    excess = max(
        _excess_in_groups(groups, feature, units, inflation, _LEVEL / len(response))
        for groups in groupings
        for feature in response
    )
    if values > count:
        excess = max(excess, _excess_in_a_wave(cause, response, units, inflation))
    return math.sqrt(min(excess * inflation / units.free_cases, 1))


def _excess_in_groups(
    groups: Ints, feature: Floats, units: Independent, inflation: float, level: float
) -> float:
    """Of a chi-square statistic over its degrees of freedom, or 0 if it is within chance. Only
    the products of different cases in a group count, so the groups may be as small as pairs."""
    from scipy.special import chdtri

    spreads, squares = units.spreads, feature**2 * units.spreads
    terms = (spreads, feature * units.weights, squares, squares**2 * spreads / units.weights**2)
    even, sums, own, own_squared = (np.bincount(groups, term) for term in terms)
    count, even = np.count_nonzero(even), np.where(even > 0, even, 1)
    excess = float(((sums**2 / inflation - own) / even).sum())
    # Beside that of a chi-square statistic. A rare state's few products would show too little.
    variance = max(float(((own**2 - own_squared) / even**2).sum()) / count, _LEAST_VARIANCE)
    return excess if excess > math.sqrt(variance) * (chdtri(count, level) - count) else 0.0


def _excess_in_a_wave(
    cause: Regressor, response: Floats, units: Independent, inflation: float
) -> float:
    """The same, for the strongest wave."""
    from scipy.special import chdtri

    peak = highest_peak(response * units.weights / math.sqrt(units.even), cause, _MOST_CYCLES)
    if peak is None:
        return 0.0
    statistic, df = 2 * peak.power / inflation, 2 * len(response)
    return statistic - df if statistic > chdtri(df, _LEVEL / peak.tries) else 0.0
