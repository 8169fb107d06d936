"""Copying a structure, within a store or from one to another."""

from duckdb import DuckDBPyConnection as Connection

from cistore.model.structure import Kind, Structure
from cistore.quoting import literal
from cistore.storage import structures
from cistore.storage.datasets import (
    create_data_tables,
    drop_data_tables,
    read_dataset,
    require_free_table_name,
)

# Rows are added to these with no new revision. They hold for as long as the data is the same.
_RESULTS_BY_KEY = {
    "stored_tests": "structure, statement, method",
    "stored_counts": "structure, variables",
}
_STAMPED = ("stored_statements", "stored_stated_csis")


def copy_structure(
    source: Connection, target: Connection, structure: Structure, new: str | None = None
) -> None:
    """Make the target hold the structure, and nothing else under its name, or under a `new` one."""
    new = new or structure.name
    if structure.kind == Kind.DATA:
        require_free_table_name(target, new)
    drop_data_tables(target, new)
    structures.delete_rows(target, new)
    copy_rows(source, target, structure.name, new)
    if structure.kind == Kind.DATA:
        create_data_tables(target, new, read_dataset(source, structure))


def copy_store(source: Connection, target: Connection) -> None:
    """Every structure and the log, into a store that is empty."""
    for name in structures.structure_names(source):
        copy_structure(source, target, structures.read_structure(source, name))
    target.register("batch", source.table("stored_changes").to_arrow_table())
    target.execute("INSERT INTO stored_changes FROM batch")
    target.unregister("batch")


def copy_rows(source: Connection, target: Connection, name: str, new: str) -> None:
    """All but a data set's own tables."""
    for table in structures.TABLES:
        _copy_table(source, target, table, name, new)


def copy_all_but_data(source: Connection, target: Connection, name: str) -> None:
    """For a target that has the same data. It keeps any tests and counts of its own."""
    replaced = [table for table in structures.TABLES if table not in _RESULTS_BY_KEY]
    structures.delete_rows(target, name, replaced)
    for table in replaced:
        _copy_table(source, target, table, name, name)
    for table, key in _RESULTS_BY_KEY.items():
        _copy_table(source, target, table, name, name, f"ANTI JOIN {table} USING ({key})")


def stamp_statements(connection: Connection, name: str) -> None:
    """Credit all its statements to the open change, as their own are of another store's log."""
    for table in _STAMPED:
        sql = f"UPDATE {table} SET change = getvariable('change') WHERE structure = ?"
        connection.execute(sql, [name])


def _copy_table(
    source: Connection, target: Connection, table: str, name: str, new: str, join: str = ""
) -> None:
    rows = source.sql(f"FROM {table} WHERE structure = {literal(name)}").to_arrow_table()
    if not rows:
        return
    replaced = "? AS structure"
    if table in _STAMPED:
        # What a scratch store added has no change yet.
        replaced += ", coalesce(change, getvariable('change')) AS change"
    target.register("batch", rows)
    renamed = f"SELECT * REPLACE ({replaced}) FROM batch"
    target.execute(f"INSERT INTO {table} BY NAME FROM ({renamed}) {join}", [new])
    target.unregister("batch")
