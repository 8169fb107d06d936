"""The rows that pass a user's SQL condition."""

from collections.abc import Sequence

import duckdb
import numpy as np

from cistore.data.coding.cleaning import Column
from cistore.data.sql_types import as_typed
from cistore.errors import InputError
from cistore.model.arrays import Bools
from cistore.model.dataset import ValueType
from cistore.model.names import repaired
from cistore.quoting import identifier
from cistore.usage import option
from cistore.workbench import first_lines, workbench


def rows_passing(condition: str, columns: Sequence[Column], rows: int) -> Bools:
    """The condition sees the columns by name, as numbers or dates where all their values are."""
    arrays: dict[str, np.ndarray] = {"anything": np.zeros(rows, bool)}
    selected = ["anything"]
    for i, column in enumerate(columns):
        if column.value_type == ValueType.TEXT:
            arrays[f"c{i}"] = np.array([*column.meanings, None], object)[column.raw.codes]
            value = f"c{i}::VARCHAR"
        else:
            arrays[f"c{i}"] = column.numbers()
            is_whole = column.value_type == ValueType.WHOLE
            value = f"c{i}" if is_whole else as_typed(f"c{i}", column.value_type)
        selected.append(f"{value} AS {identifier(column.name)}")
    with workbench() as connection:
        connection.register("batch", arrays)
        connection.execute("SET enable_external_access = false")
        sql = f"""SELECT coalesce(({repaired(condition)}\n)::BOOLEAN, false)
                  FROM (SELECT {", ".join(selected)} FROM batch)"""
        try:
            (passes,) = connection.execute(sql).fetchnumpy().values()
        except (duckdb.ProgrammingError, duckdb.DataError, duckdb.PermissionException) as error:
            raise InputError(f"{option('where')} cannot be applied: {first_lines(error)}") from None
    if len(passes) != rows:
        raise InputError(f"{option('where')} takes a condition on one row at a time.")
    return np.asarray(passes)
