"""The log of changes, and going back along it.

A structure keeps its lineage through renames. The number of the open change is the connection's
variable `change`, which is NULL in a scratch store.
"""

import getpass
import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from duckdb import DuckDBPyConnection as Connection

from cistore.model.history import Change
from cistore.model.names import repaired
from cistore.model.structure import Kind
from cistore.storage import datasets, past, structures
from cistore.storage.columns import fetch_value

_COLUMNS = "change, structure, changed_at, author, command, summary"


@dataclass
class OpenChange:
    """A change that is being made, for its command to describe.

    It may narrow the `tables` that are compared, and say that statements changed `only_if_stamped`.
    One that gives the structure another name sets `new_name`, and changes nothing else. One that
    `undoes` another sets the `lineage` of that.
    """

    connection: Connection
    summary: str = ""
    tables: Collection[str] = structures.TABLES
    only_if_stamped: bool = False
    new_name: str | None = None
    undoes: int | None = None
    lineage: int | None = None


class Entry(NamedTuple):
    """A row of the log, with what going back needs."""

    change: Change
    former_name: str | None
    lineage: int
    has_past: bool


@contextmanager
def recording(connection: Connection, name: str, command: str) -> Iterator[OpenChange]:
    """Log what is done inside to the structure, with its past, unless that changes nothing."""
    number, lineage, kind = connection.execute(
        """SELECT coalesce(max(change), 0) + 1,
               arg_max(lineage, change) FILTER (structure = $1),
               (SELECT kind FROM stored_structures WHERE structure = $1)
           FROM stored_changes""",
        [name],
    ).fetchall()[0]
    connection.execute(f"SET VARIABLE change = {number}")
    change = OpenChange(connection)
    yield change
    recorder = past.Recorder(connection, name, number)
    if kind is None:
        recorder.keep_absence()
    elif change.new_name is None:
        recorder.keep_differences(kind == Kind.DATA, change.tables, change.only_if_stamped)
    if recorder.has_changed or change.new_name or change.undoes:
        lineage = change.lineage or (kind and lineage) or number
        former = name if change.new_name else None
        row = [number, change.new_name or name, former, lineage, *_stamp(), command]
        connection.execute(
            "INSERT INTO stored_changes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, true)",
            [*row, change.summary, change.undoes],
        )


def _stamp() -> tuple[datetime, str]:
    author = os.environ.get("CISTORE_AUTHOR", "").strip()
    # A container's user may have no name.
    with suppress(KeyError, OSError):
        author = author or getpass.getuser()
    return datetime.now(UTC).replace(tzinfo=None, microsecond=0), repaired(author or "unknown")


def start_log(connection: Connection, old_format: int) -> None:
    """A line for each structure of a store that kept no log."""
    connection.execute(
        """INSERT INTO stored_changes
           SELECT row_number() OVER (ORDER BY structure) AS change, structure, NULL, change, ?, ?,
               'migrate', 'began the log, in a store of format ' || ?, NULL, false
           FROM stored_structures""",
        [*_stamp(), old_format],
    )
    connection.execute(
        """UPDATE stored_statements AS s SET change = c.change
           FROM stored_changes AS c WHERE s.structure = c.structure"""
    )


def read_changes(connection: Connection, name: str | None) -> list[Change]:
    """The newest first: all, or those of each structure that has had this name."""
    sql = f"""SELECT {_COLUMNS} FROM stored_changes
              WHERE $1::VARCHAR IS NULL
                  OR lineage IN (SELECT lineage FROM stored_changes WHERE structure = $1)
              ORDER BY change DESC"""
    return [Change(*row) for row in connection.execute(sql, [name]).fetchall()]


def logged_names(connection: Connection) -> list[str]:
    """All that structures have had."""
    rows = connection.execute("SELECT DISTINCT structure FROM stored_changes").fetchall()
    return [name for (name,) in rows]


def _entries(connection: Connection, condition: str, *parameters: object) -> list[Entry]:
    sql = f"""SELECT {_COLUMNS}, former_name, lineage, has_past FROM stored_changes
              WHERE {condition} ORDER BY change DESC"""
    return [
        Entry(Change(*change), former, lineage, has_past)
        for *change, former, lineage, has_past in connection.execute(sql, parameters).fetchall()
    ]


def last_change(connection: Connection) -> int:
    """Its number, or 0."""
    return int(fetch_value(connection, "SELECT coalesce(max(change), 0) FROM stored_changes"))


def lineage_of(connection: Connection, name: str, change: int | None = None) -> int | None:
    """That of the last structure to be changed under this name, ever or up to a change."""
    sql = """SELECT arg_max(lineage, change) FROM stored_changes
             WHERE structure = $1 AND change <= coalesce($2, change)"""
    lineage: int | None = fetch_value(connection, sql, name, change)
    return lineage


def of_lineage(connection: Connection, lineage: int) -> list[Entry]:
    """The newest first."""
    return _entries(connection, "lineage = ?", lineage)


def standing_changes(connection: Connection) -> list[Entry]:
    """For each lineage the last change that is not undone, and no undo. The newest come first."""
    return _entries(
        connection,
        """change IN (
               SELECT max(change) FROM stored_changes
               WHERE undoes IS NULL
                   AND change NOT IN (SELECT undoes FROM stored_changes WHERE undoes IS NOT NULL)
               GROUP BY lineage)""",
    )


def go_back(connection: Connection, name: str, change: int) -> None:
    """Make the structure, which is as after the change, as it was before."""
    has_other_data = past.has_other_data(connection, change)
    if has_other_data:
        datasets.drop_data_tables(connection, name)
    past.take_back(connection, connection, change, name)
    structures.update_structure(connection, name)
    if has_other_data and datasets.is_retired(connection, change):
        structure = structures.read_structure(connection, name)
        datasets.copy_data(connection, connection, datasets.retired_by(change), structure)


def has_past(connection: Connection) -> bool:
    """Whether anything is kept for going back."""
    return bool(fetch_value(connection, "SELECT count(*) FROM stored_changes WHERE has_past"))


def erase_past(connection: Connection) -> None:
    """Keep the log, and nothing else of earlier versions."""
    connection.execute("DELETE FROM stored_past; UPDATE stored_changes SET has_past = false")
    datasets.drop_retired(connection)
