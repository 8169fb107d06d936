"""An irredundant subset of stable statements.

The result is that of Fig. 9 of Niepert, Van Gucht and Gyssens: take the statements weakest first,
and drop each that the remaining ones imply. It is reached in two cheaper passes. The first drops
what stronger statements imply, and notes for each survivor a witness: a set that it covers and
they do not. The second needs the solver only for survivors whose witnesses others cover too.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import numpy as np

from cistore.logic.stable import short_statements
from cistore.logic.stable.cover_index import CoverIndex, bitset, rows_of, set_bit
from cistore.logic.stable.encoding import Encoding
from cistore.logic.stable.sat import CoverSolver
from cistore.model.arrays import Bools, Ints
from cistore.model.bits import mask, members
from cistore.model.table import StatementTable
from cistore.progress import Deadline, OutOfTime, report

# Selector literals slow a solver down, so each solver gets them for only so many statements.
_BLOCK = 400
_FIRST_STREAK = 200


def strongest_first(table: StatementTable) -> Ints:
    """The rows by the size of their lattices, then by their names, so that neither the order of
    a file nor the numbers of the variables matter."""
    named = table.canonical()
    ranks = [named.ranks[part.members].astype(">i4").tobytes() for part in named.parts]
    ends = [(part.offsets * 4).tolist() for part in named.parts]
    weakness = table.weakness.tolist()

    def key(row: int) -> tuple[float, list[bytes]]:
        return weakness[row], [r[e[row] : e[row + 1]] for r, e in zip(ranks, ends, strict=True)]

    return np.array(sorted(range(len(table)), key=key), np.int64)


def irredundant(table: StatementTable, deadline: Deadline) -> tuple[Bools, Bools]:
    """The rows to keep, reading every statement as stable, and those of them that are undecided
    because the time ran out."""
    order = strongest_first(table)
    ordered = table.take(order)
    kept, undecided = np.ones(len(table), bool), np.ones(len(table), bool)
    with suppress(OutOfTime):
        passes = short_statements.verdicts if short_statements.suits(table) else _verdicts
        for row, is_needed in passes(ordered, deadline):
            kept[row], undecided[row] = is_needed, False
    places = np.argsort(order)
    return kept[places], undecided[places]


def _verdicts(table: StatementTable, deadline: Deadline) -> Iterator[tuple[int, bool]]:
    """Each row, and whether it is needed, as soon as that is known."""
    witnesses: dict[int, Bools] = {}
    yield from ((row, False) for row in _forward_pass(table, witnesses, deadline))
    survivors = sorted(witnesses)
    left, known = table.take(np.array(survivors, np.int64)), [witnesses[row] for row in survivors]
    for row, is_needed in _backward_pass(left, known, deadline):
        yield survivors[row], is_needed


def _forward_pass(
    table: StatementTable, witnesses: dict[int, Bools], deadline: Deadline
) -> Iterator[int]:
    """The rows that are dropped. Each other gets a witness."""
    index = CoverIndex(table)
    solver = CoverSolver(index, usable=np.zeros(len(table), bool))
    # The set of all but two variables is covered once a survivor has them on opposite sides.
    paired = [0] * len(table.names)
    dropped, next_attempt = 0, _FIRST_STREAK
    for row, sides in enumerate(table.all_sets()):
        report("Pruning, first pass", row, len(table))
        deadline.check()
        a, b, given = sides
        size, others = len(table.names), mask(b)
        if pair := next(([x, y] for x in a for y in members(others & ~paired[x])), None):
            witness: Bools | None = _outside(size, pair)
        else:
            least = ~_outside(size, given)
            witness = solver.find_uncovered(sides, deadline) if solver.covers(least) else least
        if witness is not None:
            witnesses[row] = witness
            solver.admit(row)
            for side, opposite in ((a, others), (b, mask(a))):
                for variable in side:
                    paired[variable] |= opposite
            continue
        yield row
        if (dropped := dropped + 1) == next_attempt:
            # Statements are mostly being dropped, so few sets may be left. Then the survivors
            # are the first statements to cover each, and the rest need not be looked at.
            next_attempt *= 2
            if (
                left := _few_uncovered(solver, 2 * dropped, len(table) - row, deadline)
            ) is not None:
                for outside in left:
                    witnesses.update((first, outside) for first in _first(index, outside))
                yield from (rest for rest in range(row + 1, len(table)) if rest not in witnesses)
                break


def _first(index: CoverIndex, outside: Bools) -> list[int]:
    first: list[int] = rows_of(index.covering(outside))[:1].tolist()
    return first


def _few_uncovered(
    solver: CoverSolver, most: int, statements_left: int, deadline: Deadline
) -> list[Bools] | None:
    """All the uncovered sets that leave out two variables or more, if they are few."""
    if statements_left < 2 * most:
        return None
    size = len(solver.index.table.names)
    found: list[Bools] = []
    for first in range(size - 1):
        question = [first], range(first + 1, size), range(first)
        found += islice(solver.all_uncovered(question, deadline), most + 1 - len(found))
        if len(found) > most:
            return None
    return found


def _likely_witnesses(table: StatementTable, row: int) -> Iterator[Bools]:
    """The least set of the statement's lattice, then some of the greatest."""
    a, b, given = table.sets(row)
    yield ~_outside(len(table.names), given)
    yield from (_outside(len(table.names), [x, y]) for x in a[:3] for y in b[:3])


def _outside(size: int, variables: list[int]) -> Bools:
    outside = np.zeros(size, bool)
    outside[variables] = True
    return outside


def _backward_pass(
    table: StatementTable, witnesses: list[Bools], deadline: Deadline
) -> Iterator[tuple[int, bool]]:
    index = CoverIndex(table)
    kept = np.ones(len(table), bool)
    others = bitset(kept)

    def is_alone_on(row: int, candidates: Iterator[Bools]) -> bool:
        set_bit(others, row, False)
        alone = any(not (index.covering(outside) & others).any() for outside in candidates)
        set_bit(others, row, True)
        return alone

    doubtful = [
        row
        for row in reversed(range(len(table)))
        if not is_alone_on(row, iter([witnesses[row]]))
        and not is_alone_on(row, _likely_witnesses(table, row))
    ]
    yield from ((row, True) for row in set(range(len(table))).difference(doubtful))
    for start in range(0, len(doubtful), _BLOCK):
        block = doubtful[start : start + _BLOCK]
        encoding = Encoding(len(table.names))
        selectors = {row: encoding.new_literal() for row in block}
        for row in np.flatnonzero(kept).tolist():
            encoding.exclude(table.sets(row), selectors.get(row))
        for done, row in enumerate(block, start):
            report("Pruning, second pass", done, len(doubtful))
            selector = selectors.pop(row)
            assumptions = encoding.confine_to(table.sets(row))
            kept[row] = is_alone_on(row, iter([witnesses[row]])) or encoding.solve(
                [*selectors.values(), *assumptions], deadline
            )
            encoding.release(assumptions)
            encoding.add_clause([selector if kept[row] else -selector])
            set_bit(others, row, bool(kept[row]))
            yield row, bool(kept[row])
