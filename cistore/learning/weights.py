"""The column of a frequency table that counts the cases in each row."""

from collections.abc import Callable, Sequence

import numpy as np

from cistore.errors import InputError
from cistore.learning.columns import Column, as_numbers
from cistore.model.arrays import Floats
from cistore.model.dataset import (
    Dataset,
)
from cistore.model.names import label, quoted

_COUNT_NAMES = ("count", "counts", "frequency", "n", "cases", "count_star()", "count(*)")


def read_weights(column: Column) -> Floats:
    counts = as_numbers(column)
    numbers = counts.numbers
    wrong = ~((numbers >= 0) & (numbers < 2**53) & (numbers == np.floor(numbers)))
    if wrong.any() or not numbers.any():
        found = quoted(counts.example) if counts.example else f"{numbers[wrong.argmax()]:g}"
        raise InputError(
            f"the column {label(column.name)} is read as counts of cases, so it needs whole "
            f"numbers from 0, not all zero, and it has {found.replace('nan', 'an empty cell')}. "
            "Sampling weights are not supported. To keep it as a variable, list it in --columns."
        )
    earlier = numbers[:-1]
    if len(earlier) > 3 and numbers[-1] == earlier.sum() > 3 * earlier.max() / 2 + 5:
        raise InputError(
            f"the last row's {label(column.name)} is the sum of the others, so it looks like a "
            "row of totals. Delete it, or move it up if it is data."
        )
    return numbers


def refuse_undeclared_counts(
    names: Sequence[str], fetch: Callable[[str], Column], dataset: Dataset
) -> None:
    for name in (name for name in names if name.lower() in _COUNT_NAMES):
        others = [codes for other, codes in dataset.codes.items() if other != name]
        numbers = as_numbers(fetch(name)).numbers
        if not others or not ((numbers >= 0) & (numbers == np.floor(numbers))).all():
            continue
        head = np.stack([codes[:10_000] for codes in others], axis=1)
        if len(np.unique(head, axis=0)) == len(head):
            raise InputError(
                f"the column {label(name)} looks like counts of cases. Pass --weight "
                f"{label(name)} if it is, or list it in --columns to keep it as a variable."
            )
