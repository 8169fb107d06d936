"""Moving many rows in and out of DuckDB, as numpy columns."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from duckdb import DuckDBPyConnection as Connection
from numpy.typing import NDArray

from cistore.errors import StoreError
from cistore.usage import command


def texts(values: Iterable[str | None]) -> NDArray[np.object_]:
    """A column of text, in the form that DuckDB reads as VARCHAR."""
    return np.array(list(values), object)


def list_literals(lists: Iterable[Sequence[float]]) -> NDArray[np.object_]:
    """Lists as text for DuckDB to cast, which is exact, and quick for whole numbers."""
    return texts(map(str, lists))


@contextmanager
def as_batch(connection: Connection, **columns: NDArray[Any]) -> Iterator[None]:
    """Let the SQL run inside read the columns as the relation `batch`."""
    connection.register("batch", columns)
    yield
    connection.unregister("batch")


@contextmanager
def as_lists(connection: Connection, tables: Sequence[NDArray[np.float64]]) -> Iterator[None]:
    """Let the SQL run inside read each row of the tables as the column `numbers` of `lists`. As
    text, they would take tens of times as long."""
    import pyarrow as pa

    numbers = np.concatenate([table.ravel() for table in tables], dtype=np.float64)
    lengths = np.repeat([table.shape[1] for table in tables], [*map(len, tables)])
    ends = np.append(0, lengths.cumsum()).astype(np.int64)
    # From an array and not its buffer, pyarrow would first import pandas.
    flat, offsets = (
        pa.Array.from_buffers(pa.from_numpy_dtype(own.dtype), len(own), [None, pa.py_buffer(own)])
        for own in (numbers, ends)
    )
    lists = pa.Table.from_arrays([pa.LargeListArray.from_arrays(offsets, flat)], ["numbers"])
    connection.register("lists", lists.__arrow_c_stream__())
    yield
    connection.unregister("lists")


def insert(connection: Connection, table: str, structure: str, **columns: NDArray[Any]) -> None:
    """Append rows of a structure. NaN and None become NULL."""
    if len(next(iter(columns.values()))):
        with as_batch(connection, **columns):
            sql = f"INSERT INTO {table} BY NAME SELECT ? AS structure, * FROM batch"
            connection.execute(sql, [structure])


def fetch_columns(connection: Connection, sql: str, *parameters: object) -> list[NDArray[Any]]:
    """The query's result, with an array for each column."""
    columns = connection.execute(sql, parameters).fetchnumpy()
    return [np.asarray(column) for column in columns.values()]


def fetch_value(connection: Connection, sql: str, *parameters: object) -> Any:
    """The first value of the query's first row, which must exist."""
    return connection.execute(sql, parameters).fetchall()[0][0]


def damaged(structure: str) -> StoreError:
    """The error for stored rows that contradict each other."""
    return StoreError(f"the rows of {structure} are damaged. Run {command('check')}.")
