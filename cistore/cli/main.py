"""The `cistore` command: its verbs, and how failures end it."""

import gc
import io
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import typer
from typer.core import TyperGroup

from cistore.cli import (
    editing,
    history,
    loading,
    networks,
    querying,
    reasoning,
    statistics,
    viewing,
)
from cistore.cli.options import for_typer
from cistore.cli.output import print_lines
from cistore.errors import CistoreError
from cistore.model.direction import unmarked
from cistore.model.spelling import printable
from cistore.passwords import without_passwords
from cistore.usage import command_line
from cistore.version import VERSION


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        """Typer's own errors repeat the argument that they refuse."""
        try:
            return super().invoke(ctx)
        except Exception as error:
            if hasattr(error, "format_message") and hasattr(error, "message"):
                error.message = without_passwords(error.message)
            raise


app = typer.Typer(
    cls=_Commands,
    help="Keep conditional independence statements, networks and data in one file, and ask what "
    "follows.\n\n\b\nExample:\n  cistore analyze survey.csv",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    # Plain help starts faster, and reads no markup into users' text.
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

for command in (
    loading.analyze,
    loading.load,
    editing.add,
    editing.remove,
    editing.drop,
    editing.rename,
    history.copy,
    editing.merge,
    history.history,
    history.undo,
    viewing.list_,
    viewing.show,
    viewing.export,
    reasoning.implies,
    reasoning.prune,
    reasoning.compare,
    reasoning.conflicts,
    reasoning.closure,
    networks.csi,
    networks.infer,
    statistics.test,
    statistics.learn,
    statistics.sample,
    statistics.audit,
    querying.sql,
    querying.query,
    querying.check,
    querying.compact,
):
    app.command(command.__name__.rstrip("_"))(for_typer(command))


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"cistore {VERSION}")
        raise typer.Exit


@app.callback()
def _options(
    version: bool = typer.Option(
        False, "--version", callback=_print_version, is_eager=True, help="Print the version."
    ),
) -> None:
    pass


def main() -> None:
    """Run the command that `sys.argv` names."""
    # Imports and parsing make many objects and few cycles, so collecting less often pays.
    gc.set_threshold(100_000)
    # They would not be used, and starting them takes time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # The bootstrap's workers must not take a user's file, such as random.py, for a module.
    os.environ["PYTHONSAFEPATH"] = "1"
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        with _ending_tidily(), command_line():
            # A pattern is the name of one data set in place, so it must reach us whole.
            app([*map(unmarked, sys.argv[1:])], prog_name="cistore", windows_expand_args=False)
    except CistoreError as error:
        _fail(str(error))
    except MemoryError:
        _fail("there is not enough memory for this. The store is as it was.")
    finally:
        # Python would otherwise search every module for cycles as it exits.
        gc.freeze()


@contextmanager
def _ending_tidily() -> Iterator[None]:
    """Let a request to end unwind as Ctrl-C does, so that scratch files are removed."""
    received: list[int] = []

    def interrupt(number: int, _: object) -> None:
        received.append(number)
        raise KeyboardInterrupt

    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    heeded = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    for number in heeded:
        signal.signal(number, interrupt)
    try:
        yield
    finally:
        for number in heeded:
            signal.signal(number, signal.SIG_DFL)
        if received:
            sys.exit(128 + received[0])


def _fail(message: str) -> None:
    lines = map(printable, message.expandtabs(2).split("\n"))
    print_lines(["error: " + "\n       ".join(lines)], sys.stderr)
    sys.exit(2)
