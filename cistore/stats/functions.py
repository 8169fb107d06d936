"""Whether the conditioning set determines a variable, so that nothing of it is left to test."""

from collections.abc import Sequence

import numpy as np

from cistore.model.arrays import Floats
from cistore.stats.features import Regressor, orthonormal
from cistore.stats.logistic import Logistic

# A residual with less than this share of the variance is rounding, or the regression's own error.
LEAST_UNEXPLAINED = 1e-3
# Fewer rows may fall into ranges by chance.
_ROWS_FOR_A_RANGE, _ROWS_FOR_A_VALUE = 50, 3
_MOST_RANGES = 40
# Where the regression leaves more than these shares, no product or threshold explains all.
_MOST_LEFT_BY_A_PRODUCT, _MOST_LEFT_BY_A_THRESHOLD = 0.1, 0.5
# A logistic regression with this share of its deviance left has separated the two states.
_LEAST_DEVIANCE = 0.03


def is_function_of(variable: Regressor, smooth: Regressor, cases: int) -> bool:
    """Whether each state has a range of the smooth variable to itself, or has values of it to
    itself that are often repeated among so many independent `cases`."""
    states = len(variable.distinct)
    if len(smooth.distinct) * _ROWS_FOR_A_VALUE <= cases:
        image = np.zeros(len(smooth.distinct), np.int64)
        image[smooth.levels] = variable.levels
        if (image[smooth.levels] == variable.levels).all():
            return True
    if states * _ROWS_FOR_A_RANGE > cases or states > _MOST_RANGES:
        return False
    lows, highs = np.full(states, len(smooth.distinct)), np.full(states, -1)
    np.minimum.at(lows, variable.levels, smooth.levels)
    np.maximum.at(highs, variable.levels, smooth.levels)
    order = lows.argsort()
    return bool((highs[order][:-1] < lows[order][1:]).all())


def is_formula_of(
    variable: Regressor, smooth: Sequence[Regressor], discrete: Sequence[Regressor], left: float
) -> bool:
    """Whether it is a product of powers of the others, as a body mass index is, or a threshold in
    such a product or in a sum. Splines only come near these, and leave the share `left`."""
    if len(smooth) < 2 or left > _MOST_LEFT_BY_A_THRESHOLD:
        return False
    logarithms = [np.log(z.values) for z in smooth if z.distinct[0] > 0]
    indicators = [row for z in discrete for row in z.indicators(_MOST_RANGES)]
    columns = _standardised(np.array([*(z.standard for z in smooth), *logarithms, *indicators]))
    if len(variable.levels) < _ROWS_FOR_A_RANGE + 10 * len(columns):
        return False
    if len(variable.distinct) == 2:
        counts = np.bincount(variable.levels)
        deviance = -float(counts @ np.log(counts / counts.sum()))
        fit = Logistic(variable.levels, np.ones(len(variable.levels)))
        fit.widen(columns)
        return fit.gain > (1 - _LEAST_DEVIANCE) * deviance and counts.min() > 2 * len(columns)
    if variable.distinct[0] <= 0 or left > _MOST_LEFT_BY_A_PRODUCT:
        return False
    (own,) = _standardised(np.log(variable.values.astype(float))[None])
    return 1 - float(((columns @ own / len(own)) ** 2).sum()) < LEAST_UNEXPLAINED


def _standardised(features: Floats) -> Floats:
    centred = features - features.mean(axis=1, keepdims=True)
    return orthonormal(centred / np.maximum(centred.std(axis=1, keepdims=True), 1e-300), None)
