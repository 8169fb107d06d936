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
_SELECTORS_A_SOLVER = 400
# Listing the uncovered sets pays only once most statements are being dropped. It is first tried
# after so many drops, and again whenever their number has doubled.
_DROPS_BEFORE_LISTING = 200


def strongest_first(table: StatementTable) -> Ints:
    """The rows by the size of their lattices, then by their names, so that neither the order of
    a file nor the numbers of the variables matter."""
    named = table.canonical()
    # As big-endian bytes, lists of ranks compare in the same order as the numbers do.
    ranks = [named.ranks[part.members].astype(">i4").tobytes() for part in named.parts]
    offsets = [(part.offsets * 4).tolist() for part in named.parts]
    weakness = table.weakness.tolist()

    def key(row: int) -> tuple[float, list[bytes]]:
        parts = zip(ranks, offsets, strict=True)
        return weakness[row], [packed[starts[row] : starts[row + 1]] for packed, starts in parts]

    return np.array(sorted(range(len(table)), key=key), np.int64)


def irredundant(table: StatementTable, deadline: Deadline) -> tuple[Bools, Bools]:
    """The rows to keep, reading every statement as stable, and those of them that are undecided
    because the time ran out."""
    order = strongest_first(table)
    ordered = table.take(order)
    kept = np.ones(len(table), bool)
    undecided = np.ones(len(table), bool)
    with suppress(OutOfTime):
        passes = short_statements.verdicts if short_statements.suits(table) else _verdicts
        for row, is_needed in passes(ordered, deadline):
            kept[row] = is_needed
            undecided[row] = False
    places = np.argsort(order)
    return kept[places], undecided[places]


def _verdicts(table: StatementTable, deadline: Deadline) -> Iterator[tuple[int, bool]]:
    """Each row, and whether it is needed, as soon as that is known."""
    witnesses: dict[int, Bools] = {}
    yield from ((row, False) for row in _forward_pass(table, witnesses, deadline))
    survivors = sorted(witnesses)
    surviving = table.take(np.array(survivors, np.int64))
    their_witnesses = [witnesses[row] for row in survivors]
    for row, is_needed in _backward_pass(surviving, their_witnesses, deadline):
        yield survivors[row], is_needed


def _forward_pass(
    table: StatementTable, witnesses: dict[int, Bools], deadline: Deadline
) -> Iterator[int]:
    """The rows that are dropped. Each other gets a witness."""
    index = CoverIndex(table)
    solver = CoverSolver(index, usable=np.zeros(len(table), bool))
    # The set of all but two variables is covered once a survivor has them on opposite sides.
    size = len(table.names)
    paired = [0] * size
    dropped = 0
    next_attempt = _DROPS_BEFORE_LISTING
    for row, sides in enumerate(table.all_sets()):
        report("Pruning, first pass", row, len(table))
        deadline.check()
        a, b, given = sides
        b_mask = mask(b)
        unpaired = ([x, y] for x in a for y in members(b_mask & ~paired[x]))
        if pair := next(unpaired, None):
            witness: Bools | None = _outside(size, pair)
        else:
            least = ~_outside(size, given)
            witness = solver.find_uncovered(sides, deadline) if solver.covers(least) else least
        if witness is not None:
            witnesses[row] = witness
            solver.admit(row)
            for side, opposite in ((a, b_mask), (b, mask(a))):
                for variable in side:
                    paired[variable] |= opposite
            continue
        yield row
        dropped += 1
        if dropped == next_attempt:
            # Statements are mostly being dropped, so few sets may be left. Then the survivors
            # are the first statements to cover each, and the rest need not be looked at.
            next_attempt *= 2
            uncovered = _few_uncovered(solver, 2 * dropped, len(table) - row, deadline)
            if uncovered is not None:
                for outside in uncovered:
                    covering = rows_of(index.covering(outside))
                    if len(covering):
                        witnesses[int(covering[0])] = outside
                later_rows = range(row + 1, len(table))
                yield from (later for later in later_rows if later not in witnesses)
                break


def _few_uncovered(
    solver: CoverSolver, most: int, statements_left: int, deadline: Deadline
) -> list[Bools] | None:
    """All the uncovered sets that leave out two variables or more, if they are few."""
    if statements_left < 2 * most:
        return None
    size = len(solver.index.table.names)
    uncovered: list[Bools] = []
    for first in range(size - 1):
        question = [first], range(first + 1, size), range(first)
        uncovered += islice(solver.all_uncovered(question, deadline), most + 1 - len(uncovered))
        if len(uncovered) > most:
            return None
    return uncovered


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
    """Each survivor, and whether it is needed beside those that are still kept."""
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
    for start in range(0, len(doubtful), _SELECTORS_A_SOLVER):
        block = doubtful[start : start + _SELECTORS_A_SOLVER]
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
