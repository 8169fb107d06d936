"""Printing a report: the result to stdout, and its notes to stderr."""

import os
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, TextIO

from cistore.cli.options import OutputFormat
from cistore.errors import CistoreError
from cistore.model.direction import marked

if TYPE_CHECKING:
    from cistore.report.document import Report

_EXIT_CLOSED_PIPE = 141


def emit(style: OutputFormat, report: "Report") -> None:
    from cistore.report.records import json_text, write_csv
    from cistore.report.text import text_lines

    try:
        if style == OutputFormat.TABLE:
            print_lines(text_lines(report.blocks), sys.stdout)
        elif style == OutputFormat.JSON:
            print(json_text(report))
        else:
            write_csv(report, sys.stdout)
        sys.stdout.flush()
    except OSError as error:
        # Python flushes stdout once more as it exits, which would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            sys.exit(_EXIT_CLOSED_PIPE)
        raise CistoreError(f"cannot print the result: {error.strerror}.") from None
    print_lines(text_lines(report.notes), sys.stderr)


def print_lines(lines: Iterable[str], stream: TextIO) -> None:
    """Only a terminal gets the marks that keep right-to-left names in their places."""
    stream.writelines(f"{line}\n" for line in (map(marked, lines) if stream.isatty() else lines))
