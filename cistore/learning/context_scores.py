"""Scores that favour, among DAGs that fit alike, the one whose tables pool into fewer leaves.

The direction of an arc decides which CSIs can show, and a score for whole tables cannot see that.
So the last round of the search credits each table with the evidence for its best CSI. Crediting
more than one would favour the directions in which several weak dependences pass for CSIs.
"""

import math
from functools import cache

import numpy as np

from cistore.context.extended import ANY, extend, on_axis
from cistore.data.source import DataSource
from cistore.model.arrays import Floats
from cistore.model.bits import members
from cistore.model.dataset import Scale
from cistore.stats.scores import Scores

_MOST_CELLS = 2**8
# The prior count in each cell of a row.
_JEFFREYS = 0.5


class ContextScores:
    """`source` has the rows that `tables` scores."""

    def __init__(self, source: DataSource, names: list[str], tables: Scores) -> None:
        self._source, self._names, self._tables = source, names, tables
        self.of = cache(self._score)

    def _score(self, child: int, parents: int) -> float:
        family = [self._names[v] for v in (*members(parents), child)]
        score = self._tables.of(child, parents)
        if (
            len(family) < 3
            or math.prod(len(self._source.states[name]) for name in family) > _MOST_CELLS
            or any(self._source.measure(name).scale == Scale.CONTINUOUS for name in family)
        ):
            return score
        return score + _evidence_for_a_csi(self._source.table(family))


def _evidence_for_a_csi(counts: Floats) -> float:
    """The log of the best one's Bayes factor, or 0. The last axis is the child's."""
    apart, best = _evidence(counts), 0.0
    for parent in range(apart.ndim):
        pooled = _evidence(counts.sum(axis=parent)) - apart.sum(axis=parent)
        gains = extend(pooled, np.sum)
        # Of many contexts, one looks alike by chance. So each pays for every state that it names.
        for axis in range(gains.ndim):
            gains[on_axis(axis, slice(ANY))] -= math.log(sum(pooled.shape))
        best = max(best, float(gains.max()))
    return best


def _evidence(counts: Floats) -> Floats:
    from scipy.special import gammaln

    prior = _JEFFREYS * counts.shape[-1]
    cells = (gammaln(counts + _JEFFREYS) - math.lgamma(_JEFFREYS)).sum(axis=-1)
    return np.asarray(cells + math.lgamma(prior) - gammaln(counts.sum(axis=-1) + prior))
