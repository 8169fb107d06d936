"""`list`, `show`, `sql` and `query`."""

from collections.abc import Mapping
from functools import cache
from itertools import islice

from cistore.errors import InputError
from cistore.logic.graph_statements import testable_statements
from cistore.model.graph import Graph
from cistore.model.names import clean, label, unknown_name
from cistore.model.progress import report
from cistore.model.results import ListedStatement, Overview, Rows, Summary
from cistore.model.statement import Statement
from cistore.model.structure import Structure
from cistore.operations import lookup
from cistore.operations.questions import Questions, answer
from cistore.storage import structures, user_sql
from cistore.storage.database import Database
from cistore.storage.statements import list_statements

FIRST_STATEMENTS = 20
MOST_TESTABLE = 2_000


def list_structures(database: Database) -> list[Summary]:
    if not database.exists:
        return []
    with database.reading() as connection:
        return structures.read_summaries(connection)


def show(database: Database, name: str, everything: bool, testable: bool) -> Overview:
    with database.reading() as connection:
        structure = structures.read_structure(connection, name)
        summary = structures.read_summary(connection, name)
        limit = 0 if testable else None if everything else FIRST_STATEMENTS
        listed = list_statements(connection, name, limit, with_redundant=everything)
    notes = lookup.notes_on(structure)
    if testable:
        found, capped = first_testable(active_graph(structure), everything)
        listed = [ListedStatement(str(s.as_ordinary()), s.stable, False, "graph") for s in found]
        notes += capped
    elif len(listed) < summary.statements:
        notes.append(f"{len(listed):,} of {summary.statements:,} statements: --all shows the rest.")
    if structure.selected and not testable:
        notes.append("The graph's own statements are about all cases, before any is selected.")
    if structure.graph and not structure.graph_in_force:
        notes.append("The graph answers no questions, as not all of its statements are stored.")
    return Overview(summary, structure.states, structure.graph, listed, notes)


def active_graph(structure: Structure) -> Graph:
    if structure.active_graph is None:
        why = ": not all of its statements are stored" if structure.graph else ""
        raise InputError(f"{label(structure.name)} has no graph in force{why}.")
    return structure.active_graph


def first_testable(graph: Graph, everything: bool = False) -> tuple[list[Statement], list[str]]:
    """A graph's testable statements, and a notice if they are capped."""
    found: list[Statement] = []
    for statement in islice(testable_statements(graph), None if everything else MOST_TESTABLE + 1):
        report("Finding testable statements", len(found))
        found.append(statement)
    if everything or len(found) <= MOST_TESTABLE:
        return found, []
    notice = f"These are the first {MOST_TESTABLE:,} testable statements: --all gives the rest."
    return found[:-1], [notice]


def sql(database: Database, questions: Questions, text: str, parameters: Mapping[str, str]) -> Rows:
    # The store cannot change under a running query, so each structure is prepared once.
    prepare = cache(questions.prepare)

    def implies(name: str, statement: str) -> str:
        ready = prepare(clean(name))
        asked = lookup.questions_for(ready.structure, [statement], None, None)
        lookup.require_some(asked)
        return answer(ready, asked[0]).answer.value

    with database.reading() as connection:
        return user_sql.run_sql(connection, text, parameters, implies)


def query(
    database: Database, questions: Questions, name: str | None, given: Mapping[str, str]
) -> Rows:
    if name is None:
        return user_sql.describe_queries()
    if name not in (queries := user_sql.named_queries()):
        raise unknown_name(name, "a named query", queries)
    wanted = user_sql.parameters_of(queries[name])
    for key in given.keys() - wanted:
        raise unknown_name(key, f"a parameter of {name}", wanted)
    parameters = {key: value and clean(value) for key, value in given.items()}
    with database.reading() as connection:
        if "structure" in wanted and len(names := structures.structure_names(connection)) == 1:
            parameters.setdefault("structure", names[0])
        if missing := [key for key in wanted if key not in parameters]:
            raise InputError(f"{name} needs {' '.join(f'{key}=...' for key in missing)}")
        # A misspelt name would give no rows, which reads as an answer.
        if "structure" in wanted:
            structure = structures.read_structure(connection, parameters["structure"])
            for key in parameters.keys() & {"variable", "a", "b"}:
                lookup.known_variable(structure, parameters[key])
        return sql(database, questions, queries[name], parameters)
