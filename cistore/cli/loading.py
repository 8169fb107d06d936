"""`load` and `analyze`, which take the same options."""

import os
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

from cistore import report
from cistore.cli.options import (
    DEFAULT_DB,
    Db,
    Encoding,
    Forbidden,
    OutputFormat,
    Page,
    Required,
    Style,
    Tiers,
    name_list,
    working_on,
)
from cistore.cli.output import emit
from cistore.errors import InputError

Names = list[str] | None


def load_or_analyze(
    context: Context,
    file: Annotated[str, Argument(help="A file, or a postgresql:// or sc:// address.")],
    name: Annotated[str | None, Option(help="The structure's name. [default: the file's]")] = None,
    kind: Annotated[
        str | None,
        Option("--as", metavar="KIND", help="statements, network, graph, cpt or data."),
    ] = None,
    stable: Annotated[bool, Option("--stable", help="Mark every statement stable.")] = False,
    replace: Annotated[bool, Option("--replace", help="Discard all that the name holds.")] = False,
    encoding: Encoding = None,
    header: Annotated[
        bool | None, Option("--header/--no-header", help="Data: whether the first row is names.")
    ] = None,
    skip: Annotated[int, Option(help="Data, CPTs: lines to pass over before the header.")] = 0,
    delimiter: Annotated[str | None, Option(help='Data, CPTs: a character, or "tab".')] = None,
    sheet: Annotated[str | None, Option(help="Data: which sheet, or which of R's objects.")] = None,
    decimal: Annotated[
        str | None, Option(metavar="point|comma", help="Data: the decimal mark, if it is unclear.")
    ] = None,
    dates: Annotated[
        str | None, Option(metavar="day-first|month-first", help="Data: how to read 01/02/2024.")
    ] = None,
    weight: Annotated[
        str | None, Option(help="Data: the column of weights. [default: Freq]")
    ] = None,
    weight_kind: Annotated[
        str | None,
        Option(metavar="count|sampling", help="Data: counts of cases, or a survey's weights."),
    ] = None,
    missing: Annotated[
        Names,
        Option(
            metavar="A,B", help="Data: marks of a missing value. [default: NA, NULL and the like]"
        ),
    ] = None,
    bins: Annotated[
        int | None, Option(help="Data: bins for a continuous column, or 0 for none. [default: 4]")
    ] = None,
    scale: Annotated[
        Names,
        Option(
            metavar="COLUMN=SCALE",
            help='Data: categorical, ordinal or continuous, or an order such as "low<mid<high".',
        ),
    ] = None,
    columns: Annotated[Names, Option(metavar="A,B", help="Data: exactly these variables.")] = None,
    where: Annotated[
        str | None, Option(metavar="SQL", help="Data: only the rows that pass.")
    ] = None,
    exact_states: Annotated[
        bool, Option("--exact-states", help="Data: keep Aa and AA, or Yes and yes, apart.")
    ] = False,
    table: Annotated[str | None, Option(help="Data: the table at an address.")] = None,
    in_place: Annotated[
        bool, Option("--in-place", help="Data: count Parquet or CSV files where they are.")
    ] = False,
    require: Required = None,
    forbid: Forbidden = None,
    tiers: Tiers = None,
    page: Page = None,
    db: Db = DEFAULT_DB,
    style: Style = OutputFormat.TABLE,
) -> None:
    options: dict[str, Any] = {
        "kind": kind,
        "stable": stable,
        "replace": replace,
        "encoding": encoding,
        "header": header,
        "skip": skip,
        "delimiter": delimiter,
        "sheet": sheet,
        "decimal": decimal,
        "dates": dates,
        "weight": weight,
        "weight_kind": weight_kind,
        "scale": _scales(scale) if scale else None,
        "missing": name_list(missing),
        "bins": bins,
        "columns": name_list(columns),
        "where": where,
        "exact_states": exact_states,
        "table": table,
        "in_place": in_place,
    }
    if context.info_name == "load":
        if require or forbid or tiers or page:
            raise InputError("--require, --forbid, --tiers and --report go with analyze.")
        with working_on(db) as store:
            loaded = store.load(file, name, **options)
        emit(style, report.structures.loaded(loaded))
    else:
        with working_on(db) as store:
            analysis = store.analyze(
                file,
                name,
                require=require or (),
                forbid=forbid or (),
                tiers=tiers,
                report=page,
                **options,
            )
        usual = db == Path(os.environ.get("CISTORE_DB") or DEFAULT_DB)
        emit(style, report.analysis.analyzed(analysis, {} if usual else {"db": str(db)}))


def _scales(values: list[str]) -> dict[str, str]:
    # A scale's name has no = in it, and a column's or a state's may.
    pairs = [text.partition("=") if "<" in text else text.rpartition("=") for text in values]
    if not all(column and sign for column, sign, _ in pairs):
        raise InputError("each --scale takes one COLUMN=SCALE, such as age=continuous.")
    return {column: scale for column, _, scale in pairs}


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
