"""The SQL files of `schema/`: migrations, which run once, and disposable views and macros."""

import hashlib
import re
from contextlib import suppress
from functools import cache
from graphlib import TopologicalSorter
from importlib.resources import files

import duckdb
from duckdb import DuckDBPyConnection as Connection

from cistore.errors import CistoreError, StoreError
from cistore.storage.datasets import create_raw_view
from cistore.storage.migrations import finish_migration
from cistore.storage.structures import read_structure
from cistore.usage import other_store


def read_sql_files(package: str, *folder: str) -> dict[str, str]:
    """The text of each SQL file in a package's folder, by its name without `.sql`, in order."""
    directory = files(package).joinpath(*(folder or ["."]))
    return {
        entry.name.removesuffix(".sql"): entry.read_text("utf-8")
        for entry in sorted(directory.iterdir(), key=lambda entry: entry.name)
        if entry.name.endswith(".sql")
    }


@cache
def migrations() -> list[str]:
    """The nth takes a store from format n - 1 to format n."""
    return list(read_sql_files("cistore.schema", "migrations").values())


@cache
def definitions() -> dict[str, str]:
    """The SQL that creates each macro and view, by its name."""
    return read_sql_files("cistore.schema", "macros") | read_sql_files("cistore.schema", "views")


def table_names() -> list[str]:
    """The tables that the migrations create."""
    return re.findall(r"CREATE TABLE (\w+)", "".join(migrations()))


def _digest() -> str:
    return hashlib.sha256("".join(definitions().values()).encode()).hexdigest()


def opening_comment(sql: str) -> str:
    """The comment at the top of the SQL as one line, which serves as its description."""
    comment = re.match(r"(?:--.*\n)*", sql)
    return " ".join(comment[0].replace("--", "").split()) if comment else ""


def stored_format(connection: Connection, place: str) -> tuple[int, bool]:
    """The format version, which is 0 for an empty database, and whether it and the views are
    those of this release."""
    try:
        row = connection.execute("SELECT version, definitions_digest FROM stored_format").fetchone()
    except duckdb.CatalogException:
        if not connection.execute("FROM duckdb_tables()").fetchall():
            return 0, False
        row = None
    if row is None:
        raise StoreError(
            f"{place} is a DuckDB file, but not a cistore store. Leave it, and {other_store()}."
        )
    version, digest = row
    if version > len(migrations()):
        raise StoreError(
            f"{place} has format {version}, and this cistore reads up to format "
            f"{len(migrations())}. Upgrade cistore."
        )
    return version, version == len(migrations()) and digest == _digest()


def upgrade(connection: Connection, version: int) -> None:
    """Run `install` in a transaction of its own."""
    connection.begin()
    install(connection, version)
    connection.commit()


def install(connection: Connection, version: int) -> None:
    """Bring a store from `version` to the current format and views, in the open transaction."""
    pending = connection.extract_statements("\n".join(migrations()[version:]))
    # DuckDB 1.5 cannot commit a transaction that alters a table after it has updated its rows.
    for statement in sorted(pending, key=lambda step: step.type.name == "UPDATE"):
        connection.execute(statement)
    (former,) = connection.execute("SELECT definitions FROM stored_format").fetchall()[0]
    for kind, name in (entry.split() for entry in former):
        connection.execute(f"DROP {kind} IF EXISTS {name}")
    installed = _install_definitions(connection)
    _install_raw_views(connection)
    finish_migration(connection, version)
    connection.execute(
        "UPDATE stored_format SET version = ?, definitions_digest = ?, definitions = ?",
        [len(migrations()), _digest(), installed],
    )


def reclaim_name(connection: Connection, name: str) -> None:
    """Install any view that a data set of this name kept out, now that the name is free."""
    if name.lower() in definitions():
        install(connection, len(migrations()))


def _install_raw_views(connection: Connection) -> None:
    """Those behind `raw_data`, one for each data set."""
    sql = """SELECT structure FROM stored_structures
             WHERE kind = 'data' AND structure IN (SELECT table_name FROM duckdb_tables())"""
    # A damaged structure must not keep the others from being used. `check` reports it.
    for (name,) in connection.execute(sql).fetchall():
        with suppress(CistoreError, duckdb.BinderException, duckdb.CatalogException):
            structure = read_structure(connection, name)
            create_raw_view(connection, name, structure.measures, structure.weight)


def _install_definitions(connection: Connection) -> list[str]:
    """Create each view and macro after those that it uses."""
    uses = {
        name: _words_in(sql) & (definitions().keys() - {name})
        for name, sql in definitions().items()
    }
    # A data set of an older store may have the name of a newer view, and then keeps it.
    sql = "SELECT lower(table_name) FROM duckdb_tables() WHERE schema_name = 'main'"
    taken = {table for (table,) in connection.execute(sql).fetchall()}
    installed = []
    for name in TopologicalSorter(uses).static_order():
        sql = definitions()[name]
        kind = "VIEW" if f"CREATE VIEW {name} " in sql else "MACRO"
        if kind == "VIEW" and name in taken:
            continue
        connection.execute(sql)
        comment = opening_comment(sql).replace("'", "''")
        described = "MACRO TABLE" if ") AS TABLE\n" in sql else kind
        connection.execute(f"COMMENT ON {described} {name} IS '{comment}'")
        installed.append(f"{kind} {name}")
    return installed


def _words_in(sql: str) -> set[str]:
    """The words outside comments and quotes."""
    return set(re.findall(r"\w+", re.sub(r"--.*|'[^']*'|\"\w+\"", "", sql)))
