"""Rows of cells in CSV and TSV, as spreadsheets save and open them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from cistore.data.cells import as_text_cell
from cistore.errors import InputError, LimitError
from cistore.files import Source
from cistore.usage import option

# In order of preference: a comma is also found inside cells and numbers.
_DELIMITERS = "\t;,|"
_EXCEL_HINT = re.compile(r"sep=(.)\s*", re.DOTALL)
_LINES_LOOKED_AT = 100

Row = tuple[int, list[str]]


def find_dialect(source: Source, delimiter: str | None, skip: int) -> tuple[str, int]:
    """The delimiter, and the lines to pass over."""
    head = list(islice(source.lines(), skip, skip + _LINES_LOOKED_AT))
    if head and (hint := _EXCEL_HINT.fullmatch(head[0])):
        delimiter, skip = delimiter or hint[1], skip + 1
    delimiter = {"tab": "\t", "\\t": "\t"}.get(delimiter or "", delimiter) or _find_delimiter(head)
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise InputError(f'{option("delimiter")} takes one character, or "tab".')
    return delimiter, skip


def read_rows(source: Source, delimiter: str | None = None, skip: int = 0) -> Iterator[Row]:
    """Each row that has something in it, with its line. Cells may have blanks around them."""
    delimiter, skip = find_dialect(source, delimiter, skip)
    lines = islice(source.lines(), skip, None)
    # Blanks after a closing quote are harmless, but a strict reader refuses them.
    padding = re.compile(rf'" +(?={re.escape(delimiter)}|\s*$)')
    unpadded = (_unpadded(line, padding) if '" ' in line else line for line in lines)
    reader = csv.reader(unpadded, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = skip + 1
    try:
        for cells in reader:
            if cells and (cells[0].strip() or "".join(cells).strip()):
                yield line, cells
            line = skip + reader.line_num + 1
    except csv.Error as error:
        # A quote that is never closed also makes a long cell, but one of many lines.
        if "field limit" in str(error) and skip + reader.line_num == line:
            message = f"too many characters in a cell: the limit is {csv.field_size_limit():,}."
            raise LimitError(message, line) from None
        raise InputError(
            f"a quoted cell is not closed properly ({error}). Close the quote, and write a quote "
            "inside a cell as two.",
            line,
        ) from None


def _unpadded(line: str, padding: re.Pattern[str]) -> str:
    def outside_quotes(match: re.Match[str]) -> str:
        return '"' if line.count('"', 0, match.end()) % 2 == 0 else match[0]

    return padding.sub(outside_quotes, line)


def _find_delimiter(lines: list[str]) -> str:
    """The one that splits the most lines, and of those the most into equally many cells."""
    unquoted = re.split(r"[\r\n]", re.sub(r'"[^"]*"', "q", "".join(lines)))
    filled = [line for line in unquoted if line.strip()]

    def support(delimiter: str) -> tuple[int, int]:
        counts = Counter(line.count(delimiter) for line in filled if delimiter in line)
        return counts.total(), max(counts.values(), default=0)

    best = max(_DELIMITERS, key=support)
    if 2 * support(best)[0] > len(filled):
        return best
    # R's header has one cell less than its rows.
    spaces = [line.count(" ") for line in filled]
    if spaces and spaces[0] and set(spaces[1:]) in ({spaces[0]}, {spaces[0] + 1}):
        return " "
    return next((d for d in _DELIMITERS if filled and d in filled[0]), ",")


def without_trailing_blanks(cells: list[str]) -> list[str]:
    """The cells trimmed, up to the last that has something in it."""
    stripped = [cell.strip() for cell in cells]
    while stripped and not stripped[-1]:
        stripped.pop()
    return stripped


def write_rows(rows: Iterable[Sequence[str]], delimiter: str = ",") -> Iterator[str]:
    """Lines for cells that `as_text_cell` has made safe, or that are numbers."""
    remaining = iter(rows)
    while batch := list(islice(remaining, 10_000)):
        text = _as_lines(batch, delimiter, quote_all=False)
        # Left bare, another kind of delimiter could be taken for the file's own.
        doubtful = any(other in text for other in _DELIMITERS if other != delimiter)
        yield _as_lines(batch, delimiter, quote_all=True) if doubtful else text


def _as_lines(rows: Sequence[Sequence[str]], delimiter: str, quote_all: bool) -> str:
    buffer = io.StringIO()
    csv.writer(
        buffer, delimiter=delimiter, quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL
    ).writerows(rows)
    return buffer.getvalue()


def text_cells(texts: Iterable[str]) -> list[str]:
    """The texts, safe from being run as formulas."""
    return [as_text_cell(text) for text in texts]
