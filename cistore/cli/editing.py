"""The commands that change a structure by hand."""

from typing import Annotated

from typer import Argument

from cistore.cli.options import Db, Name, Style, working_on
from cistore.cli.output import emit
from cistore.options import AddOptions, RemoveOptions, RenameOptions

Edits = Annotated[
    list[str] | None, Argument(help='Statements such as "a _||_ b | c", or edges such as "a -> b".')
]


def add(name: Name, statements: Edits = None, *, options: AddOptions, db: Db, style: Style) -> None:
    """Add statements or edges to a structure, new or old.

    \b
    Example:
      cistore add model "cough _||_ age | smoker" --note "Doll 1954"
    """
    from cistore.report import changes

    with working_on(db) as store:
        added = store.add(name, statements or [], **options)
    emit(style, changes.added(added, name))


def remove(
    name: Name, statements: Edits = None, *, options: RemoveOptions, db: Db, style: Style
) -> None:
    """Delete statements or edges, and clear the redundancy marks.

    \b
    Example:
      cistore remove model "cough _||_ age | smoker"
    """
    from cistore.report import changes

    with working_on(db) as store:
        removed = store.remove(name, statements or [], **options)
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


def rename(
    name: Name,
    new: Annotated[str | None, Argument(help="Its new name.")] = None,
    *,
    options: RenameOptions,
    db: Db,
    style: Style,
) -> None:
    """Rename a structure, or a variable everywhere in it.

    \b
    Example:
      cistore rename model --variable smokr=smoker
    """
    from cistore.report import changes

    with working_on(db) as store:
        edited = store.rename(name, new, **options)
    emit(style, changes.edited(edited))


def merge(
    target: Annotated[str, Argument(help="The structure to add to, new or old.")],
    sources: Annotated[list[str], Argument(help="The structures whose statements are added.")],
    *,
    db: Db,
    style: Style,
) -> None:
    """Add the statements of some structures to another.

    \b
    Example:
      cistore merge team ana ben
    """
    from cistore.report import changes

    with working_on(db) as store:
        added = store.merge(target, sources)
    emit(style, changes.added(added, target))
