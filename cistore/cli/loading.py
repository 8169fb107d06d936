"""The commands that read a file or a table."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cistore.cli.options import DEFAULT_DB, Db, Style, working_on
from cistore.cli.output import emit
from cistore.options import (
    AnalyzeOptions,
    LoadOptions,
)

Origin = Annotated[str, Argument(help="A file, or a postgresql:// or sc:// address.")]
NewName = Annotated[str | None, Option(help="The structure's name, by default the file's.")]


def analyze(
    file: Origin, name: NewName = None, *, options: AnalyzeOptions, db: Db, style: Style
) -> None:
    """Load a file, find what it has to say, and print a report.

    Statements are pruned, a network's CSIs are found, and data is learned from. Safe to repeat.

    \b
    Example:
      cistore analyze survey.csv --columns age,smoker,cough
    """
    from cistore.report import analysis

    with working_on(db) as store:
        result = store.analyze(file, name, **options)
    emit(style, analysis.analyzed(result, _unless_usual(db)))


def load(file: Origin, name: NewName = None, *, options: LoadOptions, db: Db, style: Style) -> None:
    """Read a file into the store.

    \b
    Example:
      cistore load alarm.bif.gz --name alarm
    """
    from cistore.report import structures

    with working_on(db) as store:
        loaded = store.load(file, name, **options)
    emit(style, structures.loaded(loaded))


def _unless_usual(db: Path) -> dict[str, str]:
    """The option that a suggested command needs to find this store."""
    return {} if db == Path(os.environ.get("CISTORE_DB") or DEFAULT_DB) else {"db": str(db)}
