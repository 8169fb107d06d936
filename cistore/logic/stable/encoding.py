"""Lattices as clauses (Definition 31 of Niepert, Van Gucht and Gyssens), in a PySAT solver.

Literal `i + 1` says that variable `i` is in the set U. A model is a set outside every excluded
lattice.
"""

from collections.abc import Sequence
from threading import Thread

import numpy as np
from pysat.solvers import Solver

from cistore.model.arrays import Bools
from cistore.progress import Deadline

Sides = tuple[Sequence[int], Sequence[int], Sequence[int]]

# On the hard family it beats Glucose, CaDiCaL and MapleChrono.
SOLVER = "minisat22"
_QUICK_CONFLICTS = 2_000
_PATIENCE_SECONDS = 0.05
# Up to this many pairs, a clause for each pair is faster than a helper variable for each side.
_MOST_PAIRS = 9


class Encoding:
    def __init__(self, size: int) -> None:
        self.size = size
        self.helpers = 0
        self._solver = Solver(name=SOLVER)
        self.add_clause = self._solver.add_clause

    def new_literal(self) -> int:
        self.helpers += 1
        return self.size + self.helpers

    def exclude(self, sides: Sides, selector: int | None = None) -> None:
        """Rule out the lattice of a statement, always or while `selector` is assumed."""
        a, b, given = sides
        rest = [-v - 1 for v in given]
        if selector:
            rest.append(-selector)
        if len(a) * len(b) > _MOST_PAIRS:
            self.add_clause([self._all_inside(a), self._all_inside(b), *rest])
            return
        for x in a:
            for y in b:
                self.add_clause([x + 1, y + 1, *rest])

    def _all_inside(self, side: Sequence[int]) -> int:
        if len(side) == 1:
            return side[0] + 1
        helper = self.new_literal()
        for v in side:
            self.add_clause([-helper, v + 1])
        return helper

    def exclude_set(self, outside: Bools, selector: int) -> None:
        """Rule out one set while `selector` is assumed."""
        literals = np.arange(1, self.size + 1)
        self.add_clause([*np.where(outside, literals, -literals).tolist(), -selector])

    def confine_to(self, question: Sides) -> list[int]:
        """Assumptions that keep U inside the question's lattice. Pass them to `release` after."""
        a, b, given = question
        switch = self.new_literal()
        for side in (a, b):
            self.add_clause([-switch, *(-v - 1 for v in side)])
        return [switch, *(v + 1 for v in given)]

    def confine_for_good(self, question: Sides) -> None:
        a, b, given = question
        for clause in ([-v - 1 for v in a], [-v - 1 for v in b], *([v + 1] for v in given)):
            self.add_clause(clause)

    def release(self, assumptions: Sequence[int]) -> None:
        self.add_clause([-assumptions[0]])

    def try_solving(self, assumptions: Sequence[int], conflicts: int) -> bool | None:
        """Whether there is a model, or None if so many conflicts did not settle it."""
        self._solver.conf_budget(conflicts)
        # expect_interrupt keeps PySAT from replacing Python's handler of Ctrl-C.
        result: bool | None = self._solver.solve_limited(assumptions, expect_interrupt=True)
        return result

    def solve(self, assumptions: Sequence[int], deadline: Deadline) -> bool:
        deadline.check()
        result = self.try_solving(assumptions, _QUICK_CONFLICTS)
        return self.solve_hard(assumptions, deadline) if result is None else result

    def solve_hard(self, assumptions: Sequence[int], deadline: Deadline) -> bool:
        """Solve in another thread, so that this one is free for the deadline and Ctrl-C."""
        results: list[bool] = []
        # A negative budget switches the budget off.
        worker = Thread(target=lambda: results.append(bool(self.try_solving(assumptions, -1))))
        worker.start()
        try:
            while worker.is_alive():
                deadline.check()
                worker.join(_PATIENCE_SECONDS)
        finally:
            self._solver.interrupt()
            worker.join()
            self._solver.clear_interrupt()
        return results[0]

    def outside(self) -> Bools:
        """The variables that the last model leaves out of U."""
        # The model stops at the last variable that a clause names. Any later ones are free.
        model = self._solver.get_model()[: self.size]
        return np.array(model + [-1] * (self.size - len(model))) < 0

    def core(self) -> set[int]:
        """The assumptions that the last refutation used."""
        return set(self._solver.get_core() or ())
