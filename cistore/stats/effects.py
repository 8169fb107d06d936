"""An effect from 0 to 1, and its upper bound, from a statistic that is near chi-square.

The statistic exceeds its mean under independence by about `room` times the squared effect, where
`room` is the excess that complete dependence would give.
"""

import numpy as np
from numpy.typing import ArrayLike

from cistore.model.arrays import Floats

_Z_95 = 1.6448536269514722


def effect_and_bound(excess: ArrayLike, df: ArrayLike, room: ArrayLike) -> tuple[Floats, Floats]:
    excess, df, room = np.broadcast_arrays(excess, np.maximum(df, 1), np.maximum(room, 1e-9))
    # A table that fits better than chance does is luck, and excludes no more than a typical one.
    typical = df * (1 - 2 / (9 * df)) ** 3
    most = _largest_noncentrality(np.maximum(excess + df, typical), df)
    return np.sqrt(np.clip(excess / room, 0, 1)), np.sqrt(np.clip(most / room, 0, 1))


def _largest_noncentrality(statistic: Floats, df: Floats) -> Floats:
    """The one under which 5% of statistics are this small.

    Less `shift`, a statistic's root is nearly normal with variance 1 (Sankaran 1963). That is
    within 4% of `scipy.special.chndtrinc`, which would take longer than the test itself.
    """
    shift = (df - 1) / 2
    return np.asarray((np.sqrt(statistic - shift) + _Z_95) ** 2 - shift)


def surely_largest(excess: Floats, df: Floats, room: Floats) -> int | None:
    """Which of several subgroups has the largest effect, after two standard errors are taken off
    each, so that a tiny one does not win by luck."""
    sure = (excess - 2 * np.sqrt(2 * df + 4 * np.maximum(excess, 0))) / np.maximum(room, 1e-9)
    candidates = np.flatnonzero((df > 0) & (excess > 0) & (room > 0))
    if np.count_nonzero(df > 0) < 2 or not len(candidates):
        return None
    scores = sure if sure[candidates].max() > 0 else excess / np.sqrt(np.maximum(df, 1))
    return int(candidates[scores[candidates].argmax()])
