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
    bounds = [values[0], *cuts, values[-1]]
    shown = [f"{bound:.15g}" for bound in bounds]
    if len(set(shown)) < len(set(bounds)):
        shown = [repr(float(bound)) for bound in bounds]
    first, *others = pairwise(shown)
    states = ("[{}, {}]".format(*first), *(f"({low}, {high}]" for low, high in others))
    codes = np.where(known, np.searchsorted(cuts, numbers), MISSING)
    return states, codes.astype(code_type(len(states)))
