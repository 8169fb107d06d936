"""Statements in and out of `stored_statements`."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from duckdb import DuckDBPyConnection as Connection

from cistore.model.arrays import Bools, Ints
from cistore.model.graph import Graph
from cistore.model.names import in_order
from cistore.model.results import ListedStatement
from cistore.model.statement import Claim, Statement, StoredClaim
from cistore.model.structure import Structure
from cistore.model.table import Sets, StatementList, StatementTable
from cistore.progress import report
from cistore.storage.columns import (
    as_batch,
    damaged,
    fetch_columns,
    fetch_value,
    insert,
    list_literals,
    texts,
)
from cistore.storage.stated_csis import Additions, add_stated_csis
from cistore.storage.structures import update_structure

_CHANGE = "getvariable('change')"
# For a stored row s and an incoming one n.
SAME = """s.structure = $structure AND s.dependent = n.dependent
           AND s.a = n.a AND s.b = n.b AND s.given = n.given"""
# A DAG's own statement has nearly all earlier variables on one side, so listing them all would
# take space that grows with the square of the variables. A longer side is worked out when needed.
_LONGEST_LISTED_SIDE = 100


class StoredStatements(NamedTuple):
    """A table of statements, with each one's number in the store and whether it is marked
    redundant."""

    table: StatementTable
    numbers: Ints
    redundant: Bools


def read_statements(
    connection: Connection, structure: Structure, *, dependent: bool = False
) -> StoredStatements:
    """The independences that say more than a graph in force does by itself, or those denied."""
    # A DAG's own statement says more once it has been added as stable.
    directed = bool(structure.graph and structure.graph.directed)
    rows = f"""FROM stored_statements WHERE structure = ? AND dependent = {dependent}
               AND (NOT of_graph OR (stable AND ?))"""
    columns = "number, stable, redundant, len(a)::INT, len(b)::INT, len(given)::INT"
    numbers, stable, redundant, *sizes = fetch_columns(
        connection, f"SELECT {columns} {rows}", structure.name, directed
    )
    parts = []
    for part, part_sizes in zip(("a", "b", "given"), sizes, strict=True):
        sql = f"SELECT unnest({part}) {rows}"
        (members,) = fetch_columns(connection, sql, structure.name, directed)
        if len(members) and not 0 <= members.min() <= members.max() < len(structure.states):
            raise damaged(structure.name)
        parts.append(Sets(members, part_sizes))
    a, b, given = parts
    if not (a.sizes.all() and b.sizes.all()):
        raise damaged(structure.name)
    table = StatementTable(structure.variables, a, b, given, stable)
    return StoredStatements(table, numbers, redundant)


def list_statements(
    connection: Connection, name: str, limit: int | None, with_redundant: bool, of_graph: bool
) -> list[ListedStatement]:
    """The first statements, with those of the user before those of a graph."""
    rows = connection.execute(
        """WITH first AS (
               SELECT number, of_graph FROM stored_statements
               WHERE structure = $1 AND ($2 OR NOT redundant) AND ($4 OR NOT of_graph)
               ORDER BY of_graph, number LIMIT $3
           )
           SELECT statement, stable, redundant, source, weight, note
           FROM statement_details INNER JOIN first USING (number)
           WHERE structure = $1 ORDER BY of_graph, number""",
        [name, with_redundant, limit, of_graph],
    ).fetchall()
    return [ListedStatement(*row) for row in rows]


def read_claims(connection: Connection, name: str) -> list[StoredClaim]:
    """Every stored statement with its weight and source, in the order in which they were stored."""
    rows = connection.execute(
        """SELECT d.a, d.b, d.given, d.stable, d.dependent, d.weight, d.source, d.note, s.of_graph,
               s.stated_stable IS NOT NULL
           FROM statement_details AS d INNER JOIN stored_statements AS s USING (structure, number)
           WHERE structure = ? ORDER BY number""",
        [name],
    ).fetchall()
    claims = []
    for a, b, given, stable, dependent, weight, source, note, of_graph, is_stated in rows:
        statement = Statement(tuple(a), tuple(b), tuple(given), stable, dependent=dependent)
        claims.append(StoredClaim(Claim(statement, weight, source, note), of_graph, is_stated))
    return claims


@contextmanager
def _staged(connection: Connection, listed: StatementList) -> Iterator[None]:
    """Put the statements, canonical and each once, in the temporary table `incoming`."""
    connection.execute(
        """CREATE TEMP TABLE listed (place BIGINT, a VARCHAR, b VARCHAR, given VARCHAR,
               stable BOOLEAN, line INTEGER, weight DOUBLE, dependent BOOLEAN, note VARCHAR,
               merged_from VARCHAR)"""
    )
    for start, block in listed.table.blocks():
        report("Storing statements", start, len(listed.table))
        a, b, given = (list_literals(part) for part in block.canonical().parts)
        places = np.arange(start, start + len(block))
        rest = {"line": listed.lines, "weight": listed.weights, "dependent": listed.dependent}
        columns = {name: column[places] for name, column in rest.items()}
        for name, of_rows in (("note", listed.notes), ("merged_from", listed.sources)):
            if of_rows:
                columns[name] = texts(map(of_rows.get, places.tolist()))
        with as_batch(
            connection, place=places, a=a, b=b, given=given, stable=block.stable, **columns
        ):
            connection.execute("INSERT INTO listed BY NAME SELECT * FROM batch")
    # Joining texts is slow, so it is spared where there are none.
    note, merged_from = (
        f"string_agg(DISTINCT {column}, '; ' ORDER BY {column})" if of_rows else "NULL::VARCHAR"
        for column, of_rows in (("note", listed.notes), ("merged_from", listed.sources))
    )
    connection.execute(
        f"""CREATE TEMP VIEW incoming AS
           SELECT min(place) AS place, a::INTEGER[] AS a, b::INTEGER[] AS b,
               given::INTEGER[] AS given, bool_or(stable) AS stable, dependent,
               coalesce(min(line) FILTER (stable), min(line)) AS line, max(weight) AS weight,
               {note} AS note, {merged_from} AS merged_from
           FROM listed GROUP BY listed.a, listed.b, listed.given, dependent"""
    )
    yield
    connection.execute("DROP VIEW temp.incoming; DROP TABLE temp.listed")


def _list_in_full(connection: Connection, name: str, *, only_incoming: bool) -> None:
    """Fill in the sides that a large DAG left unlisted, or those that an incoming row may match."""
    rows = "FROM stored_statements AS s WHERE structure = ? AND of_graph AND len(b) = 0"
    if only_incoming:
        rows += " AND EXISTS (FROM incoming AS n WHERE n.a = s.a AND n.given = s.given)"
    (numbers,) = fetch_columns(connection, f"SELECT number {rows}", name)
    if len(numbers):
        connection.execute(
            """UPDATE stored_statements AS s SET b = whole.b FROM whole_statements AS whole
               WHERE s.structure = $1 AND whole.structure = $1 AND s.number = whole.number
                   AND whole.number IN (SELECT unnest($2))""",
            [name, numbers.tolist()],
        )


def write_dag_statements(connection: Connection, name: str, dag: Graph) -> None:
    """The DAG's own statements, as the structure's first. A long side is left unlisted."""
    number = {node: i for i, node in enumerate(dag.nodes)}
    order = dag.topological_order()

    def numbered(nodes: Iterable[str]) -> list[int]:
        return [number[node] for node in nodes]

    rows: list[tuple[list[int], list[int], list[int]]] = []
    for place, node in enumerate(order):
        parents = dag.parents[node]
        if place - len(parents) > _LONGEST_LISTED_SIDE:
            rows.append(([number[node]], [], numbered(in_order(parents))))
        elif rest := set(order[:place]).difference(parents):
            statement = Statement.of([node], rest, parents)
            rows.append((numbered(statement.a), numbered(statement.b), numbered(statement.given)))
    a = list_literals(side for side, _, _ in rows)
    b = list_literals(side for _, side, _ in rows)
    given = list_literals(condition for _, _, condition in rows)
    fixed = {"stable": np.zeros(len(rows), bool), "origin": texts(["graph"] * len(rows))}
    numbers = np.arange(len(rows))
    insert(connection, "stored_statements", name, number=numbers, a=a, b=b, given=given, **fixed)
    rank = {node: i for i, node in enumerate(in_order(order))}
    ranks = np.array([rank[node] for node in order])
    with as_batch(connection, variable=texts(order), place=np.arange(len(order)), name_rank=ranks):
        connection.execute(
            """UPDATE stored_variables AS v SET place = batch.place, name_rank = batch.name_rank
               FROM batch WHERE v.structure = ? AND v.variable = batch.variable""",
            [name],
        )
    stamp_new(connection, name)
    set_graph_in_force(connection, name, numbers)


def stamp_new(connection: Connection, name: str) -> None:
    """Credit the open change with the statements that have none."""
    sql = f"UPDATE stored_statements SET change = {_CHANGE} WHERE structure = ? AND change IS NULL"
    connection.execute(sql, [name])


def next_number(connection: Connection, name: str) -> int:
    """The number for the structure's next statement, which is 0 if it has none."""
    sql = "SELECT coalesce(max(number) + 1, 0) FROM stored_statements WHERE structure = ?"
    return int(fetch_value(connection, sql, name))


def add_statements(
    connection: Connection, name: str, new: StatementTable | StatementList, origin: str
) -> Additions:
    """An empty note clears a stored one. Merging keeps the weights and notes that are stored."""
    stated = origin in ("file", "typed", "merged")
    first = next_number(connection, name)
    made_stable, changed, unless_stored = 0, 0, ""
    listed = new if isinstance(new, StatementList) else StatementList.of(new)
    with _staged(connection, listed):
        if first:
            _list_in_full(connection, name, only_incoming=True)
            made_stable, changed = _update_stored(connection, name, origin, stated)
            unless_stored = f"WHERE NOT EXISTS (FROM stored_statements AS s WHERE {SAME})"
        added = connection.execute(
            f"""INSERT INTO stored_statements BY NAME
                SELECT $structure AS structure, $first + place AS number, a, b, given, stable,
                    dependent, weight, $origin AS origin, if($origin = 'file', line, NULL) AS line,
                    if($stated, stable, NULL) AS stated_stable, nullif(note, '') AS note,
                    merged_from, {_CHANGE} AS change
                FROM incoming AS n {unless_stored} ORDER BY place""",
            {"structure": name, "first": first, "origin": origin, "stated": stated},
        ).fetchall()[0][0]
    update_structure(connection, name)
    csis = add_stated_csis(connection, name, listed.csis, origin)
    return Additions(added + csis.added, made_stable + csis.made_stable, changed + csis.changed)


def _update_stored(connection: Connection, name: str, origin: str, stated: bool) -> tuple[int, int]:
    """Those that are incoming too. Returns how many became stable, and how many others changed."""
    first, second = ("s", "n") if origin == "merged" else ("n", "s")
    weight = f"coalesce({first}.weight, {second}.weight)"
    note = f"nullif(coalesce({first}.note, {second}.note), '')"
    stated_stable = "n.stable OR coalesce(s.stated_stable, false)" if stated else "s.stated_stable"
    made_stable = "n.stable AND NOT s.stable"
    differs = f"coalesce({weight}, 1) <> coalesce(s.weight, 1) OR {note} IS DISTINCT FROM s.note"
    is_new = f"({made_stable}) OR {differs} OR ({stated_stable}) IS DISTINCT FROM s.stated_stable"
    to_stable, changed, touched = connection.execute(
        f"""SELECT count(*) FILTER ({made_stable}),
                count(*) FILTER (({differs}) AND NOT ({made_stable})), count(*) FILTER ({is_new})
            FROM stored_statements AS s, incoming AS n WHERE {SAME}""",
        {"structure": name},
    ).fetchall()[0]
    if touched:
        connection.execute(
            f"""UPDATE stored_statements AS s
                SET stable = s.stable OR n.stable, redundant = s.redundant AND NOT ({made_stable}),
                    origin = if({made_stable}, $origin, s.origin),
                    line = if({made_stable}, NULL, s.line),
                    merged_from = if({made_stable}, n.merged_from, s.merged_from),
                    stated_stable = {stated_stable}, weight = {weight}, note = {note},
                    change = {_CHANGE}
                FROM incoming AS n WHERE {SAME} AND ({is_new})""",
            {"structure": name, "origin": origin},
        )
    return to_stable, changed


def remove_statements(connection: Connection, name: str, listed: StatementList) -> list[int]:
    """Delete the statements and clear all marks. Returns the rows of `listed` that are absent."""
    with _staged(connection, listed):
        _list_in_full(connection, name, only_incoming=True)
        absent = connection.execute(
            f"""SELECT place FROM incoming AS n
                WHERE NOT EXISTS (FROM stored_statements AS s WHERE {SAME}) ORDER BY place""",
            {"structure": name},
        ).fetchall()
        sql = f"DELETE FROM stored_statements AS s USING incoming AS n WHERE {SAME}"
        connection.execute(sql, {"structure": name})
    mark_redundant(connection, name, np.zeros(0, np.int64))
    return [place for (place,) in absent]


def find_own(connection: Connection, name: str, own: StatementTable) -> Ints | None:
    """The numbers of a graph's own statements, if all are stored."""
    with _staged(connection, StatementList.of(own)):
        numbers, missing = connection.execute(
            f"""SELECT list(s.number), count(*) - count(s.number) FROM incoming AS n
                LEFT JOIN whole_statements AS s ON {SAME} AND s.stable >= n.stable""",
            {"structure": name},
        ).fetchall()[0]
    return None if missing else np.array(numbers or [], np.int64)


def set_graph_in_force(connection: Connection, name: str, own_numbers: Ints | None) -> None:
    """Mark these statements as the graph's own, so that the graph answers questions. With None, it
    no longer does, and its statements become like any others."""
    if own_numbers is None:
        _list_in_full(connection, name, only_incoming=False)
    flagged = np.zeros(0, np.int64) if own_numbers is None else own_numbers
    _flag(connection, name, "of_graph", flagged)
    connection.execute(
        "UPDATE stored_statements SET redundant = false WHERE structure = ? AND of_graph", [name]
    )
    update_structure(connection, name, graph_in_force=own_numbers is not None)


def read_flagged_as_own(connection: Connection, name: str) -> Ints:
    """The numbers of the statements that are marked as the graph's own."""
    sql = "SELECT number FROM stored_statements WHERE structure = ? AND of_graph"
    return fetch_columns(connection, sql, name)[0]


def mark_redundant(connection: Connection, name: str, numbers: Ints, **values: object) -> None:
    """Mark exactly these statements, and set `values` in the structure's row."""
    _flag(connection, name, "redundant", numbers)
    update_structure(connection, name, **values)


def _flag(connection: Connection, name: str, column: str, numbers: Ints) -> None:
    """Make the column true for exactly these statements, and write only the rows that change."""
    with as_batch(connection, number=numbers):
        connection.execute(
            f"""UPDATE stored_statements SET {column} = NOT {column}
                WHERE structure = ? AND {column} <> (number IN (SELECT number FROM batch))""",
            [name],
        )


def purge_redundant(connection: Connection, structure: Structure) -> int:
    """How many were deleted. What was learned can go, so typed statements outlast it."""
    sql = """DELETE FROM stored_statements
             WHERE structure = ? AND redundant AND (? OR stated_stable IS NULL)"""
    return int(fetch_value(connection, sql, structure.name, structure.learned is None))


def forget_learned(connection: Connection, name: str) -> None:
    """Leave only what the user stated, as it was stated."""
    connection.execute(
        "DELETE FROM stored_statements WHERE structure = ? AND stated_stable IS NULL", [name]
    )
    connection.execute(
        """UPDATE stored_statements
           SET stable = stated_stable, origin = 'typed', redundant = false, of_graph = false
           WHERE structure = ?""",
        [name],
    )
