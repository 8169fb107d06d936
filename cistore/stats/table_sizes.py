"""Signed sizes from counts, pooled over the strata: the odds ratio, and the correlation."""

from collections.abc import Sequence

import numpy as np

from cistore.model.arrays import Bools, Floats
from cistore.model.findings import Estimate
from cistore.stats import intervals
from cistore.stats.strata import Stack, total

# Haldane's, for each cell of a table in which one is empty.
_ADDED_CASES = 0.5


def odds_ratios(stacks: Sequence[Stack], totals: tuple[Floats, Floats]) -> list[Estimate | None]:
    """For each statement, Mantel and Haenszel's (1959), with the variance of Robins, Breslow and
    Greenland (1986). None if no stratum has a say.

    `totals` are the `state_totals`. A side with more than two states is cut in two: its commonest
    states, with about half of the cases, against the rest.
    """
    size = len(totals[0])
    if not stacks:
        return [None] * size
    of_rows, of_columns = map(_second_half, totals)
    cells = np.hstack([_two_by_two(stack, of_rows, of_columns) for stack in stacks])
    owners = np.concatenate([stack.owners for stack in stacks])
    neither, only_second, only_first, both = cells
    has_say = (neither * both > 0) | (only_first * only_second > 0)
    cells, owners = cells[:, has_say], owners[has_say]

    def summed(values: Floats) -> Floats:
        return np.asarray(np.bincount(owners, values, size), float)

    strata = np.bincount(owners, minlength=size)
    has_empty_cell = summed(cells[0] * cells[3]) * summed(cells[1] * cells[2]) == 0
    cells = cells + (has_empty_cell * _ADDED_CASES / np.maximum(strata, 1))[owners]
    neither, only_second, only_first, both = cells
    cases = cells.sum(axis=0)
    alike, unlike = neither * both / cases, only_first * only_second / cases
    share_alike = (neither + both) / cases
    above, below = (np.maximum(summed(values), 1e-100) for values in (alike, unlike))
    shares = alike / above[owners] + unlike / below[owners]
    weights = share_alike / above[owners] + (1 - share_alike) / below[owners]
    errors = np.sqrt(summed(shares * weights) / 2)
    return [
        intervals.odds_ratio(logarithm, error) if count else None
        for logarithm, error, count in zip(
            np.log(above / below).tolist(), errors.tolist(), strata.tolist(), strict=True
        )
    ]


def _second_half(totals: Floats) -> Bools:
    """For each statement, the states of one half. The first state that occurs is in the other."""
    order = np.argsort(-totals, axis=1, kind="stable")
    ranked = np.take_along_axis(totals, order, axis=1)
    is_rarer = np.zeros(totals.shape, bool)
    middles = ranked.cumsum(axis=1) - ranked / 2
    np.put_along_axis(is_rarer, order, middles > totals.sum(axis=1, keepdims=True) / 2, axis=1)
    first = (totals > 0).argmax(axis=1, keepdims=True)
    return np.asarray(is_rarer ^ np.take_along_axis(is_rarer, first, axis=1))


def _two_by_two(stack: Stack, of_rows: Bools, of_columns: Bools) -> Floats:
    """Each stratum's four cells, row by row."""
    rows, columns = (
        of_rows[stack.owners, stack.row_states],
        of_columns[stack.owners, stack.column_states],
    )
    second_row = (stack.counts * rows[:, None]).sum(axis=0)
    halves = (stack.columns - second_row, second_row)
    return np.array([(row * own).sum(axis=0) for row in halves for own in (~columns, columns)])


def correlations(stacks: Sequence[Stack], size: int) -> list[Estimate | None]:
    """For each statement, that of the places of its sides' states, less their means in each
    stratum. Its variance is that of its influence function, and at least the normal one."""
    if not stacks:
        return [None] * size
    sums = (total(stacks, own, size) for own in zip(*map(_moments, stacks), strict=True))
    free, aa, ab, bb, a4, a3b, a2b2, ab3, b4 = sums
    varies = (aa > 1e-9) & (bb > 1e-9) & (free > 2)
    aa, bb = np.where(varies, aa, 1), np.where(varies, bb, 1)
    r = ab / np.sqrt(aa * bb)
    variance = (
        a2b2 / (aa * bb) * (1 + r**2 / 2)
        - r * (a3b / aa + ab3 / bb) / np.sqrt(aa * bb)
        + r**2 / 4 * (a4 / aa**2 + b4 / bb**2)
    )
    errors = np.sqrt(np.maximum(variance * free, (1 - r**2) ** 2) / np.maximum(free - 1, 1))
    columns = (r.tolist(), errors.tolist(), (free - 1).tolist(), varies.tolist())
    return [
        intervals.correlation(value, error, df) if is_known else None
        for value, error, df, is_known in zip(*columns, strict=True)
    ]


def _moments(stack: Stack) -> list[Floats]:
    """Each stratum's cases but one, and its sums of the products of degree two and four."""
    cases = np.maximum(stack.cases, 1)
    a = stack.row_states - (stack.row_states * stack.rows).sum(axis=0) / cases
    b = stack.column_states - (stack.column_states * stack.columns).sum(axis=0) / cases

    def sums(degree: int) -> list[Floats]:
        return [
            np.einsum("is,ijs,js->s", a ** (degree - power), stack.counts, b**power)
            for power in range(degree + 1)
        ]

    # Taking out a small stratum's means shrinks the spread of its products.
    shrinkage = cases / np.maximum(cases - 1, 1)
    return [cases - 1, *sums(2), *(own * shrinkage for own in sums(4))]
