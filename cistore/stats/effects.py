"""An effect from 0 to 1, and its upper bound, from a statistic that is near chi-square.

The statistic exceeds its mean under independence by about `room` times the squared effect, where
`room` is the excess that complete dependence would give.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from cistore.model.arrays import Floats

Z_95 = 1.6448536269514722
# With less, even no excess at all would have a bound of 1.
_LEAST_ROOM = 5.4


def shown_effects(
    excess: ArrayLike, df: ArrayLike, room: ArrayLike
) -> tuple[list[float | None], list[float]]:
    """Each effect and its bound. With too little room, the effect is unknown."""
    effects, bounds = effect_and_bound(excess, df, room)
    is_known = np.asarray(room) >= _LEAST_ROOM
    pairs = zip(effects.tolist(), is_known.tolist(), strict=True)
    return [effect if known else None for effect, known in pairs], bounds.tolist()


def effect_and_bound(excess: ArrayLike, df: ArrayLike, room: ArrayLike) -> tuple[Floats, Floats]:
    """The effects, and their 95% upper bounds."""
    excess, df, room = np.asarray(excess), np.maximum(df, 1), np.maximum(room, 1e-9)
    # A table that fits better than chance does is luck, and excludes no more than a typical one.
    typical = df * (1 - 2 / (9 * df)) ** 3
    most = _largest_noncentrality(np.maximum(excess + df, typical), df)
    return np.sqrt((excess / room).clip(0, 1)), np.sqrt((most / room).clip(0, 1))


def fewest_cases(effect: float, states: Sequence[int]) -> float:
    """With fewer, no test of two sides with so many `states` could exclude this effect."""
    return _LEAST_ROOM / max(effect**2 * (min(states) - 1), 1e-300)


def _largest_noncentrality(statistic: Floats, df: Floats) -> Floats:
    """The one under which 5% of statistics are this small.

    Less `shift`, a statistic's root is nearly normal with variance 1 (Sankaran 1963). That is
    within 4% of `scipy.special.chndtrinc`, which would take longer than the test itself.
    """
    shift = (df - 1) / 2
    return np.asarray((np.sqrt(statistic - shift) + Z_95) ** 2 - shift)


def surely_largest(excess: Floats, df: Floats, room: Floats) -> int | None:
    """Which of several subgroups has the largest effect, after two standard errors are taken off
    each, so that a tiny one does not win by luck."""
    sure = (excess - 2 * np.sqrt(2 * df + 4 * np.maximum(excess, 0))) / np.maximum(room, 1e-9)
    candidates = np.flatnonzero((df > 0) & (excess > 0) & (room > 0))
    if np.count_nonzero(df > 0) < 2 or not len(candidates):
        return None
    scores = sure if sure[candidates].max() > 0 else excess / np.sqrt(np.maximum(df, 1))
    return int(candidates[scores[candidates].argmax()])


def rarity(commonest_share: ArrayLike) -> Floats:
    """How many times larger a correlation would be, for the same shift, if a variable's commonest
    state had half of the cases and not this share."""
    share = np.clip(commonest_share, 0.5, 1 - 1e-12)
    return np.asarray(0.5 / np.sqrt(share * (1 - share)))


def on_chi_square_scale(statistic: ArrayLike, df: ArrayLike, p: ArrayLike) -> Floats:
    """The value of chi-square that has this p, for a test whose own distribution is another.
    Where p is too small for a double, it is the `statistic` as it stands."""
    from scipy.special import chdtri

    return np.where(np.asarray(p) > 0, chdtri(df, p), statistic)
