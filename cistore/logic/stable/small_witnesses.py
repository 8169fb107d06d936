"""Uncovered sets that leave out few variables, by a direct search. Sets are bit masks.

Start with a variable from each side outside. While a statement covers the set, one of its
conditioning variables must go outside too. Among many short statements this ends at once or takes
in every variable. A pair that always does so is noted as closed, and ends later searches early.
"""

from collections import defaultdict
from itertools import islice

from cistore.logic.stable.encoding import Sides
from cistore.logic.stable.sat import CoverSolver
from cistore.model.bits import mask, members
from cistore.progress import Deadline

_MOST_STEPS = 60


class GaveUp(Exception):
    pass


class PairIndex:
    """For each pair of variables, the conditioning sets of the statements that separate it."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._conditions: list[defaultdict[int, list[int]]] = [
            defaultdict(list) for _ in range(size)
        ]
        self._paired = [0] * size
        self.unconditional = 0
        self._steps = 0

    def add(self, sides: Sides) -> None:
        a, b, given = sides
        condition = mask(given)
        self.unconditional += not condition
        for x in a:
            for y in b:
                self._conditions[x][y].append(condition)
                self._conditions[y][x] = self._conditions[x][y]
                self._paired[x] |= 1 << y
                self._paired[y] |= 1 << x

    def remove(self, sides: Sides) -> None:
        a, b, given = sides
        self.unconditional -= not given
        for x in a:
            for y in b:
                self._conditions[x][y].remove(mask(given))

    def is_alone_on_a_pair(self, sides: Sides) -> bool:
        return any(len(self._conditions[x][y]) == 1 for x in sides[0] for y in sides[1])

    def search(self, x: int, y: int, inside: int, closed: list[int]) -> int:
        """The variables outside an uncovered set that holds `inside`, is not empty, and leaves out
        x and y. It is 0 if there is none."""
        self._steps = _MOST_STEPS
        return self._grow(1 << x, y, inside, [], closed)

    def _grow(self, outside: int, new: int, inside: int, due: list[int], closed: list[int]) -> int:
        if closed[new] & outside:
            return 0
        self._steps -= 1
        if self._steps < 0:
            raise GaveUp
        conditions = self._conditions[new]
        due = due + [one for old in members(self._paired[new] & outside) for one in conditions[old]]
        outside |= 1 << new
        if not (due := [one & ~inside for one in due if not one & outside]):
            return outside if outside.bit_count() < self._size else 0
        for choice in members(min(due, key=int.bit_count)):
            if found := self._grow(outside, choice, inside, due, closed):
                return found
            inside |= 1 << choice
        return 0


class Lemmas:
    """The closed pairs of a growing set of statements, which `solver` is given too."""

    def __init__(self, solver: CoverSolver, deadline: Deadline) -> None:
        self._solver, self._deadline = solver, deadline
        self._size = len(solver.index.table.names)
        self.pairs, self._closed = PairIndex(self._size), [0] * self._size

    def admit(self, row: int, sides: Sides) -> None:
        self._solver.admit(row)
        self.pairs.add(sides)

    def witness(self, question: Sides, pairs: PairIndex) -> int:
        """A set of the question's lattice, as from `search`. `pairs` may hold more than these."""
        a, b, given = question
        if not given and not pairs.unconditional:
            return (1 << self._size) - 1
        inside = mask(given)
        for x in a:
            for y in b:
                if self._closed[x] >> y & 1:
                    continue
                if not (found := self._anywhere(x, y)):
                    self._closed[x] |= 1 << y
                    self._closed[y] |= 1 << x
                elif (pairs is self.pairs and not found & inside) or (
                    found := pairs.search(x, y, inside, self._closed)
                ):
                    return found
        return 0

    def _anywhere(self, x: int, y: int) -> int:
        try:
            return self.pairs.search(x, y, 0, self._closed)
        except GaveUp:
            # The first closed pairs take a solver to show.
            some = islice(self._solver.all_uncovered(([x], [y], []), self._deadline), 2)
            found = next((outside for outside in some if not outside.all()), None)
            return 0 if found is None else mask(found.nonzero()[0].tolist())
