"""Which of a variable's parents its table has room for."""

import math
from collections.abc import Collection

import numpy as np

from cistore.data.counting.source import DataSource
from cistore.model.dataset import Scale
from cistore.model.names import in_order
from cistore.stats.regression import Regression
from cistore.stats.scores import MOST_CPT_ROWS

_ROWS_TO_RANK = 10_000


def tabled_parents(source: DataSource, child: str, parents: Collection[str]) -> list[str]:
    """A number can have more parents than a table can. The weakest go, continuous ones first."""
    kept = in_order(parents)

    def is_too_large() -> bool:
        return math.prod(len(source.states[name]) for name in kept) > MOST_CPT_ROWS

    if not is_too_large():
        return kept
    names, dataset = [*kept, child], source.sample()
    complete = np.all([dataset.codes[name] >= 0 for name in names], axis=0)
    regression = (
        Regression(dataset.take(complete), names, _ROWS_TO_RANK) if complete.any() else None
    )
    while is_too_large():
        places = [*map(names.index, kept)]
        gains = np.zeros(len(kept) + 1)
        if regression:
            gains = regression.fits(len(names) - 1, places, np.array(places), False).gains
        numbers = [name for name in kept if source.measure(name).scale == Scale.CONTINUOUS]
        kept.remove(max(numbers or kept, key=lambda name: gains[kept.index(name)]))
    return kept
