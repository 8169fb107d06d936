"""The baseline: Definition 31 and Fig. 9 of Niepert, Van Gucht and Gyssens, on MiniSat 2.2."""

from pysat.solvers import Minisat22


class Solver:
    """Every premise, encoded with one helper variable for each set of several."""

    def __init__(self, premises, size: int) -> None:
        self._solver, self._last = Minisat22(), size
        for a, b, given in premises:
            sides = [self._all_of(a), self._all_of(b)]
            self._solver.add_clause([*sides, *[-variable - 1 for variable in given]])

    def _helper(self) -> int:
        self._last += 1
        return self._last

    def _all_of(self, side) -> int:
        if len(side) == 1:
            return side[0] + 1
        helper = self._helper()
        for variable in side:
            self._solver.add_clause([-helper, variable + 1])
        return helper

    def implies(self, question) -> bool:
        """By assumptions, so that the solver serves the next question too."""
        a, b, given = question
        asked = self._helper()
        for side in (a, b):
            self._solver.add_clause([-asked, *[-variable - 1 for variable in side]])
        return not self._solver.solve([asked, *[variable + 1 for variable in given]])

    def implies_once(self, question) -> bool:
        """By clauses, which is faster for a hard question and leaves the solver spent."""
        a, b, given = question
        for side in (a, b):
            self._solver.add_clause([-variable - 1 for variable in side])
        for variable in given:
            self._solver.add_clause([variable + 1])
        return not self._solver.solve()


def implies(premises, question, size: int) -> bool:
    return Solver(premises, size).implies_once(question)


def prune(premises, size: int):
    kept = list(premises)
    for premise in premises:
        others = [other for other in kept if other is not premise]
        if implies(others, premise, size):
            kept = others
    return kept
