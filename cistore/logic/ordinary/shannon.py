"""Proofs from Shannon's inequalities.

Conditional mutual information is never negative. So if a weighted sum of statements known to be
zero equals, as a sum of entropies, the goals plus further such terms, the goals are zero too.
HiGHS finds the weights, and they count only once the identity is checked in fractions.
"""

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from itertools import chain, combinations

import numpy as np

from cistore.logic.ordinary.triples import Premise, Triple
from cistore.model.arrays import Bools, Ints
from cistore.progress import Deadline

# I(A; B | C) = H(AC) + H(BC) - H(ABC) - H(C).
_SIGNS = (1, 1, -1, -1)
# These bound the linear program: its steps, its rows and its columns. Past one, no proof is found.
_MOST_SIMPLEX_ITERATIONS = 20_000
_MOST_ENTROPIES = 2_000
_MOST_INEQUALITIES = 20_000
# The solver's weights are read as the nearest simple fractions, and tiny ones as 0. A wrong
# reading can only fail the exact check.
_LARGEST_DENOMINATOR = 10**5
_LEAST_WEIGHT = 1e-9


def find_shannon_proof(
    terms: Ints, holds: Bools, goals: Sequence[int], deadline: Deadline
) -> list[int] | None:
    """The known statements from which the goals follow, if the inequalities show it.

    A row of `terms` numbers a statement's sets AC, BC, ABC and C, whose entropies make it up.
    `holds` marks the rows that are known, and `goals` are the numbers of those to prove.
    """
    from scipy.optimize import linprog
    from scipy.sparse import csc_array, hstack

    deadline.check()
    signs = np.tile(_SIGNS, len(terms))
    statements = np.repeat(np.arange(len(terms)), 4)
    information = csc_array(
        (signs, (terms.ravel(), statements)), shape=(terms.max() + 1, len(terms))
    )
    known = np.flatnonzero(holds)
    solution = linprog(
        c=np.concatenate([np.ones(len(known)), np.zeros(len(terms))]),
        A_eq=hstack([information[:, known], -information]),
        b_eq=information[:, list(goals)].sum(axis=1),
        method="highs-ds",
        options={"maxiter": _MOST_SIMPLEX_ITERATIONS, "time_limit": max(deadline.remaining, 0.001)},
    )
    if not solution.success:
        deadline.check()
        return None
    weights = {
        i: Fraction(solution.x[i]).limit_denominator(_LARGEST_DENOMINATOR)
        for i in np.flatnonzero(solution.x > _LEAST_WEIGHT).tolist()
    }
    zeros = {int(known[i]): weight for i, weight in weights.items() if i < len(known)}
    slack = {i - len(known): weight for i, weight in weights.items() if i >= len(known)}
    return list(zeros) if is_certificate(terms, zeros, slack, goals) else None


def find_sparse_proof(
    premises: Sequence[Premise], goal: Triple, deadline: Deadline
) -> set[int] | None:
    """The rows of a proof that needs only the entropies which the statements mention."""
    sources = {
        _sets(Triple(a, b, given | extra & free)): row
        for (a, b, given), free, row in premises
        for extra in (0, goal.given)
    }
    listed = [*sources, _sets(goal)]
    mentioned = dict.fromkeys(chain.from_iterable(listed))
    number = {variables: i for i, variables in enumerate(mentioned)}
    if len(number) > _MOST_ENTROPIES:
        return None
    for union in number:
        deadline.check()
        inside = [subset for subset in number if subset & ~union == 0 and subset != union]
        listed += [
            (x, y, union, x & y)
            for x, y in combinations(inside, 2)
            if x | y == union and x & y in number
        ]
        if len(listed) > _MOST_INEQUALITIES:
            return None
    terms = np.array([[number[variables] for variables in sets] for sets in listed])
    known = np.arange(len(terms)) < len(sources)
    used = find_shannon_proof(terms, known, [len(sources)], deadline)
    return None if used is None else {sources[listed[i]] for i in used}


def _sets(triple: Triple) -> tuple[int, int, int, int]:
    return triple.a | triple.given, triple.b | triple.given, triple.scope, triple.given


def is_certificate(
    terms: Ints, zeros: dict[int, Fraction], slack: dict[int, Fraction], goals: Sequence[int]
) -> bool:
    """Whether the `zeros` add up to exactly the goals and a non-negative `slack`."""
    balance: defaultdict[int, Fraction] = defaultdict(Fraction)
    weighted = [
        *zeros.items(),
        *((row, -weight) for row, weight in slack.items()),
        *((row, Fraction(-1)) for row in goals),
    ]
    for row, weight in weighted:
        for variables, sign in zip(terms[row].tolist(), _SIGNS, strict=True):
            balance[variables] += sign * weight
    return not any(balance.values()) and all(weight >= 0 for weight in slack.values())
