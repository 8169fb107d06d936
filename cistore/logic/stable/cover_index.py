"""Which of many statements hold a given set in their lattice.

With O the variables outside U, a statement's lattice holds U exactly when O meets both of its
sides and misses its conditioning set. A bitset over the statements for each variable and part
answers that with three unions.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from cistore.logic.stable.encoding import Sides
from cistore.model.arrays import Bools, Ints
from cistore.model.table import Sets, StatementTable

Bitset = NDArray[np.uint64]

# Past this many bits a part (256 MB), the members are scanned for each set instead.
_MOST_INDEX_BITS = 2**31
# The index is built from boolean matrices of about this size (4 MB), to bound the memory.
_CELLS_AT_ONCE = 2**22
# A quick look takes only so many variables and statements.
_FIRST_OUTSIDE, _FIRST_OF_A_SIDE, _MOST_CANDIDATES = 64, 6, 50


def bitset(chosen: Bools) -> Bitset:
    """Pack the last axis into 64-bit words."""
    packed = np.packbits(chosen, axis=-1, bitorder="little")
    word_count = (packed.shape[-1] + 7) // 8
    words = np.zeros((*packed.shape[:-1], word_count * 8), np.uint8)
    words[..., : packed.shape[-1]] = packed
    return words.view(np.uint64)


def set_bit(words: Bitset, row: int, value: bool) -> None:
    """Put a row into the bitset, or take it out, in place."""
    word = int(words[row >> 6])
    bit = 1 << (row & 63)
    words[row >> 6] = word | bit if value else word & ~bit


def has_bit(words: Bitset, row: int) -> bool:
    """Whether the row is in the bitset."""
    return bool(int(words[row >> 6]) >> (row & 63) & 1)


def rows_of(words: Bitset) -> Ints:
    """The rows whose bit is set, in ascending order."""
    return np.unpackbits(words.view(np.uint8), bitorder="little").view(bool).nonzero()[0]


class CoverIndex:
    """Looks up a table's statements by the variables that their parts meet."""

    def __init__(self, table: StatementTable) -> None:
        self.table = table
        self._bits: Bitset | None = None
        if len(table) * len(table.names) <= _MOST_INDEX_BITS:
            self._bits = np.stack([self._by_variable(part) for part in table.parts], axis=1)

    def _by_variable(self, part: Sets) -> Bitset:
        size = len(self.table.names)
        # A multiple of 64 statements, so that the blocks join at whole words.
        step = max(1, _CELLS_AT_ONCE // max(size, 1) // 64) * 64
        blocks = []
        for start in range(0, max(len(self.table), 1), step):
            block = part.between(start, start + step)
            matrix = np.zeros((size, len(block.sizes)), bool)
            matrix[block.members, block.owners()] = True
            blocks.append(bitset(matrix))
        return np.concatenate(blocks, axis=1)

    def _meeting(self, variables: Bools) -> Bitset:
        """For each part, the statements in which it has one of the variables."""
        if self._bits is None:
            return bitset(np.stack([part.count_in(variables) > 0 for part in self.table.parts]))
        met: Bitset = np.bitwise_or.reduce(self._bits[variables], axis=0)
        return met

    def covering(self, outside: Bools) -> Bitset:
        """The statements whose lattice holds the set of all variables but those `outside`."""
        a, b, given = self._meeting(outside)
        words: Bitset = a & b & ~given
        return words

    def rules_out_all(self, outside: Bools) -> bool:
        """Whether each statement's conditioning set has one of the first variables `outside`, so
        that none covers the set. Of long statements, a few variables show that."""
        if self._bits is None:
            return False
        met = np.bitwise_or.reduce(self._bits[np.flatnonzero(outside)[:_FIRST_OUTSIDE], 2], axis=0)
        return int(np.bitwise_count(met).sum()) == len(self.table)

    def containing(self, question: Sides) -> Iterator[int]:
        """The statements of which the question is a weaker form, by decomposition and by
        observing more."""
        if self._bits is None:
            return
        a, b, given = question
        first, second = (
            np.bitwise_and.reduce(self._bits[side[:_FIRST_OF_A_SIDE], :2], axis=0)
            for side in (a, b)
        )
        words = first[0] & second[1] | first[1] & second[0]
        for row in rows_of(words)[:_MOST_CANDIDATES].tolist() if words.any() else ():
            left, right, conditions = map(set, self.table.sets(row))
            has_sides = (left >= {*a} and right >= {*b}) or (left >= {*b} and right >= {*a})
            if has_sides and conditions.issubset(given):
                yield row

    def relating(self, variables: Bools) -> Ints:
        """The statements with one of the variables on each side."""
        a, b, _ = self._meeting(variables)
        return rows_of(a & b)
