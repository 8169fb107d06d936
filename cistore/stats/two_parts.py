"""The likelihood of an amount that is often zero, or that piles up at a limit.

It has two parts, as in Cragg's (1971) hurdle model: whether a case is at that value, and if not,
how far from it. One normal density fits so badly that its misfit would decide the directions.
"""

import math

import numpy as np

from cistore.model.arrays import Floats
from cistore.stats.features import Regressor
from cistore.stats.logistic import Logistic

# So that a perfect fit gains much, and not infinitely much.
_LEAST_LEFT = 1e-6


def may_have_two_parts(variable: Regressor) -> bool:
    """Whether its commonest value is its least or its greatest, and some case has another."""
    sizes = variable.sizes
    return bool(sizes.argmax() in (0, len(sizes) - 1) and np.count_nonzero(sizes) > 1)


class TwoParts:
    """Of such a variable, in rows that are each so many `cases`."""

    def __init__(self, variable: Regressor, cases: Floats) -> None:
        self._cases = cases
        self._is_apart = (variable.levels != variable.sizes.argmax()).astype(np.intp)
        self._rows = np.flatnonzero(self._is_apart)
        self._amounts = Regressor.of(variable.levels[self._rows], cases[self._rows]).scores

    def gain(self, predictor: Floats) -> float:
        """In log-likelihood, if each part has a slope in this standardised number."""
        hurdle = Logistic(self._is_apart, self._cases)
        hurdle.widen(predictor[None])
        cases = self._cases[self._rows]
        pair = np.stack([predictor[self._rows], self._amounts])
        pair -= (pair @ cases / cases.sum())[:, None]
        moments = (pair * cases) @ pair.T
        explained = moments[0, 1] ** 2 / max(moments[0, 0] * moments[1, 1], _LEAST_LEFT)
        return hurdle.gain - float(cases.sum()) * math.log(max(1 - explained, _LEAST_LEFT)) / 2
