"""Who stated each statement, when and why."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

import numpy as np
from duckdb import DuckDBPyConnection as Connection

from cistore.model.history import Origin
from cistore.model.statement import Statement
from cistore.model.structure import Structure
from cistore.model.table import StatementTable
from cistore.storage.columns import (
    as_batch,
    fetch_columns,
    fetch_value,
    list_literals,
)
from cistore.storage.statements import SAME

# The texts of a larger graph's statements would take longer to compare than to write.
_MOST_STAMPED = 1_000


def read_remarks(connection: Connection, name: str) -> dict[str, tuple[float, str | None]]:
    """Each weight and note, by the text of its statement as an ordinary one, if it has either."""
    sql = """SELECT statement, weight, note FROM statement_details
             WHERE structure = ? AND (weight <> 1 OR note IS NOT NULL)"""
    rows = connection.execute(sql, [name]).fetchall()
    return {text: (weight, note) for text, weight, note in rows}


def read_origins(
    connection: Connection, structure: Structure, wanted: Collection[Statement]
) -> dict[Statement, Origin]:
    """For those of the statements that are stored."""
    known = [s for s in wanted if not s.has_states and structure.states.keys() >= {*s.variables}]
    of_csis = _origins_of_csis(connection, structure, wanted) if structure.csis else {}
    if not known:
        return of_csis
    a, b, given = map(list_literals, StatementTable.of(known, structure.variables).parts)
    denied = np.array([statement.dependent for statement in known])
    with as_batch(connection, place=np.arange(len(known)), a=a, b=b, given=given, dependent=denied):
        rows = connection.execute(
            f"""SELECT n.place, change, author, changed_at, note
                FROM (SELECT * REPLACE (a::INTEGER[] AS a, b::INTEGER[] AS b,
                    given::INTEGER[] AS given) FROM batch) AS n
                INNER JOIN {"whole_statements" if structure.graph else "stored_statements"} AS s
                    ON {SAME}
                INNER JOIN stored_changes USING (change)""",
            {"structure": structure.name},
        ).fetchall()
    return of_csis | {known[place]: Origin(*origin) for place, *origin in rows}


def _origins_of_csis(
    connection: Connection, structure: Structure, wanted: Collection[Statement]
) -> dict[Statement, Origin]:
    rows = connection.execute(
        """SELECT statement, change, author, changed_at, note
           FROM stored_stated_csis AS s INNER JOIN stored_changes USING (change)
           WHERE s.structure = ?""",
        [structure.name],
    ).fetchall()
    origins = {text: Origin(*origin) for text, *origin in rows}
    return {csi: origins[str(csi)] for csi in wanted if str(csi) in origins}


@contextmanager
def keeping_stamps(connection: Connection, name: str) -> Iterator[None]:
    """A graph's own statement that is written again inside stays credited to its first change."""
    listed = "SELECT number, statement, change FROM statement_details WHERE structure = $1"
    sql = f"SELECT statement, change FROM ({listed}) WHERE change IS NOT NULL"
    if (
        fetch_value(connection, "SELECT count(*) FROM stored_variables WHERE structure = ?", name)
        > _MOST_STAMPED
    ):
        yield
        return
    former, changes = fetch_columns(connection, sql, name)
    yield
    if len(former):
        with as_batch(connection, statement=former, change=changes):
            connection.execute(
                f"""UPDATE stored_statements AS s SET change = batch.change
                    FROM ({listed}) AS d INNER JOIN batch USING (statement)
                    WHERE s.structure = $1 AND s.number = d.number""",
                [name],
            )
