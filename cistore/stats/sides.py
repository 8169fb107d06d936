"""The two sides of a statement as features, less what the conditioning set explains of them."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from cistore.model.arrays import Bools, Floats
from cistore.model.dataset import Dataset, Scale
from cistore.model.statement import Statement
from cistore.stats.adjustment import Adjustment
from cistore.stats.features import Regressor, joint, products, values_of

# Beyond this many rows, the regression's own error would start to look like dependence.
MOST_ROWS = 200_000
_MOST_FEATURES = 40
# A third polynomial costs more power than it brings, until there are this many rows.
_ROWS_FOR_CUBIC = 1_000
# With more than this share of the cases at one value, a residual's rank mostly ranks the fit.
_MOST_TIED = 0.1
# A residual with less than this share of its feature's variance is the regression's own error.
_LEAST_UNEXPLAINED = 1e-4
_FEWEST_SPARE_ROWS = 5
_MOST_SIDES_FITTED = 4
_ROWS_FOR_A_STEP = 50


class Side(NamedTuple):
    """`lead` shows a shift in the mean or in the odds of the states, and `every` any difference."""

    lead: Floats
    every: Floats


class Residuals:
    """`weights` are None for plain rows. `sides` is None where nothing is left to compare."""

    def __init__(self, dataset: Dataset, statement: Statement) -> None:
        self._dataset = dataset
        self.chosen = _complete_rows(dataset, statement)
        complete = np.flatnonzero(self.chosen)
        self.rows = min(len(complete), MOST_ROWS)
        self.is_sample = self.rows < len(complete)
        if self.is_sample:
            self.chosen[np.random.default_rng(0).permutation(complete)[self.rows :]] = False
        weights = dataset.case_weights
        self.weights = None if weights is None else weights[self.chosen]
        self.sides: tuple[Side, Side] | None = None
        if self.rows <= _FEWEST_SPARE_ROWS:
            return
        # Fixing a bin leaves the variable free within it.
        inside = [name for name, _ in statement.context if dataset.measure(name).has_values]
        given = {name: self._variable(name) for name in (*statement.given, *inside)}
        self.smooth = [one for name, one in given.items() if self._is_smooth(name, one)]
        self.discrete = [one for one in given.values() if one not in self.smooth]
        self.adjustment = Adjustment(self.smooth, self.discrete, self.rows, self.weights)
        sides = [self._free_variables(side) for side in (statement.a, statement.b)]
        if all(sides):
            self._adjust_for_fits([one for side in sides for one in side.values()])
            a, b = map(self._side, sides)
            cases = self.rows if self.weights is None else max(self.rows, self.weights.sum())
            if (
                len(a.lead)
                and len(b.lead)
                and cases >= self.adjustment.parameters + _FEWEST_SPARE_ROWS
            ):
                self.sides = a, b

    def _variable(self, name: str) -> Regressor:
        return Regressor(values_of(self._dataset, name)[self.chosen], self.weights)

    def _is_smooth(self, name: str, variable: Regressor) -> bool:
        return self._dataset.measure(name).scale == Scale.CONTINUOUS and len(variable.distinct) > 2

    def _free_variables(self, names: Sequence[str]) -> dict[str, Regressor]:
        """Those that vary, and are not just ranges of a smooth variable that is given."""
        variables = {name: self._variable(name) for name in names}
        return {
            name: one
            for name, one in variables.items()
            if len(one.distinct) > 1 and not any(_is_cut_from(one, z) for z in self.smooth)
        }

    def _adjust_for_fits(self, variables: Sequence[Regressor]) -> None:
        """Effects that add up on one scale do not on another, but are a curve of their sum."""
        if not self.smooth or len(self.smooth) + len(self.discrete) < 2:
            return
        forms = [one.scores for one in variables]
        forms += [one.standard for one in variables if len(one.distinct) > 2]
        features = np.stack(forms[: 2 * _MOST_SIDES_FITTED])
        fits = features - self.adjustment.residuals(features)
        pieces = min(self.adjustment.pieces // 2 + 1, self.rows // (10 * len(fits)))
        if pieces > 1:
            self.adjustment.widen(
                [Regressor(fit.round(9), self.weights).spline(pieces) for fit in fits]
            )

    def _side(self, variables: dict[str, Regressor]) -> Side:
        parts = [self._features(name, one) for name, one in variables.items()]
        lead = np.vstack([lead for lead, _ in parts])
        others = [rest for _, rest in parts]
        few = [one for name, one in variables.items() if not self._is_smooth(name, one)]
        if len(few) > 1:
            others.append(joint(few, self.weights).indicators(_MOST_FEATURES))
        pairs = combinations([lead[:1] for lead, _ in parts], 2)
        others += [products(*pair) for pair, _ in zip(pairs, range(_MOST_FEATURES), strict=False)]
        every = np.vstack([lead, *others])[: max(_MOST_FEATURES, len(variables))]
        left, spread = self.adjustment.residuals(every), every.std(axis=1, keepdims=True)
        left /= np.maximum(spread, 1e-300)
        return Side(self._orthonormal(left[: len(lead)]), self._orthonormal(left))

    def _features(self, name: str, variable: Regressor) -> tuple[Floats, Floats]:
        if self._dataset.measure(name).scale == Scale.CATEGORICAL:
            return variable.indicators(_MOST_FEATURES), np.zeros((0, self.rows))
        lead = variable.scores[None]
        if not self._is_smooth(name, variable):
            return lead, variable.indicators(_MOST_FEATURES)
        if variable.sizes.max() <= _MOST_TIED * variable.sizes.sum():
            left = self.adjustment.residuals(lead)[0]
            if left.var() < _LEAST_UNEXPLAINED:
                return lead, lead[:0]
            variable = Regressor(left.round(9), self.weights)
        return lead, variable.polynomials(3 if self.rows >= _ROWS_FOR_CUBIC else 2)[1:]

    def _orthonormal(self, features: Floats) -> Floats:
        """The same span, in features that are uncorrelated and have a mean square of 1."""
        weights = np.ones(self.rows) if self.weights is None else self.weights
        values, vectors = np.linalg.eigh((features * weights) @ features.T / weights.sum())
        kept = values > _LEAST_UNEXPLAINED
        return np.asarray((vectors[:, kept] / np.sqrt(values[kept])).T @ features)


def _complete_rows(dataset: Dataset, statement: Statement) -> Bools:
    weights = dataset.weights
    chosen = np.ones(len(dataset), bool) if weights is None else weights > 0
    for name in (*statement.a, *statement.b, *statement.given):
        chosen &= dataset.codes[name] >= 0
    for name, state in statement.context:
        chosen &= dataset.codes[name] == dataset.states[name].index(state)
    return chosen


def _is_cut_from(variable: Regressor, smooth: Regressor) -> bool:
    """Whether each state has a range of the smooth variable to itself. No spline fits such steps,
    and its errors at two of them would look like dependence."""
    states = len(variable.distinct)
    if states * _ROWS_FOR_A_STEP > len(variable.levels) or states > _MOST_FEATURES:
        return False
    lows, highs = np.full(states, len(smooth.distinct)), np.full(states, -1)
    np.minimum.at(lows, variable.levels, smooth.levels)
    np.maximum.at(highs, variable.levels, smooth.levels)
    order = lows.argsort()
    return bool((highs[order][:-1] < lows[order][1:]).all())
