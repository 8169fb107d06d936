"""Finding what an operation was asked to work on."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path

from cistore.data.coding.states import state_for
from cistore.errors import InputError, located
from cistore.files import Source
from cistore.formats.statements.lists import read_questions
from cistore.logic.premises import Premises
from cistore.model.graph import Graph
from cistore.model.names import clean
from cistore.model.spelling import label, quoted
from cistore.model.statement import Statement
from cistore.model.structure import Kind, Structure
from cistore.model.suggestions import unknown_name
from cistore.model.table import StatementTable
from cistore.passwords import without_passwords
from cistore.storage.database import Connection, Database
from cistore.storage.statements import read_statements
from cistore.usage import command, option

FROM_TESTS = "The structure was learned from data: this rests on statistical tests, which can err."


def premises_of(structure: Structure, table: StatementTable) -> Premises:
    if structure.graph and structure.vacuous and not structure.graph_in_force:
        table += StatementTable.of(structure.vacuous_statements, table.names)
    return Premises(table, structure.active_graph, structure.latent, structure.selected)


def read_dependences(connection: Connection, structure: Structure) -> list[Statement]:
    if not structure.has_dependences:
        return []
    return [one.negated() for one in read_statements(connection, structure, dependent=True).table]


def require_cpts(structure: Structure) -> None:
    if not structure.has_cpts:
        is_data = structure.kind == Kind.DATA
        fix = f"Run: {command('learn', structure.name)}" if is_data else "Load a network."
        raise InputError(f"{label(structure.name)} has no CPTs. {fix}")


def require_data(structure: Structure, hint: str = " Load a CSV or Parquet file.") -> None:
    if structure.kind != Kind.DATA:
        raise InputError(f"{label(structure.name)} has no data.{hint}")


def known_variable(structure: Structure, name: str) -> str:
    if name in structure.states:
        return name
    if (cleaned := clean(name)) not in structure.states:
        raise unknown_name(cleaned, f"a variable of {label(structure.name)}", structure.states)
    return cleaned


def notes_on(structure: Structure) -> list[str]:
    """What a reader of the structure's answers should know."""
    if structure.learned:
        return [FROM_TESTS]
    if structure.kind == Kind.DATA:
        return [f"Nothing is learned from this data yet. Run: {command('learn', structure.name)}"]
    return []


@contextmanager
def about_typed(statements: Sequence[str]) -> Iterator[None]:
    """Make an error name the typed statement that it is about, in place of a line."""
    try:
        yield
    except InputError as error:
        if error.line:
            shown = without_passwords(statements[error.line - 1])[:80]
            error.file, error.line = f"in {quoted(shown)}", None
        raise


def question_file(
    database: Database, file: str | PathLike[str] | None, encoding: str | None
) -> Source | None:
    require_companion("encoding", encoding is not None, "file", file)
    if file is None:
        return None
    database.refuse_own_file(Path(file))
    with located(file=file):
        return Source.checked(Path(file), encoding)


def questions_for(
    structure: Structure, typed: Sequence[str], file: Source | None = None
) -> list[Statement]:
    """The statements, with the values in their contexts as the states that they stand for."""
    owner, names = label(structure.name), structure.variables
    names += tuple(name for name in structure.former_variables if name not in structure.states)
    with about_typed(typed):
        questions = read_questions(typed, owner, names)
    if file is not None:
        with located(file=file.path):
            questions += read_questions(file.lines(), owner, names)
    return [_with_known_states(structure, one) if one.has_states else one for one in questions]


def _with_known_states(structure: Structure, question: Statement) -> Statement:
    def known(name: str, value: str) -> str:
        states = structure.states.get(name)
        return state_for(name, value, states) if states else value

    context = tuple((name, known(name, value)) for name, value in question.context)
    within = []
    for one in question.within:
        chosen, states = (
            {known(one.variable, s) for s in one.states},
            structure.states.get(one.variable, ()),
        )
        if one.outside and len(chosen) == len(states):
            raise InputError(f"{one.text()} leaves no state.")
        within.append(one._replace(states=tuple(s for s in states or one.states if s in chosen)))
    return replace(question, context=context, within=tuple(within))


def require_some(statements: Iterable[Statement]) -> None:
    if next(iter(statements), None) is None:
        raise InputError('give at least one statement, such as "a _||_ b | c".')


def require_companion(name: str, is_given: bool, companion: str, its_value: object) -> None:
    if is_given and its_value is None:
        raise InputError(f"{option(name)} does nothing here: it needs {option(companion)}.")


def require_timeout(timeout: float | None) -> None:
    if timeout is not None and not timeout > 0:
        raise InputError(f"{option('timeout')} takes a number of seconds above 0.")


def active_graph(structure: Structure) -> Graph:
    if structure.active_graph is None:
        why = ": not all of its statements are stored" if structure.graph else ""
        raise InputError(f"{label(structure.name)} has no graph in force{why}.")
    return structure.active_graph


def require_alpha(alpha: float) -> None:
    if not 0 < alpha < 1:
        raise InputError(f"{option('alpha')} is a significance level, between 0 and 1.")
