"""`sql`, `query` and `connect`."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager

from cistore import scratch
from cistore.errors import InputError
from cistore.model.names import clean
from cistore.model.results import Rows
from cistore.model.suggestions import unknown_name
from cistore.operations import lookup
from cistore.operations.cache import Cache
from cistore.operations.sql_functions import SqlFunctions
from cistore.storage import structures, user_sql
from cistore.storage.copying import copy_store
from cistore.storage.database import Connection, Database, is_read_only


def sql(cache: Cache, text: str, parameters: Mapping[str, str]) -> Rows:
    """Run a user's query, with its named parameters."""
    functions = None if cache.is_lent else SqlFunctions(cache)
    with cache.database.reading() as connection:
        return user_sql.run_sql(connection, text, parameters, functions)


@contextmanager
def connect(cache: Cache) -> Iterator[Connection]:
    """A connection that cannot write. A store in memory could be written through any, so it is
    copied to a file."""
    if cache.is_lent:
        raise InputError("a connection to this store is open already. Use that one.")
    with ExitStack() as stack:
        connection = stack.enter_context(cache.database.reading())
        if not is_read_only(connection):
            copy = Database(stack.enter_context(scratch.folder()) / "store.duckdb")
            with copy.writing(create=True) as target:
                copy_store(connection, target)
            frames, cache = cache.frames, Cache(copy)
            cache.frames.update(frames)
            connection = stack.enter_context(copy.reading())
        cache.is_lent = True
        stack.callback(setattr, cache, "is_lent", False)
        own = stack.enter_context(cache.database.reading())
        yield stack.enter_context(user_sql.lent(own, SqlFunctions(cache)))


def query(cache: Cache, name: str | None, given: Mapping[str, str]) -> Rows:
    """Run a named query, or with no name describe them all."""
    if name is None:
        return user_sql.describe_queries()
    if name not in (queries := user_sql.named_queries()):
        raise unknown_name(name, "a named query", queries)
    wanted = user_sql.parameters_of(queries[name])
    if unknown := given.keys() - wanted:
        raise unknown_name(min(unknown), f"a parameter of {name}", wanted)
    parameters = {key: value and clean(value) for key, value in given.items()}
    with cache.database.reading() as connection:
        if "structure" in wanted and len(names := structures.structure_names(connection)) == 1:
            parameters.setdefault("structure", names[0])
        if missing := [key for key in wanted if key not in parameters]:
            raise InputError(f"{name} needs {' '.join(f'{key}=...' for key in missing)}")
        # A misspelt name would give no rows, which reads as an answer.
        for key in parameters.keys() & {"first", "second"}:
            structures.require_structure(connection, parameters[key])
        if "structure" in wanted:
            structure = structures.read_structure(connection, parameters["structure"])
            for key in parameters.keys() & {"variable", "a", "b"}:
                lookup.known_variable(structure, parameters[key])
        rows = sql(cache, queries[name], parameters)
    if "statement" in wanted and not rows:
        raise InputError(f"no structure has all the variables of {parameters['statement']}.")
    return rows
