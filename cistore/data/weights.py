"""The column of a frequency table that counts the cases in each row."""

import numpy as np

from cistore.data.cleaning import Column
from cistore.errors import InputError
from cistore.model.arrays import Floats
from cistore.model.dataset import Dataset
from cistore.model.spelling import label, quoted
from cistore.usage import option

COUNT_NAMES = ("count", "counts", "frequency", "n", "cases", "count_star()", "count(*)")
_ROWS_COMPARED = 10_000


def read_weights(column: Column) -> Floats:
    numbers = column.numbers()
    wrong = ~((numbers >= 0) & (numbers < 2**53) & (numbers == np.floor(numbers)))
    if wrong.any() or not numbers.any():
        found = quoted(min(column.strays)) if column.strays else f"{numbers[wrong.argmax()]:g}"
        raise InputError(
            f"the column {label(column.name)} is read as counts of cases, so it needs whole "
            f"numbers from 0, not all zero, and it has {found.replace('nan', 'an empty cell')}. "
            f"To keep it as a variable, list it in {option('columns')}."
        )
    return numbers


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


def _is_tabulated(dataset: Dataset, but: str) -> bool:
    """Whether each combination of the other variables has one row."""
    heads = [codes[:_ROWS_COMPARED] for name, codes in dataset.codes.items() if name != but]
    return bool(heads) and len(np.unique(np.stack(heads, axis=1), axis=0)) == len(heads[0])
