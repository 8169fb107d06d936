"""What every command shares: its common options, and the store that it opens."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import cistore
from cistore.cli.progress import shown_progress

if TYPE_CHECKING:
    from cistore.store import Store


class OutputFormat(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


DEFAULT_DB = Path("cistore.duckdb")

Db = Annotated[Path, Option(envvar="CISTORE_DB", metavar="FILE", help="The store.")]
Style = Annotated[OutputFormat, Option("--format", help="How to print the result.")]
Name = Annotated[str, Argument(help="A structure in the store.")]
Statements = Annotated[list[str], Argument(help='Statements, such as "a _||_ b | c".')]
Questions = Annotated[list[str] | None, Argument(help='Statements, such as "a _||_ b | c".')]
QuestionFile = Annotated[Path | None, Option("--file", help="A file of statements, one a line.")]
Encoding = Annotated[str | None, Option(help="The file's text encoding, if it is not UTF-8.")]
Timeout = Annotated[float | None, Option(metavar="S", help="Seconds allowed for each question.")]
Required = Annotated[
    list[str] | None, Option(metavar='"A -> B"', help="An arc that learning must keep. Repeatable.")
]
Forbidden = Annotated[
    list[str] | None, Option(metavar='"A -> B"', help="An arc that it must not add. Repeatable.")
]
Tiers = Annotated[
    str | None, Option(metavar='"A, B < C"', help="No arc runs from a later tier to an earlier.")
]
Page = Annotated[Path | None, Option("--report", metavar="FILE.html", help="Write a report too.")]
Overwrite = Annotated[bool, Option("--replace", help="Overwrite the file if it exists.")]


@contextmanager
def working_on(db: Path) -> Iterator["Store"]:
    """The store, with progress shown until the result is ready to print."""
    with shown_progress(), cistore.open(db) as store:
        yield store


def name_list(values: list[str] | None) -> list[str] | None:
    """Names from a repeated option, or with commas between them, quoted as in CSV."""
    if values is None:
        return None
    rows = csv.reader((value.replace("\n", " ") for value in values), skipinitialspace=True)
    return [name for row in rows for name in row]
