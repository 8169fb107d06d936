"""Data frames. A declared category keeps its levels and their order."""

from dataclasses import replace
from typing import Any

import numpy as np

from cistore.data.cells import cell_text
from cistore.model.dataset import MISSING, Scale, code_type
from cistore.model.names import clean
from cistore.model.raw import RawColumn, RawTable, require_usable

# Beyond this many, numbers are not worth spelling out.
MOST_LISTED = 1_000


def is_pandas(frame: object) -> bool:
    return any(kind.__module__.startswith("pandas") for kind in type(frame).__mro__) and hasattr(
        frame, "columns"
    )


def read_pandas(frame: Any) -> RawTable:
    """DuckDB would rename columns that differ in case, and cannot read the result of `cut`."""
    names = [clean(str(name)) for name in frame.columns]
    require_usable(names, len(frame))
    return RawTable([_column(name, frame.iloc[:, i]) for i, name in enumerate(names)])


def _column(name: str, series: Any) -> RawColumn:
    declared = None
    if series.dtype == "category":
        codes, values = series.cat.codes.to_numpy(), series.cat.categories
        declared = Scale.ORDINAL if series.cat.ordered else Scale.CATEGORICAL
    else:
        # Lists cannot be hashed, and 1 and True would count as one value.
        cells = series.map(_text, na_action="ignore") if series.dtype == object else series
        codes, values = cells.factorize()
        if series.dtype.kind in "iuf" and len(values) > MOST_LISTED:
            numbers = series.to_numpy(float, na_value=np.nan)
            if not np.isinf(numbers).any():
                return RawColumn(name, [], np.full(len(series), MISSING, np.int8), numbers)
    texts = [*map(cell_text, values.to_numpy() if series.dtype.kind == "f" else values)]
    column = RawColumn(name, [], codes.astype(code_type(len(texts))), declared=declared)
    return column.respelled(texts).without_unused()


def _text(value: object) -> str | None:
    return str(value) if isinstance(value, np.ndarray) else cell_text(value)


def collected(frame: Any) -> Any:
    return frame.collect() if type(frame).__name__ == "LazyFrame" else frame


def column_names(frame: Any) -> list[str]:
    """As a Polars frame or an Arrow table has them, before DuckDB makes them distinct."""
    return [*map(str, getattr(frame, "column_names", None) or getattr(frame, "columns", ()))]


def with_declared_levels(table: RawTable, frame: Any) -> RawTable:
    """DuckDB reads Polars' enums and Arrow's dictionaries as plain text."""
    columns = list(table.columns)
    fields = getattr(frame, "schema", None)
    kinds = fields.values() if isinstance(fields, dict) else getattr(fields, "types", ())
    for place, kind in enumerate(kinds):
        if type(kind).__name__ == "Enum":
            levels, scale = kind.categories.to_list(), Scale.ORDINAL
        elif type(kind).__name__ == "DictionaryType" and hasattr(frame, "column"):
            levels = frame.column(place).combine_chunks().dictionary.to_pylist()
            scale = Scale.ORDINAL if kind.ordered else Scale.CATEGORICAL
        else:
            continue
        column = columns[place]
        if column.loose is None and not column.skipped:
            order = [text for text in map(cell_text, levels) if text in column.texts and text]
            columns[place] = replace(column.respelled(column.texts, order), declared=scale)
    return replace(table, columns=columns)
