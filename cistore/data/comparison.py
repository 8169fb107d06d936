"""Whether two data sets are the same, and whether they are the same rows read in two ways."""

import hashlib

import numpy as np

from cistore.data.coding.missing_codes import CODES
from cistore.data.coding.states import as_number
from cistore.model.arrays import Floats
from cistore.model.dataset import MISSING, Dataset, ValueType


def fingerprint(dataset: Dataset) -> str:
    """Equal for equal data sets."""
    measures = [(m.scale.value, m.value_type.value) for m in dataset.measures.values()]
    digest = hashlib.sha256(ascii([dataset.states, measures, dataset.weight_kind.value]).encode())
    for column in (*dataset.codes.values(), *dataset.values.values(), dataset.weights):
        if column is not None:
            digest.update(np.ascontiguousarray(column).data)
    if units := dataset.units:
        digest.update(ascii(units.design).encode())
        digest.update(np.stack([units.clusters, units.places]).astype(np.int64).data)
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
    same_design = (old.units and old.units.design) == (new.units and new.units.design)
    return {
        name
        for name in old.states
        if not (same_weights and same_design)
        or name not in new.states
        or old.measure(name) != new.measure(name)
        or not np.array_equal(old.codes[name], new.codes[name])
        or not np.array_equal(_keys(old, name), _keys(new, name), equal_nan=True)
    }


def _agree(old: Dataset, new: Dataset, name: str) -> bool:
    """In the rows where both have a value: numbers keep their order, and states split or merge."""
    before, after = _keys(old, name), _keys(new, name)
    if _has_other_numbers(old, new, name):
        return False
    known = ~np.isnan(before) & ~np.isnan(after)
    pairs = np.unique(np.stack([before[known], after[known]]), axis=1)
    if (old.measure(name).binned or new.measure(name).binned) and (np.diff(pairs[1]) >= 0).all():
        return True
    return any(
        not dataset.measure(name).binned and len(np.unique(keys)) == len(keys)
        for dataset, keys in zip((old, new), pairs, strict=True)
    )


def _has_other_numbers(old: Dataset, new: Dataset, name: str) -> bool:
    """A number that both read as such stays that number, unless it is a missing code."""
    if old.measure(name).value_type != new.measure(name).value_type:
        return False
    if new.measure(name).value_type not in (ValueType.WHOLE, ValueType.NUMBER):
        return False
    before, after = _numbers(old, name), _numbers(new, name)
    is_missing_now = np.isnan(after) & (np.isnan(before) | np.isin(before, CODES))
    return not ((before == after) | is_missing_now).all()


def _numbers(dataset: Dataset, name: str) -> Floats:
    if name in dataset.values:
        return dataset.values[name]
    of_states = np.array([*map(as_number, dataset.states[name]), None], float)
    return np.asarray(of_states[dataset.codes[name]])


def _keys(dataset: Dataset, name: str) -> Floats:
    codes = dataset.codes[name]
    return dataset.values.get(name, np.where(codes == MISSING, np.nan, codes))
