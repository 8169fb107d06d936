"""Which statements of a structure are redundant."""

from typing import NamedTuple

import numpy as np

from cistore.logic.premises import Premises
from cistore.logic.reasoner import decide
from cistore.logic.stable.irredundant import irredundant_rows, strongest_first
from cistore.model.arrays import Bools, Ints
from cistore.model.progress import Deadline, tracked
from cistore.model.verdict import Answer

# Each ordinary statement is a question to all the others, so the work grows with the square.
MOST_ORDINARY = 2_000


class Pruning(NamedTuple):
    redundant: Bools
    undecided: int


def find_redundant(premises: Premises, deadline: Deadline) -> Pruning:
    """Mark statements, weakest first, that the unmarked ones imply. Only stable statements can
    make a stable one redundant, and one that cannot be decided stays."""
    table = premises.table
    stable = np.flatnonzero(table.stable)
    ordinary: Ints = np.flatnonzero(~table.stable)
    kept = ~table.stable
    kept[stable[irredundant_rows(table.take(stable), deadline)]] = True
    if premises.graph and not premises.graph.directed:
        _drop_implied(premises, np.flatnonzero(kept & table.stable), kept, deadline)
    if len(ordinary) > MOST_ORDINARY:
        ordinary = _settle_cheaply(premises, ordinary, kept, deadline)
        if len(ordinary) > MOST_ORDINARY:
            return Pruning(~kept, len(ordinary))
    undecided = _drop_implied(premises, ordinary, kept, deadline)
    return Pruning(~kept, undecided)


def _drop_implied(premises: Premises, rows: Ints, kept: Bools, deadline: Deadline) -> int:
    table = premises.table
    undecided = 0
    for row in tracked("Pruning", rows[strongest_first(table.take(rows))[::-1]]):
        deadline.check()
        kept[row] = False
        usable = kept & table.stable if table.stable[row] else kept
        others = Premises(table.where(usable), premises.graph, premises.hidden)
        answer = decide(others, table.statement(row), timeout=deadline.remaining).answer
        kept[row] = answer != Answer.IMPLIED
        undecided += answer == Answer.UNKNOWN
    return undecided


def _settle_cheaply(premises: Premises, rows: Ints, kept: Bools, deadline: Deadline) -> Ints:
    """Drop the ordinary rows that the stable statements or the graph imply, and return the rest."""
    table = premises.table
    stable = Premises(table.where(kept & table.stable), hidden=premises.hidden)
    graph = Premises(table.take(rows[:0]), premises.graph) if premises.graph else None
    if not graph and not len(stable.table):
        return rows
    for row in tracked("Pruning", rows):
        deadline.check()
        question = table.statement(row)
        kept[row] = all(
            decide(part, question, timeout=deadline.remaining).answer != Answer.IMPLIED
            for part in (graph, stable)
            if part
        )
    return rows[kept[rows]]
