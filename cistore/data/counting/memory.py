"""Contingency tables. A large one is given as its non-empty cells, so memory follows the rows."""

import math
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache

import numpy as np

from cistore.data.counting.source import MOST_WHOLE_CELLS, Cells, Context
from cistore.model import limits
from cistore.model.arrays import Bools, Floats, Ints
from cistore.model.dataset import MISSING, Dataset, Measure, WeightKind

_TABLES_KEPT = 2**13
_BYTES_KEPT = 2**29
# Picking out rows costs more for each than a plain pass over all of them.
_MOST_UNCOMMON = 0.65

_ones = lru_cache(np.ones)


class Counts:
    """The DataSource of a data set in memory."""

    is_all_at_hand = True

    def __init__(self, dataset: Dataset) -> None:
        self.dataset, self.states, self.weight_kind = dataset, dataset.states, dataset.weight_kind
        self._weights = dataset.case_weights
        self.cases = float(len(dataset) if self._weights is None else self._weights.sum())
        self.sizes = {name: len(states) for name, states in dataset.states.items()}
        self._incomplete = {name for name, codes in dataset.codes.items() if codes.min() == MISSING}
        self._commonest, self._uncommon = {}, {}
        for name, codes in dataset.codes.items():
            rows = np.bincount(codes + 1, minlength=2)[1:]
            self._commonest[name] = int(rows.argmax())
            self._uncommon[name] = len(codes) - int(rows.max())
        self._sizes_with_gaps = {v: n + (v in self._incomplete) for v, n in self.sizes.items()}
        # Only whole numbers can be subtracted exactly.
        is_whole = self._weights is None or not (self._weights % 1).any()
        most = _MOST_UNCOMMON * len(dataset)
        self._skewed = {name for name, rows in self._uncommon.items() if is_whole and rows <= most}
        # The last variable of a table is the one that is most often in one state.
        order = sorted(self.sizes, key=lambda name: (-self._uncommon[name], name))
        self._place = {name: place for place, name in enumerate(order)}
        self._table = lru_cache(_TABLES_KEPT)(self._count)
        self._rows_apart = lru_cache(None)(self._find_rows_apart)
        self._codes_apart = lru_cache(_BYTES_KEPT // len(dataset))(self._find_codes_apart)

    def release(self) -> None:
        """Free what is kept now. The caches refer to this object, so it would otherwise linger."""
        for kept in (self._table, self._rows_apart, self._codes_apart):
            kept.cache_clear()
        del self.dataset

    def prepare(self, families: Iterable[Collection[str]]) -> None:
        """Any table is counted in a moment."""

    def source_for(self, names: Collection[str], needs_rows: bool = False) -> "Counts":
        """Always itself, as it has all the rows."""
        return self

    def measure(self, name: str) -> Measure:
        return self.dataset.measure(name)

    def sample(self) -> Dataset:
        """The whole data set."""
        return self.dataset

    def rows_in(self, context: Context) -> float:
        """The cases in the context, or the rows if they have sampling weights."""
        if not context:
            return self.dataset.cases
        if self.weight_kind == WeightKind.COUNT:
            return float(self.cells([], context).counts.sum())
        matches = [self.dataset.codes[name] == state for name, state in context]
        return float(np.count_nonzero(np.all(matches, axis=0)))

    def table(self, names: Sequence[str]) -> Floats:
        """The whole table, with an axis for each variable. Incomplete rows are left out."""
        order = sorted(names, key=self._place.__getitem__)
        table = self._table(tuple(order))
        if self._incomplete:
            table = table[tuple(slice(self.sizes[name]) for name in order)]
        return table.transpose([order.index(name) for name in names])

    def filled_cells(self, names: Sequence[str]) -> tuple[Floats, int]:
        """The counts that are not zero, in any order, and the number of all cells."""
        cells = math.prod([self.sizes[name] for name in names])
        if cells > MOST_WHOLE_CELLS or self._incomplete:
            return self.cells([names]).counts, cells
        table = self._table(tuple(sorted(names, key=self._place.__getitem__)))
        return table[table > 0], cells

    def _count(self, names: tuple[str, ...]) -> Floats:
        """The table in which a missing value is one more state.

        Where the last variable is mostly in one state, only the other rows are counted, and that
        state gets what they leave of the table without it, which is often at hand.
        """
        if not names:
            return np.array(self.cases)
        shape, last, weights = (
            [self._sizes_with_gaps[name] for name in names],
            names[-1],
            self._weights,
        )
        if last in self._skewed:
            columns = [self._codes_apart(name, last) for name in names]
            weights = None if weights is None else weights[self._rows_apart(last)]
        else:
            columns = [self._codes(name) for name in names]
        counts = np.bincount(self._keys(columns, shape), weights, math.prod(shape))
        table = counts.astype(np.float64).reshape(shape)
        if last in self._skewed:
            table[..., self._commonest[last]] = self._table(names[:-1]) - table.dot(
                _ones(shape[-1])
            )
        return table

    def _codes(self, name: str) -> Ints:
        codes = self.dataset.codes[name]
        if name not in self._incomplete:
            return codes
        return np.where(codes == MISSING, self.sizes[name], codes)

    def _find_rows_apart(self, name: str) -> Ints:
        return np.flatnonzero(self.dataset.codes[name] != self._commonest[name]).astype(np.int32)

    def _find_codes_apart(self, name: str, skewed: str) -> Ints:
        return self._codes(name).take(self._rows_apart(skewed))

    def _keys(self, columns: Sequence[Ints], shape: Sequence[int]) -> Ints:
        if not columns:
            return np.zeros(len(self.dataset), np.int16)
        keys: Ints = columns[0].astype(np.int16 if math.prod(shape) < 2**15 else np.int64)
        for codes, size in zip(columns[1:], shape[1:], strict=True):
            keys *= size
            keys += codes
        return keys

    def cells(self, groups: Sequence[Sequence[str]], context: Context = ()) -> Cells:
        """The table with an axis for each group of variables, of the rows in the context.

        An axis with far more combinations than there are rows keeps only those that occur.
        """
        shape = [math.prod([self.sizes[name] for name in group]) for group in groups]
        names = [name for group in groups for name in group]
        if not context and math.prod(shape) <= MOST_WHOLE_CELLS:
            flat = self.table(names).ravel()
            places = flat.nonzero()[0]
            return Cells(places, flat[places], shape)
        chosen: Bools | None = None
        for name, state in context:
            matches = self.dataset.codes[name] == state
            chosen = matches if chosen is None else chosen & matches
        for name in self._incomplete.intersection(names):
            known = self.dataset.codes[name] != MISSING
            chosen = known if chosen is None else chosen & known
        if math.prod(shape) < 2**62:
            columns = [self.dataset.codes[name] for name in names]
            keys = self._keys(columns, [self.sizes[name] for name in names])
        else:
            axes = [self._occurring(group) for group in groups]
            shape = [int(axis.max()) + 1 for axis in axes]
            limits.require_at_most(math.prod(shape), 2**62, "combinations of states in one test")
            keys = np.ravel_multi_index(axes, shape)
        weights = self._weights
        if chosen is not None:
            keys, weights = keys[chosen], None if weights is None else weights[chosen]
        places, numbers = np.unique(keys, return_inverse=True)
        counts = np.bincount(numbers, weights).astype(np.float64)
        return Cells(places[counts > 0].astype(np.int64), np.compress(counts > 0, counts), shape)

    def _occurring(self, names: Sequence[str]) -> Ints:
        """A number for each row's combination of states, counting only those that occur."""
        keys: Ints = np.zeros(len(self.dataset), np.int64)
        for name in names:
            wider = keys * self.sizes[name] + self.dataset.codes[name]
            keys = np.unique(wider, return_inverse=True)[1]
        return keys
