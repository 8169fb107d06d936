"""The commands that go from data to structures, and back."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from cistore.cli.options import Db, Name, Questions, Style, working_on
from cistore.cli.output import emit
from cistore.options import (
    AuditOptions,
    LearnOptions,
    SampleOptions,
    TestingOptions,
)


def test(
    name: Name, statements: Questions = None, *, options: TestingOptions, db: Db, style: Style
) -> None:
    """Test statements on a structure's data.

    \b
    Example:
      cistore test survey "cough _||_ age | smoker" "cough _||_ age | smoker=no"
    """
    from cistore.report import statistics

    with working_on(db) as store:
        tests = store.test(name, statements or [], **options)
    emit(style, statistics.tested(tests, options["against"] is not None))


def learn(name: Name, *, options: LearnOptions, db: Db, style: Style) -> None:
    """Learn independencies from a structure's data.

    This replaces what was learned before, and keeps what was typed. Arcs and tiers are remembered.

    \b
    Example:
      cistore learn survey --tiers "age, sex < smoker < cough" --bootstrap 100
    """
    from cistore.report import statistics

    with working_on(db) as store:
        learned = store.learn(name, **options)
    emit(style, statistics.learned(learned))


def sample(
    name: Name,
    file: Annotated[Path, Argument(help="A .csv, .tsv or .parquet file to write.")],
    *,
    options: SampleOptions,
    db: Db,
    style: Style,
) -> None:
    """Draw rows from a network, or from stable statements.

    \b
    Example:
      cistore sample alarm rows.csv --rows 20000 --seed 1
    """
    from cistore.report import changes

    with working_on(db) as store:
        written = store.sample(name, file, **options)
    emit(style, changes.written(written))


def audit(
    name: Annotated[str, Argument(help="A structure with a DAG.")],
    *,
    options: AuditOptions,
    db: Db,
    style: Style,
) -> None:
    """Find what to adjust for, and test what that rests on.

    It lists each absent edge that would make the set invalid, and with data estimates the effect.

    \b
    Example:
      cistore audit dag --exposure smoking --outcome weight --data cohort
    """
    from cistore.report import audit as report

    with working_on(db) as store:
        result = store.audit(name, **options)
    emit(style, report.audited(result))
