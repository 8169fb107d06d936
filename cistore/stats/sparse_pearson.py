"""The p-value of Pearson's statistic in sparse tables, under permutation within strata."""

from collections.abc import Sequence

import numpy as np

from cistore.model.arrays import Floats
from cistore.stats.strata import Stack

# Above this, the gamma distribution's p is close enough. Below, its tail is too thin.
_CONFIRM_BELOW = 0.2
_MOST_DRAWS, _DRAWS_AT_ONCE = 5_000, 250
# Besag and Clifford (1991): stopping after this many larger values keeps the p-value exact.
_ENOUGH_LARGER = 50
# With more cells than this, drawing is slow, and their sum is close to its limit.
_MOST_CELLS_DRAWN = 20_000
_MOST_CASES_DRAWN = 10**9


def pearson_p(stacks: Sequence[Stack]) -> float:
    """The p-value of the one statement that these informative strata belong to."""
    from scipy.special import gammaincc

    observed = sum(float(stack.pearson.sum()) for stack in stacks)
    mean = sum(float(stack.pearson_mean.sum()) for stack in stacks)
    variance = sum(float(_variance(stack).sum()) for stack in stacks)
    if variance <= 1e-9:
        return 1.0
    p = float(gammaincc(mean**2 / variance, observed * mean / variance))
    cells = sum(int(stack.df.sum()) for stack in stacks)
    cases = sum(float(stack.cases.sum()) for stack in stacks)
    if p > _CONFIRM_BELOW or cells > _MOST_CELLS_DRAWN or cases >= _MOST_CASES_DRAWN:
        return p
    generator, larger = np.random.default_rng(0), 0
    for draws in range(_DRAWS_AT_ONCE, _MOST_DRAWS + 1, _DRAWS_AT_ONCE):
        drawn = sum(_drawn(stack, generator) for stack in stacks)
        larger += int(np.count_nonzero(drawn >= observed * (1 - 1e-9)))
        if larger >= _ENOUGH_LARGER:
            return larger / draws
    return (larger + 1) / (_MOST_DRAWS + 1) if larger else min(p, 1 / (_MOST_DRAWS + 1))


def _variance(stack: Stack) -> Floats:
    """Exactly, after Haldane (1940) and Dawson (1954)."""
    n, r, c = stack.cases, stack.height, stack.width
    rows, columns = stack.reciprocal_sums()
    nu, mu = (r - 1) * (n - r) / (n - 1), (c - 1) * (n - c) / (n - 1)
    s, t = (rows - r**2) / (n - 2), (columns - c**2) / (n - 2)
    # Three cases have nu = s, and so no first term.
    return np.asarray(2 * n / np.maximum(n - 3, 1) * (nu - s) * (mu - t) + n**2 / (n - 1) * s * t)


def _drawn(stack: Stack, generator: np.random.Generator) -> Floats:
    """The statistic, summed over the strata, for tables drawn cell by cell with these margins."""
    shape = (_DRAWS_AT_ONCE, len(stack.cases))
    unplaced = [np.broadcast_to(total, shape).astype(np.int64) for total in stack.columns]
    weights = np.divide(1, stack.expected, np.zeros_like(stack.expected), where=stack.expected > 0)
    squares = np.zeros(shape)
    for total, row_weights in zip(stack.rows, weights, strict=True):
        left, later = np.broadcast_to(total, shape).astype(np.int64), sum(unplaced)
        for column, weight in zip(unplaced, row_weights, strict=True):
            later = later - column
            count = generator.hypergeometric(column, later, left)
            squares += weight * count.astype(float) ** 2
            column -= count
            left -= count
    return np.asarray((squares - stack.cases).sum(axis=1))
