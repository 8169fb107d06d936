"""Numbers as states, by quantiles."""

from itertools import pairwise

import numpy as np

from cistore.data.coding.states import iso_text
from cistore.model.arrays import Floats, Ints
from cistore.model.dataset import MISSING, ValueType, code_type


def bin_by_quantiles(
    numbers: Floats, bins: int, weights: Floats | None, value_type: ValueType = ValueType.NUMBER
) -> tuple[tuple[str, ...], Ints]:
    """The states and each row's code. Ties are never split, so there may be fewer bins."""
    known = ~np.isnan(numbers)
    if weights is None:
        values, counts = np.unique(numbers[known], return_counts=True)
    else:
        values, places = np.unique(numbers[known], return_inverse=True)
        counts = np.bincount(places, weights[known])
    running = counts.cumsum()
    at = np.searchsorted(running, running[-1] * np.arange(1, bins) / bins)
    cuts = values[np.unique(np.minimum(at, len(values) - 2))]
    first, *others = pairwise(_shown([values[0], *cuts, values[-1]], value_type))
    states = ("[{}, {}]".format(*first), *(f"({low}, {high}]" for low, high in others))
    codes = np.where(known, np.searchsorted(cuts, numbers), MISSING)
    return states, codes.astype(code_type(len(states)))


def _shown(bounds: list[float], value_type: ValueType) -> list[str]:
    if value_type in (ValueType.DATE, ValueType.TIME):
        return [*map(iso_text, bounds)]
    shown = [f"{bound:.15g}" for bound in bounds]
    return shown if len(set(shown)) == len(set(bounds)) else [repr(float(b)) for b in bounds]
