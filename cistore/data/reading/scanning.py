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
from cistore.data.selection import Reading, Selection
from cistore.model import limits
from cistore.model.dataset import code_type
from cistore.model.names import clean
from cistore.model.raw import PlainCsv, RawColumn, RawTable, Sheet, coded, require_usable
from cistore.progress import report
from cistore.quoting import identifier, literal, literals
from cistore.workbench import workbench

_FIRST_ROWS, _FEWEST_FIRST_ROWS, _FIRST_CELLS = 10_000, 300, 300_000
_UNLISTED = -2
# Comparing a cell with this few texts is faster than looking it up.
_MOST_COMPARED = 6
# Of a column that is skipped, these are still told from its other texts.
_LABELS = ("Total", "TOTAL", "total", "Totals", "Grand Total", "Grand total", "Subtotal", "Sum")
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
        found = f"enum_code(try_cast({self.text} AS ENUM({literals(self.listed)})))"
        return f"coalesce({found}::TINYINT, (CASE {other} END)::TINYINT)"


def scan_sheet(sheet: Sheet, selection: Selection) -> RawTable:
    with workbench() as connection:
        if sheet.plain:
            with suppress(duckdb.InvalidInputException):
                columns = _scan_csv(connection, sheet.plain, sheet.names, selection)
                # DuckDB takes a quote after two spaces for text, and allows a NUL.
                texts = (text for column in columns for text in column.texts)
                if not any(
                    "\0" in text or (text.startswith(" ") and '"' in text) for text in texts
                ):
                    return RawTable(columns, sheet)
        with scratch.folder() as folder:
            tidy = folder / "rows.csv"
            with tidy.open("w", encoding="utf-8", newline="") as file:
                csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_ALL).writerows(sheet.rows())
            plain = PlainCsv(tidy, ",", has_header=False)
            room = f", max_line_size = {limits.LINE_CHARACTERS}"
            return RawTable(_scan_csv(connection, plain, sheet.names, selection, room), sheet)


def scan_parquet(path: Path, selection: Selection) -> RawTable:
    with workbench() as connection:
        sql = f"SELECT name, num_children FROM parquet_schema({_exactly(path)})"
        _, *parts = connection.execute(sql).fetchall()
        if not any(children for _, children in parts):
            # DuckDB would rename columns that differ only in case.
            require_usable([name for name, _ in parts])
        source = f"read_parquet({_exactly(path)}, hive_partitioning = false)"
        return _scan_typed(connection, source, selection)


def scan_frame(frame: object, selection: Selection) -> RawTable:
    with workbench() as connection:
        connection.register("frame", frame)
        # A stream can be read only once.
        connection.execute("CREATE TABLE cells AS FROM frame")
        return _scan_typed(connection, "cells", selection)


def _scan_csv(
    connection: Connection,
    file: PlainCsv,
    names: Sequence[str],
    selection: Selection,
    room: str = "",
) -> list[RawColumn]:
    columns = ", ".join(f"'c{i}': 'VARCHAR'" for i in range(len(names)))
    source = f"""read_csv({_exactly(file.path)}, auto_detect = false, header = {file.has_header},
        columns = {{{columns}}}, delim = {literal(file.delimiter)}, quote = '"', escape = '"',
        comment = '', strict_mode = true, hive_partitioning = false,
        compression = '{"gzip" if file.gzipped else "none"}' {room})"""
    # A limit makes DuckDB read on one thread, so it is set only where the file could pass it.
    most = min(limits.DATA_ROWS, limits.DATA_CELLS // len(names))
    if file.gzipped or file.path.stat().st_size > most * len(names):
        source = f"(FROM {source} LIMIT {most + 1})"
    fields = [_Field(name, f"c{i}", _plain_number(f"c{i}")) for i, name in enumerate(names)]
    return _scan(connection, source, fields, selection)


def _scan_typed(connection: Connection, source: str, selection: Selection) -> RawTable:
    described = connection.execute(f"DESCRIBE SELECT * FROM {source}").fetchall()
    names = [clean(name) for name, *_ in described]
    require_usable(names, connection.execute(f"SELECT count(*) FROM {source}").fetchall()[0][0])
    fields = []
    for name, (column, kind, *_) in zip(names, described, strict=True):
        text = f"{identifier(column)}::VARCHAR"
        number = _plain_number(text)
        if kind in ("DOUBLE", "FLOAT"):
            # A column of whole numbers turns into one of floats once a value is missing.
            text = rf"regexp_replace(nullif(nullif({text}, 'nan'), '-nan'), '\.0$', '')"
        fields.append(_Field(name, text, number))
    return RawTable(_scan(connection, source, fields, selection))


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
        _planned(field, column.texts, selection.reading(field.name, column.texts, names))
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
        texts = list(dict.fromkeys([_ANY_OTHER, field.name, " ", *_LABELS]))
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


def _exactly(path: Path) -> str:
    """DuckDB reads a path as a pattern."""
    return literal(glob.escape(str(path.resolve())))
