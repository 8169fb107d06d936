"""A DAG of high score, by a search over orders of the variables.

Given an order, each variable's parents are grown and shrunk among those before it. Each variable
in turn then moves to a better place, as in BOSS (Andrews et al. 2023), here with annealing. Parents
are sought among a few candidates, which are widened after each round. Sets are bit masks.
"""

import math
import random
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from cistore.learning.families import EPSILON, Families, Score
from cistore.model.arrays import Floats
from cistore.model.bits import mask, members
from cistore.model.graph import Graph
from cistore.model.knowledge import Knowledge
from cistore.progress import report, tracked
from cistore.stats.scores import Scores

# Few variables have more neighbours than this, and later rounds add those that were missed.
_MOST_ALIKE = 12
# Up to so many, trying every earlier variable as a parent costs less than the search did.
_FEW_VARIABLES = 100
_SWEEPS = 25
# The first temperature, in nats for each case, lets an arc with a correlation of 0.1 come and go,
# as that gains 0.1 ** 2 / 2. At the last, only orders that tie are still exchanged.
_HEAT = 0.005
_COLDEST = 0.5


class OrderSearch:
    """`parents` and `order` are the best so far. A variable's `pool` has those that were tried as
    its parents: the most alike, and any within two steps of it."""

    def __init__(self, names: Sequence[str], knowledge: Knowledge, seed: int) -> None:
        number, everyone = {name: v for v, name in enumerate(names)}, range(len(names))
        self._random = random.Random(seed)
        required = Graph(tuple(names), tuple(knowledge.required))
        self._required = [mask(number[p] for p in required.parents[name]) for name in names]
        self._allowed = [mask(everyone) ^ 1 << v for v in everyone]
        if knowledge.forbidden or knowledge.tiers:
            self._allowed = [
                mask(number[p] for p in names if p != child and knowledge.allows(p, child))
                for child in names
            ]
        self.order = [number[name] for name in required.topological_order()]
        self.parents = list(self._required)
        self.pool, self._candidates = [0] * len(names), [0] * len(names)
        self._scores: Scores | None = None

    def improve(self, scores: Scores) -> None:
        """One round. The scores may be those of other rows than in the round before."""
        is_first = self._scores is None
        if scores is not self._scores:
            self._scores, self._hottest = scores, max(_HEAT * scores.cases, 2.0)
            self._use(scores.of)
            associations = scores.regression.associations()
            self._add_most_alike(associations)
            if is_first:
                self.order = self._along_a_tree(associations)
        earlier = _predecessors(self.order)
        for v in tracked("Learning", self.order):
            _, parents = self._best_family(v, self.pool[v] & (-1 if is_first else earlier[v]))
            family = 1 << v | parents | self._runner_up(v, parents)
            for member in members(family):
                self._candidates[member] |= family ^ 1 << member
        for v, near in enumerate(self._candidates):
            for other in members(near):
                self.pool[v] |= (1 << other | self.parents[other]) & ~(1 << v)
        self.order = self._best_order()
        for v, before in _predecessors(self.order).items():
            pools = (self._candidates[v], self.pool[v])
            self.parents[v] = max(self._best_family(v, before & pool) for pool in pools)[1]

    def consider_everyone(self, score: Score) -> None:
        """In the order that was found, look for parents beyond the pools if there are few."""
        self._use(score)
        for v, before in _predecessors(self.order).items():
            if len(self.order) <= _FEW_VARIABLES:
                self.pool[v] |= before
            offers = (self.parents[v], before & self.pool[v])
            chosen = score(v, self.parents[v]), self.parents[v]
            self.parents[v] = max(chosen, *(self._best_family(v, offer) for offer in offers))[1]

    def reorder(self, score: Score) -> None:
        """Search again by another score, among the pairs that are joined or share a child."""
        self._use(score)
        self._candidates = [0] * len(self.order)
        for v, parents in enumerate(self.parents):
            for member in members(family := parents | 1 << v):
                self._candidates[member] |= family ^ 1 << member
        self.order = self._best_order()
        for v, before in _predecessors(self.order).items():
            self.parents[v] = self._best_family(v, before & self._candidates[v])[1]

    def _use(self, score: Score) -> None:
        self._score, self._best_family = score, Families(score, self._required, self._allowed).best

    def _along_a_tree(self, associations: Floats) -> list[int]:
        """The order in which Prim's algorithm grows the strongest spanning tree. From an arbitrary
        one, a long chain would be entered at both ends, which single moves are slow to undo."""
        order: list[int] = []
        pull, placed = associations.sum(axis=1), 0
        for _ in self.order:
            ranked = np.argsort(-pull, kind="stable").tolist()
            v = next(v for v in ranked if not (placed >> v & 1 or self._required[v] & ~placed))
            pull = np.maximum(pull, associations[v]) if order else associations[v]
            order.append(v)
            placed |= 1 << v
        return order

    def _add_most_alike(self, associations: Floats) -> None:
        associations = associations.copy()
        np.fill_diagonal(associations, -np.inf)
        ranked = np.argsort(-associations, axis=1, kind="stable")[:, :-1]
        for v, others in enumerate(ranked.tolist()):
            self.pool[v] |= self._required[v]
            possible = (u for u in others if self._allowed[v] >> u & 1 or self._allowed[u] >> v & 1)
            for _, other in zip(range(_MOST_ALIKE), possible, strict=False):
                self.pool[v] |= 1 << other
                self.pool[other] |= 1 << v

    def _runner_up(self, child: int, parents: int) -> int:
        """The variable that comes closest to being worth another arc."""
        others = [1 << v for v in members(self.pool[child] & ~parents)]
        return max(others, key=lambda bit: self._score(child, parents | bit), default=0)

    def _best_order(self) -> list[int]:
        """Anneal: a variable's place is drawn with odds that favour a high score ever more."""
        order = list(self.order)
        before = {v: earlier & self._candidates[v] for v, earlier in _predecessors(order).items()}
        best_score, best = -math.inf, self.order
        for sweep in range(_SWEEPS + 1):
            report("Searching orders", sweep, _SWEEPS)
            score = sum(self._best_family(v, before[v])[0] for v in order)
            if score > best_score + EPSILON:
                best_score, best = score, list(order)
            if sweep == _SWEEPS:
                break
            temperature = self._hottest * (_COLDEST / self._hottest) ** (sweep / (_SWEEPS - 1))
            for v in list(order):
                self._move(v, order, before, temperature)
        return best

    def _move(self, v: int, order: list[int], before: dict[int, int], temperature: float) -> None:
        """Only v's place among its candidates changes any score."""
        order.remove(v)
        family, bit, near = self._best_family, 1 << v, self._candidates[v]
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


def _predecessors(order: list[int]) -> dict[int, int]:
    return dict(zip(order, accumulate((1 << v for v in order), initial=0), strict=False))
