"""The p-value of G in sparse tables, from its distribution under permutation within strata.

G of a table is exactly the sum of G over (r - 1)(c - 1) two-by-two tables, each of which sets one
cell against those above it and to its left (Lancaster 1949). Given the pieces around it, each is
hypergeometric, so its cumulants can be summed exactly. The p-value is read from the shifted gamma
distribution with the first three.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cistore.model.arrays import Floats, Ints
from cistore.stats.strata import Stack

# A piece whose least expected count is below the first number is summed over the second's values.
_WINDOWS = ((0.1, 6), (2.0, 14), (10.0, 32))
_PIECES_AT_ONCE = 2**15
_ROUNDING = 1e-7
# With the variance of five degrees of freedom, no one piece makes the tail.
_SMOOTH_VARIANCE = 10


class Pieces(NamedTuple):
    """Two-by-two tables, each by its smaller row total, its smaller column total and its cases."""

    row: Floats
    column: Floats
    cases: Floats
    owners: Ints

    def take(self, chosen: Ints) -> "Pieces":
        return Pieces(
            self.row[chosen], self.column[chosen], self.cases[chosen], self.owners[chosen]
        )


def sparse_p(stacks: Sequence[Stack], g: Floats) -> tuple[Floats, Floats]:
    """For each statement, the p-value of its G, and the least p-value that its margins allow."""
    from scipy.special import gammaincc

    pieces, size = _pieces(stacks), len(g)
    expected = pieces.row * pieces.column / pieces.cases
    window = np.searchsorted([most for most, _ in _WINDOWS], expected, "right")
    large = pieces.take(np.flatnonzero(window == len(_WINDOWS)))
    scale = _williams(large)
    # The rows are the three cumulants, the least value, and the log of the least p-value.
    sums = np.zeros((5, size))
    for row, values in zip(sums, (scale, 2 * scale**2, 8 * scale**3), strict=False):
        row += np.bincount(large.owners, values, size)
    sums[4, large.owners] = -np.inf
    small = []
    for number, (_, width) in enumerate(_WINDOWS):
        chosen = np.flatnonzero(window == number)
        for start in range(0, len(chosen), _PIECES_AT_ONCE):
            some = pieces.take(chosen[start : start + _PIECES_AT_ONCE])
            small.append((some, width))
            for row, values in zip(sums, _summary(some, width), strict=True):
                row += np.bincount(some.owners, values, size)
    mean, variance, third, least, log_least_p = sums
    # Far out, G's tail falls as slowly as chi-square's, whatever its third cumulant suggests.
    spread = np.maximum(third / np.maximum(2 * variance, 1e-300), 2.0)
    shape = np.maximum(variance, 1e-300) / spread**2
    p = np.where(
        variance > _ROUNDING, gammaincc(shape, np.maximum(shape + (g - mean) / spread, 0)), 1
    )
    p = np.maximum(p, _reached_by_one_piece(small, g - least, variance))
    least_p = np.exp(log_least_p)
    return np.maximum(p, least_p), least_p


def _pieces(stacks: Sequence[Stack]) -> Pieces:
    columns: list[tuple[Floats, Floats, Floats, Ints]] = []
    for stack in stacks:
        sums = stack.counts.cumsum(axis=0).cumsum(axis=1)
        cases, above, left = sums[1:, 1:], sums[:-1, 1:], sums[1:, :-1]
        row, column = np.minimum(above, cases - above), np.minimum(left, cases - left)
        varied = (row > 0) & (column > 0)
        owners = np.broadcast_to(stack.owners, varied.shape)
        columns.append((row[varied], column[varied], cases[varied], owners[varied]))
    return Pieces(*map(np.concatenate, zip(*columns, strict=True)))


def _williams(pieces: Pieces) -> Floats:
    """How much G's mean exceeds 1 in a table with large counts (Williams 1976)."""
    row, column, cases, _ = pieces
    rows, columns = (cases**2 / (margin * (cases - margin)) - 1 for margin in (row, column))
    return np.asarray(1 + rows * columns / (6 * cases))


def _distribution(pieces: Pieces, width: int) -> tuple[Floats, Floats]:
    """For each count from 0 in the cell that expects least, its probability and the piece's G."""
    row, column, cases, _ = pieces
    count, corner = np.arange(width, dtype=float)[:, None], cases - row - column
    in_row, in_column = np.maximum(row - count, 0), np.maximum(column - count, 0)
    chances = np.ones((width, len(row)))
    steps = in_row * in_column / ((count + 1) * (corner + count + 1))
    np.cumprod(steps[:-1], axis=0, out=chances[1:])
    cells = sum(map(_x_log_x, (count, in_row, in_column, corner + count)))
    margins = sum(map(_x_log_x, (row, cases - row, column, cases - column)))
    return chances / chances.sum(axis=0), 2 * (cells + (_x_log_x(cases) - margins))


def _x_log_x(x: Floats) -> Floats:
    return np.asarray(x * np.log(np.maximum(x, 1)))


def _summary(pieces: Pieces, width: int) -> tuple[Floats, ...]:
    chances, g = _distribution(pieces, width)
    mean = (chances * g).sum(axis=0)
    weighted = chances * (g - mean) ** 2
    g_or_none = np.where(chances > 0, g, np.nan)
    extreme = (chances * (g >= np.fmax.reduce(g_or_none) - _ROUNDING)).sum(axis=0)
    # Beyond the window there are rarer counts still.
    is_whole = np.minimum(pieces.row, pieces.column) < width
    log_extreme = np.where(is_whole, np.log(np.maximum(extreme, 1e-300)), -np.inf)
    third = (weighted * (g - mean)).sum(axis=0)
    return mean, weighted.sum(axis=0), third, np.fmin.reduce(g_or_none), log_extreme


def _reached_by_one_piece(
    small: Sequence[tuple[Pieces, int]], excess: Floats, variance: Floats
) -> Floats:
    """The chance that one piece alone exceeds its least value by as much as G does. A smooth curve
    understates p where all of G comes from one coincidence of rare states."""
    log_none = np.zeros(len(excess))
    for pieces, width in small:
        few = pieces.take(np.flatnonzero(variance[pieces.owners] < _SMOOTH_VARIANCE))
        chances, g = _distribution(few, width)
        own = g - np.where(chances > 0, g, np.inf).min(axis=0)
        reaching = (chances * (own >= excess[few.owners] - _ROUNDING)).sum(axis=0)
        log_none += np.bincount(few.owners, np.log1p(-np.minimum(reaching, 1 - 1e-16)), len(excess))
    return -np.expm1(log_none)
