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

# The search can branch exponentially, so one that does not end soon is left to the solver.
_MOST_SEARCH_STEPS = 60


class GaveUp(Exception):
    """The direct search used up its steps, and a solver must decide."""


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
        """Note the statement's conditioning set under each pair across its sides."""
        a, b, given = sides
        condition = mask(given)
        if not condition:
            self.unconditional += 1
        for x in a:
            for y in b:
                self._conditions[x][y].append(condition)
                self._conditions[y][x] = self._conditions[x][y]
                self._paired[x] |= 1 << y
                self._paired[y] |= 1 << x

    def remove(self, sides: Sides) -> None:
        """Undo one `add` of the statement."""
        a, b, given = sides
        if not given:
            self.unconditional -= 1
        for x in a:
            for y in b:
                self._conditions[x][y].remove(mask(given))

    def is_alone_on_a_pair(self, sides: Sides) -> bool:
        """Whether it separates a pair that no other statement does, so that they cannot imply
        it."""
        a, b, _ = sides
        return any(len(self._conditions[x][y]) == 1 for x in a for y in b)

    def search(self, x: int, y: int, inside: int, closed: list[int]) -> int:
        """The variables outside an uncovered set that holds `inside`, is not empty, and leaves out
        x and y. It is 0 if there is none. `closed` has each variable's partners in closed pairs."""
        self._steps = _MOST_SEARCH_STEPS
        return self._grow(1 << x, y, inside, [], closed)

    def _grow(self, outside: int, new: int, inside: int, due: list[int], closed: list[int]) -> int:
        """Put `new` outside too. `due` are the conditioning sets of the statements that cover the
        set so far: a variable of each must still go outside."""
        if closed[new] & outside:
            return 0
        self._steps -= 1
        if self._steps < 0:
            raise GaveUp
        conditions = self._conditions[new]
        partners = members(self._paired[new] & outside)
        due = due + [given for partner in partners for given in conditions[partner]]
        outside |= 1 << new
        due = [given & ~inside for given in due if not given & outside]
        if not due:
            return outside if outside.bit_count() < self._size else 0
        for choice in members(min(due, key=int.bit_count)):
            if witness := self._grow(outside, choice, inside, due, closed):
                return witness
            inside |= 1 << choice
        return 0


class Lemmas:
    """The closed pairs of a growing set of statements, which `solver` is given too."""

    def __init__(self, solver: CoverSolver, deadline: Deadline) -> None:
        self._solver = solver
        self._deadline = deadline
        self._size = len(solver.index.table.names)
        self.pairs = PairIndex(self._size)
        self._closed = [0] * self._size

    def admit(self, row: int, sides: Sides) -> None:
        """Add the statement in that row of the solver's table to the set."""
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
                outside = self._anywhere(x, y)
                if not outside:
                    self._closed[x] |= 1 << y
                    self._closed[y] |= 1 << x
                    continue
                if pairs is self.pairs and not outside & inside:
                    return outside
                outside = pairs.search(x, y, inside, self._closed)
                if outside:
                    return outside
        return 0

    def _anywhere(self, x: int, y: int) -> int:
        try:
            return self.pairs.search(x, y, 0, self._closed)
        except GaveUp:
            # The first closed pairs take a solver to show.
            uncovered = self._solver.all_uncovered(([x], [y], []), self._deadline)
            # The empty set does not count, and of two sets one is not empty.
            for outside in islice(uncovered, 2):
                if not outside.all():
                    return mask(outside.nonzero()[0].tolist())
            return 0
