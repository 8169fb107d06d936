"""`load` and `analyze`, which take the same options."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

from cistore.cli.options import (
    DEFAULT_DB,
    Db,
    Encoding,
    Format,
    Style,
    name_list,
    working_on,
)
from cistore.cli.output import emit, plain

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
