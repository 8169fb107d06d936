"""How much a set of parents is worth to a variable, in nats of evidence. Sets are bit masks."""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from cistore.data.counting.memory import Counts
from cistore.data.counting.source import DataSource
from cistore.model.arrays import Floats, Ints
from cistore.model.bits import mask, members
from cistore.model.dataset import Dataset, Scale
from cistore.stats.bdeu import log_evidence
from cistore.stats.features import Regressor, values_of
from cistore.stats.likelihoods import BINS, Likelihoods
from cistore.stats.regression import Regression
from cistore.stats.two_parts import may_have_two_parts
from cistore.stats.worth import pair_inflations

# A learned table with more rows would have next to no cases in each.
MOST_CPT_ROWS = 2**14
# A table of three parents or more is scored only up to this size.
_MOST_CELLS_SCORED = 2**10
# Bins lose so much that a thinner table of them does not beat a regression on the numbers.
_CASES_A_CELL_OF_BINS = 20
# A family gets a line for each combination of its discrete parents' states, up to so many.
_MOST_LINES = 16
# With fewer, a regression fits so well by chance that BIC no longer holds it back.
_CASES_A_SLOPE = 4
# The cost of a logistic fit grows with the square of the states, unless they have an order.
_MOST_LOGISTIC_STATES = 6
# A discriminant has a chance for each state in each row, which then take 80 MB.
_MOST_DISCRIMINATED = 1_000
# With more of its cases at one value, a histogram would reward a variable for having no parents.
_MOST_TIED = 0.1
# Among all the others, one seems to add to a family by chance so often.
_CHANCE = 0.05
# In a larger table, an effect that cancels over the rows is too thinly spread to show.
_MOST_CELLS_HINTED = 2**6
# Where regression only suggests candidates, fewer rows will do.
_ROWS_TO_FIT, _ROWS_TO_SUGGEST = 200_000, 20_000


class _LogLikelihoods(NamedTuple):
    """Of a table of counts, up to a constant: under BDeu's prior, and under the best fit."""

    bdeu: float
    saturated: float


class Scores:
    """A family is scored as a table of its states, by BDeu, and where it has numbers also as a
    regression, by BIC. The better counts. No value may be missing."""

    def __init__(self, source: DataSource, names: Sequence[str], is_additive: bool = False) -> None:
        dataset = source.sample()
        self._counts = source if isinstance(source, Counts) else Counts(dataset)
        self._names = names
        self.cases = self._counts.cases
        self._sizes = [len(dataset.states[name]) for name in names]
        scales = [dataset.measure(name).scale for name in names]
        self._ordered, self._continuous = (
            sum(1 << v for v, scale in enumerate(scales) if scale in kinds)
            for kinds in ((Scale.ORDINAL, Scale.CONTINUOUS), (Scale.CONTINUOUS,))
        )
        self.regression = Regression(
            dataset, names, _ROWS_TO_FIT if self._ordered else _ROWS_TO_SUGGEST
        )
        # A prior under which a variable expects about one parent.
        self._arc_cost = math.log(len(names))
        self._parameter_cost = math.log(max(self.cases, 2)) / 2
        widths = [1 if self._ordered >> v & 1 else size - 1 for v, size in enumerate(self._sizes)]
        self._most_parameters = [width * self.cases / _CASES_A_SLOPE for width in widths]
        self._arc_costs = np.full((len(names), len(names)), self._arc_cost)
        if dataset.units:
            self._arc_costs += self._surcharges_for(dataset, widths)
        self._likelihoods, variables = Likelihoods(self.regression), self.regression.variables
        shares = [variable.commonest_share for variable in variables]
        self._measured = mask(v for v in members(self._continuous) if shares[v] <= _MOST_TIED)
        tied = members(self._continuous & ~self._measured)
        self._piled = mask(v for v in tied if may_have_two_parts(variables[v]))
        self._is_additive = is_additive
        self.is_all_continuous = self._continuous.bit_count() == len(names)
        self.likeliest = cache(self._likeliest)
        self._cells = cache(self._count_cells)
        self._forms = (False, True) if self._ordered else (False,) * is_additive
        self._table = cache(self._summary)
        self._entropies = [
            math.inf
            if self._continuous >> v & 1
            else self._table(0).saturated - self._table(1 << v).saturated
            for v in range(len(names))
        ]
        self.is_mixed = 0 < self._continuous.bit_count() < len(names)

    def _surcharges_for(self, dataset: Dataset, widths: list[int]) -> Floats:
        """Rows that are alike multiply the gain of a pair that is unrelated, so its arc costs as
        many times more. The cost is the same in either direction."""
        assert dataset.units is not None
        variables = [Regressor.of(values_of(dataset, name), None) for name in self._names]
        inflations = pair_inflations(np.stack([own.scores for own in variables]), dataset.units)
        usual = self._arc_cost + self._parameter_cost * np.outer(widths, widths)
        return np.asarray((inflations - 1) * usual)

    def _cost_of_arcs(self, child: int, parents: list[int]) -> float:
        return float(self._arc_costs[child].take(parents).sum())

    def _summary(self, variables: int) -> _LogLikelihoods:
        names = [self._names[v] for v in members(variables)]
        counts, cells = self._counts.filled_cells(names)
        saturated = float(counts @ np.log(counts)) if self._forms else 0.0
        return _LogLikelihoods(float(log_evidence(counts, cells).sum()), saturated)

    def _gains(self, child: int, parents: int) -> _LogLikelihoods:
        """Of the child with these parents, over the child alone."""
        table, bit = self._table, 1 << child
        family, above, own, none = table(parents | bit), table(parents), table(bit), table(0)
        return _LogLikelihoods(
            family.bdeu - above.bdeu - own.bdeu + none.bdeu,
            family.saturated - above.saturated - own.saturated + none.saturated,
        )

    def _is_small(self, child: int, parents: int) -> bool:
        cells = self._cells(parents) * self._sizes[child]
        if (parents | 1 << child) & self._continuous and cells * _CASES_A_CELL_OF_BINS > self.cases:
            return parents.bit_count() <= 2
        return parents.bit_count() <= 2 or cells <= _MOST_CELLS_SCORED

    def _count_cells(self, variables: int) -> int:
        return math.prod([self._sizes[v] for v in members(variables)])

    def straight(self, child: int, parents: int, changes: Ints) -> tuple[float, Floats]:
        """The family's score, and that with each of the `changes` added or dropped. Those are in
        order, and include the parents. All variables must be continuous, and get straight lines."""
        listed = list(members(parents))
        costs = self._arc_costs[child] + self._parameter_cost
        costs[listed] *= -1
        costs[child] = 0
        scores = self.cases * self.regression.line_gains(child, listed) - costs
        scores += costs.take(listed).sum()
        if len(listed) + 1 > self._most_parameters[child]:
            scores[np.setdiff1d(changes, listed)] = -math.inf
        return float(scores[child]), scores[changes]

    def flexible(self, child: int, parents: int, changes: Ints) -> tuple[float, Floats]:
        """As `straight`, for any variables, by the best of lines, curves and tables."""
        listed = list(members(parents))
        families = [*(parents ^ 1 << v for v in changes.tolist()), parents]
        scores, most = np.array([self._table_and_ceiling(child, own) for own in families]).T
        for curved in self._forms:
            gains, parameters = self.regression.fits(child, listed, changes, curved)
            gains[parameters > self._most_parameters[child]] = 0
            fitted = np.minimum(self.cases * gains, most) - self._parameter_cost * parameters
            scores = np.maximum(scores, fitted)
        costs = self._arc_costs[child].copy()
        costs[listed] *= -1
        scores += costs.take(listed).sum()
        return float(scores[-1]), scores[:-1] - costs[changes]

    def _table_and_ceiling(self, child: int, parents: int) -> tuple[float, float]:
        """The score of its table, and the most that a regression may be credited with."""
        family = parents | 1 << child
        if self._cells(parents & ~self._continuous) > MOST_CPT_ROWS:
            return -math.inf, -math.inf
        table, most = -math.inf, self._entropies[child]
        if self._is_small(child, parents):
            table, saturated = self._gains(child, parents)
            # A normal density can fit discrete values better than any true distribution does.
            most = most if family & self._continuous else saturated
        return table, most if family & self._ordered or self._is_additive else -math.inf

    def _bic(self, child: int, parents: list[int], curved: bool) -> float:
        gain, parameters = self.regression.fit(child, parents, curved)
        gain *= parameters <= self._most_parameters[child]
        return self.cases * gain - self._parameter_cost * parameters

    def _by_table(self, child: int, parents: int) -> float:
        return self._gains(child, parents).bdeu if self._is_small(child, parents) else -math.inf

    def as_table(self, child: int, parents: int) -> float:
        """The family's score if no regression may stand in for its table."""
        return self._by_table(child, parents) - self._cost_of_arcs(child, [*members(parents)])

    def with_skew(self, child: int, parents: int, score: float) -> float:
        """A family's `flexible` score, with residuals of any shape. Where the noise is skewed, a
        regression the wrong way round is curved, and would win among normal densities."""
        if not self._measured >> child & 1:
            return score
        listed = list(members(parents))

        def bonus(predictors: Sequence[int], curved: bool) -> float:
            gain = self.cases * self._likelihoods.excess_over_normal(child, predictors, curved)
            return max(gain - self._parameter_cost * (BINS - 3), 0)

        lines, curves = (self._bic(child, listed, curved) for curved in (False, True))
        by_regression = max(lines, curves) + bonus(listed, curves > lines)
        by_table = self._by_table(child, parents) + bonus((), False)
        return max(by_regression, by_table) - self._cost_of_arcs(child, listed)

    def _by_state(self, child: int, parents: int) -> float:
        """A slope that differs between groups would otherwise be explained by further arcs."""
        groups = parents & ~self._continuous
        if not (self._measured >> child & 1 and 1 < self._cells(groups) <= _MOST_LINES):
            return -math.inf
        numbers = parents & self._continuous
        gain, parameters = self._likelihoods.fit_by_state(
            child, [*members(numbers)], [*members(groups)]
        )
        bic = self.cases * gain - self._parameter_cost * parameters
        return bic - self._cost_of_arcs(child, [*members(parents)])

    def with_care(self, child: int, parents: int, score: float) -> float:
        """As `with_skew`. States and amounts with many zeros are far from normal, and the misfit
        would decide the directions. So they get a logistic regression, and only then is it fair to
        give a number a line for each state of its parents."""
        is_category = not self._ordered >> child & 1 and self._sizes[child] <= _MOST_DISCRIMINATED
        if parents and self._piled >> child & 1:
            bic_of = self._likelihoods.two_part_bic
        elif self._is_logistic(child, parents):
            bic_of = self._likelihoods.logistic_bic
        elif is_category and parents & self._continuous:
            bic_of = self._likelihoods.discriminant_bic
        else:
            return max(self.with_skew(child, parents, score), self._by_state(child, parents))
        listed = list(members(parents))
        bic = bic_of(child, listed, self.cases, self._parameter_cost)
        return max(bic - self._cost_of_arcs(child, listed), self.as_table(child, parents))

    def _is_logistic(self, child: int, parents: int) -> bool:
        # Categories would else pay for a whole table, unless a needless number gave them slopes.
        is_additive = self.is_mixed and parents.bit_count() > 1 and not self._ordered >> child & 1
        has_slopes = (parents and (parents | 1 << child) & self._ordered) or is_additive
        is_small = self._ordered >> child & 1 or self._sizes[child] <= _MOST_LOGISTIC_STATES
        return bool(has_slopes and is_small and not self._continuous >> child & 1)

    def hints(self, child: int, parents: int, changes: Ints, curved: bool = True) -> Floats:
        """A rough p-value for each of the `changes`, far cheaper than a test of residuals."""
        from scipy.special import chdtrc

        gains, parameters = self.regression.fits(child, [*members(parents)], changes, curved)
        statistics = 2 * self.regression.cases * abs(gains[:-1] - gains[-1])
        return np.asarray(chdtrc(np.maximum(abs(parameters[:-1] - parameters[-1]), 1), statistics))

    def _likeliest(self, child: int, given: int) -> list[int]:
        """The other variables that seem to add to the `given` ones, the surest first."""
        from scipy.special import chdtrc

        others = np.delete(np.arange(len(self._names)), child)
        ps = self.hints(child, given, others)
        are_states = given and not given & self._continuous
        if are_states and self._cells(given | 1 << child) <= _MOST_CELLS_HINTED:
            statistics, df = self.regression.within_strata(child, [*members(given)])
            ps = np.minimum(ps, chdtrc(np.maximum(df, 1), statistics)[others])
        hinted = np.argsort(ps, kind="stable")[: np.count_nonzero(ps < _CHANCE / len(self._names))]
        return [other for other in others[hinted].tolist() if not given >> other & 1]
