"""The DataSource of data that stays where it is: tables that an engine counted, and a sample."""

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import accumulate

import numpy as np

from cistore.data.counting.engine import Batch, Engine
from cistore.data.counting.memory import Counts
from cistore.data.counting.source import Cells, Context, DataSource
from cistore.errors import SourceError
from cistore.model.arrays import Floats
from cistore.model.dataset import Dataset, Measure, WeightKind
from cistore.model.remote import CountedTables, Remote
from cistore.progress import report
from cistore.usage import option

# A larger table is sparse, and is tested on the sample.
_MOST_CELLS_A_TABLE = 2**20
# 128 MB of counts.
_MOST_CELLS_A_PASS = 2**24


class InPlace:
    """`tables` are those counted so far, to which it adds. The methods are those of DataSource."""

    weight_kind = WeightKind.COUNT

    def __init__(
        self, sample: Counts, remote: Remote, tables: CountedTables, connect: Callable[[], Engine]
    ) -> None:
        self._sample, self._remote, self._connect = sample, remote, connect
        self.states, self.tables = sample.states, tables
        self.is_all_at_hand = len(sample.dataset) == remote.rows

    @property
    def cases(self) -> float:
        """The source's rows, or the sum of its column of counts."""
        return float(self.table([]).sum()) if self._remote.weight else self._remote.rows

    def measure(self, name: str) -> Measure:
        return self._sample.measure(name)

    def sample(self) -> Dataset:
        """The rows that were drawn from the source when it was loaded."""
        return self._sample.dataset

    def source_for(self, names: Collection[str], needs_rows: bool = False) -> DataSource:
        """The sample if rows are needed or the table would be too large, and otherwise itself."""
        return self._sample if needs_rows or self._size(names) > _MOST_CELLS_A_TABLE else self

    def _size(self, names: Collection[str]) -> int:
        return math.prod(len(self.states[name]) + 1 for name in names)

    def _holder(self, names: Collection[str]) -> tuple[str, ...] | None:
        if (key := tuple(sorted(names))) in self.tables:
            return key
        return next((other for other in self.tables if set(other).issuperset(names)), None)

    def prepare(self, families: Iterable[Collection[str]]) -> None:
        """Count the tables that no counted one contains, in as few passes as memory allows."""
        keys = dict.fromkeys(tuple(sorted(set(names))) for names in families)
        waiting = [key for key in keys if self._holder(key) is None]
        while waiting:
            cells = accumulate(map(self._size, waiting))
            fitting = max(sum(total <= _MOST_CELLS_A_PASS for total in cells), 1)
            now, waiting = waiting[:fitting], waiting[fitting:]
            self._count([key for key in now if key])

    def has_same_rows(self) -> bool:
        """Whether the source has the rows that were first counted. It takes a pass."""
        return self._count_if_unchanged([])

    def _count(self, keys: Sequence[tuple[str, ...]]) -> None:
        if not self._count_if_unchanged(keys):
            raise SourceError(
                f"{self._remote.address} has changed since it was loaded, and old counts must not "
                f"be mixed with new ones. Load it under another name, or with "
                f"{option('replace', True)}, which discards all that was typed, learned and tested."
            )

    def _count_if_unchanged(self, keys: Sequence[tuple[str, ...]]) -> bool:
        remote, place = self._remote, {name: i for i, name in enumerate(self._remote.codings)}
        tables = [[place[name] for name in key] for key in keys]
        report("Counting all rows")
        batch = Batch(list(remote.codings.values()), tables, remote.weight)
        *counted, checksum = self._connect().count(batch)
        if checksum[-1] or not np.array_equal(checksum, self.tables.get((), checksum)):
            return False
        # A store of format 2 may have no checksum yet.
        if not remote.weight and checksum.sum() != remote.rows:
            return False
        self.tables[()] = checksum
        self.tables.update(zip(keys, counted, strict=True))
        return True

    def _with_gaps(self, names: Sequence[str]) -> Floats:
        self.prepare([names])
        key = self._holder(names) or ()
        if not key:
            return np.asarray(self.tables[()].sum())
        table = self.tables[key].reshape([len(self.states[name]) + 1 for name in key])
        asked = np.moveaxis(table, [key.index(name) for name in names], range(len(names)))
        return np.asarray(asked.sum(axis=tuple(range(len(names), len(key)))))

    def table(self, names: Sequence[str]) -> Floats:
        """It is summed from a counted table if one contains it, and otherwise takes a pass."""
        return np.asarray(self._with_gaps(names)[tuple(slice(-1) for _ in names)])

    def rows_in(self, context: Context) -> float:
        if not context:
            return self.cases
        return float(self.table([name for name, _ in context])[tuple(k for _, k in context)])

    def cells(self, groups: Sequence[Sequence[str]], context: Context = ()) -> Cells:
        names = [*(name for name, _ in context), *(name for group in groups for name in group)]
        flat = self.table(names)[tuple(state for _, state in context)].ravel()
        shape = [math.prod(len(self.states[name]) for name in group) for group in groups]
        return Cells(flat.nonzero()[0], flat[flat > 0], shape)
