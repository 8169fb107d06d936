"""Options and commands in messages, spelled as the caller would type them."""

import json
import shlex
from collections.abc import Iterator
from contextlib import contextmanager

# Not a context variable, which the threads that answer for SQL would not inherit.
_on_command_line = False
_FLAGS = {"kind": "as", "from_store": "from"}


@contextmanager
def command_line() -> Iterator[None]:
    """Spell the messages that are made inside for the command line."""
    global _on_command_line
    _on_command_line = True
    try:
        yield
    finally:
        _on_command_line = False


def option(name: str, value: bool | float | str | None = None) -> str:
    """`--skip 2` on the command line, and `skip=2` in Python. `name` is the Python keyword."""
    if not _on_command_line:
        return f"{name}=" if value is None else f"{name}={_as_python(value)}"
    flag = flag_of(name)
    if value is None or isinstance(value, bool):
        return flag.replace("--", "--no-") if value is False else flag
    return f"{flag} {shlex.quote(str(value))}"


def flag_of(name: str) -> str:
    """`--dry-run` for the keyword `dry_run`."""
    return "--" + _FLAGS.get(name, name).replace("_", "-")


def scale_option(column: str, scale: str) -> str:
    """`--scale age=ordinal` on the command line, and a dictionary in Python."""
    if _on_command_line:
        return option("scale", f"{column}={scale}")
    return f"scale={{{_as_python(column)}: {_as_python(scale)}}}"


def command(name: str, *arguments: str, **options: bool | float | str) -> str:
    """`cistore learn survey` on the command line, and `store.learn("survey")` in Python."""
    spelled = [option(key, value) for key, value in options.items()]
    if _on_command_line:
        return " ".join([shlex.join(["cistore", name, *arguments]), *spelled])
    return f"store.{name}({', '.join([*map(_as_python, arguments), *spelled])})"


def kept_for_undo() -> str:
    """A sentence for whatever a command discards."""
    undo, compact = ("undo", "compact") if _on_command_line else ("undo()", "compact()")
    return f"That stays in the store's file for {undo}, until {compact} erases it."


def other_store() -> str:
    """How to use another store, as the end of a sentence."""
    return "name another with --db" if _on_command_line else "open another"


def _as_python(value: bool | float | str) -> str:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else str(value)
