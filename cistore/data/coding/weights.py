"""The column that weighs the rows: counts of cases, or a survey's sampling weights."""

import math
from collections.abc import Sequence

import numpy as np

from cistore.data.coding.cleaning import Column
from cistore.errors import InputError
from cistore.model.arrays import Floats, Ints
from cistore.model.dataset import Dataset, WeightKind
from cistore.model.raw import RawColumn
from cistore.model.spelling import label, quoted
from cistore.usage import option, scale_option

COUNT_NAMES = ("count", "counts", "frequency", "n", "cases", "count_star()", "count(*)")
# Among so many rows of individuals, some are alike.
_ROWS_COMPARED = 10_000
# Individuals who should share a row this often are all different in under 1 file of 100.
_REPEATS_MISSED = 5


def read_weights(column: Column) -> Floats:
    """Each row's. None may be missing or negative."""
    numbers = column.numbers()
    wrong = ~((numbers >= 0) & (numbers < 2**53))
    if wrong.any() or not numbers.any():
        cell = quoted(min(column.strays)) if column.strays else f"{numbers[wrong.argmax()]:g}"
        raise InputError(
            f"the column {label(column.name)} weighs the rows, so it needs numbers from 0, not all "
            f"zero, and it has {cell.replace('nan', 'an empty cell')}. To keep it as a variable, "
            f"list it in {option('columns')}."
        )
    return numbers


def likely_sampling_weight(dataset: Dataset) -> str | None:
    """A variable that is named like a weight, and scaled like one to a mean of 1."""
    for name, values in dataset.values.items():
        is_named = name.lower().endswith(("weight", "wght", "wgt", "wt"))
        if is_named and np.nanmin(values) >= 0 and math.isclose(np.nanmean(values), 1, rel_tol=0.1):
            return name
    return None


def weight_kind(dataset: Dataset, stated: str | None) -> WeightKind:
    """The kind that was `stated`, or else the one that the data leaves no doubt of."""
    weights, name = dataset.weights, dataset.weight_name or ""
    assert weights is not None
    whole = not (weights % 1).any()
    if stated == WeightKind.COUNT and not whole:
        raise InputError(
            f"the column {label(name)} has fractions, so it cannot count cases. If it holds "
            f"sampling weights, pass {option('weight_kind', 'sampling')}."
        )
    if stated:
        return WeightKind(stated)
    if whole and (name.lower() in ("freq", *COUNT_NAMES) or _is_frequency_table(dataset, weights)):
        return WeightKind.COUNT
    if not whole and not _is_frequency_table(dataset, weights):
        return WeightKind.SAMPLING
    raise InputError(
        f"the column {label(name)} could count cases, or hold a survey's sampling weights. Counts "
        f"multiply the evidence, and sampling weights do not. Pass "
        f"{option('weight_kind', 'count')} or {option('weight_kind', 'sampling')}."
    )


def require_frequency_table(name: str, *candidates: Sequence[RawColumn]) -> None:
    """A column that is only named like counts may be a measurement, such as visits a year. So one
    of these sets of other columns must list each combination once, and not by chance."""
    if not any(map(_lists_combinations, candidates)):
        raise InputError(
            f"the column {label(name)} could count cases, or be a measurement: the other columns "
            f"do not list their combinations as a table of counts would. Pass "
            f"{option('weight', name)} if it counts cases, or {scale_option(name, 'continuous')} "
            "to keep it as a variable."
        )


def _lists_combinations(columns: Sequence[RawColumn]) -> bool:
    values = [_value_numbers(column) for column in columns]
    rows = len(values[0]) if values else 0
    if len(values) > 1:
        # Row names would make any rows look different.
        values = [own for own in values if own.max() + 1 < rows]
    if not values or len(np.unique(np.stack(values, axis=1), axis=0)) < rows:
        return False
    shares = [np.bincount(own) / rows for own in values]
    repeats_by_chance = math.comb(rows, 2) * math.prod(float(own @ own) for own in shares)
    is_mostly_listed = 2 * rows >= math.prod(map(len, shares))
    return is_mostly_listed or repeats_by_chance >= _REPEATS_MISSED


def _value_numbers(column: RawColumn) -> Ints:
    """From 0, and equal where the cells are."""
    keys = column.codes.astype(float)
    if column.loose is not None:
        places = np.unique(column.loose, return_inverse=True)[1]
        keys = np.where(column.codes < 0, -1.0 - places, keys)
    return np.unique(keys, return_inverse=True)[1]


def refuse_undeclared_counts(column: Column, dataset: Dataset) -> None:
    """Read as a variable, a column of counts would leave one case for each combination."""
    numbers = column.numbers()
    may_count = ((numbers >= 0) & (numbers == np.floor(numbers))).all() and not column.raw.declared
    if may_count and _is_tabulated(dataset, column.name):
        raise InputError(
            f"the column {label(column.name)} looks like counts of cases. Pass "
            f"{option('weight', column.name)} if it is, or list it in {option('columns')} to keep "
            "it as a variable."
        )


def _is_frequency_table(dataset: Dataset, weights: Floats) -> bool:
    """People differ on many variables too. But a table has no measurements, and either most of the
    combinations or some that were seen only once."""
    combinations = math.prod(map(len, dataset.states.values()))
    plausible = 2 * len(dataset) >= combinations or bool((weights == 1).any())
    return plausible and not dataset.values and _is_tabulated(dataset)


def _is_tabulated(dataset: Dataset, but: str | None = None) -> bool:
    """Whether each combination of the variables has one row."""
    heads = [codes[:_ROWS_COMPARED] for name, codes in dataset.codes.items() if name != but]
    return bool(heads) and len(np.unique(np.stack(heads, axis=1), axis=0)) == len(heads[0])
