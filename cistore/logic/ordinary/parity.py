"""Counterexamples in which a set T of fair bits has even parity and all else is constant.

That violates a statement when T meets both sides and, unless the statement is stable, lies among
the statement's variables. The complement of T is then in the lattice of the statement conditioned
on what it does not mention, so the lattice solver finds T.
"""

import numpy as np

from cistore.logic.stable.cover_index import CoverIndex
from cistore.logic.stable.sat import CoverSolver
from cistore.model.arrays import Bools
from cistore.model.statement import Statement
from cistore.model.table import Sets, StatementTable
from cistore.progress import Deadline

# The search builds boolean matrices of premises by variables, each of up to this size (50 MB).
_MOST_MENTION_CELLS = 50_000_000


def find_parity_set(
    index: CoverIndex, question: Statement, allowed: Bools, deadline: Deadline
) -> list[str] | None:
    """A minimal set T of allowed variables that meets both sides and violates no premise."""
    rows = index.relating(allowed)
    size = int(allowed.sum())
    if len(rows) * size > _MOST_MENTION_CELLS:
        return None
    table = index.table.take(rows).within(np.flatnonzero(allowed))
    mentioned = table.a.matrix(size) | table.b.matrix(size) | table.given.matrix(size)
    escapes = Sets.of_matrix(~mentioned & ~table.stable[:, None])
    solver = CoverSolver(
        CoverIndex(StatementTable(table.names, table.a, table.b, escapes, table.stable))
    )
    a, b = ([table.number[name] for name in side] for side in (question.a, question.b))
    bits = solver.find_uncovered((a, b, []), deadline)
    if bits is None:
        return None
    for variable in np.flatnonzero(bits).tolist():
        if bits[variable]:
            left_out = [variable, *np.flatnonzero(~bits).tolist()]
            smaller = solver.find_uncovered((a, b, left_out), deadline)
            bits = bits if smaller is None else smaller
    return [table.names[i] for i in np.flatnonzero(bits)]
