"""A proof, step by step, that stable premises imply a statement.

Strong contraction (Niepert, Van Gucht and Gyssens) gives I(D, E | C) from I(A, B | C),
I(D, E | A ∪ C) and I(D, E | B ∪ C). If the premises' lattices cover the goal's, one of them holds
the set C itself. That premise is the first of the three, and the other two are new goals.
"""

from collections.abc import Iterator, Sequence

from cistore.model.statement import Statement
from cistore.model.verdict import STRONG_CONTRACTION, Step

# By the number of goals that are left. A goal whose whole side is given needs no proof.
_RULES = ("decomposition and strong union", "contraction", STRONG_CONTRACTION)
# No one follows a longer proof, and the shortest can be exponentially long.
_MOST_STEPS = 60


def derive(premises: Sequence[Statement], question: Statement) -> tuple[Step, ...]:
    """The premises imply the question. There are no steps if it is one of them, or if they would
    be too many."""
    proved = {premise.as_stable(): premise for premise in premises}
    steps: list[Step] = []
    waiting = [question.as_stable()]
    while waiting:
        goal = waiting.pop()
        if goal in proved:
            continue
        if len(steps) + len(waiting) >= _MOST_STEPS:
            return ()
        splits = ((premise, [*_goals(goal, premise)]) for premise in _covering(goal, premises))
        premise, goals = min(splits, key=lambda split: sum(own not in proved for own in split[1]))
        if unproved := [own for own in goals if own not in proved]:
            waiting += [goal, unproved[0]]
            continue
        proved[goal] = question if goal == question.as_stable() else goal
        steps.append(
            Step(proved[goal], _RULES[len(goals)], (premise, *map(proved.__getitem__, goals)))
        )
    return tuple(steps)


def _covering(goal: Statement, premises: Sequence[Statement]) -> Iterator[Statement]:
    """Those whose lattice has the goal's conditioning set."""
    given = set(goal.given)
    for premise in premises:
        if given.issuperset(premise.given) and not (given >= {*premise.a} or given >= {*premise.b}):
            yield premise


def _goals(goal: Statement, premise: Statement) -> Iterator[Statement]:
    """The goal with each side of the premise given too."""
    for side in (premise.a, premise.b):
        a, b = set(goal.a).difference(side), set(goal.b).difference(side)
        if a and b:
            yield Statement.of(a, b, [*goal.given, *side], stable=True)
