"""`sql` and `query`."""

import functools
from collections.abc import Mapping

from cistore.declaring import defaults
from cistore.errors import InputError
from cistore.model.names import clean
from cistore.model.results import Rows
from cistore.model.suggestions import unknown_name
from cistore.operations import lookup
from cistore.operations.cache import Cache
from cistore.operations.questions import answer
from cistore.options import AskingOptions
from cistore.storage import structures, user_sql


def sql(cache: Cache, text: str, parameters: Mapping[str, str]) -> Rows:
    """Run a user's query, with its named parameters."""
    # The store cannot change under a running query, so each structure is looked up once.
    open_structure = functools.cache(cache.__getitem__)

    def implies(name: str, statement: str) -> str:
        snapshot = open_structure(clean(name))
        asked = lookup.questions_for(snapshot.structure, [statement])
        lookup.require_some(asked)
        return answer(snapshot, asked[0], defaults(AskingOptions)).answer.value

    with cache.database.reading() as connection:
        return user_sql.run_sql(connection, text, parameters, implies)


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
        if "structure" in wanted:
            structure = structures.read_structure(connection, parameters["structure"])
            for key in parameters.keys() & {"variable", "a", "b"}:
                lookup.known_variable(structure, parameters[key])
        return sql(cache, queries[name], parameters)
