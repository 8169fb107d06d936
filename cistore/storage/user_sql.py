"""A user's SQL, and the named queries."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, wraps
from threading import Event, Lock
from typing import Any, Protocol

import duckdb
from duckdb import DuckDBPyConnection as Connection

from cistore.errors import CistoreError, InputError
from cistore.model.names import repaired
from cistore.model.results import Rows
from cistore.progress import stopped_by
from cistore.storage.schema import opening_comment, read_sql_files
from cistore.usage import command
from cistore.workbench import first_lines

_WRITES = ("INSERT", "UPDATE", "DELETE", "MERGE_INTO", "DROP", "ALTER")
_NULLS: Any = "special"
# A Python function cannot have several forms, and a macro can.
_MACROS = """
    CREATE TEMP MACRO implies(structure, statement) AS stored_implies_text(structure, statement),
        (structure, a, b, given) AS
        stored_implies_sets(structure, a::VARCHAR[], b::VARCHAR[], given::VARCHAR[]);
    CREATE TEMP MACRO probability(structure, event) AS
        stored_probability(structure, event::MAP(VARCHAR, VARCHAR), MAP {}),
        (structure, event, given) AS stored_probability(
            structure, event::MAP(VARCHAR, VARCHAR), given::MAP(VARCHAR, VARCHAR))"""

# DuckDB can miss an interrupt, so it is repeated this often until the query stops.
_INTERRUPT_SECONDS = 0.05


class Functions(Protocol):
    """What only Python can answer."""

    def implies_text(self, structure: str, text: str) -> str | None: ...

    def implies_sets(
        self, structure: str, a: Sequence[str], b: Sequence[str], given: Sequence[str]
    ) -> str | None: ...

    def probability(
        self, structure: str, event: Mapping[str, str], given: Mapping[str, str]
    ) -> float | None: ...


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
    connection: Connection, sql: str, parameters: Mapping[str, str], functions: Functions | None
) -> Rows:
    """Run one statement on a read-only connection, with no access to other files. With no
    `functions`, the caller's own connection is open, which has both already."""
    stop = Event()
    errors: list[CistoreError] = []

    def run() -> Rows:
        # A second statement could follow a COMMIT, and a setting could outlast this call.
        statements = connection.extract_statements(repaired(sql))
        if len(statements) != 1 or statements[0].type.name in ("SET", "TRANSACTION", "ATTACH"):
            raise InputError("give one query at a time. It can only read the store.")
        if statements[0].type.name in _WRITES:
            raise InputError(_only_reads())
        # The store's own path stays allowed, so COPY must not get as far as DuckDB.
        if statements[0].type.name != "SELECT" and "copy" in sql.lower():
            raise InputError("SQL cannot write files. Save its result as CSV, or use export.")
        result = connection.execute(statements[0], dict(parameters))
        return Rows([column[0] for column in result.description or ()], result.fetchall())

    try:
        with ExitStack() as stack:
            connection.commit()
            if functions:
                connection.execute("SET enable_external_access = false")
            if re.search("(?i)implies|probability", sql):
                if functions:
                    errors = stack.enter_context(with_functions(connection, functions, stop))
                connection.execute(_MACROS)
            connection.execute("BEGIN TRANSACTION READ ONLY")
            # DuckDB can miss Ctrl-C while it waits for its workers, so this thread stays free.
            future = stack.enter_context(ThreadPoolExecutor(1)).submit(run)
            try:
                return future.result()
            finally:
                stop.set()
                while wait([future], _INTERRUPT_SECONDS).not_done:
                    connection.interrupt()
    except duckdb.Error as error:
        if errors:
            raise errors[0] from None
        message = first_lines(error)
        if "stored_raw_" in message and isinstance(error, duckdb.CatalogException):
            message = "raw_data takes the name of a data set in this store."
        if "read-only" in message or isinstance(error, duckdb.PermissionException):
            message += f"\n{_only_reads()}"
        raise InputError(message) from None


def _only_reads() -> str:
    add = command("add", "NAME", sql="QUERY")
    return f"SQL can only read the store. To store the statements that a query gives: {add}"


@contextmanager
def lent(connection: Connection, functions: Functions) -> Iterator[Connection]:
    """A connection to a file that was opened read-only, made ready for its caller's own use."""
    connection.commit()
    with with_functions(connection, functions, Event()):
        connection.execute(f"SET python_enable_replacements = true; {_MACROS}")
        yield connection


@contextmanager
def with_functions(
    connection: Connection, functions: Functions, stop: Event
) -> Iterator[list[CistoreError]]:
    """Let the database call them. It gives the list of the errors that they raise."""
    lock = Lock()
    errors: list[CistoreError] = []

    def guarded(function: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(function)
        def call(*arguments: object) -> object:
            if None in arguments:
                return None
            # DuckDB calls from several threads, and a solver serves one question at a time.
            with lock, stopped_by(stop):
                try:
                    return function(*arguments)
                except CistoreError as error:
                    errors.append(error)
                    raise

        return call

    names, states = "VARCHAR[]", "MAP(VARCHAR, VARCHAR)"
    declared: dict[str, tuple[Callable[..., Any], list[str], str]] = {
        "stored_implies_text": (functions.implies_text, ["VARCHAR"], "VARCHAR"),
        "stored_implies_sets": (functions.implies_sets, [names] * 3, "VARCHAR"),
        "stored_probability": (functions.probability, [states] * 2, "DOUBLE"),
    }
    # They belong to the database, so they have a connection that no query can disturb.
    owner = connection.cursor()
    for name, (function, parameters, result) in declared.items():
        kinds: list[Any] = [owner.sqltype(kind) for kind in ("VARCHAR", *parameters, result)]
        owner.create_function(name, guarded(function), kinds[:-1], kinds[-1], null_handling=_NULLS)
    try:
        yield errors
    finally:
        # The caller may have closed the connection that it was lent.
        with suppress(duckdb.Error):
            for name in declared:
                owner.remove_function(name)
        owner.close()
