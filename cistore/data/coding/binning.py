"""Bins by quantiles, with ends that are as round as the data allows."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cistore.data.coding.dates import DAY
from cistore.data.coding.states import iso_text
from cistore.model.arrays import Floats
from cistore.model.dataset import ValueType

# A value that is written with this few digits is round already.
_ROUND_DIGITS = 6
# For a rounder end, a bin may gain or lose one case in so many.
_CASES_FOR_ONE_MOVED = 5_000
_TIME_STEPS = (DAY, 3_600, 60, 1)


class Bins(NamedTuple):
    """The labels, and the upper end of each bin but the last."""

    states: tuple[str, ...]
    cuts: list[float]


def quantile_bins(
    numbers: Floats,
    bins: int,
    weights: Floats | None = None,
    value_type: ValueType = ValueType.NUMBER,
    others: Sequence[float] = (),
) -> Bins:
    """Ties are never split, so there may be fewer bins. The outer ones also hold the `others`."""
    known = ~np.isnan(numbers)
    if weights is None:
        values, counts = np.unique(numbers[known], return_counts=True)
    else:
        values, places = np.unique(numbers[known], return_inverse=True)
        counts = np.bincount(places, weights[known])
    if others and min(others) < values[0]:
        values, counts = np.append(min(others), values), np.append(0, counts)
    if others and max(others) > values[-1]:
        values, counts = np.append(values, max(others)), np.append(counts, 0)
    running = counts.cumsum()
    at = np.searchsorted(running, running[-1] * np.arange(1, bins) / bins)
    at = np.unique(np.minimum(at, len(values) - 2))
    slack = min(running[-1] // _CASES_FOR_ONE_MOVED, running[-1] // (4 * bins))
    firsts = np.minimum(np.searchsorted(running, running[at] - slack), at)
    lasts = np.searchsorted(running, running[at] + slack, "right").clip(at + 1, len(values) - 1)
    is_time = value_type in (ValueType.DATE, ValueType.TIME)
    ranges = zip(values[firsts].tolist(), values[at].tolist(), values[lasts].tolist(), strict=True)
    # Adding 0 turns -0 into 0.
    cuts = sorted({_roundest(*own, is_time) + 0.0 for own in ranges})
    low, high = float(values[0]), float(values[-1])
    # An outer end moves outward, by at most a hundredth of a bin.
    margin = min(np.diff([low, *cuts, high])[[0, -1]].tolist()) / 100
    low = -_roundest(-low, -low, -low + margin, is_time)
    high = _roundest(high, high, high + margin, is_time)
    first, *rest = pairwise(_shown([low + 0.0, *cuts, high + 0.0], is_time))
    return Bins(("[{}, {}]".format(*first), *(f"({a}, {b}]" for a, b in rest)), cuts)


def _roundest(low: float, value: float, high: float, is_time: bool) -> float:
    """The value if it is round, and otherwise the roundest number from `low` to below `high`."""
    if is_time:
        multiples = (math.ceil(low / step) * step for step in _TIME_STEPS)
        return value if value % DAY == 0 else float(next((m for m in multiples if m < high), value))
    if value == math.floor(value) or value == float(f"{value:.{_ROUND_DIGITS}g}"):
        return value
    middle = low / 2 + high / 2
    for digits in range(1, 16):
        if low <= (rounded := float(f"{middle:.{digits}g}")) < high:
            return rounded
    return value


def _shown(bounds: list[float], is_time: bool) -> list[str]:
    if is_time:
        return [*map(iso_text, bounds)]
    return [repr(bound).removesuffix(".0") for bound in bounds]
