"""The commands that change a structure by hand."""

from cistore.cli.options import Db, Name, Statements, Style, working_on
from cistore.cli.output import emit
from cistore.options import AddOptions


def add(name: Name, statements: Statements, *, options: AddOptions, db: Db, style: Style) -> None:
    """Add statements to a structure, new or old.

    \b
    Example:
      cistore add model "cough _||_ age | smoker" "stable: age _||_ sex"
    """
    from cistore.report import changes

    with working_on(db) as store:
        added = store.add(name, statements, **options)
    emit(style, changes.added(added, name))


def remove(name: Name, statements: Statements, *, db: Db, style: Style) -> None:
    """Delete statements, and clear the redundancy marks.

    \b
    Example:
      cistore remove model "cough _||_ age | smoker"
    """
    from cistore.report import changes

    with working_on(db) as store:
        removed = store.remove(name, statements)
    emit(style, changes.removed(removed, name))


def drop(name: Name, *, db: Db, style: Style) -> None:
    """Delete a structure with all that it holds.

    \b
    Example:
      cistore drop model
    """
    from cistore.report import changes

    with working_on(db) as store:
        store.drop(name)
    emit(style, changes.dropped(name))
