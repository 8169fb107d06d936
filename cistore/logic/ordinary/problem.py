"""An ordinary question cut down to the variables that can matter to it.

Let R hold the question's variables, and the conditioning set of every premise that has a variable
of R on each side. Those premises, restricted to R, follow from the originals. And a counterexample
on R, with all other variables constant, satisfies every premise. So R decides the question.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import numpy as np

from cistore.logic.ordinary.triples import Premise, Triple
from cistore.logic.stable.cover_index import CoverIndex
from cistore.model.bits import mask
from cistore.model.progress import Deadline
from cistore.model.statement import Statement

MOST_PREMISES = 20_000


@dataclass(frozen=True)
class Problem:
    """`names` are in order of nearness to the question. `whole` is false once some that can
    matter are left out, and then the problem serves only for proofs."""

    names: tuple[str, ...]
    premises: tuple[Premise, ...]
    goal: Triple
    whole: bool

    @classmethod
    def of(
        cls, index: CoverIndex, question: Statement, hidden: Collection[str], deadline: Deadline
    ) -> Self:
        table = index.table
        order = [table.number[name] for name in question.variables]
        relevant = np.zeros(len(table.names), bool)
        taken = np.zeros(len(table), bool)
        newcomers, whole = order, True
        while newcomers and whole:
            deadline.check()
            relevant[newcomers] = True
            rows = index.relating(relevant)
            rows = rows[~taken[rows]]
            room = MOST_PREMISES - int(taken.sum())
            whole = len(rows) <= room
            rows = rows[np.argsort(table.weakness[rows], kind="stable")[:room]]
            taken[rows] = True
            conditions = table.given.take(rows).members
            newcomers = list(dict.fromkeys(conditions[~relevant[conditions]].tolist()))
            order = order + newcomers
        rows = np.flatnonzero(taken)
        local = table.take(rows).within(np.array(order))
        observable = mask(i for i, name in enumerate(local.names) if name not in hidden)
        premises = []
        for i, row in enumerate(rows.tolist()):
            triple = Triple(*map(mask, local.sets(i)))
            free = observable & ~triple.scope if local.stable[i] else 0
            premises.append(Premise(triple, free, row))
        parts = (question.a, question.b, question.given)
        goal = Triple(*(mask(local.number[name] for name in part) for part in parts))
        return cls(local.names, tuple(premises), goal, whole)

    def nearest(self, size: int) -> "Problem | None":
        """The problem on its first `size` variables, if the question fits in them."""
        if len(self.names) <= size:
            return self
        window = (1 << size) - 1
        if self.goal.scope > window:
            return None
        premises = tuple(
            Premise(Triple(a & window, b & window, given), free & window, row)
            for (a, b, given), free, row in self.premises
            if a & window and b & window and given <= window
        )
        return Problem(self.names[:size], premises, self.goal, whole=False)
