"""Steps, cycles and interactions that a smooth regression misses, found in its residuals.

If both sides of a statement share one, their residuals look dependent. So each round proposes the
likeliest term of each kind, and adds the best if it explains more than the best of so many would
by chance. A term is judged by both sides' squares, so the choice favours no sign of dependence.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from cistore.model.arrays import Floats, Ints
from cistore.stats.adjustment import Adjustment
from cistore.stats.features import Regressor, orthonormal
from cistore.stats.periodogram import highest_peak

_MOST_TERMS = 12
# A needless term costs little, and a missed one can make a false rejection.
_LEVEL = 0.25
# Products are sought among so many factors, as the work grows with their cube.
_MOST_FACTORS = 16
# A term too weak to show in so many rows cannot mislead a test of ten times as many.
_ROWS_SEARCHED = 20_000
# Enough for the days of twenty years.
_MOST_CYCLES = 2**13
# Neighbouring steps explain nearly the same, so about so many of them count as separate tries.
_SEPARATE_STEPS = 100


class _Term(NamedTuple):
    """The best of so many `tries`. A step or a wave is also a `factor` of later products. What
    goes `along` with it is added too, but is not judged."""

    columns: Floats
    tries: float
    factor: Floats | None = None
    along: tuple[Floats, ...] = ()


def add_missed_terms(
    adjustment: Adjustment, targets: Floats, weights: Floats | None, cases: float
) -> None:
    """Widen the adjustment for the `targets`, in rows that are worth so many `cases`."""
    smooth, patterns = adjustment.smooth, adjustment.patterns
    if not smooth and not adjustment.is_pooled:
        return
    of_rows = np.ones(targets.shape[1]) if weights is None else weights
    of_rows = of_rows / of_rows.sum()
    (shares,) = patterns.sums(of_rows[None])
    factors = [z.lead for z in smooth]
    indicators = (row for z in adjustment.discrete for row in z.indicators(_MOST_FACTORS))
    factors += [row - row @ shares for row in islice(indicators, _MOST_FACTORS)]
    most = adjustment.parameters + adjustment.room // 2
    for _ in range(_MOST_TERMS):
        if adjustment.parameters >= most:
            return
        left = orthonormal(adjustment.residuals(targets), weights)
        if not len(left):
            return
        pulls, squares = patterns.sums(left * of_rows), patterns.sums(left**2 * of_rows)
        stacked = np.array(factors[:_MOST_FACTORS])
        stacked /= np.sqrt(np.maximum(stacked**2 @ shares, 1e-12))[:, None]
        terms = [*_products(pulls, stacked, shares)]
        for z in smooth:
            terms += [*_steps(pulls, z, stacked), *_cycles(pulls, z, cases)]
        free = cases * (1 - adjustment.parameters / max(cases, left.shape[1]))
        best = _best(terms, adjustment, pulls, squares, free)
        if best is None:
            return
        adjustment.widen([best.columns, *best.along])
        if best.factor is not None:
            factors.insert(0, best.factor - best.factor @ shares)


def _best(
    terms: Sequence[_Term], adjustment: Adjustment, pulls: Floats, squares: Floats, free: float
) -> _Term | None:
    """The term that is surest, by its exact gain, if that is beyond chance. `pulls` and `squares`
    are each pattern's share of the residuals and of their squares, which are of `free` cases."""
    from scipy.special import chdtri

    if not terms:
        return None
    new = adjustment.pattern_residuals(np.vstack([term.columns for term in terms]))
    ends = np.cumsum([len(term.columns) for term in terms])
    best, most = None, 0.0
    for term, columns in zip(terms, np.split(new, ends[:-1]), strict=True):
        columns = orthonormal(columns, adjustment.patterns.weights)
        # Where a few rows make a sum, as with a rare outcome, it varies far more than on average.
        unevenness = (columns**2 @ squares.T).clip(1)
        gain = free * float(((columns @ pulls.T) ** 2 / unevenness).sum())
        price = chdtri(max(len(columns), 1) * len(pulls), _LEVEL / (term.tries * len(terms)))
        if gain - price > most:
            best, most = term, gain - price
    return best


def _steps(pulls: Floats, z: Regressor, factors: Floats) -> Iterator[_Term]:
    """A step in z, by itself and times the factor that suits one best. The running sum of the
    residuals has its peak just where the step is."""
    ends = np.bincount(z.levels).cumsum()[:-1]
    share = z.sizes.cumsum()[:-1] / z.sizes.sum()
    # A spline's pieces are shorter toward the ends, and so is the run of its residuals.
    usual_square = np.sqrt(share * (1 - share))

    def peaks(sorted_pulls: Floats, places: Ints) -> Floats:
        has_ties = len(places) < len(z.levels) - 1
        by_level = (
            np.add.reduceat(sorted_pulls, np.append(0, places + 1), -1)
            if has_ties
            else sorted_pulls
        )
        running = by_level[..., :-1].cumsum(axis=-1)
        return np.asarray(np.einsum("...ij,...ij->...j", running, running) / usual_square)

    def above(level: int) -> Floats:
        return np.asarray(z.levels > level, float)

    ordered = pulls.take(z.order, 1)
    step = above(int(peaks(ordered, ends - 1).argmax()))
    yield _Term(step[None], _SEPARATE_STEPS, step)
    others = factors[abs(factors[:, :50] - z.lead[:50]).max(axis=1) > 0.05]
    if len(others):
        products = others.take(z.order, 1)[:, None] * ordered
        heights = peaks(products, ends - 1)
        factor, level = np.unravel_index(heights.argmax(), heights.shape)
        step = above(int(level))
        yield _Term(np.stack([step, step * others[factor]]), _SEPARATE_STEPS * len(others), step)


def _cycles(pulls: Floats, z: Regressor, cases: float) -> Iterator[_Term]:
    """The wave in z at the peak of the residuals' periodogram, if that stands out at all."""
    peak = highest_peak(pulls, z, _MOST_CYCLES)
    if peak is None or cases * peak.power < len(pulls) + math.log(peak.tries):
        return
    angle = peak.frequency * z.standard
    wave = np.stack([np.cos(angle), np.sin(angle)])
    # The waves times z take up what is left of the error in the frequency.
    strongest = (pulls @ wave.T)[np.abs(pulls @ wave.T).sum(axis=1).argmax()]
    yield _Term(wave, peak.tries, strongest @ wave, (wave * z.standard,))


def _products(pulls: Floats, factors: Floats, shares: Floats) -> Iterator[_Term]:
    """The likeliest product of two factors, and of three."""
    count, stride = len(factors), math.ceil(pulls.shape[1] / _ROWS_SEARCHED)
    if count < 2:
        return
    # Single precision is enough to choose by.
    single = [own[..., ::stride].astype(np.float32) for own in (factors, pulls, shares)]
    some, some_pulls, some_shares = single
    firsts, seconds = _pairs(count)
    pairs = some[firsts] * some[seconds]
    with_one = np.vstack([np.ones_like(some_shares), some])
    squares = sum((pairs @ (with_one * pull).T) ** 2 for pull in some_pulls)
    gains = squares / np.maximum(pairs**2 @ (with_one**2 * some_shares).T, 1e-12)
    pair = int(gains[:, 0].argmax())
    yield _Term((factors[firsts[pair]] * factors[seconds[pair]])[None], len(pairs))
    pair, third = np.unravel_index(gains[:, 1:].argmax(), (len(pairs), count))
    a, b, c = factors[[firsts[pair], seconds[pair], third]]
    # Judged with its three pairs, it would not stand out in a hundred rows.
    yield _Term((a * b * c)[None], len(pairs) * count, along=(np.stack([a * b, a * c, b * c]),))


@cache
def _pairs(count: int) -> tuple[Ints, ...]:
    return tuple(np.triu_indices(count, 1))
