"""Proofs from Shannon's inequalities.

Conditional mutual information is never negative. So if a weighted sum of statements known to be
zero equals, as a sum of entropies, the goals plus further such terms, the goals are zero too.
HiGHS finds the weights, and they count only once the identity is checked in fractions.
"""

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from cistore.logic.ordinary.elementary import Elementary
from cistore.model.arrays import Bools
from cistore.model.progress import Deadline

_SIGNS = (1, 1, -1, -1)
_MOST_ITERATIONS = 20_000


def find_shannon_proof(
    space: Elementary, holds: Bools, goals: Sequence[int], deadline: Deadline
) -> list[int] | None:
    """The known statements from which the goals follow, if the inequalities show it."""
    from scipy.optimize import linprog
    from scipy.sparse import csc_array, hstack

    deadline.check()
    columns = np.repeat(np.arange(len(space)), 4)
    entries = np.tile(_SIGNS, len(space)), (space.entropy_terms.ravel(), columns)
    information = csc_array(entries, shape=(2**space.size, len(space)))
    known = np.flatnonzero(holds)
    result = linprog(
        c=np.concatenate([np.ones(len(known)), np.zeros(len(space))]),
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
    return list(zeros) if is_certificate(space, zeros, slack, goals) else None


def is_certificate(
    space: Elementary, zeros: dict[int, Fraction], slack: dict[int, Fraction], goals: Sequence[int]
) -> bool:
    """Whether the `zeros` add up to exactly the goals and a non-negative `slack`."""
    balance: defaultdict[int, Fraction] = defaultdict(Fraction)
    terms = [
        *zeros.items(),
        *((n, -w) for n, w in slack.items()),
        *((n, Fraction(-1)) for n in goals),
    ]
    for number, weight in terms:
        for variables, sign in zip(space.entropy_terms[number].tolist(), _SIGNS, strict=True):
            balance[variables] += sign * weight
    return not any(balance.values()) and all(weight >= 0 for weight in slack.values())
