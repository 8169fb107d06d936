"""A DAG of high BIC score, by a search over orders of the variables.

Given an order, each variable's parents are grown and shrunk among those before it. Each variable
in turn then moves to its best place (BOSS: Andrews et al. 2023). Parents are sought among a few
candidates, which are widened until the best order finds no use for others.
"""

import math
import random
from functools import cache
from itertools import accumulate

import numpy as np

from cistore.learning.counts import Counts
from cistore.model.names import in_order
from cistore.model.progress import report, tracked

_RESTARTS = 8
_MOST_ROUNDS = 5
MOST_CPT_ROWS = 2**14
# Orders of one equivalence class score the same but for rounding.
_EPSILON = 1e-6

Parents = frozenset[int]


def find_parents(counts: Counts) -> dict[str, list[str]]:
    """Each variable's parents, which come before it in the dictionary. The search takes the
    variables by name, so the order of the columns cannot matter."""
    search = _Search(counts)
    everyone = frozenset(range(len(search.names)))
    candidates: list[set[int]] = [set() for _ in everyone]
    order = sorted(everyone)
    allowed = {v: everyone - {v} for v in order}
    for _ in range(_MOST_ROUNDS):
        found = [(v, search.best_family(v, allowed[v])[1]) for v in tracked("Learning", order)]
        if all(parents <= candidates[v] for v, parents in found):
            break
        for v, parents in found:
            for member in (v, *parents):
                candidates[member] |= {v, *parents} - {member}
        order = search.best_order(order, [frozenset(one) for one in candidates])
        allowed = {v: frozenset(order[:place]) for place, v in enumerate(order)}
    families = {
        v: max(
            search.best_family(v, allowed[v] & candidates[v]),
            search.best_family(v, allowed[v] if any(candidates) else frozenset()),
            key=lambda family: family[0],
        )[1]
        for v in order
    }
    return {search.names[v]: [search.names[p] for p in sorted(families[v])] for v in order}


class _Search:
    def __init__(self, counts: Counts) -> None:
        self.names = in_order(counts.sizes)
        self._counts = counts
        self._sizes = [counts.sizes[name] for name in self.names]
        self._penalty = math.log(counts.dataset.cases) / 2
        self._n_log_n = cache(self._sum_n_log_n)
        self._score = cache(self._bic)
        self.best_family = cache(self._grow_and_shrink)

    def _sum_n_log_n(self, variables: Parents) -> float:
        _, counts, _ = self._counts.cells([[self.names[v] for v in sorted(variables)]])
        return float(counts @ np.log(counts))

    def _bic(self, child: int, parents: Parents) -> float:
        rows = math.prod(self._sizes[parent] for parent in parents)
        cost = self._penalty * rows * (self._sizes[child] - 1)
        # Even a perfect fit could not pay for so many parameters.
        if parents and (rows > MOST_CPT_ROWS or -cost < self._score(child, frozenset())):
            return -math.inf
        return self._n_log_n(parents | {child}) - self._n_log_n(parents) - cost

    def _grow_and_shrink(self, child: int, allowed: Parents) -> tuple[float, Parents]:
        parents: Parents = frozenset()
        score = self._score(child, parents)
        while True:
            # One parent more or one fewer.
            neighbours = [parents ^ {other} for other in sorted(allowed)]
            best = max(neighbours, key=lambda one: self._score(child, one), default=parents)
            if self._score(child, best) <= score + _EPSILON:
                return score, parents
            score, parents = self._score(child, best), best

    def best_order(self, start: list[int], candidates: list[Parents]) -> list[int]:
        shuffler = random.Random(0)
        best_score, best = self._climb(start, candidates)
        for restart in range(_RESTARTS):
            report("Searching orders", restart, _RESTARTS)
            score, order = self._climb(shuffler.sample(start, len(start)), candidates)
            if score > best_score + _EPSILON:
                best_score, best = score, order
        return best

    def _climb(self, start: list[int], candidates: list[Parents]) -> tuple[float, list[int]]:
        order = list(start)
        before = {v: candidates[v].intersection(order[:place]) for place, v in enumerate(order)}
        moved = True
        while moved:
            moves = [self._move(v, order, before, candidates[v]) for v in list(order)]
            moved = any(moves)
        return sum(self.best_family(v, before[v])[0] for v in order), order

    def _move(self, v: int, order: list[int], before: dict[int, Parents], near: Parents) -> bool:
        """Put v at its best place. Only its place among its candidates changes any score."""
        line = [other for other in order if other in near]
        gains = (
            self.best_family(other, before[other] - {v})[0]
            - self.best_family(other, before[other] | {v})[0]
            for other in line
        )
        scores = [
            passed + self.best_family(v, frozenset(line[:place]))[0]
            for place, passed in enumerate(accumulate(gains, initial=0.0))
        ]
        place = max(range(len(scores)), key=scores.__getitem__)
        if scores[place] <= scores[len(before[v])] + _EPSILON:
            return False
        order.remove(v)
        order.insert(order.index(line[place - 1]) + 1 if place else 0, v)
        before[v] = frozenset(line[:place])
        for other in line:
            before[other] = before[other] - {v} if other in before[v] else before[other] | {v}
        return True
