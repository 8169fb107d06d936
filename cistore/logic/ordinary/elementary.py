"""The elementary statements of a few variables, numbered.

A statement x _||_ y | K is elementary if each side is one variable. By the semi-graphoid rules,
every statement says the same as some elementary ones together.
"""

from functools import cache, cached_property
from itertools import combinations

import numpy as np

from cistore.logic.ordinary.triples import Premise, Triple
from cistore.model.arrays import Ints
from cistore.model.bits import mask, members, subsets

# n variables have C(n, 2) * 2^(n - 2) elementary statements, which is 11,520 for ten.
MOST_VARIABLES = 10


class Elementary:
    """All of those on `size` variables. A statement's number is its place in `triples`."""

    def __init__(self, size: int) -> None:
        self.size = size
        everything = (1 << size) - 1
        self.triples = [
            Triple(1 << x, 1 << y, given)
            for x, y in combinations(range(size), 2)
            for given in subsets(everything & ~(1 << x | 1 << y))
        ]
        self._numbers = {(a | b, given): i for i, (a, b, given) in enumerate(self.triples)}

    def __len__(self) -> int:
        return len(self.triples)

    def number(self, triple: Triple) -> int:
        """Its place in `triples`, whichever side comes first."""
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
        everything = (1 << self.size) - 1
        rows = []
        for four in combinations(range(self.size), 4):
            # Each subset of the variables 0 to 3, as the subset of these four that it stands for.
            spread = [sum(1 << four[i] for i in members(bits)) for bits in range(16)]
            local = [(spread[a | b], spread[given]) for a, b, given in elementary(4).triples]
            for observed in subsets(everything & ~mask(four)):
                rows.append([self._numbers[pair, given | observed] for pair, given in local])
        return np.array(rows)


@cache
def elementary(size: int) -> Elementary:
    """The numbering for so many variables, which is built once and shared."""
    return Elementary(size)
