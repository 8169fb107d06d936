"""The commands that change a structure by hand."""

from typing import Annotated

from typer import Option

from cistore import report
from cistore.cli.options import (
    DEFAULT_DB,
    Db,
    Name,
    OutputFormat,
    Statements,
    Style,
    working_on,
)
from cistore.cli.output import emit


def add(
    name: Name,
    statements: Statements,
    stable: Annotated[
        bool, Option("--stable", help="They hold whatever else is observed.")
    ] = False,
    db: Db = DEFAULT_DB,
    style: Style = OutputFormat.TABLE,
) -> None:
    """Add statements to a structure, new or old.

    \b
    Example:
      cistore add model "cough _||_ age | smoker" "stable: age _||_ sex"
    """
    with working_on(db) as store:
        added = store.add(name, statements, stable=stable)
    emit(style, report.changes.added(added, name))


def remove(
    name: Name, statements: Statements, db: Db = DEFAULT_DB, style: Style = OutputFormat.TABLE
) -> None:
    """Delete statements, and clear the redundancy marks.

    \b
    Example:
      cistore remove model "cough _||_ age | smoker"
    """
    with working_on(db) as store:
        removed = store.remove(name, statements)
    emit(style, report.changes.removed(removed, name))


def drop(name: Name, db: Db = DEFAULT_DB, style: Style = OutputFormat.TABLE) -> None:
    """Delete a structure with all that it holds.

    \b
    Example:
      cistore drop model
    """
    with working_on(db) as store:
        store.drop(name)
    emit(style, report.changes.dropped(name))
