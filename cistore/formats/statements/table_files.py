"""Where tables of statements come from: CSV, Parquet, frames, and causal-learn's cache of tests."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cistore.data.reading.delimited import read_rows
from cistore.data.reading.frames import is_pandas
from cistore.data.reading.scanning import exact_path
from cistore.errors import InputError
from cistore.files import Source
from cistore.formats.statements.lists import read_statements
from cistore.formats.statements.tables import COLUMNS, CSI_COLUMNS, Row, as_lines, as_rows
from cistore.model.statement import Claim, Statement
from cistore.model.table import StatementList
from cistore.options import DataOptions
from cistore.workbench import workbench

_OWNER = "this table"
CAUSAL_LEARN = re.compile(r'\s*\{\s*"data_hash"')
# Such as 0;3|1.2, with the columns of the data counted from 0.
_TEST = re.compile(r"([\d.]+);([\d.]+)(?:\|([\d.]+))?")


def is_exported_table(source: Source, options: DataOptions) -> bool:
    """Whether it has just the columns that `export` writes."""
    header = re.split(r"[\t,;]", source.head().partition("\n")[0].strip().replace('"', ""))
    return header in ([*COLUMNS], [*COLUMNS, *CSI_COLUMNS])


def read_csv(source: Source, options: DataOptions) -> StatementList:
    """The first row is the header."""
    rows = read_rows(source, options["delimiter"], options["skip"])
    _, header = next(rows, (0, []))
    return read_statements(as_lines(header, rows), _OWNER)


def read_parquet(source: Source, _: DataOptions) -> StatementList:
    """Sets may be lists."""
    with workbench() as connection:
        result = connection.execute(
            f"FROM read_parquet({exact_path(source.path)}, hive_partitioning = false)"
        )
        header, rows = [column[0] for column in result.description], result.fetchall()
    return _read_rows(header, rows)


def read_frame(frame: Any) -> StatementList:
    """A frame of pandas, or any other that DuckDB can read."""
    if is_pandas(frame):
        cells = frame.astype(object).where(frame.notna(), None)
        return _read_rows([*map(str, frame.columns)], cells.itertuples(index=False))
    with workbench() as connection:
        connection.register("frame", frame)
        result = connection.execute("FROM frame")
        header, rows = [column[0] for column in result.description], result.fetchall()
    return _read_rows(header, rows)


def _read_rows(header: list[str], rows: Iterable[Any]) -> StatementList:
    with naming_rows():
        return read_statements(as_lines(header, enumerate(rows, 1)), _OWNER)


@contextmanager
def naming_rows() -> Iterator[None]:
    """Make an error name a row, counted from 1, in place of a line."""
    try:
        yield
    except InputError as error:
        if error.line:
            error.message, error.line = f"in row {error.line}: {error.message}", None
        raise


def read_causal_learn(source: Source, _: DataOptions) -> StatementList:
    """The file that its tests write to `cache_path`. Its variables are named X1, X2 and so on."""
    try:
        cache = json.loads(source.text())
    except json.JSONDecodeError as error:
        raise InputError(f"it is not JSON: {error.msg}.", error.lineno) from None
    rows: list[Row] = []
    for line, (key, p) in enumerate(cache.items(), 2):
        if test := _TEST.fullmatch(key):
            sets = [[f"X{int(n) + 1}" for n in re.findall(r"\d+", own)] for own in test.groups("")]
            rows.append((line, [*sets, p]))
    return read_statements(as_lines(["a", "b", "given", "p"], rows), _OWNER)


def write_parquet(claims: Iterable[Statement | Claim], target: Path) -> None:
    """With sets as lists."""
    import pyarrow as pa
    from pyarrow.parquet import write_table

    kinds = [*[pa.list_(pa.string())] * 3, pa.bool_(), pa.bool_(), pa.float64(), *[pa.string()] * 3]
    header, rows = as_rows(claims)
    records = [dict(zip(header, row, strict=True)) for row in rows]
    write_table(pa.Table.from_pylist(records, pa.schema(zip(header, kinds, strict=False))), target)
