"""A DAG of high score, by a search over orders of the variables.

Given an order, each variable's parents are grown and shrunk among those before it. Each variable
in turn then moves to a better place, as in BOSS (Andrews et al. 2023), here with annealing. As it
passes another, both families start from the parents that they had. Sets are bit masks.
"""

import math
import random
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from cistore.learning.families import EPSILON, Families, Family, Refinement, Score
from cistore.model.arrays import Floats
from cistore.model.bits import mask
from cistore.model.graph import Graph
from cistore.model.knowledge import Knowledge
from cistore.progress import report

# The first temperature, in nats for each case, lets an arc with a correlation of 0.07 come and go,
# as that gains 0.07 ** 2 / 2.
_HEAT, _LEAST_HEAT = 0.0025, 2.0
# A move that has lost as much as an arc with a correlation of 0.3 gains is followed no further.
_DEEPEST, _LEAST_DEPTH = 0.05, 100.0
# At the last temperature, in nats, only orders that tie are still exchanged.
_COLDEST = 0.5


class _Stop(NamedTuple):
    """A place for a variable that moves: past so many others, with this `gain`. There it has its
    `own` family, and the last that it `passed` has the family `theirs`."""

    gain: float
    distance: int
    own: Family
    passed: int
    theirs: Family


class OrderSearch:
    """`parents` and `order` are the best so far."""

    def __init__(self, names: Sequence[str], knowledge: Knowledge, seed: int) -> None:
        number, everyone = {name: v for v, name in enumerate(names)}, range(len(names))
        self._random = random.Random(seed)
        required = Graph(tuple(names), tuple(knowledge.required))
        self._required = [mask(number[p] for p in required.parents[name]) for name in names]
        self.allowed = [mask(everyone) ^ 1 << v for v in everyone]
        if knowledge.forbidden or knowledge.tiers:
            self.allowed = [
                mask(number[p] for p in names if p != child and knowledge.allows(p, child))
                for child in names
            ]
        self.order = [number[name] for name in required.topological_order()]
        self.parents = list(self._required)

    def start_along_a_tree(self, associations: Floats) -> None:
        """Take the order in which Prim's algorithm grows the strongest spanning tree. From any
        other, a long chain would be entered at both ends, which single moves are slow to undo."""
        order: list[int] = []
        pull, placed = associations.sum(axis=1), 0
        for _ in self.order:
            ranked = np.argsort(-pull, kind="stable").tolist()
            v = next(v for v in ranked if not (placed >> v & 1 or self._required[v] & ~placed))
            pull = np.maximum(pull, associations[v]) if order else associations[v]
            order.append(v)
            placed |= 1 << v
        self.order = order

    def families(
        self, score: Score, pools: Sequence[int], refinement: Refinement | None = None
    ) -> Families:
        """Those that it may choose from."""
        return Families(score, self._required, self.allowed, pools, refinement)

    def refit(self, families: Families) -> list[Family]:
        """In the order that it has, each family starts from its parents and from none."""
        before = _predecessors(self.order)
        chosen = [
            max(
                (families.best(v, start, before[v]) for start in (self.parents[v], required)),
                key=lambda family: family.score,
            )
            for v, required in enumerate(self._required)
        ]
        self.parents = [family.parents for family in chosen]
        return chosen

    def anneal(self, families: Families, cases: float, sweeps: int, is_hot: bool = True) -> None:
        """A variable's place is drawn with odds that favour a high score ever more. The scores are
        of so many `cases`."""
        hottest = max(_HEAT * cases * is_hot, _LEAST_HEAT)
        deepest = max(_DEEPEST * cases, _LEAST_DEPTH)
        chosen, order = self.refit(families), list(self.order)
        best = sum(map(families.value, range(len(order)), chosen))
        for sweep in range(sweeps):
            report("Searching orders", sweep, sweeps)
            temperature = hottest * (_COLDEST / hottest) ** (sweep / max(sweeps - 1, 1))
            for v in list(order):
                self._move(v, order, chosen, families, temperature, deepest)
            score = sum(map(families.value, range(len(order)), chosen))
            if score > best + EPSILON:
                best, self.order = score, list(order)
                self.parents = [family.parents for family in chosen]

    def _move(
        self,
        v: int,
        order: list[int],
        chosen: list[Family],
        families: Families,
        temperature: float,
        deepest: float,
    ) -> None:
        place, before = order.index(v), _predecessors(order)
        ways = [
            list(self._stops(v, line, chosen, families, before, deepest))
            for line in (order[:place][::-1], order[place + 1 :])
        ]
        options = [(0, -1), *((way, k) for way in (0, 1) for k in range(len(ways[way]) - 1))]
        gains = [0.0, *(stop.gain for stops in ways for stop in stops[:-1])]
        top = max(gains)
        odds = [math.exp((gain - top) / temperature) for gain in gains]
        ((way, k),) = self._random.choices(options, odds)
        if k < 0:
            shift = self._random.randint(1 - ways[0][0].distance, ways[1][0].distance - 1)
        else:
            shift = self._random.randrange(ways[way][k].distance, ways[way][k + 1].distance)
            shift *= 1 if way else -1
            for stop in ways[way][: k + 1]:
                chosen[v], chosen[stop.passed] = stop.own, stop.theirs
        order.insert(place + shift, order.pop(place))

    def _stops(
        self,
        v: int,
        line: Sequence[int],
        chosen: Sequence[Family],
        families: Families,
        before: Sequence[int],
        deepest: float,
    ) -> Iterator[_Stop]:
        """Where some family changes as v goes along the line. The last stop is one too far, or
        has lost more than `deepest`."""
        bit, own, offered, gain, distance = 1 << v, chosen[v], before[v], 0.0, len(line) + 1
        for step, u in enumerate(line, 1):
            other, old_own, theirs = 1 << u, own, chosen[u]
            offered ^= other
            if self._required[u] & bit or self._required[v] & other:
                distance = step
                break
            if offered & other:
                if own.gaining & other:
                    own = families.best(v, own.parents, offered)
                if theirs.parents & bit:
                    theirs = families.best(u, theirs.parents ^ bit, before[u] ^ bit)
            else:
                if own.parents & other:
                    own = families.best(v, own.parents ^ other, offered)
                if theirs.gaining & bit:
                    theirs = families.best(u, theirs.parents, before[u] | bit)
            if own is not old_own or theirs is not chosen[u]:
                gain += families.value(v, own) - families.value(v, old_own)
                gain += families.value(u, theirs) - families.value(u, chosen[u])
                if gain < -deepest:
                    distance = step
                    break
                yield _Stop(gain, step, own, u, theirs)
        yield _Stop(-math.inf, distance, own, v, own)


def _predecessors(order: Sequence[int]) -> list[int]:
    before = [0] * len(order)
    for v, earlier in zip(order, accumulate((1 << v for v in order), initial=0), strict=False):
        before[v] = earlier
    return before
