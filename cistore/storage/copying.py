"""Copying a structure from one store to another."""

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


def copy_structure(source: Connection, target: Connection, structure: Structure) -> None:
    """Make the target hold the structure, and nothing else under its name."""
    name = structure.name
    if structure.kind == Kind.DATA:
        require_free_table_name(target, name)
    drop_data_tables(target, name)
    structures.delete_rows(target, name)
    for table in structures.TABLES:
        _copy_rows(source, target, table, name)
    if structure.kind == Kind.DATA:
        create_data_tables(target, name, read_dataset(source, structure))


def copy_all_but_data(source: Connection, target: Connection, name: str) -> None:
    """For a target that has the same data. It keeps any tests and counts of its own."""
    replaced = [table for table in structures.TABLES if table not in _RESULTS_BY_KEY]
    structures.delete_rows(target, name, replaced)
    for table in replaced:
        _copy_rows(source, target, table, name)
    for table, key in _RESULTS_BY_KEY.items():
        _copy_rows(source, target, table, name, f"ANTI JOIN {table} USING ({key})")


def _copy_rows(
    source: Connection, target: Connection, table: str, name: str, join: str = ""
) -> None:
    rows = source.sql(f"FROM {table} WHERE structure = {literal(name)}").to_arrow_table()
    if rows:
        target.register("batch", rows)
        target.execute(f"INSERT INTO {table} BY NAME FROM batch {join}")
        target.unregister("batch")
