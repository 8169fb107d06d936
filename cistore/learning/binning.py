"""Numbers as states, by quantiles."""

from itertools import pairwise

import numpy as np

from cistore.model.arrays import Floats, Ints
from cistore.model.dataset import MISSING, code_type


def bin_by_quantiles(
    numbers: Floats, bins: int, weights: Floats | None
) -> tuple[tuple[str, ...], Ints]:
    """The states and each row's code. Ties are never split, so there may be fewer bins."""
    known = ~np.isnan(numbers)
    values, places = np.unique(numbers[known], return_inverse=True)
    running = np.bincount(places, None if weights is None else weights[known]).cumsum()
    at = np.searchsorted(running, running[-1] * np.arange(1, bins) / bins)
    cuts = values[np.unique(np.minimum(at, len(values) - 2))]
    shown = [f"{cut:.15g}" for cut in cuts]
    if len(set(shown)) < len(shown):
        shown = [repr(cut) for cut in cuts.tolist()]
    states = (f"<={shown[0]}", *(f"({a}, {b}]" for a, b in pairwise(shown)), f">{shown[-1]}")
    codes = np.where(known, np.searchsorted(cuts, numbers), MISSING)
    return states, codes.astype(code_type(len(states)))
