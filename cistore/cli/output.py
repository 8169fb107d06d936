"""Printing results as text, CSV or JSON. Users' text never reaches a terminal as control codes."""

import csv
import dataclasses
import json
import math
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from cistore.cli.options import Format
from cistore.errors import CistoreError
from cistore.model.cells import as_text_cell
from cistore.model.names import printable
from cistore.model.statement import Statement

Record = Mapping[str, Any]

_EXIT_CLOSED_PIPE = 141


def emit(
    style: Format,
    lines: Iterable[str],
    records: Callable[[], Sequence[Record]],
    document: Callable[[], object] | None = None,
    *,
    columns: Sequence[str] = (),
    notes: Iterable[str] = (),
) -> None:
    """Print `lines`, or `records` as CSV, or `document` (by default the records) as JSON."""
    with _to_stdout():
        if style == Format.TABLE:
            sys.stdout.writelines(f"{printable(line).rstrip()}\n" for line in lines)
        elif style == Format.JSON:
            text = json.dumps(plain((document or records)()), ensure_ascii=False, indent=2)
            print("\n".join(map(printable, text.split("\n"))))
        else:
            _print_csv(records(), columns)
    for note in notes:
        print(printable(note), file=sys.stderr)


def emit_one(
    style: Format, lines: Iterable[str], result: object, notes: Iterable[str] = ()
) -> None:
    emit(style, lines, lambda: [plain(result)], lambda: result, notes=notes)


@contextmanager
def _to_stdout() -> Iterator[None]:
    try:
        yield
        sys.stdout.flush()
    except OSError as error:
        # Python flushes stdout once more as it exits, which would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            sys.exit(_EXIT_CLOSED_PIPE)
        raise CistoreError(f"cannot print the result: {error.strerror}.") from None


def _print_csv(records: Sequence[Record], columns: Sequence[str]) -> None:
    def safe(value: object) -> str:
        data = plain(value)
        text = data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)
        if data is None:
            return ""
        # A file keeps the text as it is. Only a terminal would act on control codes.
        return as_text_cell(printable(text) if sys.stdout.isatty() else text)

    # A carriage return in a cell is quoted only if it is part of the line terminator.
    writer = csv.writer(sys.stdout)
    columns = columns or list(dict.fromkeys(key for record in records for key in record))
    if columns:
        writer.writerow(map(safe, columns))
    writer.writerows([safe(record.get(column)) for column in columns] for record in records)


def plain(value: Any) -> Any:
    """The value in the types that JSON has."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if hasattr(value, "_asdict"):
        return plain(value._asdict())
    if isinstance(value, list | tuple | frozenset):
        return [plain(item) for item in (sorted(value) if isinstance(value, frozenset) else value)]
    if dataclasses.is_dataclass(value) and not isinstance(value, Statement):
        return {f.name: plain(getattr(value, f.name)) for f in dataclasses.fields(value) if f.repr}
    return float(value) if hasattr(value, "as_integer_ratio") else str(value)


def cell_text(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key}={cell_text(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(cell_text, value))}]"
    return str(value)


def table(
    header: Sequence[str], rows: Iterable[Sequence[object]], indent: str = ""
) -> Iterator[str]:
    """Aligned columns, with numbers to the right."""
    listed = list(rows)
    texts = [[printable(cell_text(cell)) for cell in row] for row in [header, *listed]]
    widths = [max(map(_width, column)) for column in zip(*texts, strict=True)]
    numeric = [
        all(
            row[i] is None or type(row[i]) in (int, float) or isinstance(row[i], Number)
            for row in listed
        )
        for i in range(len(header))
    ]
    texts.insert(1, ["─" * min(width, 60) for width in widths])
    for row in texts:
        gaps = [" " * (width - _width(text)) for width, text in zip(widths, row, strict=True)]
        cells = zip(row, gaps, numeric, strict=True)
        yield indent + "  ".join(gap + text if right else text + gap for text, gap, right in cells)


class Number(str):
    """A number that is already formatted."""


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def shortened(text: object, most: int = 96) -> str:
    whole = str(text)
    return whole if len(whole) <= most else f"{whole[: most - 33]} ... {whole[-28:]}"


def first_of(items: Sequence[object], most: int | None, indent: str = "  ") -> Iterator[str]:
    yield from (indent + (str(item) if most is None else shortened(item)) for item in items[:most])
    if most is not None and len(items) > most:
        yield f"{indent}... and {len(items) - most:,} more"
