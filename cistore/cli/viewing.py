"""The commands that show structures and hand them on."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from cistore.cli.options import Db, Name, Style, working_on
from cistore.cli.output import emit
from cistore.options import (
    ExportOptions,
    ShowOptions,
)


def list_(*, db: Db, style: Style) -> None:
    """List the structures in the store.

    \b
    Example:
      cistore list --db models.duckdb
    """
    from cistore.report import structures

    with working_on(db) as store:
        summaries = store.list()
    emit(style, structures.listed(summaries, str(db)))


def show(name: Name, *, options: ShowOptions, db: Db, style: Style) -> None:
    """Show a structure's variables and statements.

    \b
    Example:
      cistore show asia --testable
    """
    from cistore.report import structures

    with working_on(db) as store:
        overview = store.show(name, **options)
    emit(style, structures.shown(overview, options["all"], not options["testable"]))


def export(
    name: Name,
    file: Annotated[Path, Argument(help="The file to write.")],
    *,
    options: ExportOptions,
    db: Db,
    style: Style,
) -> None:
    """Write a structure to a file, or draw it.

    The extension picks the format: .html for a report; .ci for statements; .bif, .xml, .net, .xdsl,
    .uai or .csv for CPTs; .csv, .tsv or .parquet for data or a table of statements; .dagitty, .dot,
    .svg or .png for a graph.

    \b
    Example:
      cistore export alarm catechol.svg --around CATECHOL
    """
    from cistore.report import changes

    with working_on(db) as store:
        written = store.export(name, file, **options)
    emit(style, changes.written(written))
