"""The commands that ask what follows."""

from collections.abc import Collection
from typing import Annotated

from typer import Argument, Exit, Option

from cistore import report
from cistore.cli.options import (
    DEFAULT_DB,
    Db,
    Encoding,
    Name,
    OutputFormat,
    Overwrite,
    Page,
    QuestionFile,
    Questions,
    Style,
    Timeout,
    working_on,
)
from cistore.cli.output import emit
from cistore.model.verdict import Answer

Positive = Annotated[bool, Option("--positive", help="Assume that no probability is zero.")]
Budget = Annotated[float | None, Option(metavar="S", help="Seconds for all of it. [default: 60]")]


def _exit_by(answers: Collection[Answer]) -> None:
    if Answer.UNKNOWN in answers:
        raise Exit(3)
    if Answer.NOT_IMPLIED in answers:
        raise Exit(1)


def implies(
    name: Name,
    statements: Questions = None,
    file: QuestionFile = None,
    explain: Annotated[bool, Option("--explain", help="Show the evidence.")] = False,
    positive: Positive = False,
    timeout: Timeout = None,
    encoding: Encoding = None,
    db: Db = DEFAULT_DB,
    style: Style = OutputFormat.TABLE,
) -> None:
    """Decide whether statements follow from a structure.

    A question may start with "stable:" or "not:", or fix states, as in "a _||_ b | c=yes". Exits
    with 3 if an answer is unknown, and otherwise with 1 if one is not implied.

    \b
    Example:
      cistore implies asia "xray _||_ smoke | either" --explain
    """
    with working_on(db) as store:
        verdicts = store.implies(
            name,
            statements or [],
            file=file,
            encoding=encoding,
            explain=explain,
            positive=positive,
            timeout=timeout,
        )
    emit(style, report.reasoning.answered(verdicts))
    _exit_by({verdict.answer for verdict in verdicts})


def prune(
    name: Name,
    dry_run: Annotated[bool, Option("--dry-run", help="Report, and mark nothing.")] = False,
    undo: Annotated[bool, Option("--undo", help="Clear the marks.")] = False,
    purge: Annotated[bool, Option("--purge", help="Delete the redundant statements.")] = False,
    timeout: Budget = None,
    db: Db = DEFAULT_DB,
    style: Style = OutputFormat.TABLE,
) -> None:
    """Mark the statements that the others imply.

    \b
    Example:
      cistore prune model --dry-run
    """
    with working_on(db) as store:
        pruned = store.prune(name, dry_run=dry_run, undo=undo, purge=purge, timeout=timeout)
    emit(style, report.reasoning.pruned(pruned, dry_run=dry_run, undo=undo, purge=purge))


def compare(
    first: Name,
    second: Annotated[str, Argument(help="The structure to compare it with.")],
    everything: Annotated[bool, Option("--all", help="List every difference.")] = False,
    timeout: Timeout = None,
    db: Db = DEFAULT_DB,
    style: Style = OutputFormat.TABLE,
) -> None:
    """Say whether two structures claim the same independencies.

    Exits with 1 if they differ, and with 3 if their relation is unknown.

    \b
    Example:
      cistore compare expert learned
    """
    with working_on(db) as store:
        comparison = store.compare(first, second, timeout=timeout)
    emit(style, report.reasoning.compared(comparison, first, second, everything))
    _exit_by({comparison.first_implies_second.answer, comparison.second_implies_first.answer})


def conflicts(
    names: Annotated[list[str], Argument(help="Structures in the store.")],
    positive: Positive = False,
    everything: Annotated[bool, Option("--all", help="Show every conflict found.")] = False,
    timeout: Budget = None,
    page: Page = None,
    replace: Overwrite = False,
    db: Db = DEFAULT_DB,
    style: Style = OutputFormat.TABLE,
) -> None:
    """Find statements that cannot all hold, and the cheapest to give up.

    A data set's recorded tests count as statements. Exits with 1 if there is a conflict, and with
    3 if that is unknown.

    \b
    Example:
      cistore conflicts expert survey
    """
    with working_on(db) as store:
        found = store.conflicts(
            names, positive=positive, timeout=timeout, report=page, replace=replace
        )
    emit(style, report.conflicts.found(found, everything))
    raise Exit({"consistent": 0, "conflict": 1, "unknown": 3}[found.answer])


def closure(name: Name, db: Db = DEFAULT_DB, style: Style = OutputFormat.TABLE) -> None:
    """List all that a small structure implies.

    Also says whether it is a Markov network. For up to 10 variables.

    \b
    Example:
      cistore closure model
    """
    with working_on(db) as store:
        found = store.closure(name)
    emit(style, report.reasoning.closed(found))
