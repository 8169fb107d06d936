"""The commands that change a structure by hand."""

from typing import Annotated

from typer import Option

from cistore.cli.options import (
    DEFAULT_DB,
    Db,
    Format,
    Name,
    Statements,
    Style,
    working_on,
)
from cistore.cli.output import emit_one
from cistore.model.names import counted, label, labels


def add(
    name: Name,
    statements: Statements,
    stable: Annotated[
        bool, Option("--stable", help="They hold whatever else is observed.")
    ] = False,
    db: Db = DEFAULT_DB,
    style: Style = Format.TABLE,
) -> None:
    """Add statements to a structure, new or old.

    \b
    Example:
      cistore add model "cough _||_ age | smoker" "stable: age _||_ sex"
    """
    with working_on(db) as store:
        added = store.add(name, statements, stable=stable)
    lines = [f"Added {counted(added.added, 'statement')} to {label(name)}."]
    if added.made_stable:
        lines.append(f"Made {counted(added.made_stable, 'stored statement')} stable.")
    if added.already_there:
        lines.append(f"Already there: {added.already_there:,}.")
    if added.new_variables:
        lines.append(f"New variables: {labels(added.new_variables)}")
    emit_one(style, lines, added, added.notes)


def remove(
    name: Name, statements: Statements, db: Db = DEFAULT_DB, style: Style = Format.TABLE
) -> None:
    """Delete statements, and clear the redundancy marks.

    \b
    Example:
      cistore remove model "cough _||_ age | smoker"
    """
    with working_on(db) as store:
        removed = store.remove(name, statements)
    line = f"Removed {counted(removed.removed, 'statement')} from {label(name)}."
    emit_one(style, [line], removed, removed.notes)


def drop(name: Name, db: Db = DEFAULT_DB, style: Style = Format.TABLE) -> None:
    """Delete a structure with all that it holds.

    \b
    Example:
      cistore drop model
    """
    with working_on(db) as store:
        store.drop(name)
    emit_one(style, [f"Dropped {label(name)}."], {"dropped": name})
