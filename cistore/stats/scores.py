"""How much a set of parents is worth to a variable, in nats of evidence. Sets are bit masks."""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from cistore.data.counting.memory import Counts
from cistore.data.counting.source import DataSource
from cistore.model.arrays import Floats
from cistore.model.bits import members
from cistore.model.dataset import Dataset, Scale
from cistore.stats.bdeu import log_evidence
from cistore.stats.features import Regressor, values_of
from cistore.stats.regression import Fit, Regression
from cistore.stats.worth import pair_inflations

# A learned table with more rows would have next to no cases in each.
MOST_CPT_ROWS = 2**14
# A table of three parents or more is scored only up to this size.
_MOST_CELLS_SCORED = 2**10
# The cost of a logistic fit grows with the square of the states.
_MOST_LOGISTIC_STATES = 6
# Where regression only suggests candidates, fewer rows will do.
_ROWS_TO_FIT, _ROWS_TO_SUGGEST = 200_000, 20_000


class _LogLikelihoods(NamedTuple):
    """Of a table of counts, up to a constant: under BDeu's prior, and under the best fit."""

    bdeu: float
    saturated: float


class Scores:
    """A family is scored as a table of its states, by BDeu, and where it has numbers also as a
    regression, by BIC. The better counts. No value may be missing."""

    def __init__(self, source: DataSource, names: Sequence[str]) -> None:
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
        self._surcharges = self._surcharges_for(dataset) if dataset.units else None
        self._table = cache(self._summary)
        self.of = cache(self._score)
        self.is_mixed = 0 < self._continuous.bit_count() < len(names)

    def _surcharges_for(self, dataset: Dataset) -> Floats:
        """Rows that are alike multiply the gain of a pair that is unrelated, so its arc costs as
        many times more. The cost is the same in either direction."""
        assert dataset.units is not None
        variables = [Regressor(values_of(dataset, name), None) for name in self._names]
        inflations = pair_inflations(np.stack([own.scores for own in variables]), dataset.units)
        free = [1 if self._ordered >> v & 1 else size - 1 for v, size in enumerate(self._sizes)]
        usual = self._arc_cost + self._parameter_cost * np.outer(free, free)
        return np.asarray((inflations - 1) * usual)

    def _cost_of_arcs(self, child: int, parents: list[int]) -> float:
        extra = 0.0 if self._surcharges is None else float(self._surcharges[child, parents].sum())
        return self._arc_cost * len(parents) + extra

    def _summary(self, variables: int) -> _LogLikelihoods:
        names = [self._names[v] for v in members(variables)]
        counts, cells = self._counts.filled_cells(names)
        saturated = float(counts @ np.log(counts)) if self._ordered else 0.0
        return _LogLikelihoods(float(log_evidence(counts, cells).sum()), saturated)

    def _gains(self, child: int, parents: int) -> _LogLikelihoods:
        """Of the child with these parents, over the child alone."""
        table, bit = self._table, 1 << child
        family, above, own, none = table(parents | bit), table(parents), table(bit), table(0)
        return _LogLikelihoods(
            family.bdeu - above.bdeu - own.bdeu + none.bdeu,
            family.saturated - above.saturated - own.saturated + none.saturated,
        )

    def _is_small(self, child: int, parents: list[int]) -> bool:
        cells = math.prod([self._sizes[v] for v in parents]) * self._sizes[child]
        return len(parents) <= 2 or cells <= _MOST_CELLS_SCORED

    def _score(self, child: int, parents: int) -> float:
        listed = list(members(parents))
        rows = math.prod([self._sizes[v] for v in listed])
        if rows > MOST_CPT_ROWS:
            return -math.inf
        if not listed:
            return 0.0
        family = parents | 1 << child
        best, most = -math.inf, math.inf
        if self._is_small(child, listed):
            best, saturated = self._gains(child, parents)
            # A normal density can fit discrete values better than any true distribution does.
            most = math.inf if family & self._continuous else saturated
        if family & self._ordered:
            if not self._continuous >> child & 1:
                most = min(most, self._table(0).saturated - self._table(1 << child).saturated)
            for gain, parameters in self.regression.fits(child, listed):
                best = max(best, min(self.cases * gain, most) - self._parameter_cost * parameters)
        return best - self._cost_of_arcs(child, listed)

    def with_care(self, child: int, parents: int) -> float:
        """States that depend on numbers are far from normal, and the misfit would decide the
        directions. So they get a logistic regression."""
        score, listed = self.of(child, parents), list(members(parents))
        is_logistic = parents & self._continuous and not self._continuous >> child & 1
        if not is_logistic or self._sizes[child] > _MOST_LOGISTIC_STATES or score == -math.inf:
            return score

        def bic(fit: Fit) -> float:
            return self.cases * fit.gain - self._parameter_cost * fit.parameters

        rough = self.regression.fits(child, listed)
        fit = self.regression.logistic_fit(child, listed, curved=bic(rough[-1]) > bic(rough[0]))
        table = self._gains(child, parents).bdeu if self._is_small(child, listed) else -math.inf
        return max(bic(fit), table) - self._cost_of_arcs(child, listed)

    def hint(self, child: int, parents: int, other: int) -> float:
        """A rough p-value for one more parent, which is far cheaper than a test of residuals."""
        from scipy.special import chdtrc

        listed = list(members(parents))
        less, more = (self.regression.fits(child, p)[-1] for p in (listed, [*listed, other]))
        statistic = 2 * self.regression.cases * max(more.gain - less.gain, 0)
        return float(chdtrc(max(more.parameters - less.parameters, 1), statistic))
