"""A DAG of high BDeu score, by a search over orders of the variables.

Given an order, each variable's parents are grown and shrunk among those before it. Each variable
in turn then moves to a better place, as in BOSS (Andrews et al. 2023), here with annealing. Parents
are sought among a few candidates, which are widened after each round.
"""

import math
import random
from functools import cache
from itertools import accumulate

from cistore.learning.counts import Counts
from cistore.model.names import in_order
from cistore.model.progress import report, tracked

_PRIOR_CASES = 1.0
_SWEEPS = 40
# The first temperature, for each case, and the last.
_HEAT = 0.005
_COLDEST = 0.5
_ROUNDS = 3
_RUNNERS_UP = 1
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
    for _ in range(_ROUNDS):
        for v in tracked("Learning", order):
            _, parents = search.best_family(v, allowed[v])
            family = {v, *parents, *search.runners_up(v, parents, everyone)}
            for member in family:
                candidates[member] |= family - {member}
        order = search.best_order(order, [frozenset(one) for one in candidates])
        allowed = {v: frozenset(order[:place]) for place, v in enumerate(order)}
    families = {
        v: max(
            search.best_family(v, allowed[v] & candidates[v]),
            search.best_family(v, allowed[v]),
            key=lambda family: family[0],
        )[1]
        for v in order
    }
    return {search.names[v]: [search.names[p] for p in sorted(families[v])] for v in order}


class _Search:
    def __init__(self, counts: Counts) -> None:
        self.names = in_order(counts.sizes)
        self._counts = counts
        self._random = random.Random(0)
        self._sizes = [counts.sizes[name] for name in self.names]
        # A prior under which a variable expects about one parent.
        self._arc_cost = math.log(len(self.names))
        self._evidence = cache(self._log_evidence)
        self._score = cache(self._bdeu)
        self.best_family = cache(self._grow_and_shrink)

    def _log_evidence(self, variables: Parents) -> float:
        """How well the variables' joint counts are predicted, from a uniform Dirichlet prior."""
        from scipy.special import gammaln

        _, counts, (cells,) = self._counts.cells([[self.names[v] for v in sorted(variables)]])
        prior = _PRIOR_CASES / cells
        return float(gammaln(counts + prior).sum() - len(counts) * math.lgamma(prior))

    def _bdeu(self, child: int, parents: Parents) -> float:
        if math.prod(self._sizes[parent] for parent in parents) > MOST_CPT_ROWS:
            return -math.inf
        fit = self._evidence(parents | {child}) - self._evidence(parents)
        return fit - self._arc_cost * len(parents)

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

    def runners_up(self, child: int, parents: Parents, others: Parents) -> list[int]:
        """The variables that come closest to being worth another arc."""
        rest = sorted(others - parents - {child})
        return sorted(rest, key=lambda v: -self._score(child, parents | {v}))[:_RUNNERS_UP]

    def best_order(self, start: list[int], candidates: list[Parents]) -> list[int]:
        """Anneal: a variable's place is drawn with odds that favour a high score ever more."""
        order = list(start)
        before = {v: candidates[v].intersection(order[:place]) for place, v in enumerate(order)}
        best_score, best = -math.inf, start
        hottest = max(_HEAT * self._counts.dataset.cases, 2.0)
        for sweep in range(_SWEEPS):
            report("Searching orders", sweep, _SWEEPS)
            temperature = hottest * (_COLDEST / hottest) ** (sweep / (_SWEEPS - 1))
            for v in list(order):
                self._move(v, order, before, candidates[v], temperature)
            score = sum(self.best_family(v, before[v])[0] for v in order)
            if score > best_score + _EPSILON:
                best_score, best = score, list(order)
        return best

    def _move(
        self, v: int, order: list[int], before: dict[int, Parents], near: Parents, heat: float
    ) -> None:
        """Only v's place among its candidates changes any score."""
        order.remove(v)
        spots = [spot for spot, other in enumerate(order) if other in near]
        line = [order[spot] for spot in spots]
        gains = (
            self.best_family(other, before[other] - {v})[0]
            - self.best_family(other, before[other] | {v})[0]
            for other in line
        )
        scores = [
            passed + self.best_family(v, frozenset(line[:place]))[0]
            for place, passed in enumerate(accumulate(gains, initial=0.0))
        ]
        top = max(scores)
        odds = [math.exp((score - top) / heat) for score in scores]
        (place,) = self._random.choices(range(len(odds)), odds)
        bounds = [-1, *spots, len(order)]
        order.insert(self._random.randint(bounds[place] + 1, bounds[place + 1]), v)
        before[v] = frozenset(line[:place])
        for other in line:
            before[other] = before[other] - {v} if other in before[v] else before[other] | {v}
