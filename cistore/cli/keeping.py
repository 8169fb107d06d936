"""The commands that bring structures in, edit them, show them and hand them on."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

from cistore.cli.options import (
    DEFAULT_DB,
    Db,
    Encoding,
    Format,
    Name,
    Overwrite,
    Statements,
    Style,
    name_list,
    working_on,
)
from cistore.cli.output import emit, emit_one, plain, table
from cistore.model.names import counted, label, labels

Names = list[str] | None


def load_or_analyze(
    context: Context,
    file: Annotated[Path, Argument(help="Statements, a network, a graph, CPTs or data.")],
    name: Annotated[str | None, Option(help="The structure's name. [default: the file's]")] = None,
    kind: Annotated[
        str | None,
        Option("--as", metavar="KIND", help="statements, network, graph, cpt or data."),
    ] = None,
    stable: Annotated[bool, Option("--stable", help="Mark every statement stable.")] = False,
    replace: Annotated[bool, Option("--replace", help="Overwrite what the name holds.")] = False,
    encoding: Encoding = None,
    header: Annotated[
        bool | None, Option("--header/--no-header", help="Data: whether the first row is names.")
    ] = None,
    skip: Annotated[int, Option(help="Data, CPTs: lines to pass over before the header.")] = 0,
    delimiter: Annotated[str | None, Option(help='Data, CPTs: a character, or "tab".')] = None,
    weight: Annotated[
        str | None, Option(help="Data: the column of counts. [default: Freq]")
    ] = None,
    missing: Annotated[
        Names, Option(metavar="A,B", help="Data: marks of a missing value. [default: NA,?]")
    ] = None,
    bins: Annotated[
        int | None, Option(help="Data: bins for a continuous column, or 0 for none. [default: 4]")
    ] = None,
    columns: Annotated[Names, Option(metavar="A,B", help="Data: exactly these variables.")] = None,
    where: Annotated[
        str | None, Option(metavar="SQL", help="Data: only the rows that pass.")
    ] = None,
    exact_states: Annotated[
        bool, Option("--exact-states", help="Data: keep Aa and AA, or 1 and 1.0, apart.")
    ] = False,
    db: Db = DEFAULT_DB,
    style: Style = Format.TABLE,
) -> None:
    from cistore.cli import analysis_report, structure_report

    options: dict[str, Any] = {
        "kind": kind,
        "stable": stable,
        "replace": replace,
        "encoding": encoding,
        "header": header,
        "skip": skip,
        "delimiter": delimiter,
        "weight": weight,
        "missing": name_list(missing),
        "bins": bins,
        "columns": name_list(columns),
        "where": where,
        "exact_states": exact_states,
    }
    if context.info_name == "load":
        with working_on(db) as store:
            loaded = store.load(file, name, **options)
        lines = structure_report.loaded_lines(loaded)
        emit(style, lines, lambda: [plain(loaded.summary)], lambda: loaded, notes=loaded.notes)
    else:
        with working_on(db) as store:
            analysis = store.analyze(file, name, **options)
        lines = analysis_report.analysis_lines(analysis, db)
        emit(style, lines, lambda: analysis_report.findings(analysis), lambda: analysis)


ANALYZE_HELP = """Load a file, find what it has to say, and print a report.

Statements are pruned, a network's CSIs are found, and data is learned from. Safe to repeat.

\b
Example:
  cistore analyze survey.csv --columns age,smoker,cough
"""

LOAD_HELP = """Read a file into the store.

\b
Example:
  cistore load alarm.bif.gz --name alarm
"""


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


def list_(db: Db = DEFAULT_DB, style: Style = Format.TABLE) -> None:
    """List the structures in the store.

    \b
    Example:
      cistore list --db models.duckdb
    """
    with working_on(db) as store:
        summaries = store.list()
    header = [
        "structure",
        "kind",
        "variables",
        "statements",
        "edges",
        "cpts",
        "data_rows",
        "source",
    ]
    rows = [[getattr(summary, column) for column in header] for summary in summaries]
    notes = [] if rows else [f"{db} holds nothing yet. Start with: cistore analyze FILE"]
    emit(style, table(header, rows) if rows else [], lambda: plain(summaries), notes=notes)


def show(
    name: Name,
    everything: Annotated[bool, Option("--all", help="Everything, redundant or not.")] = False,
    testable: Annotated[
        bool, Option("--testable", help="A graph's minimal separation for each pair.")
    ] = False,
    db: Db = DEFAULT_DB,
    style: Style = Format.TABLE,
) -> None:
    """Show a structure's variables and statements.

    \b
    Example:
      cistore show asia --testable
    """
    from cistore.cli.structure_report import overview_lines

    with working_on(db) as store:
        overview = store.show(name, all=everything, testable=testable)
    lines = overview_lines(overview, everything, with_variables=not testable)
    emit(style, lines, lambda: plain(overview.statements), lambda: overview, notes=overview.notes)


def export(
    name: Name,
    file: Annotated[Path, Argument(help="The file to write.")],
    replace: Overwrite = False,
    everything: Annotated[bool, Option("--all", help=".ci: redundant statements too.")] = False,
    testable: Annotated[bool, Option("--testable", help=".ci: a graph's testable ones.")] = False,
    cpts: Annotated[bool, Option("--cpts", help=".csv: the learned CPTs, not the data.")] = False,
    moral: Annotated[bool, Option("--moral", help="Graphs: the stable part.")] = False,
    around: Annotated[
        str | None, Option(metavar="VARIABLE", help="Pictures: only its neighbourhood.")
    ] = None,
    tree: Annotated[str | None, Option(metavar="VARIABLE", help="Pictures: its CPT tree.")] = None,
    db: Db = DEFAULT_DB,
    style: Style = Format.TABLE,
) -> None:
    """Write a structure to a file, or draw it.

    The extension picks the format: .ci for statements; .bif, .xml or .csv for CPTs; .csv, .tsv or
    .parquet for data; .dagitty, .dot, .svg or .png for a graph.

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
            around=around,
            tree=tree,
        )
    emit_one(style, [f"Wrote {written.what} to {file}."], written, written.notes)
