"""Proofs from many short premises by propagation, with no solver.

Suppose that x and y are outside an uncovered set U. If U holds the conditioning set of a premise
that has x or y on one side, it must hold the whole other side. So U grows, and if it comes to hold
x or y, there is no such set. Where it stops growing, any premise that covers it gives two cases.
"""

import numpy as np
from numpy.typing import NDArray

from cistore.logic.stable.encoding import Sides
from cistore.model.arrays import Bools, Ints
from cistore.model.table import Sets, StatementTable

# A premise with a longer part is left to the solver. Four flags are compared as one number.
WIDTH = 4
_ALL_FOUR = 0x01010101
# After so many cases, the solver is likely to be faster.
_MOST_CASES = 64

Packed = NDArray[np.uint64]


class Propagation:
    """Over the statements of a table, none of whose parts is longer than WIDTH. Each part is padded
    with one further variable, which is in every set, and is packed into one number."""

    def __init__(self, table: StatementTable) -> None:
        self._size, self._cases = len(table.names), 0
        a, b, given = (_packed(part, self._size) for part in table.parts)
        self._parts = np.stack([given, a, b], axis=1)
        of_a, of_b = table.a.owners(), table.b.owners()
        order, self._ends = _grouped(np.concatenate([table.a.members, table.b.members]), self._size)
        # For each variable, the conditions and the other side of each premise with it on a side.
        self._conditions = np.concatenate([given[of_a], given[of_b]]).take(order)
        self._opposites = np.concatenate([b[of_a], a[of_b]]).take(order)
        self._first_conditions = _unpacked(given)[:, 0].astype(np.intp)

    def _with_on_a_side(self, packed: Packed, *variables: int) -> Ints:
        own = [packed[self._ends[variable] : self._ends[variable + 1]] for variable in variables]
        return _unpacked(np.concatenate(own)).astype(np.intp)

    def proves(self, question: Sides) -> bool:
        """Whether it finds the question's lattice covered. If not, it may still be."""
        a, b, given = question
        if len(a) * len(b) > _MOST_CASES:
            return False
        self._cases = 0
        settled = np.zeros(self._size + 1, bool)
        settled[[*given, self._size]] = True
        for x in a:
            inside = settled.copy()
            for y in b:
                conditions = self._with_on_a_side(self._conditions, x, y)
                opposites = self._with_on_a_side(self._opposites, x, y)
                if y not in opposites or not self._refutes(
                    inside.copy(), x, y, conditions, opposites
                ):
                    return False
                # What cannot be outside is inside, for all the cases that are left.
                inside[y] = True
            settled[x] = True
        return True

    def _refutes(self, inside: Bools, x: int, y: int, conditions: Ints, opposites: Ints) -> bool:
        """Whether no uncovered set holds `inside`, and neither x nor y."""
        self._cases += 1
        fired = 0
        while not (inside[x] or inside[y]):
            (active,) = _are_inside(inside, conditions).nonzero()
            if len(active) == fired:
                return self._refutes_both_cases(inside, x, y, conditions, opposites)
            fired = len(active)
            inside[opposites.take(active, axis=0)] = True
        return True

    def _refutes_both_cases(
        self, inside: Bools, x: int, y: int, conditions: Ints, opposites: Ints
    ) -> bool:
        if self._cases > _MOST_CASES:
            return False
        (rows,) = inside.take(self._first_conditions).nonzero()
        parts = _unpacked(self._parts.take(rows, axis=0)).reshape(-1, 3, WIDTH)
        parts = parts[_are_inside(inside, parts[:, 0])]
        # The more that each case adds, the sooner it ends.
        gains = (~inside.take(parts[:, 1:])).sum(axis=2).min(axis=1)
        if not gains.any():
            return False
        for side in parts[gains.argmax(), 1:]:
            case = inside.copy()
            case[side] = True
            if not self._refutes(case, x, y, conditions, opposites):
                return False
        return True


def _are_inside(inside: Bools, sets: Ints) -> Bools:
    return np.asarray(inside.take(sets).view(np.uint32).ravel() == _ALL_FOUR)


def _packed(part: Sets, padding: int) -> Packed:
    matrix = np.full((len(part.sizes), WIDTH), padding, np.int16)
    matrix[np.arange(WIDTH) < part.sizes[:, None]] = part.members
    return matrix.view(np.uint64).ravel()


def _unpacked(packed: Packed) -> Ints:
    return packed.view(np.int16).reshape(-1, WIDTH)


def _grouped(variables: Ints, size: int) -> tuple[Ints, list[int]]:
    """The order that groups them, and where each variable's group starts."""
    order = np.argsort(variables.astype(np.int16), kind="stable")
    return order, [0, *np.bincount(variables, minlength=size).cumsum().tolist()]
