"""The commands that look back, and go back."""

from typing import Annotated

from typer import Argument

from cistore.cli.options import Db, Name, Style, working_on
from cistore.cli.output import emit
from cistore.options import CopyOptions

OneOrAll = Annotated[str | None, Argument(help="Only this structure, which may be dropped.")]


def history(name: OneOrAll = None, *, db: Db, style: Style) -> None:
    """List the changes, the newest first.

    \b
    Example:
      cistore history model
    """
    from cistore.report import changes

    with working_on(db) as store:
        logged = store.history(name)
    emit(style, changes.logged(logged))


def undo(name: OneOrAll = None, *, db: Db, style: Style) -> None:
    """Take back the last change that is not yet undone.

    \b
    Example:
      cistore undo model
    """
    from cistore.report import changes

    with working_on(db) as store:
        undone = store.undo(name)
    emit(style, changes.undone(undone))


def copy(
    name: Name,
    new: Annotated[str, Argument(help="The name of the copy.")],
    *,
    options: CopyOptions,
    db: Db,
    style: Style,
) -> None:
    """Copy a structure, as it is or as it was, also from another store.

    \b
    Example:
      cistore copy model last_year --at 12
    """
    from cistore.report import changes

    with working_on(db) as store:
        edited = store.copy(name, new, **options)
    emit(style, changes.edited(edited, is_copy=True))
