"""A variable's best parents among those offered. Sets are bit masks."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from cistore.model.arrays import Floats, Ints
from cistore.model.bits import members

# Orders of one equivalence class score the same but for rounding.
EPSILON = 1e-6

# Given a child, its parents and some changes: the family's score, and that with each of the changes
# added or dropped. They are in order, and include the parents.
Score = Callable[[int, int, Ints], tuple[float, Floats]]
# A slower and better score, given a child, its parents and their quick score.
Refinement = Callable[[int, int, float], float]


@dataclass(slots=True)
class Family:
    """Its `changes` are the variables whose coming or going would gain, best first. `gaining` has
    them all. Its `value` is its refined score, once that is known."""

    parents: int
    score: float
    changes: list[int]
    gaining: int
    value: float | None = None


class Families:
    """A child's parents are those `required`, and any in its pool that are `allowed`.
    They are chosen by the `score`, and then valued
    by any `refinement`. Each family is scored once, with all its changes."""

    def __init__(
        self,
        score: Score,
        required: Sequence[int],
        allowed: Sequence[int],
        pools: Sequence[int],
        refinement: Refinement | None = None,
    ) -> None:
        self._score, self._refinement = score, refinement
        self._required, self._allowed, self.pools = required, allowed, list(pools)
        self._known: list[dict[int, Family]] = [{} for _ in pools]
        self._listed = cache(lambda variables: np.array([*members(variables)], np.intp))

    def widen(self, pools: Sequence[int]) -> None:
        """The families of a child whose pool grows must be scored again."""
        for child, pool in enumerate(pools):
            if pool != self.pools[child]:
                self.pools[child] = pool
                self._known[child].clear()

    def of(self, child: int, parents: int) -> Family:
        """That with just these parents."""
        family = self._known[child].get(parents)
        if family is None:
            changes = self._listed(self.pools[child] & self._allowed[child] | parents)
            own, scores = self._score(child, parents, changes)
            better = (scores > own + EPSILON).nonzero()[0]
            ranked = changes[better[(-scores[better]).argsort(kind="stable")]].tolist()
            bits = [1 << v for v in ranked if not self._required[child] >> v & 1]
            family = self._known[child][parents] = Family(parents, own, bits, sum(bits))
        return family

    def best(self, child: int, parents: int, offered: int) -> Family:
        """Starting from the `parents`, add or drop the one that gains most, until none gains."""
        family = self.of(child, parents)
        while family.gaining & offered:
            change = next(bit for bit in family.changes if bit & offered)
            better = self.of(child, family.parents ^ change)
            if better.score <= family.score:
                # The gain was only rounding.
                break
            family = better
        return family

    def value(self, child: int, family: Family) -> float:
        """What the family counts for in an order."""
        if family.value is None:
            # Required parents may be too many to score. They are then the same in every order.
            family.value = family.score if family.score > -math.inf else 0.0
            if self._refinement and family.score > -math.inf:
                family.value = self._refinement(child, family.parents, family.score)
        return family.value
