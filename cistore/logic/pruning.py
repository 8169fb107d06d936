"""Which statements of a structure are redundant.

A statement is redundant if those that are kept imply it. They are taken weakest first, as in Fig. 9
of Niepert, Van Gucht and Gyssens.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from cistore.logic.beliefs import Beliefs
from cistore.logic.premises import Premises
from cistore.logic.reasoner import decide
from cistore.logic.stable.irredundant import irredundant, strongest_first
from cistore.model.arrays import Bools, Ints
from cistore.model.statement import Statement
from cistore.model.verdict import Answer
from cistore.progress import Deadline, OutOfTime, tracked

# Each ordinary statement is a question to all the others, so the work grows with the square.
MOST_ORDINARY = 2_000


class Pruning(NamedTuple):
    """A mark for each redundant statement, and how many are kept only for want of an answer."""

    redundant: Bools
    undecided: int


def find_redundant(premises: Premises, deadline: Deadline) -> Pruning:
    """Mark statements, weakest first, that the unmarked ones imply. Only stable statements can
    make a stable one redundant, and one that cannot be decided in time stays."""
    table = premises.table
    stable = np.flatnonzero(table.stable)
    kept = np.ones(len(table), bool)
    undecided = ~table.stable
    kept[stable], undecided[stable] = irredundant(table.take(stable), deadline)
    if premises.graph and not premises.graph.directed:
        undecided |= kept
    with suppress(OutOfTime):
        if (undecided & ~table.stable).sum() > MOST_ORDINARY:
            _settle_cheaply(premises, np.flatnonzero(~table.stable), kept, deadline)
        is_few = (kept & ~table.stable).sum() <= MOST_ORDINARY
        # The slow methods wait until the quick ones have been through every statement.
        for quick in (True, False):
            rows = np.flatnonzero(undecided & kept & (table.stable | is_few))
            weakest_first = rows[strongest_first(table.take(rows))[::-1]]
            for row in tracked("Pruning", weakest_first):
                answer = _by_the_others(premises, row, kept, deadline, quick)
                kept[row] = answer != Answer.IMPLIED
                undecided[row] = answer == Answer.UNKNOWN
    return Pruning(~kept, int((undecided & kept).sum()))


def find_redundant_dependences(
    premises: Premises, dependences: Sequence[Statement], deadline: Deadline
) -> Pruning:
    """Those that the independences and another dependence imply. The largest go first."""
    redundant = np.zeros(len(dependences), bool)
    undecided = 0
    order = sorted(
        range(len(dependences)),
        key=lambda row: (-len(dependences[row].variables), str(dependences[row])),
    )
    for row in tracked("Pruning", order):
        answer = Answer.UNKNOWN
        if deadline.remaining > 0:
            others = [dependences[i] for i in order if i != row and not redundant[i]]
            beliefs = Beliefs(premises, others)
            answer = beliefs.ask(dependences[row], timeout=deadline.remaining).answer
        redundant[row] = answer == Answer.IMPLIED
        if answer == Answer.UNKNOWN:
            undecided += 1
    return Pruning(redundant, undecided)


def doubtful_marks(
    premises: Premises, redundant: Bools, timeout: float | None
) -> Iterator[tuple[Statement, Answer]]:
    """Each statement that is marked redundant and is not shown to be, with its answer."""
    table, graph = premises.table, premises.graph
    kept = ~redundant
    everything = Premises(table.where(kept), graph, premises.hidden)
    stable_graph = graph if graph and not graph.directed else None
    stable = Premises(table.where(kept & table.stable), stable_graph, premises.hidden)
    for row in tracked("Checking marks", np.flatnonzero(redundant).tolist()):
        marked = table.statement(row)
        answer = decide(stable if marked.stable else everything, marked, timeout=timeout).answer
        if answer != Answer.IMPLIED:
            yield marked, answer


def _by_the_others(
    premises: Premises, row: int, kept: Bools, deadline: Deadline, quick: bool
) -> Answer:
    deadline.check()
    table = premises.table
    usable = kept & table.stable if table.stable[row] else kept.copy()
    usable[row] = False
    others = Premises(table.where(usable), premises.graph, premises.hidden)
    return decide(others, table.statement(row), timeout=deadline.remaining, quick=quick).answer


def _settle_cheaply(premises: Premises, rows: Ints, kept: Bools, deadline: Deadline) -> None:
    """Drop the ordinary rows that the stable statements or the graph imply."""
    table = premises.table
    stable = Premises(table.where(kept & table.stable), hidden=premises.hidden)
    graph = Premises(table.take(rows[:0]), premises.graph) if premises.graph else None
    if not graph and not len(stable.table):
        return
    for row in tracked("Pruning", rows):
        deadline.check()
        question = table.statement(row)
        kept[row] = all(
            decide(part, question, timeout=deadline.remaining).answer != Answer.IMPLIED
            for part in (graph, stable)
            if part
        )
