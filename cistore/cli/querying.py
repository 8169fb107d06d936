"""The commands that work on the store as a whole: SQL and upkeep."""

from typing import Annotated

from typer import Argument, Exit

from cistore.cli.options import Db, Style, working_on
from cistore.cli.output import emit
from cistore.errors import InputError
from cistore.model.spelling import label
from cistore.options import TimeoutOptions


def sql(
    query: Annotated[str, Argument(help="One query in DuckDB's SQL.")], *, db: Db, style: Style
) -> None:
    """Run read-only SQL on the store.

    "cistore query relations" lists the relations. The functions are implies, probability, separated
    and lattice_covers.

    \b
    Example:
      cistore sql "SELECT variable, context FROM csis WHERE structure = 'alarm'"
    """
    from cistore.report import structures

    with working_on(db) as store:
        rows = store.sql(query)
    emit(style, structures.queried(rows))


def query(
    name: Annotated[str | None, Argument(help="Leave it out to list the queries.")] = None,
    parameters: Annotated[
        list[str] | None, Argument(metavar="[KEY=VALUE]...", help="Values for its parameters.")
    ] = None,
    *,
    db: Db,
    style: Style,
) -> None:
    """List the named queries, or run one.

    \b
    Example:
      cistore query blanket structure=alarm variable=HR
    """
    from cistore.report import structures

    with working_on(db) as store:
        rows = store.query(name, **dict(map(_key_and_value, parameters or [])))
    emit(style, structures.queried(rows))


def _key_and_value(parameter: str) -> tuple[str, str]:
    key, sign, value = parameter.partition("=")
    if not sign:
        raise InputError(f"a parameter is written KEY=VALUE, and {label(key)} is not.")
    return key, value


def check(*, options: TimeoutOptions, db: Db, style: Style) -> None:
    """Look for damage in the store.

    Exits with 1 if there is any, and with 3 if a redundancy mark could not be decided.

    \b
    Example:
      cistore check --db models.duckdb
    """
    from cistore.report import changes

    with working_on(db) as store:
        checked = store.check(**options)
    emit(style, changes.checked(checked, str(db)))
    if checked.problems or checked.undecided:
        raise Exit(1 if checked.problems else 3)


def compact(*, db: Db, style: Style) -> None:
    """Erase what is kept for undo, and reclaim the space. The log stays.

    \b
    Example:
      cistore compact --db models.duckdb
    """
    from cistore.report import changes

    with working_on(db) as store:
        sizes = store.compact()
    emit(style, changes.compacted(sizes, str(db)))
