"""New names for a structure and for its variables, in every table."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from duckdb import DuckDBPyConnection as Connection

from cistore.model.spelling import label
from cistore.model.structure import Kind, Structure
from cistore.storage import datasets, remotes, schema, statements, structures
from cistore.storage.columns import as_batch, list_literals, texts
from cistore.storage.stated_csis import rename_in_stated_csis

# By table, the columns that hold the name of a variable, and those that hold a list of names.
_NAMES = {
    "stored_structures": ("cluster_column", "time_column"),
    "stored_variables": ("variable",),
    "stored_edges": ("a", "b"),
    "stored_links": ("a", "b"),
    "stored_cpts": ("variable",),
    "stored_distributions": ("variable",),
    "stored_leaves": ("variable",),
    "stored_grouped_leaves": ("variable",),
    "stored_csis": ("variable", "independent_of"),
    "stored_knowledge": ("variable", "child"),
}
_LISTS = {"stored_cpts": "parents", "stored_counts": "variables"}


def rename_structure(connection: Connection, structure: Structure, new: str) -> None:
    """The `new` name must be free."""
    if structure.kind == Kind.DATA:
        datasets.rename_data_tables(connection, structure, new)
    for table in structures.TABLES:
        sql = f"UPDATE {table} SET structure = ? WHERE structure = ?"
        connection.execute(sql, [new, structure.name])
    structures.update_structure(connection, new)
    schema.reclaim_name(connection, structure.name)


def rename_variables(connection: Connection, structure: Structure, new: Mapping[str, str]) -> None:
    """Everywhere but in the texts of tests. A graph's own statements must be written again."""
    name, names = structure.name, [new.get(variable, variable) for variable in structure.variables]
    _reorder_members(connection, structure, names)
    rename_in_stated_csis(connection, name, new)
    if structure.kind == Kind.DATA:
        _rename_in_data(connection, structure, new)
    renamed = "coalesce(map($2::VARCHAR[], $3::VARCHAR[])[{0}], {0})"
    settings = [(t, c, renamed.format(c)) for t, columns in _NAMES.items() for c in columns]
    settings += [
        (t, c, f"list_transform({c}, lambda v: {renamed.format('v')})") for t, c in _LISTS.items()
    ]
    for table, column, value in settings:
        sql = f"UPDATE {table} SET {column} = {value} WHERE structure = $1 AND {column} <> {value}"
        connection.execute(sql, [name, list(new), list(new.values())])
    with as_batch(connection, variable=texts(new.values()), label=texts(map(label, new.values()))):
        connection.execute(
            """UPDATE stored_variables AS v SET label = batch.label
               FROM batch WHERE structure = ? AND v.variable = batch.variable""",
            [name],
        )
    structures.update_structure(connection, name, reshaped=True)


def _rename_in_data(connection: Connection, structure: Structure, new: Mapping[str, str]) -> None:
    name, dataset = structure.name, datasets.read_dataset(connection, structure).renamed(new)
    columns, notes = structures.read_load_report(connection, name)
    columns = [replace(own, column=new.get(own.column, own.column)) for own in columns]
    structures.write_load_report(connection, name, columns, notes)
    if structure.source_rows:
        described = dict(remotes.read_description(connection, name))
        described["codings"] = {new.get(v, v): own for v, own in described["codings"].items()}
        structures.update_structure(connection, name, remote=json.dumps(described))
    datasets.drop_data_tables(connection, name)
    datasets.create_data_tables(connection, name, dataset)


def _reorder_members(connection: Connection, structure: Structure, names: Sequence[str]) -> None:
    """Put the members of each statement in the order that the variables' new `names` have."""
    for dependent in (False, True):
        stored = statements.read_statements(connection, structure, dependent=dependent)
        old, new = stored.table, replace(stored.table, names=tuple(names))
        is_renamed = np.array(old.names) != np.array(new.names)
        rows = np.flatnonzero(sum(part.count_in(is_renamed) for part in old.parts))
        if len(rows):
            a, b, given = map(list_literals, new.take(rows).canonical().parts)
            with as_batch(connection, number=stored.numbers[rows], a=a, b=b, given=given):
                connection.execute(
                    """UPDATE stored_statements AS s
                       SET a = batch.a, b = batch.b, given = batch.given
                       FROM batch WHERE structure = ? AND s.number = batch.number""",
                    [structure.name],
                )
