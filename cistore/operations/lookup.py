"""Finding what an operation was asked to work on."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from cistore.errors import InputError, located
from cistore.files import Source
from cistore.formats.statements.lists import read_questions
from cistore.formats.statements.states import with_known_states
from cistore.model.graph import Edge, Graph, link_text
from cistore.model.names import clean
from cistore.model.spelling import in_words, label, quoted
from cistore.model.statement import Statement
from cistore.model.structure import Kind, Structure
from cistore.model.suggestions import unknown_name
from cistore.options import QuestionFileOptions
from cistore.passwords import without_passwords
from cistore.storage.database import Database
from cistore.usage import command, option

_MOST_ARCS_NAMED = 5
FROM_TESTS = "The structure was learned from data: this rests on statistical tests, which can err."


def require_cpts(structure: Structure) -> None:
    """Refuse a structure with no tables, and say how it gets some."""
    if not structure.has_cpts:
        is_data = structure.kind == Kind.DATA
        fix = f"Run: {command('learn', structure.name)}" if is_data else "Load a network."
        raise InputError(f"{label(structure.name)} has no CPTs. {fix}")


def require_data(structure: Structure, hint: str = " Load a CSV or Parquet file.") -> None:
    """Refuse a structure that is no data set. The `hint` ends the message."""
    if structure.kind != Kind.DATA:
        raise InputError(f"{label(structure.name)} has no data.{hint}")


def known_variable(structure: Structure, name: str) -> str:
    """The name as the structure has it, or an error with the likeliest correction."""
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


def notes_on_untabled(arcs: Sequence[Edge]) -> list[str]:
    """For whatever comes from tables that had no room for these arcs."""
    if not arcs:
        return []
    shown = [link_text((parent, "->", child)) for parent, child in arcs[:_MOST_ARCS_NAMED]]
    if more := len(arcs) - len(shown):
        shown.append(f"{more:,} more")
    return [
        f"The tables have no room for {in_words(shown)}. The graph has these arcs, but the "
        f"probabilities ignore them. Fewer {option('bins')} make room."
    ]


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


def question_file(database: Database, options: QuestionFileOptions) -> Source | None:
    """The file of statements that the options name, if any."""
    if (file := options["file"]) is None:
        return None
    database.refuse_own_file(Path(file))
    with located(file=file):
        return Source.checked(Path(file), options["encoding"])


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
    return [with_known_states(q, structure.states) if q.has_states else q for q in questions]


def not_stored(statement: Statement, structure: Structure) -> InputError:
    """The error for a statement that cannot be removed."""
    return InputError(
        f"{statement} is not stored in {label(structure.name)}, even if it is implied. "
        f"{command('show', structure.name, all=True)} lists what is."
    )


def require_some(statements: Iterable[Statement]) -> None:
    """Refuse an empty list."""
    if next(iter(statements), None) is None:
        raise InputError('give at least one statement, such as "a _||_ b | c".')


def active_graph(structure: Structure) -> Graph:
    """The graph that answers the structure's questions. It is an error if there is none."""
    if structure.active_graph is None:
        why = ": not all of its statements are stored" if structure.graph else ""
        raise InputError(f"{label(structure.name)} has no graph in force{why}.")
    return structure.active_graph
