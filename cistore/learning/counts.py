"""Contingency tables as their non-empty cells, so that memory follows the rows."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from cistore.model import limits
from cistore.model.arrays import Bools, Floats, Ints
from cistore.model.dataset import MISSING, Dataset

# Up to this many cells, counting the bits of a bitmap for each beats a pass over the rows.
_MOST_BITMAP_CELLS = 96
_WORDS_AT_ONCE = 2**12
_MOST_BITMAP_BYTES = 2**29
_SMALL = 2**16


def tally(keys: Ints, size: int, weights: Floats | None = None) -> tuple[Ints, Floats]:
    """The distinct keys that have any weight, in order, and their total weights."""
    if size <= max(_SMALL, len(keys)):
        totals = np.bincount(keys, weights)
        present = totals.nonzero()[0]
        return present, totals[present].astype(np.float64)
    distinct, places = np.unique(keys, return_inverse=True)
    totals = np.bincount(places, weights)
    return distinct[totals > 0], totals[totals > 0].astype(np.float64)


class Counts:
    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self.sizes = {name: len(states) for name, states in dataset.states.items()}
        self._incomplete = {name for name, codes in dataset.codes.items() if codes.min() == MISSING}
        self._bitmaps: dict[str, NDArray[np.uint64]] = {}
        bitmap_bytes = sum(min(size, _MOST_BITMAP_CELLS) for size in self.sizes.values())
        self._use_bitmaps = (
            dataset.weights is None and bitmap_bytes * len(dataset) // 8 <= _MOST_BITMAP_BYTES
        )

    def cells(
        self, groups: Sequence[Sequence[str]], chosen: Bools | None = None
    ) -> tuple[Ints, Floats, list[int]]:
        """The non-empty cells of the table with an axis for each group of variables, their counts,
        and the table's shape. Rows that are not `chosen`, or lack a value, are left out.

        An axis with far more combinations than there are rows keeps only those that occur.
        """
        shape = [math.prod(self.sizes[name] for name in group) for group in groups]
        names = [name for group in groups for name in group]
        if (
            self._use_bitmaps
            and chosen is None
            and names
            and math.prod(shape) <= _MOST_BITMAP_CELLS
        ):
            totals = self._count_bits(names)
            present = totals.nonzero()[0]
            return present, totals[present], shape
        for name in self._incomplete.intersection(names):
            known = self.dataset.codes[name] != MISSING
            chosen = known if chosen is None else chosen & known
        if math.prod(shape) < 2**62:
            keys, _ = self._keys(names)
        else:
            axes = [self._keys(group, compact=True) for group in groups]
            shape = [size for _, size in axes]
            limits.require_at_most(math.prod(shape), 2**62, "combinations of states in one test")
            keys = np.ravel_multi_index([keys for keys, _ in axes], shape)
        weights = self.dataset.weights
        if chosen is not None:
            keys, weights = keys[chosen], None if weights is None else weights[chosen]
        return *tally(keys, math.prod(shape), weights), shape

    def _keys(self, names: Sequence[str], compact: bool = False) -> tuple[Ints, int]:
        most = math.prod(self.sizes[name] for name in names)
        keys: Ints = np.zeros(len(self.dataset), np.int16 if most < 2**15 else np.int64)
        size = 1
        for name in names:
            keys *= self.sizes[name]
            keys += self.dataset.codes[name]
            size *= self.sizes[name]
            if compact:
                distinct, keys = np.unique(keys, return_inverse=True)
                size = len(distinct)
        return keys, size

    def _count_bits(self, names: Sequence[str]) -> Floats:
        bitmaps = [self._bitmap(name) for name in names]
        totals = np.zeros(math.prod(map(len, bitmaps)))
        for start in range(0, bitmaps[0].shape[1], _WORDS_AT_ONCE):
            words, *others = (bitmap[:, start : start + _WORDS_AT_ONCE] for bitmap in bitmaps)
            for other in others:
                words = (words[:, None] & other).reshape(-1, words.shape[1])
            totals += np.bitwise_count(words).sum(axis=1, dtype=np.uint32)
        return totals

    def _bitmap(self, name: str) -> NDArray[np.uint64]:
        if name not in self._bitmaps:
            codes = np.pad(
                self.dataset.codes[name], (0, -len(self.dataset) % 64), constant_values=-1
            )
            bits = [np.packbits(codes == state) for state in range(self.sizes[name])]
            self._bitmaps[name] = np.stack(bits).view(np.uint64)
        return self._bitmaps[name]

    def table(self, names: Sequence[str]) -> Floats:
        """The whole table of counts, with an axis for each variable."""
        cells, counts, (size,) = self.cells([names])
        table = np.zeros(size)
        table[cells] = counts
        return table.reshape([self.sizes[name] for name in names])
