"""Data frames. A declared category keeps its levels and their order."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cistore.data.cells import cell_text, with_loose_listed
from cistore.data.coding.states import in_order_of_value
from cistore.data.reading.scanning import scan_typed
from cistore.model.dataset import MISSING, Scale, code_type
from cistore.model.names import clean
from cistore.model.raw import RawColumn, RawTable, require_usable
from cistore.options import DataOptions
from cistore.workbench import workbench

# Beyond this many, numbers are not worth spelling out.
_MOST_SPELLED = 1_000


@dataclass(frozen=True)
class Declared:
    """What a typed source says of a column, beside its cells. With a `scale` it is a factor."""

    scale: Scale | None = None
    levels: Sequence[str] = ()
    is_index: bool = False

    def on(self, column: RawColumn) -> RawColumn:
        """The column with all this, which DuckDB and the servers drop."""
        column = replace(column, is_index=self.is_index)
        if self.scale is None or column.skipped:
            return column
        if column.loose is not None:
            column = with_loose_listed(column)
        return column.with_levels(self.levels or in_order_of_value(column.texts), self.scale)


def read_frame(frame: Any, options: DataOptions) -> RawTable:
    """A frame of pandas, or any other that DuckDB can read."""
    if is_pandas(frame):
        # DuckDB would rename columns that differ in case, and cannot read the result of `cut`.
        names = [clean(str(name)) for name in frame.columns]
        require_usable(names, len(frame))
        return RawTable([of_series(name, frame.iloc[:, i]) for i, name in enumerate(names)])
    if type(frame).__name__ == "LazyFrame":
        frame = frame.collect()
    listed = getattr(frame, "column_names", None) or getattr(frame, "columns", ())
    require_usable([*map(str, listed)])
    with workbench() as connection:
        connection.register("frame", frame)
        # A stream can be read only once.
        connection.execute("CREATE TABLE cells AS FROM frame")
        columns = scan_typed(connection, "cells", options)
    return RawTable([_declared(frame, place).on(own) for place, own in enumerate(columns)])


def is_pandas(frame: object) -> bool:
    """Without importing pandas."""
    modules = (kind.__module__ for kind in type(frame).__mro__)
    return any(module.startswith("pandas") for module in modules) and hasattr(frame, "columns")


def of_series(name: str, series: Any) -> RawColumn:
    """A column of pandas."""
    declared = None
    if series.dtype == "category":
        codes, values = series.cat.codes.to_numpy(), series.cat.categories
        declared = Scale.ORDINAL if series.cat.ordered else Scale.CATEGORICAL
    else:
        if series.dtype.kind == "m":
            series = series.dt.total_seconds()
        # Lists cannot be hashed, and 1 and True would count as one value.
        cells = series.map(_text, na_action="ignore") if series.dtype == object else series
        codes, values = cells.factorize()
        if series.dtype.kind in "iuf" and len(values) > _MOST_SPELLED:
            numbers = series.to_numpy(float, na_value=np.nan)
            if not np.isinf(numbers).any():
                return RawColumn(name, [], np.full(len(series), MISSING, np.int8), numbers)
    texts = [*map(cell_text, values.to_numpy() if series.dtype.kind == "f" else values)]
    column = RawColumn(name, [], codes.astype(code_type(len(texts))), declared=declared)
    return column.respelled(texts)


def _text(value: object) -> str | None:
    return str(value) if isinstance(value, np.ndarray) else cell_text(value)


def _declared(frame: Any, place: int) -> Declared:
    """By an enum of Polars, or a dictionary of an Arrow table."""
    schema = getattr(frame, "schema", None)
    kinds = list(schema.values() if isinstance(schema, dict) else getattr(schema, "types", ()))
    kind = kinds[place] if kinds else None
    if kind is not None and type(kind).__name__ == "Enum":
        return Declared(Scale.ORDINAL, kind.categories.to_list())
    if type(kind).__name__ == "DictionaryType" and hasattr(frame, "column"):
        return declared_by_arrow(frame.column(place).combine_chunks())
    return Declared()


def declared_by_arrow(array: Any) -> Declared:
    """The levels of a dictionary array, if DuckDB spells them as Python does."""
    levels = array.dictionary.to_pylist()
    scale = Scale.ORDINAL if array.type.ordered else Scale.CATEGORICAL
    is_spelled_alike = all(type(level) in (str, int) for level in levels)
    return Declared(scale, [*map(str, levels)] if is_spelled_alike else ())
