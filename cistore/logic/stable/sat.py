"""Stable implication as SAT, with lazy clauses.

Stable premises imply a statement exactly when their lattices cover its lattice (Theorems 14 and
32 of Niepert, Van Gucht and Gyssens). The solver proposes an uncovered set, the index names the
premises that do cover it, and only those are encoded. Clauses stay for the next question.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice, product

import numpy as np

from cistore.logic.stable.cover_index import CoverIndex, bitset, has_bit, rows_of, set_bit
from cistore.logic.stable.encoding import Encoding, Sides
from cistore.logic.stable.propagation import WIDTH, Propagation
from cistore.model.arrays import Bools, Ints
from cistore.progress import Deadline, OutOfTime

# Given the variables outside a set, a separation of a graph whose lattice holds the set.
Separator = Callable[[Bools], Sides | None]

# The covering premises that the first lazy round encodes. More mean fewer rounds, and more clauses
# that were not needed. Each round takes a quarter more than the last.
_FIRST_BATCH = 32
# A search that needs more conflicts is hard, and would be repeated for every lazy round.
_EASY_CONFLICTS = 100
# A conflict is counted as taking as long as encoding so many members of statements.
_MEMBERS_A_CONFLICT = 30
# A lazy round takes about as long as encoding so many members of statements.
_MEMBERS_A_ROUND = 1_000
# The rounds that every question gets, however quickly all the premises could be encoded.
_FREE_ROUNDS = 8
# Premises with more members in all are never encoded at once, to bound the time and memory.
_MOST_EAGER_MEMBERS = 1_000_000
# Each question leaves a spent helper variable, which every later model has to list.
_MOST_SPENT_HELPERS = 2_000
# Among so many, most questions are settled faster without the solver.
_MANY_PREMISES, _MOST_PAIRS_TRIED = 5_000, 16


class _TooHardForLazy(Exception):
    """Encoding all the premises in a new solver is likely to be faster than going on."""


class CoverSolver:
    """Finds sets that the `usable` statements of an index, and a graph's separations, miss."""

    def __init__(
        self, index: CoverIndex, usable: Bools | None = None, separator: Separator | None = None
    ) -> None:
        self.index = index
        self._table = index.table
        self._usable = bitset(np.ones(len(self._table), bool) if usable is None else usable)
        self._separator = separator
        self._members = int(self._table.mentions.sum())
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._encoding = Encoding(len(self._table.names))
        self._encoded = np.zeros(len(self._table), bool)
        self._questions = 0

    def admit(self, row: int) -> None:
        """Make one more statement usable."""
        set_bit(self._usable, row, True)

    def covers(self, outside: Bools) -> bool:
        """Whether a usable statement covers the set of all variables but those `outside`."""
        return bool((self.index.covering(outside) & self._usable).any())

    def find_uncovered(self, question: Sides, deadline: Deadline) -> Bools | None:
        """The variables outside an uncovered set of the question's lattice, if there is one."""
        if len(self._table) >= _MANY_PREMISES:
            if self._is_plainly_covered(question):
                return None
            if not self._separator and (outside := self._plainly_uncovered(question)) is not None:
                return outside
        if self._separator or self._members > _MOST_EAGER_MEMBERS:
            return next(self.all_uncovered(question, deadline), None)
        try:
            return next(self.all_uncovered(question, deadline, give_up=True), None)
        except _TooHardForLazy:
            return self._solve_from_scratch(question, deadline)

    def _is_plainly_covered(self, question: Sides) -> bool:
        if any(has_bit(self._usable, row) for row in self.index.containing(question)):
            return True
        # Setting propagation up pays only from the second question on.
        return bool(self._questions and self._propagation and self._propagation.proves(question))

    def _plainly_uncovered(self, question: Sides) -> Bools | None:
        """Long premises seldom cover the least set of a lattice, and short ones the greatest."""
        a, b, given = question
        outside = np.ones(len(self._table.names), bool)
        outside[list(given)] = False
        if self.index.rules_out_all(outside):
            return outside
        for pair in islice(product(a, b), _MOST_PAIRS_TRIED):
            outside[:] = False
            outside[list(pair)] = True
            if not self.covers(outside):
                return outside
        return None

    @cached_property
    def _propagation(self) -> Propagation | None:
        """Over the short statements that are usable now, as those stay so."""
        chosen = np.zeros(len(self._table), bool)
        chosen[rows_of(self._usable)] = True
        for part in self._table.parts:
            chosen &= part.sizes <= WIDTH
        return Propagation(self._table.where(chosen)) if chosen.sum() >= _MANY_PREMISES else None

    def _solve_from_scratch(self, question: Sides, deadline: Deadline) -> Bools | None:
        """A solver that need not outlive the question takes it as facts, and is much faster."""
        encoding = Encoding(len(self._table.names))
        for sides in self._table.take(rows_of(self._usable)).all_sets():
            encoding.exclude(sides)
        encoding.confine_for_good(question)
        return encoding.outside() if encoding.solve_hard([], deadline) else None

    def all_uncovered(
        self, question: Sides, deadline: Deadline, give_up: bool = False
    ) -> Iterator[Bools]:
        """The variables outside each uncovered set of the question's lattice.

        If `give_up`, a search that proves hard raises an exception, for `find_uncovered` to catch.
        """
        if self._questions > _MOST_SPENT_HELPERS + self._encoded.sum():
            self._start_afresh()
        self._questions += 1
        encoding = self._encoding
        assumptions = encoding.confine_to(question)
        try:
            while (outside := self._search(assumptions, deadline, give_up)) is not None:
                yield outside
                encoding.exclude_set(outside, assumptions[0])
        finally:
            encoding.release(assumptions)

    def _search(
        self, assumptions: list[int], deadline: Deadline, give_up: bool = False
    ) -> Bools | None:
        batch = _FIRST_BATCH
        effort = 0
        while self._solve(assumptions, deadline, give_up):
            effort += _MEMBERS_A_ROUND
            if give_up and effort > self._members + _FREE_ROUNDS * _MEMBERS_A_ROUND:
                raise _TooHardForLazy
            outside = self._encoding.outside()
            rows = rows_of(self.index.covering(outside) & self._usable)
            if len(rows):
                strongest = np.argsort(self._table.weakness[rows], kind="stable")[:batch]
                self._encode(rows[strongest])
                batch += batch // 4
            elif self._separator and (separation := self._separator(outside)):
                self._exclude(separation)
            else:
                return outside
        return None

    def _solve(self, assumptions: list[int], deadline: Deadline, give_up: bool) -> bool:
        deadline.check()
        conflicts = _EASY_CONFLICTS
        if give_up:
            # Before starting again, search for about as long as encoding everything would take.
            conflicts += self._members // _MEMBERS_A_CONFLICT
        has_model = self._encoding.try_solving(self._assumed(assumptions), conflicts)
        if has_model is not None:
            return has_model
        if give_up:
            raise _TooHardForLazy
        waiting = rows_of(self._usable & ~bitset(self._encoded))
        if self._table.mentions[waiting].sum() <= _MOST_EAGER_MEMBERS:
            self._encode(waiting)
        return self._encoding.solve_hard(self._assumed(assumptions), deadline)

    def _encode(self, rows: Ints) -> None:
        for row in rows.tolist():
            self._exclude(self._table.sets(row), row)
        self._encoded[rows] = True

    def _exclude(self, sides: Sides, row: int | None = None) -> None:
        self._encoding.exclude(sides)

    def _assumed(self, assumptions: list[int]) -> list[int]:
        return assumptions


class SupportSolver(CoverSolver):
    """A solver for one question, which keeps track of the premises that its proof needs."""

    def _start_afresh(self) -> None:
        super()._start_afresh()
        self._premises: dict[int, int | Sides] = {}

    def _exclude(self, sides: Sides, row: int | None = None) -> None:
        selector = self._encoding.new_literal()
        self._encoding.exclude(sides, selector)
        self._premises[selector] = sides if row is None else row

    def _assumed(self, assumptions: list[int]) -> list[int]:
        return [*assumptions, *self._premises]

    def find_support(self, question: Sides, deadline: Deadline) -> tuple[list[int | Sides], bool]:
        """Rows and separations that cover an implied question, and whether they are a minimal
        such set, as they are unless the time ran out."""
        assumptions = self._encoding.confine_to(question)
        if self._search(assumptions, deadline) is not None:
            raise AssertionError("support was sought for a statement that is not implied")
        needed: list[int] = []
        doubtful = self._in_core(list(self._premises))
        with suppress(OutOfTime):
            while doubtful:
                if self._encoding.solve([*assumptions, *needed, *doubtful[:-1]], deadline):
                    needed.append(doubtful.pop())
                else:
                    doubtful = self._in_core(doubtful[:-1])
        support = [self._premises[selector] for selector in sorted(needed + doubtful)]
        return support, not doubtful

    def _in_core(self, selectors: Sequence[int]) -> list[int]:
        core = self._encoding.core()
        return [selector for selector in selectors if selector in core]
