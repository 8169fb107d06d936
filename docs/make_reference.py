"""Writes the two reference pages from the source: `python docs/make_reference.py`."""

import dataclasses
import inspect
import re
import textwrap
from collections.abc import Callable, Iterable, Iterator
from enum import Enum
from pathlib import Path
from typing import Any, get_args, get_type_hints

from typer.models import ArgumentInfo

import cistore
from cistore.cli.main import app
from cistore.declaring import declared_in

GENERATED = "`python docs/make_reference.py` writes this page from the source."
COMMON = ("db", "style")


def table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    lines = [[cell.replace("|", "\\|") for cell in row] for row in rows]
    if not lines:
        return ""
    header = list(header)
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *lines])


def prose(text: str) -> str:
    """Markdown would take the underscores of a statement for emphasis."""
    return re.sub(r'"([^"`]*(?:_\|\|_|<|\*)[^"`]*)"', r"`\1`", text.strip())


def code(language: str, text: str) -> str:
    return f"```{language}\n{textwrap.dedent(text).strip()}\n```" if text.strip() else ""


def default_text(value: object) -> str:
    is_unset = value is inspect.Parameter.empty or value is None or value is False or value == ()
    return "" if is_unset else f"`{value}`"


def command_sections() -> Iterator[str]:
    yield "# Command reference"
    yield (
        f"Every command also takes `--db FILE` and `--format table|csv|json`. "
        f"[Commands](commands.md) explains those, and the exit statuses.\n{GENERATED}"
    )
    yield ", ".join(f"[{own.name}](#{own.name})" for own in app.registered_commands)
    for command in app.registered_commands:
        text, _, example = inspect.getdoc(command.callback).partition("\b\nExample:")
        parameters = inspect.signature(command.callback).parameters
        rows = (command_row(own) for name, own in parameters.items() if name not in COMMON)
        yield from (f"## {command.name}", prose(text), code("sh", example))
        yield table(["Argument or option", "Meaning", "Default"], rows)


def command_row(parameter: inspect.Parameter) -> tuple[str, str, str]:
    kind, declared = get_args(parameter.annotation)
    value = declared.metavar or parameter.name.upper()
    if isinstance(declared, ArgumentInfo):
        usage = value + ("..." if "list" in str(kind) else "")
        usage = declared.metavar or (
            usage if parameter.default is parameter.empty else f"[{usage}]"
        )
    else:
        flag = declared.default if isinstance(declared.default, str) else f"--{parameter.name}"
        usage = flag if kind in (bool, bool | None) else f"{flag} {value}"
    return f"`{usage}`", prose(declared.help or ""), default_text(parameter.default)


def python_sections() -> Iterator[str]:
    methods = {
        name: method
        for name, method in vars(cistore.Store).items()
        if inspect.isfunction(method) and not name.startswith("_")
    }
    yield "# Python reference"
    yield (
        "The methods of a `Store`, and then their results. [Python](python.md) introduces it.\n"
        "In the examples, `store` holds `examples/commute.bif` as `town`, and "
        f"`examples/sensors.ci`.\n{GENERATED}"
    )
    yield ", ".join(f"[{name}](#{name})" for name in methods)
    results: dict[type, None] = {}
    for name, method in methods.items():
        yield from method_sections(name, method)
        gather_results(returned_by(method), results)
    yield "## Results"
    yield "They are in `cistore.model`."
    for result in sorted(results, key=lambda result: result.__name__):
        yield from (f"### {result.__name__}", prose(inspect.getdoc(result)), members_text(result))


def method_sections(name: str, method: Callable[..., Any]) -> Iterator[str]:
    written = inspect.unwrap(method)
    text, prompt, example = inspect.getdoc(written).partition(">>>")
    _, *parameters = inspect.signature(written).parameters.values()
    bare = inspect.Signature([own.replace(annotation=own.empty) for own in parameters])
    results: dict[type, None] = {}
    gather_results(returned_by(method), results, is_deep=False)
    links = " or ".join(f"[`{own.__name__}`](#{own.__name__.lower()})" for own in results)
    yield f"## {name}"
    yield f"`store.{name}{bare}`" + (f" gives {links}." if links else "")
    yield from (prose(text), code("pycon", prompt + example))
    if parameters and parameters[-1].name == "options":
        declared = declared_in(get_args(parameters[-1].annotation)[0]).items()
        rows = (
            (f"`{key}`", type_text(kind), prose(spec.help), default_text(spec.default))
            for key, (kind, spec) in declared
        )
        yield table(["Option", "Type", "Meaning", "Default"], rows)


def type_text(kind: object) -> str:
    text = kind.__name__ if type(kind) is type else str(kind)
    return "`" + re.sub(r"\b[a-z_.]+\.| \| None", "", text) + "`"


def returned_by(method: Callable[..., Any]) -> object:
    return inspect.signature(method).return_annotation


def gather_results(kind: object, results: dict[type, None], is_deep: bool = True) -> None:
    """The classes of `cistore.model` that the type names, and if `is_deep`, those in them."""
    inner = list(get_args(kind))
    if isinstance(kind, type) and kind.__module__.startswith("cistore.model"):
        if kind in results:
            return
        results[kind] = None
        if is_deep:
            inner += [*get_type_hints(kind).values(), *getattr(kind, "__orig_bases__", ())]
            inner = [own for own in inner if getattr(own, "__name__", "") != "Displayed"]
    for own in inner:
        gather_results(own, results, is_deep)


def members_text(result: type) -> str:
    if issubclass(result, Enum):
        return "Values: " + ", ".join(f"`{member.value}`" for member in result)
    names = list(getattr(result, "_fields", ()))
    if dataclasses.is_dataclass(result):
        names = [field.name for field in dataclasses.fields(result)]
    names += [name for name, own in vars(result).items() if isinstance(own, property)]
    return "Fields: " + ", ".join(f"`{name}`" for name in names) if names else ""


def pages() -> dict[str, str]:
    """The text of each file."""
    sections = {
        "command-reference.md": command_sections(),
        "python-reference.md": python_sections(),
    }
    return {name: "\n\n".join(filter(None, own)) + "\n" for name, own in sections.items()}


if __name__ == "__main__":
    for name, text in pages().items():
        Path(__file__).with_name(name).write_text(text, "utf-8")
