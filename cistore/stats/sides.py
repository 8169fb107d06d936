"""The two sides of a statement as features, less what the conditioning set explains of them."""

from collections.abc import Sequence
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np

from cistore.model.arrays import Floats, Ints
from cistore.model.dataset import Dataset, Scale, WeightKind
from cistore.model.names import in_order
from cistore.model.statement import Statement
from cistore.stats import worth
from cistore.stats.adjustment import Adjustment
from cistore.stats.features import Regressor, joint, orthonormal, products, values_of
from cistore.stats.functions import LEAST_UNEXPLAINED, is_formula_of, is_function_of
from cistore.stats.interactions import add_interactions, pairs_explain_much
from cistore.stats.likeness import code_explains_much, find_codes, likeness, most_weighted_means
from cistore.stats.missed_terms import add_missed_terms

# Beyond this many rows, the regression's own error would start to look like dependence.
MOST_ROWS = 200_000
_MOST_FEATURES = 40
# A third polynomial costs more power than it brings, until there are this many rows.
_ROWS_FOR_CUBIC = 1_000
# With more than this share of the cases at one value, a residual's rank mostly ranks the fit.
_MOST_TIED = 0.1
_FEWEST_SPARE_ROWS = 5
# Fits that agree in so many digits are tied. Their ranks would otherwise be those of rounding.
_DIGITS = 6
# Of each side, the regression is refined for so many features.
_MOST_TARGETS = 3
# Two sides that each reach it by chance do so together in 1 test of 400.
_Z_OF_A_MISFIT = 1.645
# A number may be a code if its values have so many cases on average.
_CASES_A_CODE = 2


class Side(NamedTuple):
    """`lead` shows a shift in the mean or in the odds of the states, and `every` any difference.
    Each is orthonormal. It `is_measured` if it is continuous, with few ties."""

    variables: Sequence[Regressor]
    lead: Floats
    every: Floats
    is_measured: bool


class Residuals:
    """`rows` are those in use, cluster by cluster and in the order of time. `weights` are None for
    plain rows. `sides` is None where nothing is left to compare, and then a side may be
    `determined` by what is given."""

    def __init__(self, dataset: Dataset, statement: Statement) -> None:
        self._dataset = dataset
        complete = _complete_rows(dataset, statement)
        self.is_sample = len(complete) > MOST_ROWS
        self.rows = _in_order(dataset, complete)
        weights = dataset.case_weights
        self.weights = None if weights is None else weights[self.rows]
        self._weight = float(len(self.rows) if self.weights is None else self.weights.sum())
        are_counts = dataset.weight_kind == WeightKind.COUNT
        self._counts = self.weights if are_counts else None
        self.cases = self._weight if are_counts else float(len(self.rows))
        self.sides: tuple[Side, Side] | None = None
        self.determined: Sequence[str] = ()
        if self.cases <= _FEWEST_SPARE_ROWS:
            return
        # Fixing a bin leaves the variable free within it.
        inside = [name for name, _ in statement.context if dataset.measure(name).has_values]
        given = self._variables((*statement.given, *inside))
        self.smooth = [z for name, z in given.items() if self._is_smooth(name, z)]
        self.discrete = [z for z in given.values() if z not in self.smooth]
        sides = map(self._variables, (statement.a, statement.b))
        a, b = sorted(sides, key=lambda side: [own.signature for own in side.values()])
        self.adjustment = self._fitted([self._targets(a), self._targets(b)])
        self._adjust_for_fits([*a.values(), *b.values()])
        if self.cases < self.adjustment.parameters + _FEWEST_SPARE_ROWS:
            return
        first, second = self._side(a), self._side(b)
        if first is None or second is None:
            self.determined = in_order(a if first is None else b)
        else:
            self.sides = first, second

    def variable(self, name: str) -> Regressor:
        """In the rows in use."""
        return Regressor.of(values_of(self._dataset, name)[self.rows], self.weights)

    def _variables(self, names: Sequence[str]) -> dict[str, Regressor]:
        """The regression takes terms in turn, so an order by name would let names change p."""
        named = [(name, self.variable(name)) for name in names]
        return dict(sorted(named, key=lambda pair: pair[1].signature))

    def units(self, adjustment: Adjustment | None = None) -> worth.Independent:
        """What judges the variance of a sum over the rows, after its own regression or another."""
        adjustment = adjustment or self.adjustment
        weights = np.ones(len(self.rows)) if self.weights is None else self.weights
        spreads = weights**2 if self._dataset.weight_kind == WeightKind.SAMPLING else weights
        if (units := self._dataset.units) is None:
            return worth.Independent(weights, spreads, adjustment)
        starts = worth.starts_of(units.clusters[self.rows])
        # However long a few series are, what differs mainly between them has only so many cases.
        is_between = any(worth.is_between(side.lead, starts) for side in self.sides or ())
        kind = worth.Series if worth.is_series(units) and not is_between else worth.Clusters
        return kind(weights, spreads, adjustment, starts)

    def is_confounded(self) -> bool:
        """Whether the sides seem related through pairs that the regression had no room for."""
        if self.sides is None or not self._unfitted:
            return False
        leads = [side.lead[:_MOST_TARGETS] for side in self.sides]
        return pairs_explain_much(
            self.adjustment, self._unfitted, leads, self.weights, self._weight
        )

    def has_unfitted_code(self, units: worth.Independent) -> bool:
        """Whether the sides seem related through the single values of a given number."""
        if self.sides is None or self._dataset.units:
            return False
        a, b = (side.lead for side in self.sides)
        repeated = (z for z in self.smooth if len(z.distinct) * _CASES_A_CODE <= self.cases)
        return any(code_explains_much(z, a, b, units) for z in repeated)

    def _is_smooth(self, name: str, variable: Regressor) -> bool:
        return self._dataset.measure(name).scale == Scale.CONTINUOUS and len(variable.distinct) > 2

    def _lead(self, name: str, variable: Regressor) -> Floats:
        if self._dataset.measure(name).scale == Scale.CATEGORICAL:
            return variable.indicators(_MOST_FEATURES)
        return (variable.lead if self._is_smooth(name, variable) else variable.scores)[None]

    def _targets(self, side: dict[str, Regressor]) -> Floats:
        return np.vstack([self._lead(*variable) for variable in side.items()])[:_MOST_TARGETS]

    def _fitted(self, targets: Sequence[Floats]) -> Adjustment:
        rows, given = len(self.rows), (self.smooth, self.discrete)
        rows_worth, stacked = min(rows, self._worth()), np.vstack(targets)
        adjustment = Adjustment(*given, rows, self.weights, worth=rows_worth)
        most_values = self._most_values_of_a_code(rows_worth)
        if codes := find_codes(adjustment, given, stacked, self._counts, most_values):
            discrete = [*self.discrete, *codes]
            adjustment = Adjustment(self.smooth, discrete, rows, self.weights, worth=rows_worth)
        self._unfitted = add_interactions(adjustment, targets, self.weights, self._weight)
        add_missed_terms(adjustment, stacked, self.weights, self._weight)
        may_stratify = adjustment.is_pooled and not self.smooth
        if may_stratify and all(self._misfits_strata(adjustment, side) for side in targets):
            self._unfitted = []
            return Adjustment(*given, rows, self.weights, worth=rows, may_pool=False)
        return adjustment

    def _most_values_of_a_code(self, rows_worth: int) -> float:
        # Rows that count cases have as many, but rows of a cluster are worth no more.
        cases = self.cases if self._counts is not None and not self._dataset.units else rows_worth
        if self.weights is not None and self._counts is None:
            return min(most_weighted_means(self._weight), cases / _CASES_A_CODE)
        return cases / _CASES_A_CODE

    def _worth(self) -> int:
        """The rows, at what their sampling weights leave of them. Or the clusters, if a given
        number is the same throughout each, as a curve in it has only that many points to follow."""
        units, rows = self._dataset.units, len(self.rows)
        if self.weights is not None and self._dataset.weight_kind == WeightKind.SAMPLING:
            rows = round(self.weights.sum() ** 2 / (self.weights @ self.weights))
        if units is None or units.design.cluster is None:
            return rows
        clusters = units.clusters[self.rows]
        is_inside = clusters[1:] == clusters[:-1]
        if any((np.diff(z.levels)[is_inside] == 0).all() for z in self.smooth):
            return min(len(clusters) - int(is_inside.sum()), rows)
        return rows

    def _misfits_strata(self, adjustment: Adjustment, targets: Floats) -> bool:
        """Whether the residuals of rows in one stratum are alike, which shows an interaction that
        the regression lacks."""
        left = orthonormal(adjustment.residuals(targets), self._counts)
        zs = likeness(left, adjustment.strata.levels, self._counts, adjustment.parameters)
        return bool((zs > _Z_OF_A_MISFIT).any())

    def _adjust_for_fits(self, variables: Sequence[Regressor]) -> None:
        """Effects that add up on one scale do not on another, but are a curve of their sum."""
        has_sums = bool(self.smooth) or self.adjustment.is_pooled
        if not has_sums or len(self.smooth) + len(self.discrete) < 2:
            return
        forms = [variable.scores for variable in variables]
        forms += [variable.standard for variable in variables if len(variable.distinct) > 2]
        features = np.stack(forms[: 2 * _MOST_TARGETS + 2])
        pieces = min(self.adjustment.pieces // 2 + 1, self._worth() // (10 * len(features)))
        if pieces > 1:
            patterns = self.adjustment.patterns
            means = patterns.means(features)
            fits = (means - self.adjustment.pattern_residuals(means)).round(_DIGITS)
            sums = (Regressor.of(fit, patterns.weights) for fit in fits)
            self.adjustment.widen([own.spline(pieces) for own in sums])

    def _side(self, side: dict[str, Regressor]) -> Side | None:
        """Of those of its variables that are not determined, if there are any."""
        free = {name: own for name, own in side.items() if not self._is_determined(name, own)}
        if not free:
            return None
        leads = [self._lead(*variable) for variable in free.items()]
        others = [self._other_features(*variable) for variable in free.items()]
        few = [variable for name, variable in free.items() if not self._is_smooth(name, variable)]
        if len(few) > 1:
            others.append(joint(few, self.weights).indicators(_MOST_FEATURES))
        pairs = combinations([lead[:1] for lead in leads], 2)
        others += [products(*pair) for pair in islice(pairs, _MOST_FEATURES)]
        every = np.vstack([*leads, *others])[: max(_MOST_FEATURES, len(free))]
        left = self.adjustment.residuals(every) / np.maximum(every.std(axis=1), 1e-300)[:, None]
        lead = orthonormal(left[: sum(map(len, leads))], self.weights, LEAST_UNEXPLAINED / 10)
        if not len(lead):
            return None
        is_measured = not few and all(own.commonest_share <= _MOST_TIED for own in free.values())
        every = orthonormal(left, self.weights, LEAST_UNEXPLAINED / 10)
        return Side(list(free.values()), lead, every, is_measured)

    def _is_determined(self, name: str, variable: Regressor) -> bool:
        is_function = any(is_function_of(variable, z, self._worth()) for z in self.smooth)
        if len(variable.distinct) < 2 or is_function:
            return True
        is_number = self._is_smooth(name, variable)
        if not self.smooth or not (is_number or len(variable.distinct) == 2):
            return False
        forms = np.stack([variable.standard, variable.scores / variable.spread_of_scores])
        spare = 1 - self.adjustment.parameters / max(self.cases, len(self.rows))
        left = float(self.adjustment.residuals(forms).var(axis=1).min()) / spare
        return left < LEAST_UNEXPLAINED or is_formula_of(variable, self.smooth, self.discrete, left)

    def _other_features(self, name: str, variable: Regressor) -> Floats:
        if self._dataset.measure(name).scale == Scale.CATEGORICAL:
            return np.zeros((0, len(self.rows)))
        if not self._is_smooth(name, variable):
            return variable.indicators(_MOST_FEATURES)
        if variable.commonest_share <= _MOST_TIED:
            left = self.adjustment.residuals(variable.lead[None])[0]
            variable = Regressor.of(left.round(_DIGITS), self.weights)
        return variable.polynomials(3 if len(self.rows) >= _ROWS_FOR_CUBIC else 2)[1:]


def _complete_rows(dataset: Dataset, statement: Statement) -> Ints:
    weights = dataset.weights
    chosen = np.ones(len(dataset), bool) if weights is None else weights > 0
    for name in (*statement.a, *statement.b, *statement.given):
        chosen &= dataset.codes[name] >= 0
    for name, state in statement.context:
        chosen &= dataset.codes[name] == dataset.states[name].index(state)
    return np.flatnonzero(chosen)


def _in_order(dataset: Dataset, rows: Ints) -> Ints:
    """Or a seeded sample of them, if they are too many."""
    if len(rows) > MOST_ROWS:
        rows = np.sort(np.random.default_rng(0).permutation(rows)[:MOST_ROWS])
    if (units := dataset.units) is None:
        return rows
    return rows[np.lexsort([units.places[rows], units.clusters[rows]])]
