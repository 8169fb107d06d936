"""A DAG of high BDeu score, by a search over orders of the variables.

Given an order, each variable's parents are grown and shrunk among those before it. Each variable
in turn then moves to a better place, as in BOSS (Andrews et al. 2023), here with annealing. Parents
are sought among a few candidates, which are widened after each round. Sets are bit masks.
"""

import math
import random
from functools import cache
from itertools import accumulate

from cistore.data.counts import Counts
from cistore.model.bits import mask, members
from cistore.model.names import in_order
from cistore.model.progress import report, tracked

MOST_CPT_ROWS = 2**14
# A family of three parents or more is scored only up to this size. Tests can add to it later.
_MOST_CELLS = 2**10
_PRIOR_CASES = 1.0
_ROUNDS = 3
_SWEEPS = 40
# The first temperature, for each case, and the last.
_HEAT = 0.005
_COLDEST = 0.5
# Orders of one equivalence class score the same but for rounding.
_EPSILON = 1e-6


def find_parents(counts: Counts) -> dict[str, list[str]]:
    """Each variable's parents, which come before it in the dictionary. The search takes the
    variables by name, so the order of the columns cannot matter."""
    search = _Search(counts)
    order = list(range(len(search.names)))
    candidates = [0] * len(order)
    allowed = {v: mask(order) ^ 1 << v for v in order}
    for _ in range(_ROUNDS):
        for v in tracked("Learning", order):
            _, parents = search.best_family(v, allowed[v])
            family = 1 << v | parents | search.runner_up(v, parents)
            for member in members(family):
                candidates[member] |= family ^ 1 << member
        order = search.best_order(order, candidates)
        allowed = _predecessors(order)
    families = {
        v: max(search.best_family(v, allowed[v] & pool) for pool in (candidates[v], allowed[v]))[1]
        for v in order
    }
    return {search.names[v]: [search.names[p] for p in members(families[v])] for v in order}


def _predecessors(order: list[int]) -> dict[int, int]:
    return dict(zip(order, accumulate((1 << v for v in order), initial=0), strict=False))


class _Search:
    def __init__(self, counts: Counts) -> None:
        from scipy.special import gammaln

        self.names = in_order(counts.sizes)
        self._counts, self._log_gamma = counts, gammaln
        self._random = random.Random(0)
        self._sizes = [counts.sizes[name] for name in self.names]
        # A prior under which a variable expects about one parent.
        self._arc_cost = math.log(len(self.names))
        self._evidence = cache(self._log_evidence)
        self._score = cache(self._bdeu)
        self.best_family = cache(self._grow_and_shrink)

    def _log_evidence(self, variables: int) -> float:
        """How well the variables' joint counts are predicted, from a uniform Dirichlet prior."""
        _, counts, (cells,) = self._counts.cells([[self.names[v] for v in members(variables)]])
        prior = _PRIOR_CASES / cells
        return float(self._log_gamma(counts + prior).sum() - len(counts) * math.lgamma(prior))

    def _bdeu(self, child: int, parents: int) -> float:
        rows, arcs = math.prod([self._sizes[v] for v in members(parents)]), parents.bit_count()
        if rows > MOST_CPT_ROWS or (arcs > 2 and rows * self._sizes[child] > _MOST_CELLS):
            return -math.inf
        fit = self._evidence(parents | 1 << child) - self._evidence(parents)
        return fit - self._arc_cost * arcs

    def _grow_and_shrink(self, child: int, allowed: int) -> tuple[float, int]:
        """Add or drop the parent that gains most, until none gains."""
        score_of, options = self._score, [1 << v for v in members(allowed)]
        score, parents = score_of(child, 0), 0
        while options:
            best, change = max([(score_of(child, parents ^ bit), bit) for bit in options])
            if best <= score + _EPSILON:
                break
            score, parents = best, parents ^ change
        return score, parents

    def runner_up(self, child: int, parents: int) -> int:
        """The variable that comes closest to being worth another arc."""
        others = [1 << v for v in range(len(self.names)) if v != child and not parents >> v & 1]
        return max(others, key=lambda bit: self._score(child, parents | bit), default=0)

    def best_order(self, start: list[int], candidates: list[int]) -> list[int]:
        """Anneal: a variable's place is drawn with odds that favour a high score ever more."""
        order = list(start)
        before = {v: earlier & candidates[v] for v, earlier in _predecessors(order).items()}
        hottest = max(_HEAT * self._counts.dataset.cases, 2.0)
        best_score, best = -math.inf, start
        for sweep in range(_SWEEPS + 1):
            report("Searching orders", sweep, _SWEEPS)
            score = sum(self.best_family(v, before[v])[0] for v in order)
            if score > best_score + _EPSILON:
                best_score, best = score, list(order)
            if sweep == _SWEEPS:
                break
            temperature = hottest * (_COLDEST / hottest) ** (sweep / (_SWEEPS - 1))
            for v in list(order):
                self._move(v, order, before, candidates[v], temperature)
        return best

    def _move(
        self, v: int, order: list[int], before: dict[int, int], near: int, temperature: float
    ) -> None:
        """Only v's place among its candidates changes any score."""
        order.remove(v)
        family, bit = self.best_family, 1 << v
        spots = [spot for spot, other in enumerate(order) if near >> other & 1]
        line = [order[spot] for spot in spots]
        gains = (family(u, before[u] & ~bit)[0] - family(u, before[u] | bit)[0] for u in line)
        passed = list(accumulate((1 << u for u in line), initial=0))
        totals = zip(accumulate(gains, initial=0.0), passed, strict=True)
        scores = [gain + family(v, earlier)[0] for gain, earlier in totals]
        top = max(scores)
        odds = [math.exp((score - top) / temperature) for score in scores]
        (place,) = self._random.choices(range(len(odds)), odds)
        bounds = [-1, *spots, len(order)]
        order.insert(self._random.randint(bounds[place] + 1, bounds[place + 1]), v)
        before[v] = passed[place]
        for u in line:
            before[u] = before[u] & ~bit if before[v] >> u & 1 else before[u] | bit
