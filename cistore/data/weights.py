"""The column that weighs the rows: counts of cases, or a survey's sampling weights."""

import math

import numpy as np

from cistore.data.cleaning import Column
from cistore.errors import InputError
from cistore.model.arrays import Floats
from cistore.model.dataset import Dataset, WeightKind
from cistore.model.spelling import label, quoted
from cistore.usage import option

COUNT_NAMES = ("count", "counts", "frequency", "n", "cases", "count_star()", "count(*)")
_ROWS_COMPARED = 10_000


def read_weights(column: Column) -> Floats:
    numbers = column.numbers()
    wrong = ~((numbers >= 0) & (numbers < 2**53))
    if wrong.any() or not numbers.any():
        found = quoted(min(column.strays)) if column.strays else f"{numbers[wrong.argmax()]:g}"
        raise InputError(
            f"the column {label(column.name)} weighs the rows, so it needs numbers from 0, not all "
            f"zero, and it has {found.replace('nan', 'an empty cell')}. To keep it as a variable, "
            f"list it in {option('columns')}."
        )
    return numbers


def weight_kind(dataset: Dataset, stated: str | None) -> WeightKind:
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


def refuse_undeclared_counts(column: Column, dataset: Dataset) -> None:
    numbers = column.numbers()
    if ((numbers >= 0) & (numbers == np.floor(numbers))).all() and _is_tabulated(
        dataset, column.name
    ):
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
