"""What the store keeps of data that stays where it is, beside its sample."""

import json
from collections.abc import Mapping

import numpy as np
from duckdb import DuckDBPyConnection as Connection

from cistore.model.arrays import Floats
from cistore.model.remote import Address, Coding, Remote
from cistore.storage.columns import as_batch, fetch_value, list_literals, texts
from cistore.storage.structures import update_structure


def write_remote(connection: Connection, name: str, remote: Remote) -> None:
    described, place = json.dumps(vars(remote)), str(remote.address)
    update_structure(connection, name, source_rows=remote.rows, remote=described, source=place)


def read_remote(connection: Connection, name: str) -> Remote:
    sql = "SELECT remote FROM stored_structures WHERE structure = ?"
    found = json.loads(fetch_value(connection, sql, name))
    codings = {variable: Coding(*fields) for variable, fields in found["codings"].items()}
    return Remote(Address(*found["address"]), found["rows"], codings, found["weight"])


def read_counts(connection: Connection, name: str) -> dict[tuple[str, ...], Floats]:
    sql = "SELECT variables, counts FROM stored_counts WHERE structure = ?"
    return {tuple(key): np.array(own) for key, own in connection.execute(sql, [name]).fetchall()}


def add_counts(connection: Connection, name: str, tables: Mapping[tuple[str, ...], Floats]) -> None:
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
