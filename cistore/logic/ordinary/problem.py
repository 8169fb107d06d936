"""An ordinary question cut down to the variables that can matter to it.

Let R hold the question's variables, and the conditioning set of every premise that has a variable
of R on each side. Those premises, restricted to R, follow from the originals. And a counterexample
on R, with all other variables constant, satisfies every premise. So R decides the question.

Two more reductions are exact. Variables with the same role in every premise and in the question
act as one, and those that are given throughout can be left unsaid. Either way a proof carries
over, and so does a counterexample, with the variables that were set aside constant.
"""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from cistore.logic.ordinary.triples import Premise, Triple
from cistore.logic.stable.cover_index import CoverIndex
from cistore.model.bits import mask, members
from cistore.model.statement import Statement
from cistore.model.table import StatementTable
from cistore.progress import Deadline

# Every search walks all the premises in Python, so past this only the strongest are taken.
MOST_PREMISES = 20_000
# The place of the conditioning set among a statement's three parts.
_GIVEN = 2


@dataclass(frozen=True)
class Implication:
    """Each variable stands for one of the `groups`, which are in order of nearness to the question.
    `whole` is false once some that can matter are left out. Then it serves only for proofs."""

    groups: tuple[tuple[str, ...], ...]
    always_given: tuple[str, ...]
    premises: tuple[Premise, ...]
    goal: Triple
    whole: bool

    @cached_property
    def names(self) -> tuple[str, ...]:
        """For each variable, the first name of its group."""
        return tuple(group[0] for group in self.groups)

    def statement(self, triple: Triple) -> Statement:
        """What the triple says of the original variables, with the reductions undone."""
        a, b, given = ([name for i in members(part) for name in self.groups[i]] for part in triple)
        return Statement.of(a, b, [*given, *self.always_given])

    @classmethod
    def of(
        cls, index: CoverIndex, question: Statement, hidden: Collection[str], deadline: Deadline
    ) -> Self:
        """The question with the premises of the index that bear on it. A stable premise says
        nothing of observing a `hidden` variable."""
        table = index.table
        order = [table.number[name] for name in question.variables]
        relevant = np.zeros(len(table.names), bool)
        taken = np.zeros(len(table), bool)
        newcomers = order
        whole = True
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
        numbers, always_given = _reduced(local, question, hidden)
        groups = tuple(tuple(local.names[i] for i in group) for group in numbers)
        local = local.within(np.array([group[0] for group in numbers]))
        observable = mask(i for i, name in enumerate(local.names) if name not in hidden)
        premises = []
        for i, row in enumerate(rows.tolist()):
            triple = Triple(*map(mask, local.sets(i)))
            free = observable & ~triple.scope if local.stable[i] else 0
            premises.append(Premise(triple, free, row))
        parts = (question.a, question.b, question.given)
        goal = Triple(*(mask(local.number[v] for v in part if v in local.number) for part in parts))
        return cls(groups, tuple(always_given), tuple(premises), goal, whole)

    def nearest(self, size: int) -> "Implication | None":
        """The implication on its first `size` variables, if the question fits in them."""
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
        return replace(self, groups=self.groups[:size], premises=premises, whole=False)


def _reduced(
    table: StatementTable, question: Statement, hidden: Collection[str]
) -> tuple[list[list[int]], list[str]]:
    """The groups of variables that have one role, and those that are given throughout."""
    variables = np.concatenate([part.members for part in table.parts])
    # A role is a statement and a part of it, as the number 3 * row + part.
    roles = np.concatenate([3 * part.owners() + k for k, part in enumerate(table.parts)])
    ends = np.cumsum(np.bincount(variables, minlength=len(table.names)))
    by_variable = np.split(roles[np.argsort(variables, kind="stable")], ends[:-1])
    parts = (question.a, question.b, question.given)
    part_in_question = {name: k for k, part in enumerate(parts) for name in part}
    groups = defaultdict(list)
    always_given = []
    for number, (name, its_roles) in enumerate(zip(table.names, by_variable, strict=True)):
        if part_in_question.get(name) == _GIVEN and (its_roles % 3 == _GIVEN).all():
            # A stable premise holds given it too, unless it cannot be observed.
            given = table.stable & (name not in hidden)
            given[its_roles // 3] = True
            if given.all():
                always_given.append(name)
                continue
        groups[part_in_question.get(name), name in hidden, its_roles.tobytes()].append(number)
    return list(groups.values()), always_given
