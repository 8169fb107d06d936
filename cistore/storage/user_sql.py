"""A user's SQL, and the named queries."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, nullcontext
from functools import cache
from threading import Event, Lock

import duckdb
from duckdb import DuckDBPyConnection as Connection

from cistore.errors import CistoreError, InputError
from cistore.model.names import repaired
from cistore.model.results import Rows
from cistore.progress import stopped_by
from cistore.storage.schema import opening_comment, read_sql_files
from cistore.workbench import first_lines

Decider = Callable[[str, str], str]

# DuckDB can miss an interrupt, so it is repeated this often until the query stops.
_INTERRUPT_SECONDS = 0.05


@cache
def named_queries() -> dict[str, str]:
    """The SQL of each query that comes with cistore, by its name."""
    return read_sql_files("cistore.queries")


def parameters_of(sql: str) -> list[str]:
    """The names of the query's parameters: `structure` first, and then by the alphabet."""
    from sqlglot import exp, parse_one

    placeholders = parse_one(sql, "duckdb").find_all(exp.Placeholder)
    names = {placeholder.name for placeholder in placeholders}
    return sorted(names, key=lambda name: (name != "structure", name))


def describe_queries() -> Rows:
    """A row for each named query, with its parameters and the question that it answers."""
    rows = [
        (name, " ".join(f"{parameter}=" for parameter in parameters_of(sql)), opening_comment(sql))
        for name, sql in named_queries().items()
    ]
    return Rows(["query", "parameters", "question"], rows)


def run_sql(
    connection: Connection, sql: str, parameters: Mapping[str, str], decide: Decider
) -> Rows:
    """Run one statement on a read-only connection, with no access to other files."""
    connection.execute("SET enable_external_access = false")
    stop = Event()

    def run() -> Rows:
        # A second statement could follow a COMMIT, and a setting could outlast this call.
        statements = connection.extract_statements(repaired(sql))
        if len(statements) != 1 or statements[0].type.name in ("SET", "TRANSACTION", "ATTACH"):
            raise InputError("give one query at a time. It can only read the store.")
        # The store's own path stays allowed, so COPY must not get as far as DuckDB.
        if statements[0].type.name != "SELECT" and "copy" in sql.lower():
            raise InputError("SQL cannot write files. Save its result as CSV, or use export.")
        result = connection.execute(statements[0], dict(parameters))
        return Rows([column[0] for column in result.description or ()], result.fetchall())

    calls_implies = "implies" in sql.lower()
    function = _implies_function(connection, decide, stop) if calls_implies else nullcontext()
    try:
        # DuckDB can miss Ctrl-C while it waits for its workers, so this thread stays free for it.
        with function, ThreadPoolExecutor(1) as pool:
            future = pool.submit(run)
            try:
                return future.result()
            finally:
                stop.set()
                while wait([future], _INTERRUPT_SECONDS).not_done:
                    connection.interrupt()
    except duckdb.Error as error:
        message = first_lines(error)
        if "stored_raw_" in message and isinstance(error, duckdb.CatalogException):
            message = "raw_data takes the name of a data set in this store."
        if "read-only" in message or isinstance(error, duckdb.PermissionException):
            message += "\nSQL can only read the store. Change it with load, add, remove or drop."
        raise InputError(message) from None


@contextmanager
def _implies_function(connection: Connection, decide: Decider, stop: Event) -> Iterator[None]:
    lock, errors = Lock(), []

    def implies(structure: str, statement: str) -> str:
        # DuckDB calls from several threads, and a solver serves one question at a time.
        with lock, stopped_by(stop):
            try:
                return decide(structure, statement)
            except CistoreError as error:
                errors.append(error)
                raise

    # The function belongs to the database, so it is made outside the read-only transaction.
    owner = connection.cursor()
    text = duckdb.sqltype("VARCHAR")
    owner.create_function("implies", implies, [text, text], text)
    connection.execute("COMMIT; BEGIN TRANSACTION READ ONLY")
    try:
        yield
    except duckdb.Error:
        if errors:
            raise errors[0] from None
        raise
    finally:
        owner.remove_function("implies")
        owner.close()
