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

# The numbers of the variables in A, B and C, for A _||_ B | C.
Sides = tuple[Sequence[int], Sequence[int], Sequence[int]]

# On the hard family it beats Glucose, CaDiCaL and MapleChrono.
SOLVER = "minisat22"
# A search this short needs no thread. A longer one must be open to the deadline and Ctrl-C.
_QUICK_CONFLICTS = 2_000
_SECONDS_BETWEEN_CHECKS = 0.05
# Up to this many pairs, a clause for each pair is faster than a helper variable for each side.
_MOST_PAIRS_AS_CLAUSES = 9


class Encoding:
    """A SAT solver whose first `size` literals are the variables. Later ones are helpers."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.helpers = 0
        self._solver = Solver(name=SOLVER)
        self.add_clause = self._solver.add_clause

    def new_literal(self) -> int:
        """A helper that no clause has used yet."""
        self.helpers += 1
        return self.size + self.helpers

    def exclude(self, sides: Sides, selector: int | None = None) -> None:
        """Rule out the lattice of a statement, always or while `selector` is assumed."""
        a, b, given = sides
        rest = [-v - 1 for v in given]
        if selector:
            rest.append(-selector)
        if len(a) * len(b) > _MOST_PAIRS_AS_CLAUSES:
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
        """Keep U inside the question's lattice by clauses, which cannot be taken back."""
        a, b, given = question
        for side in (a, b):
            self.add_clause([-v - 1 for v in side])
        for v in given:
            self.add_clause([v + 1])

    def release(self, assumptions: Sequence[int]) -> None:
        """Switch off the clauses of a question, given the assumptions from `confine_to`."""
        switch = assumptions[0]
        self.add_clause([-switch])

    def try_solving(self, assumptions: Sequence[int], conflicts: int) -> bool | None:
        """Whether there is a model, or None if so many conflicts did not settle it."""
        self._solver.conf_budget(conflicts)
        # expect_interrupt keeps PySAT from replacing Python's handler of Ctrl-C.
        has_model: bool | None = self._solver.solve_limited(assumptions, expect_interrupt=True)
        return has_model

    def solve(self, assumptions: Sequence[int], deadline: Deadline) -> bool:
        """Whether there is a model. Raises OutOfTime at the deadline."""
        deadline.check()
        has_model = self.try_solving(assumptions, _QUICK_CONFLICTS)
        if has_model is None:
            return self.solve_hard(assumptions, deadline)
        return has_model

    def solve_hard(self, assumptions: Sequence[int], deadline: Deadline) -> bool:
        """Solve in another thread, so that this one is free for the deadline and Ctrl-C."""
        answers: list[bool] = []
        # A negative budget switches the budget off.
        worker = Thread(target=lambda: answers.append(bool(self.try_solving(assumptions, -1))))
        worker.start()
        try:
            while worker.is_alive():
                deadline.check()
                worker.join(_SECONDS_BETWEEN_CHECKS)
        finally:
            self._solver.interrupt()
            worker.join()
            self._solver.clear_interrupt()
        return answers[0]

    def outside(self) -> Bools:
        """The variables that the last model leaves out of U."""
        # The model stops at the last variable that a clause names. Any later ones are free.
        model = self._solver.get_model()[: self.size]
        return np.array(model + [-1] * (self.size - len(model))) < 0

    def core(self) -> set[int]:
        """The assumptions that the last refutation used."""
        return set(self._solver.get_core() or ())
