"""DuckDB as the store and the readers of data both use it, and one in memory to work in."""

from collections.abc import Iterator
from contextlib import contextmanager

import duckdb
from duckdb import DuckDBPyConnection as Connection

from cistore import scratch
from cistore.errors import InputError

SETTINGS: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    # What does not fit in memory is spilled there.
    "temp_directory": str(scratch.temporary_path()),
}


def first_lines(error: Exception) -> str:
    """DuckDB's message, without the SQL that it quotes."""
    return str(error).partition("\n\nLINE")[0].strip()


@contextmanager
def interruptible() -> Iterator[None]:
    """DuckDB reports Ctrl-C as an error of its own."""
    try:
        yield
    except (RuntimeError, duckdb.Error) as error:
        if isinstance(error, duckdb.InterruptException) or "Query interrupted" in str(error):
            raise KeyboardInterrupt from None
        raise


def quiet(connection: Connection) -> Connection:
    """DuckDB would draw its own progress bar among the results."""
    connection.execute("SET enable_progress_bar = false")
    return connection


@contextmanager
def workbench() -> Iterator[Connection]:
    """A database in memory, for data that is not in the store."""
    try:
        with interruptible(), duckdb.connect(config=SETTINGS) as connection:
            yield quiet(connection)
    except (duckdb.Error, OSError) as error:
        raise InputError(f"cannot handle this data: {first_lines(error)}") from None
