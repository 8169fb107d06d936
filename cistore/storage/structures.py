"""The catalogue: structures, their variables and their graphs."""

import json
from collections.abc import Collection, Mapping

import numpy as np
from duckdb import DuckDBPyConnection as Connection

from cistore.errors import StoreError
from cistore.model.graph import Graph
from cistore.model.names import in_order, label, unknown_name
from cistore.model.results import Summary
from cistore.model.structure import Contents, Kind, Structure
from cistore.storage.columns import as_batch, damaged, fetch_value, insert, texts

MODEL_TABLES = (
    "stored_edges",
    "stored_cpts",
    "stored_distributions",
    "stored_leaves",
    "stored_csis",
)
_TABLES = (
    *MODEL_TABLES,
    "stored_statements",
    "stored_tests",
    "stored_variables",
    "stored_structures",
)


def structure_names(connection: Connection) -> list[str]:
    rows = connection.execute("SELECT structure FROM stored_structures").fetchall()
    return in_order(name for (name,) in rows)


def find_structure(connection: Connection, name: str) -> Structure | None:
    row = connection.execute(
        """SELECT kind, declared, graph, graph_in_force, learned, weight, fingerprint,
               revision::VARCHAR, EXISTS (FROM stored_cpts WHERE structure = $1)
           FROM stored_structures WHERE structure = $1""",
        [name],
    ).fetchone()
    if row is None:
        return None
    kind, declared, graph_kind, in_force, learned, weight, fingerprint, revision, has_cpts = row
    variables = connection.execute(
        """SELECT number, variable, states, latent FROM stored_variables
           WHERE structure = ? ORDER BY number""",
        [name],
    ).fetchall()
    states = {variable: tuple(listed) for _, variable, listed, _ in variables}
    latent = frozenset(variable for _, variable, _, hidden in variables if hidden)
    graph = None
    if graph_kind:
        sql = "SELECT a, b FROM stored_edges WHERE structure = ?"
        edges = tuple(connection.execute(sql, [name]).fetchall())
        graph = Graph(tuple(states), edges, graph_kind == "dag", latent)
    numbered = [number for number, *_ in variables] == list(range(len(states)))
    ends = {end for edge in graph.edges for end in edge} if graph else set()
    if kind not in list(Kind) or not numbered or not ends <= states.keys():
        raise damaged(name)
    return Structure(
        name,
        Kind(kind),
        states,
        latent,
        declared,
        graph,
        in_force,
        has_cpts,
        learned,
        weight,
        fingerprint,
        revision,
    )


def read_structure(connection: Connection, name: str) -> Structure:
    structure = find_structure(connection, name)
    if structure is None:
        raise unknown_name(name, "a structure in this store", structure_names(connection))
    return structure


def read_summary(connection: Connection, name: str) -> Summary:
    row = connection.execute("SELECT * FROM structures WHERE structure = ?", [name]).fetchall()[0]
    return Summary(*row)


def read_summaries(connection: Connection) -> list[Summary]:
    rows = {row[0]: row for row in connection.execute("SELECT * FROM structures").fetchall()}
    return [Summary(*rows[name]) for name in in_order(rows)]


def require_unchanged(connection: Connection, structure: Structure) -> None:
    """Refuse to write what was computed from an earlier state of the structure."""
    sql = "SELECT max(revision::VARCHAR) FROM stored_structures WHERE structure = ?"
    if fetch_value(connection, sql, structure.name) != structure.revision:
        raise StoreError(
            f"{label(structure.name)} changed while this was being computed, so nothing was "
            "written. Run the command again."
        )


def update_structure(connection: Connection, name: str, **values: object) -> None:
    """Set columns of the structure's row, and give it a new revision."""
    settings = "".join(f"{column} = ?, " for column in values)
    sql = f"UPDATE stored_structures SET {settings}revision = uuid() WHERE structure = ?"
    connection.execute(sql, [*values.values(), name])


def create_structure(connection: Connection, name: str, contents: Contents) -> None:
    connection.execute(
        "INSERT INTO stored_structures (structure, kind, source, fingerprint) VALUES (?, ?, ?, ?)",
        [name, contents.kind.value, contents.source, contents.fingerprint],
    )
    latent = contents.model.graph.latent if contents.model else frozenset()
    add_variables(connection, name, contents.states, first_number=0, latent=latent)


def add_variables(
    connection: Connection,
    name: str,
    states: Mapping[str, tuple[str, ...]],
    first_number: int,
    latent: Collection[str] = (),
) -> None:
    if not states:
        return
    with as_batch(
        connection,
        number=np.arange(first_number, first_number + len(states)),
        variable=texts(states),
        label=texts(map(label, states)),
        states=texts(map(json.dumps, states.values())),
        latent=np.array([variable in latent for variable in states]),
    ):
        connection.execute(
            """INSERT INTO stored_variables
               SELECT ?, number, variable, label, states::JSON::VARCHAR[], latent FROM batch""",
            [name],
        )


def write_graph(connection: Connection, name: str, graph: Graph) -> None:
    a, b = (texts(edge[end] for edge in graph.edges) for end in (0, 1))
    insert(connection, "stored_edges", name, a=a, b=b)
    update_structure(connection, name, graph="dag" if graph.directed else "markov")


def delete_rows(connection: Connection, name: str, tables: Collection[str] = _TABLES) -> None:
    for table in tables:
        connection.execute(f"DELETE FROM {table} WHERE structure = ?", [name])
