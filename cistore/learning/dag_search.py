"""The stages by which a DAG is learned: a wide search, a careful one, and then tests of arcs."""

from collections.abc import Iterator

import numpy as np

from cistore.data.counting.memory import Counts
from cistore.data.counting.source import DataSource
from cistore.learning.context_scores import ContextScores
from cistore.learning.families import Families
from cistore.learning.imputation import Imputation
from cistore.learning.order_search import OrderSearch
from cistore.learning.pools import blankets, most_alike, widened
from cistore.learning.support import Parents, Support
from cistore.model.bits import mask, members
from cistore.model.dataset import ValueType
from cistore.model.knowledge import Knowledge
from cistore.model.names import in_order
from cistore.stats.scores import Scores

# Lines are quick to score. Later rounds only take in what the pools gained, or what was drawn anew.
_SWEEPS_OF_LINES, _SWEEPS, _LATER_SWEEPS = 20, 12, 3
_ROUNDS = 3
# In nats. A curve that gains less is no reason for the slower search.
_LEAST_GAIN = 1.0
# The first fillings of missing cells know little of the network. Where they are more than this
# share of the cells, that takes further rounds to wear off.
_MANY_MISSING, _ROUNDS_TO_IMPUTE = 0.15, 2
# The rounds that range widely score thousands of tables, and need only the strong arcs.
_ROWS_TO_EXPLORE = 10_000


class DagSearch:
    """`source` has the rows at hand."""

    def __init__(self, source: DataSource, knowledge: Knowledge, seed: int, alpha: float) -> None:
        self._source, self._knowledge, self._seed, self._alpha = source, knowledge, seed, alpha
        self._names = in_order(source.states)
        self._number = {name: v for v, name in enumerate(self._names)}
        self._orders = OrderSearch(self._names, knowledge, seed)
        self._imputation = Imputation(source.sample(), seed)
        self._support = Support(source, knowledge, alpha)
        self._complete_rows()

    def _complete_rows(self) -> None:
        imputation = self._imputation
        self._rows = Counts(imputation.completed()) if imputation.is_needed else self._source
        dataset = self._rows.sample()
        explored = self._rows
        if len(dataset) > _ROWS_TO_EXPLORE:
            draw = np.random.default_rng([self._seed, 2])
            explored = Counts(dataset.take(draw.choice(len(dataset), _ROWS_TO_EXPLORE, False)))
        self._scores = Scores(explored, self._names)

    @property
    def _parents(self) -> Parents:
        names, orders = self._names, self._orders
        return {
            names[v]: frozenset(names[p] for p in members(orders.parents[v])) for v in orders.order
        }

    def run(self) -> Parents:
        """Each variable's parents."""
        orders, support = self._orders, self._support
        associations = self._scores.regression.associations()
        orders.start_along_a_tree(associations)
        if self._scores.is_all_continuous:
            self._search_lines(_SWEEPS_OF_LINES, is_hot=True)
        if is_linear := self._is_linear():
            self._use_all_rows()
            self._search_lines(1, is_hot=False)
            pools = orders.allowed
        else:
            families = self._search_widely(most_alike(associations, orders.allowed))
            pools = self._search_with_care(families)

        def suggestions(child: str) -> Iterator[str]:
            return (self._names[u] for u in members(pools[self._number[child]]))

        chosen = support.without_unsupported(self._parents, self._hint)
        chosen = support.with_rejected(chosen, suggestions, self._hint)
        # Where lines fit, a hint is the test of a partial correlation, and needs no second one.
        # But a whole number may be a code, which only a test allows for.
        kinds = {self._source.measure(name).value_type for name in self._names}
        if is_linear and ValueType.WHOLE not in kinds:
            return support.without_unsupported(chosen, self._hint)
        # Curves and ratings are fitted only roughly, which can favour an order with needless arcs.
        chosen = support.without_needless(support.without_unsupported(chosen))
        return support.without_unsupported(chosen)

    def _search_lines(self, sweeps: int, is_hot: bool) -> None:
        orders, scores = self._orders, self._scores
        orders.anneal(
            orders.families(scores.straight, orders.allowed), scores.cases, sweeps, is_hot
        )

    def _hint(self, child: str, parents: frozenset[str], others: list[str]) -> dict[str, float]:
        number = self._number
        changes = sorted(number[name] for name in parents.union(others))
        own = mask(number[name] for name in parents)
        ps = self._scores.hints(number[child], own, np.array(changes, np.intp))
        return {self._names[v]: p for v, p in zip(changes, ps.tolist(), strict=True)}

    def _use_all_rows(self) -> None:
        if len(self._rows.sample()) > _ROWS_TO_EXPLORE and not self._scores.is_mixed:
            self._scores = Scores(self._rows, self._names)

    def _is_linear(self) -> bool:
        """Whether no family gains by a curve or a table, even with any one more variable."""
        scores, everyone, dataset = self._scores, np.arange(len(self._names)), self._source.sample()
        is_plain = not (self._imputation.is_needed or dataset.units) and dataset.weights is None
        if not (scores.is_all_continuous and is_plain):
            return False
        for v, parents in enumerate(self._orders.parents):
            changes = np.delete(everyone, v)
            (own, straight), (curved, flexible) = (
                score(v, parents, changes) for score in (scores.straight, scores.flexible)
            )
            if (
                curved > own + _LEAST_GAIN
                or (flexible > np.maximum(straight, own) + _LEAST_GAIN).any()
            ):
                return False
        return True

    def _search_widely(self, pools: list[int]) -> Families:
        orders, imputation = self._orders, self._imputation
        families = orders.families(self._scores.flexible, pools, self._scores.with_skew)
        for turn in range(_ROUNDS + (imputation.share > _MANY_MISSING) * _ROUNDS_TO_IMPUTE):
            if turn and imputation.is_needed:
                self._draw_again()
                families = orders.families(
                    self._scores.flexible, families.pools, self._scores.with_skew
                )
            families.widen(widened(families.pools, orders.parents, self._scores))
            orders.anneal(families, self._scores.cases, _LATER_SWEEPS if turn else _SWEEPS)
        return families

    def _draw_again(self) -> None:
        # An arc that only the drawn cells support would otherwise go on to support itself.
        self._imputation.redraw(self._support.without_unsupported(self._parents, self._hint))
        self._complete_rows()

    def _search_with_care(self, families: Families) -> list[int]:
        """On all the rows, and by the slower scores. Returns the last pools."""
        orders, explored = self._orders, self._scores
        self._use_all_rows()
        scores = self._scores
        if scores is not explored:
            families = orders.families(scores.flexible, families.pools)
        families.widen(widened(families.pools, orders.parents, scores))
        orders.refit(families)
        # The evidence for a switch counts each row as a case.
        has_units = self._rows.sample().units is not None
        care = scores.with_care if has_units else ContextScores(self._rows, self._names, scores).of
        near = orders.families(scores.flexible, blankets(orders.parents), care)
        orders.anneal(near, explored.cases, _SWEEPS)
        return families.pools
