"""The commands that ask what follows."""

from collections.abc import Collection
from typing import Annotated

from typer import Argument, Exit, Option

from cistore.cli.options import Db, Name, Questions, Style, working_on
from cistore.cli.output import emit
from cistore.model.verdict import Answer
from cistore.options import ConflictsOptions, ImpliesOptions, PruneOptions, TimeoutOptions


def _exit_by(answers: Collection[Answer]) -> None:
    if Answer.UNKNOWN in answers:
        raise Exit(3)
    if Answer.NOT_IMPLIED in answers:
        raise Exit(1)


def implies(
    name: Name, statements: Questions = None, *, options: ImpliesOptions, db: Db, style: Style
) -> None:
    """Decide whether statements follow from a structure.

    A question may start with "stable:" or "not:", or fix states, as in "a _||_ b | c=yes". Exits
    with 3 if an answer is unknown, and otherwise with 1 if one is not implied.

    \b
    Example:
      cistore implies asia "xray _||_ smoke | either" --explain
    """
    from cistore.report import reasoning

    with working_on(db) as store:
        verdicts = store.implies(name, statements or [], **options)
    emit(style, reasoning.answered(verdicts))
    _exit_by({verdict.answer for verdict in verdicts})


def prune(name: Name, *, options: PruneOptions, db: Db, style: Style) -> None:
    """Mark the statements that the others imply.

    \b
    Example:
      cistore prune model --dry-run
    """
    from cistore.report import reasoning

    with working_on(db) as store:
        pruned = store.prune(name, **options)
    emit(
        style,
        reasoning.pruned(
            pruned, dry_run=options["dry_run"], undo=options["undo"], purge=options["purge"]
        ),
    )


def compare(
    first: Name,
    second: Annotated[str, Argument(help="The structure to compare it with.")],
    *,
    everything: Annotated[bool, Option("--all", help="List every difference.")] = False,
    options: TimeoutOptions,
    db: Db,
    style: Style,
) -> None:
    """Say whether two structures claim the same independencies.

    Exits with 1 if they differ, and with 3 if their relation is unknown.

    \b
    Example:
      cistore compare expert learned
    """
    from cistore.report import reasoning

    with working_on(db) as store:
        comparison = store.compare(first, second, **options)
    emit(style, reasoning.compared(comparison, first, second, everything))
    _exit_by({comparison.first_implies_second.answer, comparison.second_implies_first.answer})


def conflicts(
    names: Annotated[list[str], Argument(help="Structures in the store.")],
    *,
    everything: Annotated[bool, Option("--all", help="Show every conflict found.")] = False,
    options: ConflictsOptions,
    db: Db,
    style: Style,
) -> None:
    """Find statements that cannot all hold, and the cheapest to give up.

    A data set's recorded tests count as statements. Exits with 1 if there is a conflict, and with
    3 if that is unknown.

    \b
    Example:
      cistore conflicts expert survey
    """
    from cistore.report import conflicts as report

    with working_on(db) as store:
        result = store.conflicts(names, **options)
    emit(style, report.weighed(result, everything))
    raise Exit({"consistent": 0, "conflict": 1, "unknown": 3}[result.answer])


def closure(name: Name, *, db: Db, style: Style) -> None:
    """List all that a small structure implies.

    Also says whether it is a Markov network. For up to 10 variables.

    \b
    Example:
      cistore closure model
    """
    from cistore.report import reasoning

    with working_on(db) as store:
        result = store.closure(name)
    emit(style, reasoning.closed(result))
