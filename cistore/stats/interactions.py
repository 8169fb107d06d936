"""The products of pairs of given variables that a regression needs.

All of them would be hundreds of columns. A pair's joint effect shows in the sums of the residuals
over its cells, and so does the amount by which adjusting for it would move the test. Pairs are left
out only while all of those together would move it by little. So the test keeps its level, whatever
the pairs' effects are. The choice looks at both sides, as in Belloni and others (2014).
"""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cistore.model.arrays import Floats, Ints
from cistore.stats.adjustment import Adjustment
from cistore.stats.features import Regressor, orthonormal, products

# Of each of two curves, so many polynomials are multiplied by the other's.
_PAIR_DEGREE = 4
# So few columns take less time than choosing among them.
_FEW_COLUMNS = 30
# To be judged, a number is cut into so many ranges.
_BINS = 6
# A pair that explains a side this surely is taken, as the noise that it leaves would cost power.
_LEVEL = 0.01
# In standard errors. A shift of this size takes a level of 2.5% to 3.0%.
_TOLERATED_SHIFT = 0.25
_Z_OF_A_SHARED_EFFECT = 2


def add_interactions(
    adjustment: Adjustment, sides: Sequence[Floats], weights: Floats | None, cases: float
) -> None:
    """Widen the adjustment for the features of the two `sides`, which are of so many `cases`."""
    smooth, groups = adjustment.smooth, _groups(adjustment)
    room = adjustment.room - adjustment.columns
    degree = max(2, round(adjustment.pieces**0.5))
    pairs = [*combinations(range(len(smooth) + len(groups)), 2)]
    if not adjustment.is_pooled:
        pairs = [pair for pair in pairs if pair[0] < len(smooth)]
    widths = [degree + 1] * len(smooth) + [len(group.distinct) - 1 for group in groups]
    if min(sum(widths[u] * widths[v] for u, v in pairs), room) > _FEW_COLUMNS:
        pairs = _needed(adjustment, groups, pairs, sides, weights, cases)
        room = adjustment.room_in_need - adjustment.columns
    blocks = []
    for block in _blocks(smooth, groups, pairs, degree):
        if len(block) <= room:
            blocks.append(block)
            room -= len(block)
    adjustment.widen(blocks)


def _groups(adjustment: Adjustment) -> Sequence[Regressor]:
    """The discrete variables, as one if their strata are few."""
    if 1 < len(adjustment.groups.distinct) <= adjustment.pieces:
        return [adjustment.groups]
    return adjustment.discrete


def _blocks(
    smooth: Sequence[Regressor],
    groups: Sequence[Regressor],
    pairs: Sequence[tuple[int, int]],
    degree: int,
) -> Iterator[Floats]:
    """The columns of the pairs, which are numbered from the first smooth one. The most needed
    come first."""
    count, variables = len(smooth), [*smooth, *groups]

    @cache
    def features(place: int) -> Floats:
        z = variables[place]
        if place >= count:
            return z.indicators()
        return np.concatenate([z.scores[None], z.polynomials(degree)[1:], z.standard[None]])

    slopes = [(u, v) for u, v in pairs if u < count <= v]
    yield from (products(features(u)[:1], features(v)) for u, v in slopes)
    yield from (products(features(u), features(v)) for u, v in pairs if u >= count)
    yield from (products(features(u)[1:], features(v)) for u, v in slopes)
    for u, v in pairs:
        if v < count:
            yield products(*(features(place)[:-1][:_PAIR_DEGREE] for place in (u, v)))[1:]


def _needed(
    adjustment: Adjustment,
    groups: Sequence[Regressor],
    pairs: Sequence[tuple[int, int]],
    sides: Sequence[Floats],
    weights: Floats | None,
    cases: float,
) -> list[tuple[int, int]]:
    """The surest first."""
    from scipy.special import chdtrc

    a, b = (orthonormal(adjustment.residuals(side), weights) for side in sides)
    if not len(a) or not len(b):
        return []
    shares = np.full(a.shape[1], 1 / a.shape[1]) if weights is None else weights / weights.sum()
    codes = [*(z.bins(_BINS) for z in adjustment.smooth), *(z.levels for z in groups)]
    sums = adjustment.patterns.sums(np.concatenate([shares[None], a * shares, b * shares]))
    crossed, df = _explained(codes, sums)
    first, second = np.transpose(pairs)
    crossed, df = cases * crossed[..., first, second], np.maximum(df[first, second], 1)
    ps = chdtrc(df, np.einsum("iip->ip", crossed).max(axis=0))
    # Where the sides are related, any columns at all would take their share of that.
    by_chance = ((a * shares) @ b.T)[..., None] * df
    shifts = (crossed[: len(a), len(a) :] - by_chance).reshape(-1, len(pairs)) / math.sqrt(cases)
    is_left = ps >= _LEVEL
    if abs(shifts @ is_left).max() > _Z_OF_A_SHARED_EFFECT * math.sqrt(df @ is_left / cases):
        # The sums are too rough to say which pairs have a share in it.
        is_left[:] = False
    while abs(totals := shifts @ is_left).max() > _TOLERATED_SHIFT:
        worst = abs(totals).argmax()
        is_left[(shifts[worst] * is_left * np.sign(totals[worst])).argmax()] = False
    return [pairs[place] for place in ps.argsort(kind="stable") if not is_left[place]]


def _explained(codes: Sequence[Ints], sums: Floats) -> tuple[Floats, Ints]:
    """For any two residuals and any two variables, the mean product of the residuals' means in the
    variables' cells, and for the variables its degrees of freedom. The first of the `sums` is each
    pattern's share of the cases, and the others are its shares of the residuals."""
    sizes = [int(own.max()) + 1 for own in codes]
    starts = np.cumsum([0, *sizes[:-1]])
    # Single precision is enough to choose by.
    states = np.concatenate(
        [own == np.arange(size)[:, None] for own, size in zip(codes, sizes, strict=True)],
        dtype=np.float32,
    )
    shares, *cells = ((states * own) @ states.T for own in sums.astype(np.float32))
    scaled = np.array(cells) / np.sqrt(np.maximum(shares, 1e-30))

    def by_pair(values: NDArray[Any]) -> NDArray[Any]:
        return np.add.reduceat(np.add.reduceat(values, starts, -1), starts, -2)

    filled = by_pair((shares > 0).astype(np.intp))
    df = filled - filled.diagonal() - filled.diagonal()[:, None] + 1
    return by_pair(scaled[:, None] * scaled).astype(float), df
