"""Printing a report: the result to stdout, and its notes to stderr."""

import os
import sys
from typing import TYPE_CHECKING

from cistore.cli.options import OutputFormat
from cistore.errors import CistoreError

if TYPE_CHECKING:
    from cistore.report.document import Report

_EXIT_CLOSED_PIPE = 141


def emit(style: OutputFormat, report: "Report") -> None:
    from cistore.report.records import json_text, write_csv
    from cistore.report.text import text_lines

    try:
        if style == OutputFormat.TABLE:
            sys.stdout.writelines(f"{line}\n" for line in text_lines(report.blocks))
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
    for note in text_lines(report.notes):
        print(note, file=sys.stderr)
