"""The two passes of pruning, for short statements over many variables, with hardly any SAT."""

from collections.abc import Iterator

import numpy as np

from cistore.logic.stable.cover_index import CoverIndex
from cistore.logic.stable.encoding import Sides
from cistore.logic.stable.sat import CoverSolver
from cistore.logic.stable.small_witnesses import GaveUp, Lemmas, PairIndex
from cistore.model.table import StatementTable
from cistore.progress import Deadline, tracked

# The direct search runs once for each pair across a statement's sides, so long ones go to SAT.
_MOST_PAIRS_ON_AVERAGE = 12
# Among fewer, the uncovered sets can soon be listed, and that is faster.
_MANY_VARIABLES = 128


def suits(table: StatementTable) -> bool:
    """Whether the statements are short enough, and their variables many enough, for this method."""
    pairs = int((table.a.sizes * table.b.sizes).sum())
    return len(table.names) >= _MANY_VARIABLES and pairs <= _MOST_PAIRS_ON_AVERAGE * len(table)


def verdicts(table: StatementTable, deadline: Deadline) -> Iterator[tuple[int, bool]]:
    """Each row, and whether it is needed. The table has the strongest first."""
    solver = CoverSolver(CoverIndex(table), usable=np.zeros(len(table), bool))
    lemmas = Lemmas(solver, deadline)
    survivors = []
    for row, sides in enumerate(tracked("Pruning, first pass", table.all_sets())):
        deadline.check()
        try:
            is_new = bool(lemmas.witness(sides, lemmas.pairs))
        except GaveUp:
            is_new = solver.find_uncovered(sides, deadline) is not None
        if is_new:
            lemmas.admit(row, sides)
            survivors.append(row)
        else:
            yield row, False
    surviving = table.take(np.array(survivors, np.int64))
    for row, is_needed in _backward(surviving, lemmas.pairs, deadline):
        yield survivors[row], is_needed


def _backward(
    table: StatementTable, pairs: PairIndex, deadline: Deadline
) -> Iterator[tuple[int, bool]]:
    """Lemmas come only from the statements that are sure to stay, so that none is ever undone."""
    index = CoverIndex(table)
    listed: list[Sides] = list(table.all_sets())
    sure = Lemmas(CoverSolver(index, usable=np.zeros(len(table), bool)), deadline)
    doubtful = []
    for row, sides in enumerate(listed):
        if pairs.is_alone_on_a_pair(sides):
            sure.admit(row, sides)
            yield row, True
        else:
            doubtful.append(row)
    kept = np.ones(len(table), bool)
    for row in tracked("Pruning, second pass", reversed(doubtful)):
        deadline.check()
        sides = listed[row]
        kept[row] = False
        pairs.remove(sides)
        try:
            kept[row] = bool(sure.witness(sides, pairs))
        except GaveUp:
            kept[row] = CoverSolver(index, kept).find_uncovered(sides, deadline) is not None
        if kept[row]:
            pairs.add(sides)
            sure.admit(row, sides)
        yield row, bool(kept[row])
