"""Whether two data sets are the same, and whether they are the same rows read in two ways."""

import hashlib

import numpy as np

from cistore.model.arrays import Floats
from cistore.model.dataset import MISSING, Dataset


def fingerprint(dataset: Dataset) -> str:
    """Equal for equal data sets."""
    measures = [(m.scale.value, m.value_type.value) for m in dataset.measures.values()]
    digest = hashlib.sha256(ascii([dataset.states, measures, dataset.weight_kind.value]).encode())
    for column in (*dataset.codes.values(), *dataset.values.values(), dataset.weights):
        if column is not None:
            digest.update(np.ascontiguousarray(column).data)
    return f"rows {digest.hexdigest()}"


def are_same_rows(old: Dataset, new: Dataset) -> bool:
    """Whether each variable that both have could come from one column, read in two ways."""
    shared = old.states.keys() & new.states.keys()
    if len(old) != len(new) or not shared:
        return False
    if old.weights is not None and new.weights is not None and (old.weights != new.weights).any():
        return False
    return all(_agree(old, new, name) for name in shared)


def recoded_variables(old: Dataset, new: Dataset) -> set[str]:
    """Those of the same rows for which a test could now give another result."""
    same_weights = (old.weight_name, old.weight_kind) == (new.weight_name, new.weight_kind)
    return {
        name
        for name in old.states
        if not same_weights
        or name not in new.states
        or old.measure(name) != new.measure(name)
        or not np.array_equal(old.codes[name], new.codes[name])
        or not np.array_equal(_keys(old, name), _keys(new, name), equal_nan=True)
    }


def _agree(old: Dataset, new: Dataset, name: str) -> bool:
    """In the rows where both have a value: numbers keep their order, and states split or merge."""
    before, after = _keys(old, name), _keys(new, name)
    known = ~np.isnan(before) & ~np.isnan(after)
    pairs = np.unique(np.stack([before[known], after[known]]), axis=1)
    if (old.measure(name).binned or new.measure(name).binned) and (np.diff(pairs[1]) >= 0).all():
        return True
    return any(
        not dataset.measure(name).binned and len(np.unique(keys)) == len(keys)
        for dataset, keys in zip((old, new), pairs, strict=True)
    )


def _keys(dataset: Dataset, name: str) -> Floats:
    codes = dataset.codes[name]
    return dataset.values.get(name, np.where(codes == MISSING, np.nan, codes))
