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

_SIGNS = (1, 1, -1, -1)
_MOST_ITERATIONS = 20_000
_MOST_SETS = 2_000
_MOST_INEQUALITIES = 20_000


def find_shannon_proof(
    terms: Ints, holds: Bools, goals: Sequence[int], deadline: Deadline
) -> list[int] | None:
    """The known statements from which the goals follow, if the inequalities show it.

    A row of `terms` numbers a statement's sets AC, BC, ABC and C, whose entropies make it up.
    """
    from scipy.optimize import linprog
    from scipy.sparse import csc_array, hstack

    deadline.check()
    entries = np.tile(_SIGNS, len(terms)), (terms.ravel(), np.repeat(np.arange(len(terms)), 4))
    information = csc_array(entries, shape=(terms.max() + 1, len(terms)))
    known = np.flatnonzero(holds)
    result = linprog(
        c=np.concatenate([np.ones(len(known)), np.zeros(len(terms))]),
        A_eq=hstack([information[:, known], -information]),
        b_eq=information[:, list(goals)].sum(axis=1),
        method="highs-ds",
        options={"maxiter": _MOST_ITERATIONS, "time_limit": max(deadline.remaining, 0.001)},
    )
    if not result.success:
        deadline.check()
        return None
    weights = {
        i: Fraction(result.x[i]).limit_denominator(10**5)
        for i in np.flatnonzero(result.x > 1e-9).tolist()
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
    number = {one: i for i, one in enumerate(dict.fromkeys(chain.from_iterable(listed)))}
    if len(number) > _MOST_SETS:
        return None
    for union in number:
        deadline.check()
        inside = [one for one in number if one & ~union == 0 and one != union]
        listed += [
            (x, y, union, x & y)
            for x, y in combinations(inside, 2)
            if x | y == union and x & y in number
        ]
        if len(listed) > _MOST_INEQUALITIES:
            return None
    terms = np.array([[number[one] for one in sets] for sets in listed])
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
        *((n, -w) for n, w in slack.items()),
        *((n, Fraction(-1)) for n in goals),
    ]
    for number, weight in weighted:
        for variables, sign in zip(terms[number].tolist(), _SIGNS, strict=True):
            balance[variables] += sign * weight
    return not any(balance.values()) and all(weight >= 0 for weight in slack.values())
