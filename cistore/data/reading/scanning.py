"""Reading a file's columns with DuckDB, in one pass where its first rows are typical.

The first rows show each column's usual texts, and DuckDB then gives just the number of each cell's
text. Only a column in which another turns up is read again.
"""

import csv
import glob
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
from duckdb import DuckDBPyConnection as Connection

from cistore import scratch
from cistore.data.cells import NUMBER, WRITTEN_NUMBER
from cistore.data.reading.other_rows import data_rows
from cistore.data.reading.plan import Reading, reading_of
from cistore.data.reading.sheets import PlainCsv, Sheet
from cistore.data.selection import Selection
from cistore.model import limits
from cistore.model.dataset import code_type
from cistore.model.names import clean
from cistore.model.raw import RawColumn, RawTable, coded, require_usable
from cistore.options import DataOptions
from cistore.progress import report
from cistore.quoting import identifier, literal, literals
from cistore.workbench import workbench

# The first rows are fetched as text, which is slow, so a wide file gives fewer.
_FIRST_ROWS, _FEWEST_FIRST_ROWS, _FIRST_CELLS = 10_000, 300, 300_000
_UNLISTED = -2
# Comparing a cell with this few texts is faster than looking it up.
_MOST_COMPARED = 6
# Of a column that is skipped, these are still told from its other texts.
TOTAL_LABELS = (
    "Total",
    "TOTAL",
    "total",
    "Totals",
    "Grand Total",
    "Grand total",
    "Subtotal",
    "Sum",
)
_ANY_OTHER = "…"


@dataclass(frozen=True)
class _Field:
    """A column, with SQL for its cells as text and as plain numbers."""

    name: str
    text: str
    number: str
    reading: Reading = Reading.WHOLE
    listed: Sequence[str] = ()

    @property
    def code(self) -> str:
        """The number of the cell's text. It is -1 where there is none, or `number` has it."""
        absent = f"{self.text} IS NULL"
        if self.reading == Reading.NUMBERS:
            absent += f" OR {self.number} IS NOT NULL"
        other = f"WHEN {absent} THEN -1 ELSE {_UNLISTED}"
        if len(self.listed) <= _MOST_COMPARED:
            cases = (f"WHEN {self.text} = {literal(t)} THEN {i}" for i, t in enumerate(self.listed))
            return f"(CASE {' '.join(cases)} {other} END)::TINYINT"
        place = f"enum_code(try_cast({self.text} AS ENUM({literals(self.listed)})))"
        return f"coalesce({place}::TINYINT, (CASE {other} END)::TINYINT)"


def scan_sheet(sheet: Sheet, options: DataOptions) -> RawTable:
    """The sheet's columns, without blank rows, repeats of the header and totals."""
    columns = _scan_all_rows(sheet, Selection(options))
    is_data, notes = data_rows(columns)
    if not is_data.all():
        columns = [column.take(is_data) for column in columns]
    return RawTable(columns, sheet.delimiter, [*sheet.notes, *notes])


def is_misread(text: str) -> bool:
    """DuckDB takes a quote after two spaces for text, and allows a NUL."""
    return "\0" in text or (text.startswith(" ") and '"' in text)


def _scan_all_rows(sheet: Sheet, selection: Selection) -> list[RawColumn]:
    with workbench() as connection:
        if sheet.plain:
            with suppress(duckdb.InvalidInputException):
                columns = _scan_csv(connection, sheet.plain, sheet.names, selection)
                if not any(is_misread(text) for column in columns for text in column.texts):
                    return columns
        with scratch.folder() as folder:
            tidy = folder / "rows.csv"
            with tidy.open("w", encoding="utf-8", newline="") as file:
                csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_ALL).writerows(sheet.rows())
            plain = PlainCsv(tidy, ",", has_header=False)
            room = f", max_line_size = {limits.LINE_CHARACTERS}"
            return _scan_csv(connection, plain, sheet.names, selection, room)


def _scan_csv(
    connection: Connection,
    file: PlainCsv,
    names: Sequence[str],
    selection: Selection,
    room: str = "",
) -> list[RawColumn]:
    columns = ", ".join(f"'c{i}': 'VARCHAR'" for i in range(len(names)))
    source = f"""read_csv({exact_path(file.path)}, auto_detect = false, header = {file.has_header},
        columns = {{{columns}}}, delim = {literal(file.delimiter)}, quote = '"', escape = '"',
        comment = '', strict_mode = true, hive_partitioning = false,
        compression = '{"gzip" if file.gzipped else "none"}' {room})"""
    # A limit makes DuckDB read on one thread, so it is set only where the file could pass it.
    most = min(limits.DATA_ROWS, limits.DATA_CELLS // len(names))
    if file.gzipped or file.path.stat().st_size > most * len(names):
        source = f"(FROM {source} LIMIT {most + 1})"
    fields = [_Field(name, f"c{i}", _plain_number(f"c{i}")) for i, name in enumerate(names)]
    return _scan(connection, source, fields, selection)


def scan_typed(connection: Connection, source: str, options: DataOptions) -> list[RawColumn]:
    """The columns of `source`, which is SQL for a table whose columns have types."""
    described = connection.execute(f"DESCRIBE SELECT * FROM {source}").fetchall()
    (rows,) = connection.execute(f"SELECT count(*) FROM {source}").fetchall()[0]
    require_usable([clean(name) for name, *_ in described], rows)
    fields = []
    for name, *_ in described:
        text = f"{identifier(name)}::VARCHAR"
        fields.append(_Field(clean(name), text, _plain_number(text)))
    columns = _scan(connection, source, fields, Selection(options))
    return [
        replace(column, is_float=kind in ("DOUBLE", "FLOAT"))
        for column, (_, kind, *_) in zip(columns, described, strict=True)
    ]


def _scan(
    connection: Connection, source: str, fields: Sequence[_Field], selection: Selection
) -> list[RawColumn]:
    report("Reading the data")

    def fetch(selected: Sequence[str], limit: str = "") -> list[Any]:
        listed = ", ".join(f"{sql} AS r{i}" for i, sql in enumerate(selected))
        result = connection.execute(f"SELECT {listed} FROM {source} {limit}")
        return list(result.fetchnumpy().values())

    first_rows = max(_FEWEST_FIRST_ROWS, min(_FIRST_ROWS, _FIRST_CELLS // len(fields)))
    heads = fetch([field.text for field in fields], f"LIMIT {first_rows}")
    columns = [coded(field.name, head.tolist()) for field, head in zip(fields, heads, strict=True)]
    if len(columns[0].codes) < first_rows:
        return columns
    names = [field.name for field in fields]
    fields = [
        _planned(field, column.texts, reading_of(field.name, column.texts, names, selection))
        for field, column in zip(fields, columns, strict=True)
    ]
    arrays = iter(fetch([sql for field in fields for sql in _selected(field)]))
    columns = [_column(field, arrays) for field in fields]
    require_usable(names, len(columns[0].codes))
    if surprising := [i for i, column in enumerate(columns) if column.codes.min() == _UNLISTED]:
        rests = (
            f"CASE WHEN {fields[i].code} = {_UNLISTED} THEN {fields[i].text} END"
            for i in surprising
        )
        for i, rest in zip(surprising, fetch(list(rests)), strict=True):
            columns[i] = _with_rest(columns[i], rest)
            if columns[i].loose is not None and any(
                map(WRITTEN_NUMBER.fullmatch, columns[i].texts)
            ):
                # With 1.234,5 in the column, its plain numbers may not be what they seemed.
                columns[i] = coded(fields[i].name, fetch([fields[i].text])[0].tolist())
    return columns


def _planned(field: _Field, texts: Sequence[str], reading: Reading) -> _Field:
    if reading == Reading.SKIPPED:
        texts = list(dict.fromkeys([_ANY_OTHER, field.name, " ", *TOTAL_LABELS]))
    elif reading == Reading.NUMBERS:
        texts = [text for text in texts if not NUMBER.fullmatch(text.strip())]
    listed = [text for text in texts if "\0" not in text] if reading != Reading.WHOLE else []
    return replace(field, reading=reading, listed=listed or [""])


def _selected(field: _Field) -> list[str]:
    if field.reading == Reading.WHOLE:
        return [field.text]
    if field.reading == Reading.NUMBERS:
        return [field.code, f"coalesce({field.number}, 'nan')"]
    return [field.code]


def _column(field: _Field, arrays: Iterator[Any]) -> RawColumn:
    first = next(arrays)
    if field.reading == Reading.WHOLE:
        return coded(field.name, first.tolist())
    if field.reading == Reading.SKIPPED:
        codes = np.where(first == _UNLISTED, 0, first).astype(np.int8)
        return RawColumn(field.name, field.listed, codes, skipped=True)
    loose = np.asarray(next(arrays)) if field.reading == Reading.NUMBERS else None
    return RawColumn(field.name, field.listed, np.asarray(first), loose)


def _with_rest(column: RawColumn, cells: Any) -> RawColumn:
    rows = column.codes == _UNLISTED
    rest = coded(column.name, cells[rows].tolist())
    texts = [*column.texts, *rest.texts]
    codes = column.codes.astype(code_type(len(texts)))
    codes[rows] = rest.codes.astype(codes.dtype) + len(column.texts)
    return replace(column, texts=texts, codes=codes)


def _plain_number(text: str) -> str:
    number = f"try_cast({text} AS DOUBLE)"
    return f"CASE WHEN isfinite({number}) AND NOT contains({text}, '_') THEN {number} END"


def exact_path(path: Path) -> str:
    """The path as SQL. DuckDB would otherwise read it as a pattern."""
    return literal(glob.escape(str(path.resolve())))
