"""Signed sizes from the residuals of a regression, with intervals that allow for uneven spread,
weights, clusters and series."""

import math

import numpy as np

from cistore.model.arrays import Floats
from cistore.model.findings import Estimate
from cistore.stats import intervals
from cistore.stats.adjustment import Adjustment
from cistore.stats.features import Regressor, products
from cistore.stats.worth import Independent

# With fewer cases than this in a cell, the rows cannot show the variance of its logarithm.
_FEW_CASES = 5
# Haldane's, for each cell of a table in which one is empty.
_ADDED_CASES = 0.5


def standardised(residual: Floats, units: Independent) -> Floats:
    """With a mean square of 1."""
    mean_square = float(residual**2 @ units.weights / units.weights.sum())
    return residual / math.sqrt(max(mean_square, 1e-300))


def partial_correlation(
    first: Regressor, second: Regressor, adjustment: Adjustment, units: Independent
) -> Estimate:
    """Pearson's, of the values less their regressions. Its variance is that of its influence
    function, and at least that of normal rows of the same worth."""
    left = adjustment.residuals(np.stack([first.standard, second.standard]))
    a, b = (standardised(own, units) for own in left)
    cases = float(units.weights.sum())
    r = float(a * b @ units.weights) / cases
    influence = (a * b - r * (a**2 + b**2) / 2) / cases
    spreads = [
        units.spread_of(influence, cause, standardised(other - r * cause, units))
        for cause, other in ((a, b), (b, a))
    ]
    usual = units.inflation(a[None], b[None])
    least = (1 - r**2) ** 2 / units.free_cases * usual.variance
    variance = max(sum(spread.variance for spread in spreads) / 2, least)
    return intervals.correlation(r, math.sqrt(variance), min(own.df for own in (*spreads, usual)))


def odds_ratio(
    first: Regressor, second: Regressor, adjustment: Adjustment, units: Independent
) -> Estimate:
    """Mantel and Haenszel's, with the regression in place of the strata.

    Theirs divides the sum, over the cases in which both are in their second state, of the share in
    that stratum in which neither is, by the like sum for the other two cells. Here that share is
    the regression's fit, which for strata alone is the same.
    """
    states = [np.stack([side.levels == 0, side.levels == 1]) * 1.0 for side in (first, second)]
    cells = products(*states)
    fits = cells - adjustment.residuals(cells)
    counts, cases = cells @ units.weights, float(units.weights.sum())
    # A cell's opposite has the same place from the other end.
    crossed = cells * fits[::-1]
    alike, unlike = (float(crossed[cell] @ units.weights) for cell in (0, 1))
    added = 0.0
    if min(alike, unlike) <= 1e-9:
        added = _ADDED_CASES
        alike = max(alike, 0) + added * (counts[0] + counts[3] + added) / cases
        unlike = max(unlike, 0) + added * (counts[1] + counts[2] + added) / cases
    influence = (crossed[0] + crossed[3] - fits[0] * fits[3]) / alike
    influence -= (crossed[1] + crossed[2] - fits[1] * fits[2]) / unlike
    a, b = (
        standardised(
            side[1] - (fits[2] + fits[3] if side is states[0] else fits[1] + fits[3]), units
        )
        for side in states
    )
    spread = units.spread_of(influence, a, b)
    variance, df = spread
    if counts.min() < _FEW_CASES:
        variance = max(
            variance,
            float((1 / (counts + _ADDED_CASES)).sum()) * units.inflation(a[None], b[None]).variance,
        )
    return intervals.odds_ratio(math.log(alike / unlike), math.sqrt(variance), df)
