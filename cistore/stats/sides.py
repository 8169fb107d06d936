"""The two sides of a statement as features, less what the conditioning set explains of them."""

from collections.abc import Collection, Sequence
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np

from cistore.model.arrays import Floats
from cistore.model.dataset import Dataset, Scale, WeightKind
from cistore.model.names import in_order
from cistore.model.statement import Statement
from cistore.stats import worth
from cistore.stats.adjustment import Adjustment
from cistore.stats.features import Regressor, joint, orthonormal, products
from cistore.stats.fitting import DIGITS, MOST_TARGETS, add_curves_of_sums, fitted, has_uneven_means
from cistore.stats.functions import LEAST_UNEXPLAINED, is_formula_of, is_function_of
from cistore.stats.rows import Rows

_MOST_FEATURES = 40
# A third polynomial costs more power than it brings, until there are this many rows.
_ROWS_FOR_CUBIC = 1_000
# With more than this share of the cases at one value, a residual's rank mostly ranks the fit.
_MOST_TIED = 0.1
_FEWEST_SPARE_ROWS = 5


class Side(NamedTuple):
    """`lead` shows a shift in the mean or in the odds of the states, and `every` any difference.
    Each is orthonormal. It `is_measured` if it is continuous, with few ties."""

    variables: Sequence[Regressor]
    lead: Floats
    every: Floats
    is_measured: bool


class Residuals:
    """`sides` is None where nothing is left to compare, and then a side may be `determined` by
    what is given. `codes` are the given numbers that get a mean for each value, which it seeks
    unless it is told some."""

    def __init__(self, dataset: Dataset, statement: Statement, codes: Collection[str] = ()) -> None:
        self._dataset, self.rows = dataset, Rows(dataset, statement)
        self.sides: tuple[Side, Side] | None = None
        self.determined: Sequence[str] = ()
        self.has_uneven_means = False
        if self.rows.cases <= _FEWEST_SPARE_ROWS:
            return
        # Fixing a bin leaves the variable free within it.
        inside = [name for name, _ in statement.context if dataset.measure(name).has_values]
        given = self._variables((*statement.given, *inside))
        self.smooth = [z for name, z in given.items() if self._is_smooth(name, z)]
        self.discrete = [z for z in given.values() if z not in self.smooth]
        sides = map(self._variables, (statement.a, statement.b))
        a, b = sorted(sides, key=lambda side: [own.signature for own in side.values()])
        self._worth, targets = self.rows.worth(self.smooth), [self._targets(a), self._targets(b)]
        known = [given[name] for name in codes]
        fit = fitted(self.rows, self.smooth, self.discrete, targets, self._worth, known)
        self.adjustment, self.unfitted_pairs = fit.adjustment, fit.unfitted_pairs
        self.codes = [name for name, z in given.items() if z in fit.codes]
        self.has_uneven_means = has_uneven_means(self.adjustment, self.rows)
        if len(given) > 1 and (self.smooth or self.adjustment.is_pooled):
            add_curves_of_sums(self.adjustment, [*a.values(), *b.values()], self._worth)
        if self.rows.cases < self.adjustment.parameters + _FEWEST_SPARE_ROWS:
            return
        first, second = self._side(a), self._side(b)
        if first is None or second is None:
            self.determined = in_order(a if first is None else b)
        else:
            self.sides = first, second

    def _variables(self, names: Sequence[str]) -> dict[str, Regressor]:
        """The regression takes terms in turn, so an order by name would let names change p."""
        named = [(name, self.rows.variable(name)) for name in names]
        return dict(sorted(named, key=lambda pair: pair[1].signature))

    def units(self, adjustment: Adjustment | None = None) -> worth.Independent:
        """What judges the variance of a sum over the rows, after its own regression or another."""
        adjustment = adjustment or self.adjustment
        weights = np.ones(len(self.rows)) if self.rows.weights is None else self.rows.weights
        spreads = weights**2 if self._dataset.weight_kind == WeightKind.SAMPLING else weights
        if (units := self._dataset.units) is None:
            return worth.Independent(weights, spreads, adjustment)
        starts = worth.starts_of(units.clusters[self.rows.places])
        # However long a few series are, what differs mainly between them has only so many cases.
        is_between = any(worth.is_between(side.lead, starts) for side in self.sides or ())
        kind = worth.Series if worth.is_series(units) and not is_between else worth.Clusters
        return kind(weights, spreads, adjustment, starts)

    def _is_smooth(self, name: str, variable: Regressor) -> bool:
        return self._dataset.measure(name).scale == Scale.CONTINUOUS and len(variable.distinct) > 2

    def _lead(self, name: str, variable: Regressor) -> Floats:
        if self._dataset.measure(name).scale == Scale.CATEGORICAL:
            return variable.indicators(_MOST_FEATURES)
        return (variable.lead if self._is_smooth(name, variable) else variable.scores)[None]

    def _targets(self, side: dict[str, Regressor]) -> Floats:
        return np.vstack([self._lead(*variable) for variable in side.items()])[:MOST_TARGETS]

    def _side(self, side: dict[str, Regressor]) -> Side | None:
        """Of those of its variables that are not determined, if there are any."""
        free = {name: own for name, own in side.items() if not self._is_determined(name, own)}
        if not free:
            return None
        leads = [self._lead(*variable) for variable in free.items()]
        others = [self._other_features(*variable) for variable in free.items()]
        few = [variable for name, variable in free.items() if not self._is_smooth(name, variable)]
        if len(few) > 1:
            others.append(joint(few, self.rows.weights).indicators(_MOST_FEATURES))
        pairs = combinations([lead[:1] for lead in leads], 2)
        others += [products(*pair) for pair in islice(pairs, _MOST_FEATURES)]
        every = np.vstack([*leads, *others])[: max(_MOST_FEATURES, len(free))]
        left = self.adjustment.residuals(every) / np.maximum(every.std(axis=1), 1e-300)[:, None]
        lead = orthonormal(left[: sum(map(len, leads))], self.rows.weights, LEAST_UNEXPLAINED / 10)
        if not len(lead):
            return None
        is_measured = not few and all(own.commonest_share <= _MOST_TIED for own in free.values())
        every = orthonormal(left, self.rows.weights, LEAST_UNEXPLAINED / 10)
        return Side(list(free.values()), lead, every, is_measured)

    def _is_determined(self, name: str, variable: Regressor) -> bool:
        is_function = any(is_function_of(variable, z, self._worth) for z in self.smooth)
        if len(variable.distinct) < 2 or is_function:
            return True
        is_number = self._is_smooth(name, variable)
        if not self.smooth or not (is_number or len(variable.distinct) == 2):
            return False
        forms = np.stack([variable.standard, variable.scores / variable.spread_of_scores])
        spare = 1 - self.adjustment.parameters / max(self.rows.cases, len(self.rows))
        left = float(self.adjustment.residuals(forms).var(axis=1).min()) / spare
        return left < LEAST_UNEXPLAINED or is_formula_of(variable, self.smooth, self.discrete, left)

    def _other_features(self, name: str, variable: Regressor) -> Floats:
        if self._dataset.measure(name).scale == Scale.CATEGORICAL:
            return np.zeros((0, len(self.rows)))
        if not self._is_smooth(name, variable):
            return variable.indicators(_MOST_FEATURES)
        # A row that outweighs its group has small residuals on both sides, whatever its values.
        if variable.commonest_share <= _MOST_TIED and not self.has_uneven_means:
            left = self.adjustment.residuals(variable.lead[None])[0]
            variable = Regressor.of(left.round(DIGITS), self.rows.weights)
        return variable.polynomials(3 if len(self.rows) >= _ROWS_FOR_CUBIC else 2)[1:]
