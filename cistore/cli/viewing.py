"""The commands that show structures and hand them on."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cistore import report
from cistore.cli.options import (
    DEFAULT_DB,
    Db,
    Name,
    OutputFormat,
    Overwrite,
    Style,
    working_on,
)
from cistore.cli.output import emit


def list_(db: Db = DEFAULT_DB, style: Style = OutputFormat.TABLE) -> None:
    """List the structures in the store.

    \b
    Example:
      cistore list --db models.duckdb
    """
    with working_on(db) as store:
        summaries = store.list()
    emit(style, report.structures.listed(summaries, str(db)))


def show(
    name: Name,
    everything: Annotated[bool, Option("--all", help="Everything, redundant or not.")] = False,
    testable: Annotated[
        bool, Option("--testable", help="A graph's minimal separation for each pair.")
    ] = False,
    db: Db = DEFAULT_DB,
    style: Style = OutputFormat.TABLE,
) -> None:
    """Show a structure's variables and statements.

    \b
    Example:
      cistore show asia --testable
    """
    with working_on(db) as store:
        overview = store.show(name, all=everything, testable=testable)
    emit(style, report.structures.shown(overview, everything, with_variables=not testable))


def export(
    name: Name,
    file: Annotated[Path, Argument(help="The file to write.")],
    replace: Overwrite = False,
    everything: Annotated[bool, Option("--all", help=".ci: redundant statements too.")] = False,
    testable: Annotated[bool, Option("--testable", help=".ci: a graph's testable ones.")] = False,
    cpts: Annotated[bool, Option("--cpts", help=".csv: the learned CPTs, not the data.")] = False,
    moral: Annotated[bool, Option("--moral", help="Graphs: the stable part.")] = False,
    cpdag: Annotated[bool, Option("--cpdag", help="Graphs: only compelled directions.")] = False,
    around: Annotated[
        str | None, Option(metavar="VARIABLE", help="Pictures: only its neighbourhood.")
    ] = None,
    tree: Annotated[str | None, Option(metavar="VARIABLE", help="Pictures: its CPT tree.")] = None,
    db: Db = DEFAULT_DB,
    style: Style = OutputFormat.TABLE,
) -> None:
    """Write a structure to a file, or draw it.

    The extension picks the format: .html for a report; .ci for statements; .bif, .xml, .net, .xdsl,
    .uai or .csv for CPTs; .csv, .tsv or .parquet for data; .dagitty, .dot, .svg or .png for a
    graph.

    \b
    Example:
      cistore export alarm catechol.svg --around CATECHOL
    """
    with working_on(db) as store:
        written = store.export(
            name,
            file,
            replace=replace,
            all=everything,
            testable=testable,
            cpts=cpts,
            moral=moral,
            cpdag=cpdag,
            around=around,
            tree=tree,
        )
    emit(style, report.changes.written(written))
