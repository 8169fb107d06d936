"""What every command shares: its common arguments, its declared options, and its store."""

import csv
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument

import cistore
from cistore.cli.progress import shown_progress
from cistore.declaring import Form, Option, declared_in
from cistore.errors import InputError
from cistore.usage import flag_of

if TYPE_CHECKING:
    from cistore.store import Store


class OutputFormat(StrEnum):
    """How a result is printed."""

    TABLE = "table"
    CSV = "csv"
    JSON = "json"


DEFAULT_DB = Path("cistore.duckdb")

Db = Annotated[Path, typer.Option(envvar="CISTORE_DB", metavar="FILE", help="The store.")]
Style = Annotated[OutputFormat, typer.Option("--format", help="How to print the result.")]
Name = Annotated[str, Argument(help="A structure in the store.")]
Statements = Annotated[list[str], Argument(help='Statements, such as "a _||_ b | c".')]
Questions = Annotated[list[str] | None, Argument(help='Statements, such as "a _||_ b | c".')]

_COMMON = {"db": (Db, DEFAULT_DB), "style": (Style, OutputFormat.TABLE)}


def for_typer(command: Callable[..., None]) -> Callable[..., None]:
    """The command with a parameter for each option that its `options` declares. Its `db` and
    `style` get their defaults here."""
    parameters = dict(inspect.signature(command).parameters)
    options = parameters.pop("options", None)
    declared = declared_in(options.annotation) if options else {}

    @wraps(command)
    def run(**typed: Any) -> None:
        if options:
            values = {name: _value(typed.pop(name), spec) for name, (_, spec) in declared.items()}
            typed["options"] = values
        command(**typed)

    keyword_only = inspect.Parameter.KEYWORD_ONLY
    listed = [own for name, own in parameters.items() if name not in _COMMON]
    listed += [_parameter(name, kind, spec) for name, (kind, spec) in declared.items()]
    listed += [
        inspect.Parameter(name, keyword_only, default=default, annotation=kind)
        for name, (kind, default) in _COMMON.items()
    ]
    listed = [parameter.replace(kind=keyword_only) for parameter in listed]
    run.__signature__ = inspect.Signature(listed)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in listed}
    return run


def _parameter(name: str, kind: Any, spec: Option) -> inspect.Parameter:
    flag, default, text = flag_of(name), spec.default, spec.help
    if kind == bool | None:
        flag += f"/--no-{flag.removeprefix('--')}"
    if spec.form != Form.PLAIN:
        kind, default = Path | None if spec.form == Form.FILE else list[str] | None, None
    if spec.form in (Form.REPEATED, Form.SCALES):
        text += " Repeat it for several."
    annotation = Annotated[kind, typer.Option(flag, help=text, metavar=spec.metavar)]
    keyword_only = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, keyword_only, default=default, annotation=annotation)


def _value(typed: Any, spec: Option) -> Any:
    if typed is None:
        return spec.default
    if spec.form == Form.NAMES:
        return _names(typed)
    return _scales(typed) if spec.form == Form.SCALES else typed


def _names(texts: list[str]) -> list[str]:
    """With commas between them, quoted as in CSV."""
    rows = csv.reader((text.replace("\n", " ") for text in texts), skipinitialspace=True)
    return [name for row in rows for name in row]


def _scales(texts: list[str]) -> dict[str, str]:
    # A scale's name has no = in it, and a column's or a state's may.
    pairs = [text.partition("=") if "<" in text else text.rpartition("=") for text in texts]
    if not all(column and sign for column, sign, _ in pairs):
        raise InputError("each --scale takes one COLUMN=SCALE, such as age=continuous.")
    return {column: scale for column, _, scale in pairs}


@contextmanager
def working_on(db: Path) -> Iterator["Store"]:
    """The store, with progress shown until the result is ready to print."""
    with shown_progress(), cistore.open(db) as store:
        yield store
