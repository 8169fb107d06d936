"""The commands that go from data to structures, and back."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cistore import report
from cistore.cli.options import (
    DEFAULT_DB,
    Db,
    Encoding,
    Forbidden,
    Name,
    OutputFormat,
    Overwrite,
    QuestionFile,
    Questions,
    Required,
    Style,
    Tiers,
    working_on,
)
from cistore.cli.output import emit

Alpha = Annotated[float, Option(help="The significance level.")]


def test(
    name: Name,
    statements: Questions = None,
    against: Annotated[
        str | None, Option(metavar="STRUCTURE", help="Test all its claims, worst first.")
    ] = None,
    method: Annotated[
        str, Option(metavar="auto|g|chi2", help="auto chooses by the variables' scales.")
    ] = "auto",
    alpha: Alpha = 0.05,
    file: QuestionFile = None,
    encoding: Encoding = None,
    db: Db = DEFAULT_DB,
    style: Style = OutputFormat.TABLE,
) -> None:
    """Test statements on a structure's data.

    \b
    Example:
      cistore test survey "cough _||_ age | smoker" "cough _||_ age | smoker=no"
    """
    with working_on(db) as store:
        tests = store.test(
            name,
            statements or [],
            file=file,
            encoding=encoding,
            against=against,
            method=method,
            alpha=alpha,
        )
    emit(style, report.statistics.tested(tests, against is not None))


def learn(
    name: Name,
    method: Annotated[
        str, Option(metavar="network|exhaustive", help="A DAG, or a test of every statement.")
    ] = "network",
    alpha: Annotated[
        float | None, Option(help="The level of its tests. [default: 0.01; 0.05 if exhaustive]")
    ] = None,
    require: Required = None,
    forbid: Forbidden = None,
    tiers: Tiers = None,
    forget: Annotated[
        bool, Option("--forget", help="Clear the arcs and tiers given before.")
    ] = False,
    graph: Annotated[
        str | None, Option(metavar="STRUCTURE", help="Fit its DAG, with no search.")
    ] = None,
    bootstrap: Annotated[
        int, Option(metavar="N", help="Learn again on N resamples, for each arc's confidence.")
    ] = 0,
    seed: Annotated[int, Option(metavar="S", help="The same seed gives the same result.")] = 0,
    db: Db = DEFAULT_DB,
    style: Style = OutputFormat.TABLE,
) -> None:
    """Learn independencies from a structure's data.

    This replaces what was learned before, and keeps what was typed. Arcs and tiers are remembered.

    \b
    Example:
      cistore learn survey --tiers "age, sex < smoker < cough" --bootstrap 100
    """
    with working_on(db) as store:
        learned = store.learn(
            name,
            method=method,
            alpha=alpha,
            require=require or (),
            forbid=forbid or (),
            tiers=tiers,
            forget=forget,
            graph=graph,
            bootstrap=bootstrap,
            seed=seed,
        )
    emit(style, report.statistics.learned(learned))


def sample(
    name: Name,
    file: Annotated[Path, Argument(help="A .csv, .tsv or .parquet file to write.")],
    rows: Annotated[int, Option(metavar="N", help="How many rows.")] = 1_000,
    seed: Annotated[int, Option(metavar="S", help="The same seed gives the same rows.")] = 0,
    replace: Overwrite = False,
    db: Db = DEFAULT_DB,
    style: Style = OutputFormat.TABLE,
) -> None:
    """Draw rows from a network, or from stable statements.

    \b
    Example:
      cistore sample alarm rows.csv --rows 20000 --seed 1
    """
    with working_on(db) as store:
        written = store.sample(name, file, rows=rows, seed=seed, replace=replace)
    emit(style, report.changes.written(written))
