"""A variable's best parents among those offered. Sets are bit masks."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache

from cistore.model.bits import members

# Orders of one equivalence class score the same but for rounding.
EPSILON = 1e-6

Score = Callable[[int, int], float]


@dataclass(slots=True)
class _Step:
    """A set of parents: its score, the changes that were tried, and those that gain, best first."""

    score: float
    tried: int = 0
    gaining: list[tuple[float, int]] = field(default_factory=list)


class Families:
    """Searches from different offers take the same first steps, so each step is kept."""

    def __init__(self, score: Score, required: Sequence[int], allowed: Sequence[int]) -> None:
        self.score, self._required = score, required
        self._optional = [some & ~own for some, own in zip(allowed, required, strict=True)]
        self._step = cache(lambda child, parents: _Step(score(child, parents)))
        self.best = cache(self._grow_and_shrink)

    def _grow_and_shrink(self, child: int, offered: int) -> tuple[float, int]:
        """Add or drop the parent that gains most, until none gains."""
        parents, options = self._required[child], offered & self._optional[child]
        if parents & ~offered:
            return -math.inf, parents
        step = self._step(child, parents)
        if step.score == -math.inf:
            # The required parents are too many to score, and are the same in every order.
            return 0.0, parents
        while True:
            if options & ~step.tried:
                self._try(step, child, parents, options & ~step.tried)
            for _, change in step.gaining:
                if change & options:
                    parents ^= change
                    step = self._step(child, parents)
                    break
            else:
                return step.score, parents

    def _try(self, step: _Step, child: int, parents: int, changes: int) -> None:
        step.tried |= changes
        for v in members(changes):
            if (score := self.score(child, parents ^ 1 << v)) > step.score + EPSILON:
                step.gaining.append((score, 1 << v))
        step.gaining.sort(reverse=True)
