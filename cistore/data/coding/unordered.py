"""Whole numbers that are only labels, such as those of districts, under whatever name.

The other columns differ from one value to the next, but ranges of values are no more alike than
any other sets of them. Bins would lose all that such a number tells, and so would a curve.
"""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from cistore.model.arrays import Floats, Ints
from cistore.model.dataset import Dataset, Scale, WeightKind
from cistore.model.spelling import label
from cistore.usage import scale_option

# So many rows and columns tell as well as all would.
_MOST_ROWS, _MOST_COLUMNS = 10_000, 50
# With fewer values in each of the ranges, an order could go unseen.
_RANGES, _FEWEST_VALUES = 6, 30
# Labels pass this F ratio, of their ranges to their single values, about once in a thousand.
_F_OF_AN_ORDER = 4.5
# The values must explain this share of some column, and at this z.
_LEAST_SHARE, _SURE = 0.05, 6
# A smaller share often comes from a measurement that several rows of one person have in common.
SHARE_OF_A_CODE = 0.25


def unordered_among(dataset: Dataset, numbers: Iterable[str]) -> dict[str, float]:
    """Each with the largest share of another column's variance that its values explain. Rows that
    count cases, or belong together, would make any number look like a label."""
    if dataset.units or (dataset.weights is not None and dataset.weight_kind == WeightKind.COUNT):
        return {}
    some = slice(None, None, math.ceil(len(dataset) / _MOST_ROWS))
    names, shares = sorted(dataset.states)[:_MOST_COLUMNS], {}
    for name in numbers:
        others = [dataset.codes[own][some] for own in names if own != name]
        shares[name] = _unordered_share(dataset.values[name][some], others)
    return {name: share for name, share in shares.items() if share >= _LEAST_SHARE}


def _unordered_share(values: Floats, columns: Sequence[Ints]) -> float:
    known = np.flatnonzero(~np.isnan(values))
    rows = known[values[known].argsort(kind="stable")]
    _, starts = np.unique(values[rows], return_index=True)
    if not (columns and _FEWEST_VALUES <= len(starts) < len(rows)):
        return 0.0
    others = np.array([column.take(rows) for column in columns], float)
    others -= others.mean(axis=1, keepdims=True)
    # Each range has about as many rows, and no value is split.
    ranges = starts[np.unique(starts * _RANGES // len(rows), return_index=True)[1]]
    total = np.vecdot(others, others)
    by_values, by_ranges = _explained(others, starts), _explained(others, ranges)
    of_a_value = (by_values - by_ranges) / (len(starts) - len(ranges))
    if (by_ranges > _F_OF_AN_ORDER * (len(ranges) - 1) * of_a_value).any():
        return 0.0
    df, noise = len(starts) - 1, (total - by_values) / (len(rows) - len(starts))
    excess = by_values - df * noise
    is_sure = excess > _SURE * math.sqrt(2 * df) * noise
    return float((excess[is_sure] / total[is_sure]).max(initial=0))


def _explained(centred: Floats, starts: Ints) -> Floats:
    """For each column, the sum of squares between the runs of rows that begin there."""
    sizes = np.diff(starts, append=centred.shape[1])
    return np.asarray(np.square(np.add.reduceat(centred, starts, 1)) @ (1 / sizes))


def note_on_unordered(name: str, is_code: bool) -> str:
    """What was made of it, and how to say otherwise."""
    reason = "other columns differ by its values, but not along their order"
    if is_code:
        fix = scale_option(name, Scale.CONTINUOUS)
        return f"{label(name)} is taken for a code: {reason}. If it is a measurement, pass {fix}."
    fix = scale_option(name, Scale.CATEGORICAL)
    return f"{label(name)} may be a code: {reason}. If it is one, pass {fix}."
