"""A family's likelihood on the rows, where a normal density with one variance would misfit."""

import math
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from cistore.model.arrays import Floats
from cistore.model.dataset import Scale
from cistore.stats.discriminant import discriminant_gain
from cistore.stats.logistic import Logistic
from cistore.stats.patterns import Patterns
from cistore.stats.regression import RIDGE, Regression
from cistore.stats.two_parts import TwoParts

# With fewer in a stratum, its variance could be near 0 by chance.
_CASES_A_TERM = 5
# The residuals' histogram reaches three standard deviations each way, and its ends are open.
BINS, _BIN_WIDTH = 24, 0.25
_NORMAL_SHARES = np.diff(
    [0, *(NormalDist().cdf((edge - BINS / 2) * _BIN_WIDTH) for edge in range(1, BINS)), 1]
)


class Likelihoods:
    """On the features of a regression, and far slower than its own fits."""

    def __init__(self, regression: Regression) -> None:
        self._of = regression

    def _fitted(self, child: int, parents: Sequence[int], curved: bool) -> tuple[Floats, float]:
        """What least squares expects of a number in each row, and the share that this explains."""
        columns, own = self._of.columns(parents, curved), self._of.columns([child], False)[0]
        rows = self._of.correlations[columns]
        slopes = np.linalg.solve(rows[:, columns], rows[:, own])
        return slopes @ self._of.features[columns], float(slopes @ rows[:, own])

    def excess_over_normal(self, child: int, parents: Sequence[int], curved: bool) -> float:
        """What each case gains if the residuals' histogram takes the place of a normal density."""
        fitted, explained = self._fitted(child, parents, curved)
        spread = math.sqrt(max(1 - explained, RIDGE))
        residuals = self._of.features[self._of.columns([child], False)[0]] - fitted
        places = (residuals / (spread * _BIN_WIDTH) + BINS / 2).clip(0, BINS - 1).astype(np.intp)
        shares = np.bincount(places, self._of.shares, BINS)
        return float(shares @ np.log(np.maximum(shares, 1e-300) / _NORMAL_SHARES))

    def fit_by_state(self, child: int, numbers: list[int], groups: list[int]) -> tuple[float, int]:
        """As the regression's `fit`, with a line in the `numbers` and a variance for each
        combination of the states of the `groups`: Lauritzen and Wermuth's conditional Gaussian.
        Each needs enough cases."""
        strata = self._of.strata(groups)
        lines = self._of.features[self._of.columns([*numbers, child], False)]
        terms = np.vstack([np.ones(len(strata)), lines])
        gain, parameters = 0.0, -2
        for stratum in np.flatnonzero(np.bincount(strata, self._of.shares)):
            rows = np.flatnonzero(strata == stratum)
            own, shares = terms.take(rows, axis=1), self._of.shares[rows]
            if len(rows) < _CASES_A_TERM * len(terms) or not np.ptp(own[-1]):
                return -math.inf, 0
            moments = (own * shares) @ own.T / shares.sum() + RIDGE * np.eye(len(terms))
            gain -= shares.sum() * math.log(np.linalg.cholesky(moments)[-1, -1])
            parameters += len(terms)
        return gain, parameters

    def logistic_bic(self, child: int, parents: Sequence[int], cases: float, price: float) -> float:
        """The gain in so many `cases`, less the `price` of each parameter, by lines or by curves.
        It is for a child with few states."""
        lines = self._of.columns(parents, False)
        curves = [column for column in self._of.columns(parents, True) if column not in lines]
        of_lines = price * self._of.parameters(child, parents, False)
        of_curves = price * self._of.parameters(child, parents, True) - of_lines
        patterns = Patterns(
            [self._of.variables[v] for v in (*parents, child)], self._of.shares * cases
        )
        assert patterns.weights is not None
        own = self._of.variables[child]
        scores = own.scores_of_levels if self._of.scales[child] == Scale.ORDINAL else None
        fit = Logistic(patterns.pick(own.levels), patterns.weights, scores)
        fit.widen(patterns.pick(self._of.features[lines]))
        straight = fit.gain
        # Least squares tells in a fraction of the time whether the curves have any chance.
        by_lines, by_curves = (
            self._of.fit(child, [*parents], curved)[0] for curved in (False, True)
        )
        if cases * (by_curves - by_lines) > of_curves / 2:
            fit.widen(patterns.pick(self._of.features[curves]), of_curves)
        return max(straight, fit.gain - of_curves) - of_lines

    def discriminant_bic(
        self, child: int, parents: Sequence[int], cases: float, price: float
    ) -> float:
        """As `logistic_bic`, for a category of many states."""
        states = self._of.variables[child].levels
        bics: list[float] = []
        for curved in (False, True):
            columns = self._of.columns(parents, curved)
            moments = self._of.correlations[np.ix_(columns, columns)]
            cost = price * self._of.parameters(child, parents, curved)
            # Least squares tells in a fraction of the time whether the curves have any chance.
            if curved and cases * self._of.fit(child, [*parents], True)[0] - cost < bics[0]:
                break
            gain = discriminant_gain(states, self._of.features[columns], moments, self._of.shares)
            bics.append(cases * gain - cost)
        return max(bics)

    def two_part_bic(self, child: int, parents: Sequence[int], cases: float, price: float) -> float:
        """As `logistic_bic`, for a number that piles up at one end. Both of its parts follow the
        fit of least squares, so the second costs just one more slope."""
        parts, bics = TwoParts(self._of.variables[child], self._of.shares * cases), []
        for curved in (False, True):
            fitted, explained = self._fitted(child, parents, curved)
            gain = parts.gain(fitted / math.sqrt(max(explained, RIDGE)))
            bics.append(gain - price * (self._of.parameters(child, parents, curved) + 1))
        return max(bics)
