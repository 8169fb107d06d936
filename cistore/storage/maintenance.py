"""Finding damage in the tables, and rewriting the file without its dead space."""

from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection as Connection

from cistore.model.results import Problem
from cistore.quoting import identifier, literal
from cistore.storage import history, schema
from cistore.storage.columns import fetch_value
from cistore.storage.store_file import STORAGE_VERSION, StoreFile
from cistore.usage import command
from cistore.workbench import SETTINGS, quiet


def find_table_problems(connection: Connection) -> list[Problem]:
    """The missing tables, or else the missing views and macros, or else what the view `problems`
    finds. Each step needs those before it to be sound."""
    present = connection.execute(
        """SELECT table_name FROM information_schema.tables
           UNION SELECT function_name FROM duckdb_functions() WHERE NOT internal"""
    ).fetchall()
    names = {name for (name,) in present}
    if lost := [table for table in schema.table_names() if table not in names]:
        return [Problem(None, f"The table {table} is missing.") for table in lost]
    if lost := [name for name in schema.definitions() if name not in names]:
        fix = f"{command('compact')} restores it."
        return [Problem(None, f"{name} is missing. {fix}") for name in lost]
    rows = connection.execute("SELECT structure, problem FROM problems ORDER BY ALL").fetchall()
    return [Problem(*row) for row in rows]


def has_all_data_rows(connection: Connection, name: str) -> bool:
    """Whether a data set's table has as many rows as were loaded."""
    sql = f"""SELECT data_rows = (SELECT count(*) FROM {identifier(name)})
              FROM stored_structures WHERE structure = ?"""
    return bool(fetch_value(connection, sql, name))


def copy_without_past(connection: Connection, file: StoreFile, target: Path, mode: int) -> None:
    """Write all of the store but what it keeps for `undo`. Deleted rows can linger in a file, so
    they are deleted in a first copy, of which the target is a second."""
    connection.execute("CHECKPOINT")
    if not history.has_past(connection):
        _copy_database(connection, target, mode)
        return
    first = file.new_replacement()
    try:
        _copy_database(connection, first, mode)
        with quiet(duckdb.connect(f"duckdb:{first}", config=SETTINGS)) as copy:
            history.erase_past(copy)
            _copy_database(copy, target, mode)
    finally:
        first.unlink(missing_ok=True)
        Path(f"{first}.wal").unlink(missing_ok=True)


def _copy_database(connection: Connection, target: Path, mode: int) -> None:
    """With any tables of the user's own."""
    source = identifier(fetch_value(connection, "SELECT current_database()"))
    copy = identifier(target.name)
    connection.execute(
        f"""ATTACH {literal(str(target))} AS {copy}
            (TYPE duckdb, STORAGE_VERSION {literal(STORAGE_VERSION)})"""
    )
    target.chmod(mode)
    connection.execute(f"COPY FROM DATABASE {source} TO {copy}; CHECKPOINT {copy}; DETACH {copy}")
