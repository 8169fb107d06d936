"""The baseline: Definition 31 and Fig. 9 of Niepert, Van Gucht and Gyssens, on MiniSat 2.2."""

from pysat.solvers import Minisat22


def implies(premises, question, size: int) -> bool:
    """Encode every premise, with one helper variable for each set of several, and solve."""
    with Minisat22() as solver:
        add, helpers = solver.add_clause, size

        def all_of(side):
            nonlocal helpers
            if len(side) == 1:
                return side[0] + 1
            helpers += 1
            for variable in side:
                add([-helpers, variable + 1])
            return helpers

        for a, b, given in premises:
            add([all_of(a), all_of(b), *[-variable - 1 for variable in given]])
        a, b, given = question
        for side in (a, b):
            add([-variable - 1 for variable in side])
        for variable in given:
            add([variable + 1])
        return not solver.solve()


def prune(premises, size: int):
    kept = list(premises)
    for premise in premises:
        others = [other for other in kept if other is not premise]
        if implies(others, premise, size):
            kept = others
    return kept
