"""Finding what an operation was asked to work on."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from cistore.errors import InputError, located
from cistore.formats.files import Source
from cistore.formats.statements import read_questions
from cistore.logic.premises import Premises
from cistore.model.cpt import Network
from cistore.model.names import clean, label, quoted, unknown_name
from cistore.model.statement import Statement
from cistore.model.structure import Kind, Structure
from cistore.model.table import StatementTable
from cistore.storage.cpts import read_network
from cistore.storage.database import Database
from cistore.storage.statements import read_statements
from cistore.storage.structures import read_structure

FROM_TESTS = "The structure was learned from data: this rests on statistical tests, which can err."


def structure_and_premises(database: Database, name: str) -> tuple[Structure, Premises]:
    with database.reading() as connection:
        structure = read_structure(connection, name)
        table = read_statements(connection, structure).table
    if structure.graph and structure.vacuous and not structure.graph_in_force:
        table += StatementTable.of(vacuous_statements(structure), table.names)
    return structure, Premises(table, structure.active_graph, structure.latent, structure.selected)


def vacuous_statements(structure: Structure) -> list[Statement]:
    """Each variable is independent of its vacuous parents, given the others."""
    found = []
    for child, parents in structure.graph.parents.items() if structure.graph else ():
        if vacuous := {parent for parent in parents if (parent, child) in structure.vacuous}:
            found.append(Statement.of([child], vacuous, set(parents) - vacuous))
    return found


def structure_and_network(database: Database, name: str) -> tuple[Structure, Network]:
    with database.reading() as connection:
        structure = read_structure(connection, name)
        require_cpts(structure)
        return structure, read_network(connection, structure)


def require_cpts(structure: Structure) -> None:
    if not structure.has_cpts:
        name = label(structure.name)
        fix = f"Run: cistore learn {name}" if structure.kind == Kind.DATA else "Load a network."
        raise InputError(f"{name} has no CPTs. {fix}")


def require_data(structure: Structure, hint: str = " Load a CSV or Parquet file.") -> None:
    if structure.kind != Kind.DATA:
        raise InputError(f"{label(structure.name)} has no data.{hint}")


def known_variable(structure: Structure, name: str) -> str:
    if (cleaned := clean(name)) not in structure.states:
        raise unknown_name(cleaned, f"a variable of {label(structure.name)}", structure.states)
    return cleaned


def notes_on(structure: Structure) -> list[str]:
    """What a reader of the structure's answers should know."""
    if structure.learned:
        return [FROM_TESTS]
    if structure.kind == Kind.DATA:
        return [
            f"Nothing is learned from this data yet. Run: cistore learn {label(structure.name)}"
        ]
    return []


@contextmanager
def about_typed(statements: Sequence[str]) -> Iterator[None]:
    """Make an error name the typed statement that it is about, in place of a line."""
    try:
        yield
    except InputError as error:
        if error.line:
            error.file, error.line = f"in {quoted(statements[error.line - 1][:80])}", None
        raise


def questions_for(
    structure: Structure, typed: Sequence[str], file: Path | None, encoding: str | None
) -> list[Statement]:
    owner, names = label(structure.name), structure.variables
    with about_typed(typed):
        questions = read_questions(typed, owner, names)
    if file is not None:
        with located(file=file):
            questions += read_questions(Source.checked(file, encoding).lines(), owner, names)
    return questions


def require_some(statements: Iterable[Statement]) -> None:
    if next(iter(statements), None) is None:
        raise InputError('give at least one statement, such as "a _||_ b | c".')
