"""The two-way tables of many statements, one for each state of the conditioning set.

Tables of one shape are stacked, whichever statements they belong to, so that the arithmetic is done
for all at once.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cistore.data.counting.source import MOST_WHOLE_CELLS, Cells, DataSource
from cistore.model import limits
from cistore.model.arrays import Bools, Floats, Ints
from cistore.model.statement import Statement
from cistore.stats.method import context_of

# Up to so many states, packing a side saves too little to be worth it.
_SMALL_SIDE = 4


class Stack:
    """`counts` has axes for rows, columns and strata. `owners` numbers each stratum's statement,
    and `strata` its state of the conditioning set. In each stratum, `row_states` and
    `column_states` number the sides' states. By default each row or column is that of its place."""

    def __init__(
        self, counts: Floats, owners: Ints, strata: Ints, states: tuple[Ints, Ints] | None = None
    ) -> None:
        self.counts, self.owners, self.strata = counts, owners, strata
        self.rows, self.columns = counts.sum(axis=1), counts.sum(axis=0)
        self.row_states, self.column_states = states or map(_places, (self.rows, self.columns))
        self.cases = self.rows.sum(axis=0)
        self.height, self.width = (self.rows > 0).sum(axis=0), (self.columns > 0).sum(axis=0)
        self.df = np.maximum(self.height - 1, 0) * np.maximum(self.width - 1, 0)

    def take(self, strata: Bools) -> "Stack":
        """Only these strata."""
        states = self.row_states[:, strata], self.column_states[:, strata]
        return Stack(self.counts[:, :, strata], self.owners[strata], self.strata[strata], states)

    def with_counts(self, counts: Floats) -> "Stack":
        """The same cells with other counts."""
        return Stack(counts, self.owners, self.strata, (self.row_states, self.column_states))

    @cached_property
    def expected(self) -> Floats:
        """Each cell's count under independence."""
        return np.asarray(self.rows[:, None] * (self.columns / np.maximum(self.cases, 1e-300)))

    @cached_property
    def _ratio(self) -> Floats:
        return np.divide(
            self.counts, self.expected, np.ones_like(self.counts), where=self.counts > 0
        )

    @cached_property
    def g(self) -> Floats:
        """Each stratum's likelihood-ratio statistic."""
        return np.asarray(2 * (self.counts * np.log(self._ratio)).sum(axis=(0, 1))).clip(0)

    @cached_property
    def pearson(self) -> Floats:
        """Each stratum's chi-square statistic."""
        return np.asarray((self.counts * (self._ratio - 1)).sum(axis=(0, 1))).clip(0)

    @cached_property
    def pearson_mean(self) -> Floats:
        """Under permutation within the stratum (Haldane 1940)."""
        return np.asarray(self.df * self.cases / np.maximum(self.cases - 1, 1))

    @cached_property
    def pearson_most(self) -> Floats:
        """What complete dependence would give."""
        return np.asarray(self.cases * np.maximum(np.minimum(self.height, self.width) - 1, 0))

    @cached_property
    def informative(self) -> Bools:
        """Where each case has a row or a column to itself, every arrangement is alike."""
        return np.asarray((self.df > 0) & (self.cases > np.maximum(self.height, self.width)))

    @cached_property
    def least_expected(self) -> Floats:
        """Among the cells whose row and column are not empty."""
        rarest = [np.where(m > 0, m, np.inf).min(axis=0) for m in (self.rows, self.columns)]
        return np.where(self.df > 0, rarest[0] * rarest[1] / np.maximum(self.cases, 1e-300), np.inf)

    def reciprocal_sums(self) -> tuple[Floats, Floats]:
        """The cases times the sum of the reciprocals of the row totals, and of the columns'."""
        rows, columns = (
            self.cases * np.divide(1, margin, np.zeros_like(margin), where=margin > 0).sum(axis=0)
            for margin in (self.rows, self.columns)
        )
        return rows, columns


def _places(margin: Floats) -> Ints:
    return np.broadcast_to(np.arange(len(margin))[:, None], margin.shape)


def stacks_of(source: DataSource, statements: Sequence[Statement]) -> list[Stack]:
    """The statements own the strata by their places in this list."""
    whole: defaultdict[tuple[int, ...], list[tuple[int, Floats]]] = defaultdict(list)
    sparse: list[_FilledCells] = []
    for owner, statement in enumerate(statements):
        groups = (statement.given, statement.a, statement.b)
        shape = [math.prod([len(source.states[name]) for name in group]) for group in groups]
        context = context_of(source, statement)
        fixed = math.prod([len(source.states[name]) for name, _ in context])
        if fixed * math.prod(shape) <= MOST_WHOLE_CELLS:
            table = source.table(
                [*(name for name, _ in context), *statement.given, *statement.a, *statement.b]
            )
            table = table[tuple([state for _, state in context])].reshape(shape)
            whole[table.shape[1:]].append((owner, table))
        elif len((cells := source.cells(groups, context)).places):
            sparse.append(_filled_cells(cells, owner))
    stacks = list(_stacks_by_shape(sparse)) if sparse else []
    for listed in whole.values():
        owners, tables = zip(*listed, strict=True)
        lengths = np.array([*map(len, tables)])
        strata = np.arange(lengths.sum()) - np.repeat(lengths.cumsum() - lengths, lengths)
        counts = np.ascontiguousarray(np.concatenate(tables).transpose(1, 2, 0))
        stacks.append(Stack(counts, np.repeat(owners, lengths), strata))
    return stacks


class _FilledCells(NamedTuple):
    """Cells that are not empty. Each has its statement, its stratum and that stratum's shape, and
    its place and states in the stratum. Those of one stratum are together."""

    counts: Floats
    owners: Ints
    strata: Ints
    heights: Ints
    widths: Ints
    rows: Ints
    columns: Ints
    row_states: Ints
    column_states: Ints


def _filled_cells(cells: Cells, owner: int) -> _FilledCells:
    """Only the strata that occur are kept. So are only the rows and columns that occur in each,
    unless a side is small: then its states keep their places."""
    _, height, width = cells.shape
    strata = cells.places // (height * width)
    stratum = np.diff(strata, prepend=strata[0]).astype(bool).cumsum()
    row_states = _compact(cells.places // width % height, height)
    column_states = _compact(cells.places % width, width)
    rows, heights = _places_in_strata(stratum, row_states, height)
    columns, widths = _places_in_strata(stratum, column_states, width)
    limits.require_at_most(
        int(heights @ widths), limits.TEST_CELLS, "combinations of states in one test"
    )
    owners, shapes = np.full(len(strata), owner), (heights[stratum], widths[stratum])
    return _FilledCells(
        cells.counts, owners, strata, *shapes, rows, columns, row_states, column_states
    )


def _stacks_by_shape(parts: Sequence[_FilledCells]) -> Iterator[Stack]:
    every = _FilledCells(*map(np.concatenate, zip(*parts, strict=True)))
    shapes = every.heights * (every.widths.max() + 1) + every.widths
    order = np.argsort(shapes.astype(np.min_scalar_type(shapes.max())), kind="stable")
    for chosen in np.split(order, np.flatnonzero(np.diff(shapes[order])) + 1):
        cells = _FilledCells._make(own.take(chosen) for own in every)
        is_first = (np.diff(cells.owners, prepend=-1) | np.diff(cells.strata, prepend=-1)) != 0
        places = is_first.cumsum() - 1
        counts = np.zeros((cells.heights[0], cells.widths[0], places[-1] + 1))
        counts[cells.rows, cells.columns, places] = cells.counts
        states = np.zeros_like(counts[:, 0], np.int64), np.zeros_like(counts[0], np.int64)
        states[0][cells.rows, places] = cells.row_states
        states[1][cells.columns, places] = cells.column_states
        yield Stack(counts, cells.owners[is_first], cells.strata[is_first], states)


def _compact(states: Ints, size: int) -> Ints:
    """A set of variables may have far more states than occur, and then only those are numbered."""
    return states if size <= limits.STATES else np.unique(states, return_inverse=True)[1]


def _places_in_strata(stratum: Ints, states: Ints, size: int) -> tuple[Ints, Ints]:
    """Each cell's place among the states of its stratum, in their order, and how many those are."""
    if size <= _SMALL_SIDE:
        return states, np.full(stratum[-1] + 1, size)
    span = int(states.max()) + 1
    keys, places = np.unique(stratum * span + states, return_inverse=True)
    sizes = np.bincount(keys // span)
    return places - (sizes.cumsum() - sizes)[stratum], sizes


def total(stacks: Sequence[Stack], values: Sequence[Floats | Ints | Bools], owners: int) -> Floats:
    """For each statement, the sum over its strata of a value that each stack has for them."""
    sums = np.zeros(owners)
    for stack, own in zip(stacks, values, strict=True):
        sums += np.bincount(stack.owners, own, owners)
    return sums


def state_totals(stacks: Sequence[Stack], owners: int) -> tuple[Floats, Floats]:
    """For each statement, the cases in each state of its first side, and of its second."""

    def summed(margins: Sequence[Floats], states: Sequence[Ints]) -> Floats:
        span = 1 + max((int(own.max()) for own in states), default=0)
        sums = np.zeros(owners * span)
        for stack, margin, own in zip(stacks, margins, states, strict=True):
            sums += np.bincount((stack.owners * span + own).ravel(), margin.ravel(), len(sums))
        return sums.reshape(owners, span)

    return (
        summed([s.rows for s in stacks], [s.row_states for s in stacks]),
        summed([s.columns for s in stacks], [s.column_states for s in stacks]),
    )
