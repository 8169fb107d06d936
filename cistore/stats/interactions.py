"""The products of pairs of given variables that a regression needs.

All of them would be hundreds of columns. A pair's joint effect shows in the sums of the residuals
over its cells, and so does the amount by which adjusting for it would move the test. Pairs are left
out only while all of those together would move it by little. The choice looks at both sides, as in
Belloni and others (2014).
"""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations
from typing import Any, NamedTuple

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
TOLERATED_SHIFT = 0.25
# Beyond this z, the pairs that are left move the test by more than chance.
_Z_OF_A_SHARED_EFFECT = 2
# A rejection is in doubt if pairs that had no room explain this share of it, at this z.
SHARE_OF_A_DOUBT, _Z_OF_A_DOUBT = 0.3, 1.645

Pair = tuple[int, int]


class _Judged(NamedTuple):
    """For each two features of the two sides, the z of what they have `shared`, and each pair's
    part in that. For each pair, its least p for explaining a feature, and its `df`."""

    shared: Floats
    shifts: Floats
    ps: Floats
    df: Ints


def add_interactions(
    adjustment: Adjustment, sides: Sequence[Floats], weights: Floats | None, cases: float
) -> list[Pair]:
    """Widen the adjustment for the features of the two `sides`, which are of so many `cases`.
    Returns the pairs that it may need and has no room for."""
    smooth, groups = adjustment.smooth, _groups(adjustment)
    degree = max(2, round(adjustment.pieces**0.5)) + 1
    pairs = [*combinations(range(len(smooth) + len(groups)), 2)]
    if not adjustment.is_pooled:
        pairs = [pair for pair in pairs if pair[0] < len(smooth)]
    widths = [degree + 1] * len(smooth) + [len(group.distinct) - 1 for group in groups]
    turns = [(pairs, adjustment.room)]
    if sum(widths[u] * widths[v] for u, v in pairs) > _FEW_COLUMNS:
        found = _judged(adjustment, pairs, sides, weights, cases)
        turns = _turns(adjustment, found, pairs, cases) if found else []
    blocks, columns, unfitted = [], adjustment.columns, set()
    for chosen, room in turns:
        for pair, first, second in _factors(smooth, groups, chosen, degree):
            if columns + len(first) * len(second) <= room:
                blocks.append(products(first, second))
                columns += len(blocks[-1])
            else:
                unfitted.add(pair)
    adjustment.widen(blocks)
    return sorted(unfitted)


def pairs_explain_much(
    adjustment: Adjustment,
    pairs: Sequence[Pair],
    sides: Sequence[Floats],
    weights: Floats | None,
    cases: float,
) -> bool:
    """Whether adjusting for the pairs would surely take away much of what the sides share."""
    if (found := _judged(adjustment, pairs, sides, weights, cases)) is None:
        return False
    surest = abs(found.shared).argmax()
    shift = float(found.shifts[surest].sum() * np.sign(found.shared[surest]))
    by_chance = _Z_OF_A_DOUBT * math.sqrt(found.df.sum() / cases)
    return shift > max(by_chance, SHARE_OF_A_DOUBT * abs(found.shared[surest]))


def _groups(adjustment: Adjustment) -> Sequence[Regressor]:
    """The discrete variables that could have room, as one if their strata are few."""
    if 1 < len(adjustment.groups.distinct) <= adjustment.pieces:
        return [adjustment.groups]
    return [z for z in adjustment.discrete if len(z.distinct) - 1 <= adjustment.room_in_need]


def _factors(
    smooth: Sequence[Regressor],
    groups: Sequence[Regressor],
    pairs: Sequence[Pair],
    degree: int,
) -> Iterator[tuple[Pair, Floats, Floats]]:
    """The features to multiply for the pairs, whose variables are numbered from the first smooth
    one. The most needed come first."""
    count, variables = len(smooth), [*smooth, *groups]

    @cache
    def features(place: int) -> Floats:
        z = variables[place]
        if place >= count:
            return z.indicators()
        # Polynomials of the ranks would be too flat in the tails, where a product is largest.
        return np.vstack([np.tile(z.scores, (degree, 1)).cumprod(axis=0), z.standard])

    slopes = [(u, v) for u, v in pairs if u < count <= v]
    yield from (((u, v), features(u)[:1], features(v)) for u, v in slopes)
    yield from (((u, v), features(u), features(v)) for u, v in pairs if u >= count)
    yield from (((u, v), features(u)[1:], features(v)) for u, v in slopes)
    curve = slice(min(degree, _PAIR_DEGREE))
    yield from (((u, v), features(u)[curve], features(v)[curve]) for u, v in pairs if v < count)


def _turns(
    adjustment: Adjustment, found: _Judged, pairs: Sequence[Pair], cases: float
) -> list[tuple[list[Pair], int]]:
    """The pairs to fit, each list with the columns up to which it may widen the regression."""
    if adjustment.room - adjustment.columns > _FEW_COLUMNS:
        return [(_needed(found, pairs, cases), adjustment.room_in_need)]
    # So few rows cannot show that a pair is needless, but only that some are needed.
    ranked = [pairs[place] for place in found.ps.argsort(kind="stable")]
    sure = np.count_nonzero(found.ps < _LEVEL)
    return [(ranked[:sure], adjustment.room_in_need), (ranked[sure:], adjustment.room)]


def _needed(found: _Judged, pairs: Sequence[Pair], cases: float) -> list[Pair]:
    """The surest first."""
    shifts, is_left = found.shifts, found.ps >= _LEVEL
    if abs(shifts @ is_left).max() > _Z_OF_A_SHARED_EFFECT * math.sqrt(found.df @ is_left / cases):
        # The sums are too rough to say which pairs have a share in it.
        is_left[:] = False
    while abs(totals := shifts @ is_left).max() > TOLERATED_SHIFT:
        worst = abs(totals).argmax()
        is_left[(shifts[worst] * is_left * np.sign(totals[worst])).argmax()] = False
    return [pairs[place] for place in found.ps.argsort(kind="stable") if not is_left[place]]


def _judged(
    adjustment: Adjustment,
    pairs: Sequence[Pair],
    sides: Sequence[Floats],
    weights: Floats | None,
    cases: float,
) -> _Judged | None:
    """None if nothing is left of a side."""
    from scipy.special import chdtrc

    a, b = (orthonormal(adjustment.residuals(side), weights) for side in sides)
    if not len(a) or not len(b):
        return None
    shares = np.full(a.shape[1], 1 / a.shape[1]) if weights is None else weights / weights.sum()
    codes = [*(z.bins(_BINS) for z in adjustment.smooth), *(z.levels for z in _groups(adjustment))]
    sums = adjustment.patterns.sums(np.concatenate([shares[None], a * shares, b * shares]))
    crossed, df = _explained(codes, sums)
    first, second = np.transpose(pairs)
    crossed, df = cases * crossed[..., first, second], np.maximum(df[first, second], 1)
    related, root = (a * shares) @ b.T, math.sqrt(cases)
    # Where the sides are related, any columns at all would take their share of that.
    shifts = (crossed[: len(a), len(a) :] - related[..., None] * df).reshape(-1, len(pairs))
    ps = chdtrc(df, np.einsum("iip->ip", crossed).max(axis=0))
    return _Judged(related.ravel() * root, shifts / root, ps, df)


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
