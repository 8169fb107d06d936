"""What the store keeps of data that stays where it is, beside its sample."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
from duckdb import DuckDBPyConnection as Connection

from cistore.model.coding import Coding, Parsing
from cistore.model.remote import Address, CountedTables, Remote
from cistore.model.structure import Structure
from cistore.storage.columns import as_batch, fetch_value, list_literals, texts
from cistore.storage.structures import update_structure


def write_remote(connection: Connection, name: str, remote: Remote) -> None:
    """A Coding's states and measure are left out, as they are those of its variable."""
    codings = {
        variable: {
            field: value
            for field, value in asdict(coding).items()
            if field not in ("states", "measure")
        }
        for variable, coding in remote.codings.items()
    }
    described, place = json.dumps(vars(remote) | {"codings": codings}), str(remote.address)
    update_structure(connection, name, source_rows=remote.rows, remote=described, source=place)


def read_remote(connection: Connection, structure: Structure) -> Remote:
    """The address of the structure's source, and how that is counted."""
    stored = read_description(connection, structure.name)
    codings = {
        name: Coding(
            states=structure.states[name],
            measure=structure.measures[name],
            **fields | {"parsing": Parsing(fields["parsing"])},
        )
        for name, fields in stored["codings"].items()
    }
    return Remote(Address(*stored["address"]), stored["rows"], codings, stored["weight"])


def read_description(connection: Connection, name: str) -> Mapping[str, Any]:
    """The Remote as its JSON has it."""
    sql = "SELECT remote FROM stored_structures WHERE structure = ?"
    return dict(json.loads(fetch_value(connection, sql, name)))


def read_counts(connection: Connection, name: str) -> CountedTables:
    """Every table that was counted."""
    sql = "SELECT variables, counts FROM stored_counts WHERE structure = ?"
    rows = connection.execute(sql, [name]).fetchall()
    return {tuple(variables): np.array(counts) for variables, counts in rows}


def add_counts(connection: Connection, name: str, tables: CountedTables) -> None:
    """Store those of the tables that are not there yet."""
    sql = "SELECT variables FROM stored_counts WHERE structure = ?"
    stored = {tuple(key) for (key,) in connection.execute(sql, [name]).fetchall()}
    new = {key: table for key, table in tables.items() if key not in stored}
    if not new:
        return
    counts = list_literals(table.tolist() for table in new.values())
    with as_batch(connection, variables=texts(map(json.dumps, new)), counts=counts):
        connection.execute(
            "INSERT INTO stored_counts SELECT ?, variables::JSON::VARCHAR[], counts FROM batch",
            [name],
        )
