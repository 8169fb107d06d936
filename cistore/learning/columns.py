"""A column's cells as clean values, or as numbers."""

import re
from collections.abc import Sequence

import numpy as np

from cistore.model import limits
from cistore.model.arrays import Ints
from cistore.model.cells import NUMBER, SURE_DECIMAL_COMMA, without_guards
from cistore.model.dataset import (
    MISSING,
    CodedColumn,
    DataOptions,
    VariedColumn,
    code_type,
)
from cistore.model.names import clean

_DECIMAL_COMMA = re.compile(r"[-+]?[0-9]+,[0-9]+")

Column = CodedColumn | VariedColumn


def cleaned(column: Column, options: DataOptions) -> Column:
    """The column with its values trimmed, and without the markers of missing values."""
    if isinstance(column, VariedColumn):
        return column
    markers = {marker.strip() for marker in options.missing_markers}
    # Free text may be longer than a name. It is left out, or refused if it is insisted on.
    stripped = [value.strip() for value in column.values]
    texts = [
        None if value in markers else value if is_long(value) else clean(value)
        for value in (without_guards(stripped) if column.from_csv else stripped)
    ]
    values = list(dict.fromkeys(text for text in texts if text is not None))
    return CodedColumn(column.name, values, recoded(column.codes, texts, values))


def is_long(value: str) -> bool:
    return len(value) > limits.NAME_CHARACTERS


def recoded(codes: Ints, old: Sequence[str | None], new: Sequence[str]) -> Ints:
    number: dict[str | None, int] = {value: i for i, value in enumerate(new)}
    lookup = np.array([*(number.get(v, MISSING) for v in old), MISSING], code_type(len(new)))
    return lookup[codes]


def as_numbers(column: Column) -> VariedColumn:
    if isinstance(column, VariedColumn):
        return column
    values = column.values
    if any(map(SURE_DECIMAL_COMMA.fullmatch, values)):
        values = [v.replace(",", ".") if _DECIMAL_COMMA.fullmatch(v) else v for v in values]
    lookup = np.array([*(float(v) if NUMBER.fullmatch(v) else np.nan for v in values), np.nan])
    numbers = lookup[column.codes]
    texts = int((np.isnan(numbers) & (column.codes != MISSING)).sum())
    example = min((v for v in values if not NUMBER.fullmatch(v)), default=None)
    return VariedColumn(column.name, numbers, texts, example)
