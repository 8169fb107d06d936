"""Among the DAGs that fit the data alike, the one whose tables pool into the fewest leaves.

The direction of an arc decides which CSIs can show, and a score for whole tables cannot see that.
Equivalent DAGs differ by reversals of covered arcs (Chickering 1995), so those are searched. Where
a context switches a variable between two causes, a chain also fits as well as the collider. So
other reversals are taken too, if they raise the BIC of the pooled tables.
"""

import math
from collections.abc import Callable, Iterator
from functools import cache

import numpy as np

from cistore.data.source import DataSource
from cistore.learning.support import Parents
from cistore.model.cpt import Cpt
from cistore.model.dataset import Scale
from cistore.model.graph import Edge
from cistore.model.knowledge import Knowledge
from cistore.model.names import in_order
from cistore.model.progress import report
from cistore.stats.scores import MOST_CPT_ROWS

Estimator = Callable[[str, frozenset[str]], Cpt]

# A reversal may pay only after another that changes nothing.
_REVERSALS_AHEAD = 2
_MOST_PASSES = 4


class LeafSearch:
    """`complete` has no missing cell, so that the likelihoods of its families can be compared."""

    def __init__(self, complete: DataSource, estimate: Estimator, knowledge: Knowledge) -> None:
        self._source, self._estimate, self._knowledge = complete, estimate, knowledge
        self._cost = math.log(max(complete.cases, 2)) / 2
        self._fit = cache(self._log_likelihood)

    def improved(self, given: Parents) -> Parents:
        parents = dict(given)
        for _ in range(_MOST_PASSES):
            before = dict(parents)
            for done, child in enumerate(in_order(before)):
                report("Choosing directions", done, len(before))
                for parent in in_order(before[child]):
                    if parent in parents[child]:
                        parents |= self._better(parents, (parent, child))
            if parents == before:
                break
        return parents

    def _better(self, parents: Parents, arc: Edge) -> Parents:
        """The families that reversing the arc changes, if that is for the better."""
        if self._is_covered(parents, arc):
            for change in self._equivalents(parents, arc, _REVERSALS_AHEAD):
                if self._parameters(change) < self._parameters({v: parents[v] for v in change}):
                    return change
            return {}
        change = self._reversed(parents, arc)
        old = {v: parents[v] for v in change}
        names = {name for family in (old, change) for v in family for name in (v, *family[v])}
        if not change or any(self._source.measure(n).scale == Scale.CONTINUOUS for n in names):
            return {}
        change[arc[1]] = self._shrunk(arc[1], change[arc[1]])
        loss = sum(self._fit(v, old[v]) - self._fit(v, change[v]) for v in change)
        # This is what pooling could make up for at the very most.
        if loss > self._cost * self._parameters(old) or _reaches(parents, arc):
            return {}
        saved = self._parameters(old) - self._parameters(change)
        is_pooled = self._parameters(change) < sum(self._size(v, change[v]) for v in change)
        return change if is_pooled and self._cost * saved > max(loss, 0) else {}

    def _is_covered(self, parents: Parents, arc: Edge) -> bool:
        return parents[arc[1]] == parents[arc[0]] | {arc[0]}

    def _reversed(self, parents: Parents, arc: Edge) -> Parents:
        """The two families with the arc turned, or none if it may not be."""
        parent, child = arc
        change = {parent: parents[parent] | {child}, child: parents[child] - {parent}}
        too_large = self._rows(change[parent]) > MOST_CPT_ROWS
        return {} if too_large or self._knowledge.settles(parent, child) else change

    def _equivalents(self, parents: Parents, arc: Edge, depth: int) -> Iterator[Parents]:
        if not (change := self._reversed(parents, arc)):
            return
        yield change
        after = parents | change
        for child in in_order(after) if depth > 1 else ():
            for parent in in_order(
                after[child] & change.keys() if child not in change else after[child]
            ):
                if (child, parent) != arc and self._is_covered(after, (parent, child)):
                    for more in self._equivalents(after, (parent, child), depth - 1):
                        yield change | more

    def _shrunk(self, child: str, parents: frozenset[str]) -> frozenset[str]:
        """Without the parents that were needed only beside the one that it lost."""
        for parent in in_order(parents):
            fewer = parents - {parent}
            saved = self._cost * (self._size(child, parents) - self._size(child, fewer))
            is_required = (parent, child) in self._knowledge.required
            if not is_required and self._fit(child, parents) - self._fit(child, fewer) < saved:
                parents = fewer
        return parents

    def _rows(self, parents: frozenset[str]) -> int:
        return math.prod(len(self._source.states[parent]) for parent in parents)

    def _size(self, child: str, parents: frozenset[str]) -> int:
        return self._rows(parents) * (len(self._source.states[child]) - 1)

    def _parameters(self, families: Parents) -> int:
        """Those of the pooled tables. A table of one parent has no context to pool in."""
        return sum(
            len(np.unique(self._estimate(v, own).row_classes)) * self._size(v, frozenset())
            if len(own) > 1
            else self._size(v, own)
            for v, own in families.items()
        )

    def _log_likelihood(self, child: str, parents: frozenset[str]) -> float:
        family, above = (
            self._source.cells([in_order(g)]).counts for g in ({*parents, child}, parents)
        )
        return float(family @ np.log(family) - above @ np.log(above))


def _reaches(parents: Parents, arc: Edge) -> bool:
    """Whether another path runs where the arc does, so that reversing it would close a cycle."""
    waiting = list(parents[arc[1]] - {arc[0]})
    seen = set(waiting)
    while waiting:
        above = parents[waiting.pop()] - seen
        seen |= above
        waiting += above
    return arc[0] in seen
