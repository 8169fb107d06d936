"""The elementary statements, x _||_ y | K, of a few variables, numbered."""

from functools import cache, cached_property
from itertools import combinations

import numpy as np

from cistore.logic.ordinary.triples import Premise, Triple
from cistore.model.arrays import Ints
from cistore.model.bits import members, subsets

MOST_VARIABLES = 10


class Elementary:
    def __init__(self, size: int) -> None:
        self.size = size
        everything = (1 << size) - 1
        self.triples = [
            Triple(1 << x, 1 << y, given)
            for x, y in combinations(range(size), 2)
            for given in subsets(everything & ~(1 << x | 1 << y))
        ]
        self._numbers = {(t.a | t.b, t.given): i for i, t in enumerate(self.triples)}

    def __len__(self) -> int:
        return len(self.triples)

    def number(self, triple: Triple) -> int:
        return self._numbers[triple.a | triple.b, triple.given]

    def parts_of(self, premise: Premise) -> list[int]:
        """The elementary statements that a premise yields by itself."""
        a, b, given = premise.triple
        pairs = [1 << x | 1 << y for x in members(a) for y in members(b)]
        return [
            self._numbers[pair, given | extra]
            for pair in pairs
            for extra in subsets((a | b | premise.free) & ~pair)
        ]

    @cached_property
    def entropy_terms(self) -> Ints:
        """For each statement the sets xK, yK, xyK and K. Its mutual information is the entropies
        of the first two less those of the last two."""
        a, b, given = np.array(self.triples).T
        return np.stack([a | given, b | given, a | b | given, given], axis=1)

    @cached_property
    def faces(self) -> Ints:
        """For each four variables and each set of others to observe, their 24 statements."""
        rows = []
        for four in combinations(range(self.size), 4):
            spread = [sum(1 << four[i] for i in members(bits)) for bits in range(16)]
            local = [(spread[t.a | t.b], spread[t.given]) for t in elementary(4).triples]
            for observed in subsets((1 << self.size) - 1 & ~spread[15]):
                rows.append([self._numbers[pair, given | observed] for pair, given in local])
        return np.array(rows)


@cache
def elementary(size: int) -> Elementary:
    return Elementary(size)
