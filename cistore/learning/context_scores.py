"""Scores that favour, among DAGs that fit alike, the one whose tables pool into fewer leaves.

The direction of an arc decides which CSIs can show, and a score for whole tables cannot see that.
So the last round of the search credits each table with the evidence for its best switch: a parent
whose states make others vacuous. Crediting every CSI would favour the directions in which several
weak dependences pass for CSIs.
"""

import math

import numpy as np

from cistore.data.counting.source import DataSource
from cistore.learning.pooling import FEWEST_TO_POOL
from cistore.model.arrays import Floats
from cistore.model.bits import members
from cistore.model.dataset import Scale
from cistore.stats.bdeu import log_evidence
from cistore.stats.scores import Scores

# In a larger table, few contexts have the cases to show a switch.
_MOST_CELLS_SEARCHED = 2**8


class ContextScores:
    """`source` has the rows that `tables` scores."""

    def __init__(self, source: DataSource, names: list[str], tables: Scores) -> None:
        self._source, self._names, self._tables = source, names, tables

    def of(self, child: int, parents: int, score: float) -> float:
        """Given the family's `flexible` score."""
        family = [self._names[v] for v in (*members(parents), child)]
        score = self._tables.with_care(child, parents, score)
        if (
            len(family) < 3
            or math.prod(len(self._source.states[name]) for name in family) > _MOST_CELLS_SEARCHED
            or any(self._source.measure(name).scale == Scale.CONTINUOUS for name in family)
        ):
            return score
        # A switch saves parameters of the table, which a regression never had.
        switch = _evidence_for_a_switch(self._source.table(family))
        return max(score, self._tables.as_table(child, parents) + switch)


def _evidence_for_a_switch(counts: Floats) -> float:
    """The log of the best one's Bayes factor, or 0. The last axis is the child's."""
    apart, best = _evidence(counts), 0.0
    parents = range(apart.ndim)
    pooled = []
    for p in parents:
        gain = _evidence(counts.sum(axis=p, keepdims=True)) - apart.sum(axis=p, keepdims=True)
        # Rows with next to no cases are never pooled, so they earn nothing.
        filled = counts.sum(axis=-1).min(axis=p, keepdims=True) >= FEWEST_TO_POOL
        pooled.append(np.where(filled, gain, -np.inf))
    for switch in parents:
        others = tuple(p for p in parents if p != switch)
        gains = np.max([pooled[p].sum(axis=others) for p in others], axis=0)
        best = max(best, float(gains.clip(0).sum()))
    # Of many contexts, one looks alike by chance, so the choice has a price.
    return max(best - math.log(sum(apart.shape)), 0)


def _evidence(counts: Floats) -> Floats:
    """BDeu for each row."""
    rows = counts.sum(axis=-1)
    of_cells = log_evidence(counts, counts.size).sum(axis=-1)
    return np.asarray(of_cells - log_evidence(rows, rows.size))
