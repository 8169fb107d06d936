"""Parquet and CSV files of any size. DuckDB streams their codes past the counter."""

import glob
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
from sqlglot import exp, parse_one

from cistore.data.counting import queries
from cistore.data.counting.memory import Counts
from cistore.data.reading.text_tables import read_data_csv
from cistore.errors import InputError, SourceError
from cistore.files import Source, format_suffix
from cistore.model.arrays import Floats
from cistore.model.dataset import Dataset
from cistore.model.remote import Address, Batch, Coding, Field
from cistore.options import data_options
from cistore.progress import report

_CELLS_AT_ONCE = 2**23
_SETTINGS: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "enable_external_file_cache": False,
    "temp_directory": "",
}


class Files:
    def __init__(self, address: Address) -> None:
        place = address.place
        self._address = address
        paths = [place] if Path(place).is_file() else sorted(glob.glob(place, recursive=True))  # noqa: PTH207
        if not paths:
            raise SourceError(f"there is no file at {place}.")
        listed = exp.array(*(exp.Literal.string(glob.escape(path)) for path in paths))
        self._is_parquet = format_suffix(Path(paths[0])) in (".parquet", ".pq")
        self._source = (
            _parquet(listed) if self._is_parquet else _csv(listed, paths, address.delimiter)
        )

    @contextmanager
    def _running(self, query: exp.Expr) -> Iterator[duckdb.DuckDBPyRelation]:
        try:
            with duckdb.connect(config=_SETTINGS) as connection:
                connection.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
                yield connection.sql(query.sql("duckdb"))
        except (duckdb.Error, OSError, RuntimeError) as error:
            if isinstance(error, duckdb.InterruptException) or "nterrupted" in str(error):
                raise KeyboardInterrupt from None
            cause = " ".join(str(error).splitlines()[:3])
            raise SourceError(f"cannot read {self._address}: {cause}") from None

    def fields(self) -> list[Field]:
        with self._running(exp.select("*").from_(self._source).limit(0)) as result:
            return [
                Field(name, str(kind) in ("DOUBLE", "FLOAT"))
                for name, kind, *_ in result.description
            ]

    def rows(self) -> int:
        with self._running(queries.row_count(self._source)) as result:
            return int(result.fetchall()[0][0])

    def sample(self, names: Sequence[str], share: float) -> list[Sequence[str | None]]:
        # Parquet knows each row's number, so that it can be read in parallel.
        own = not {"file_index", "file_row_number"} & {name.lower() for name in names}
        place = (
            "file_index * 1099511627776 + file_row_number"
            if self._is_parquet and own
            else "row_number() OVER ()"
        )
        draw = parse_one(f"hash({place})", dialect="duckdb")
        with self._running(queries.sample(self._source, names, draw, share)) as result:
            return [_texts(column) for column in result.to_arrow_table().columns]

    def profile(self, codings: Sequence[Coding]) -> list[Sequence[str | float | None]]:
        with self._running(queries.profile(self._source, codings)) as result:
            return list(result.fetchall()[0])

    def count(self, batch: Batch) -> list[Floats]:
        sizes = [*(coding.size for coding in batch.codings), batch.shapes[-1][0]]
        states = {str(place): ("",) * size for place, size in enumerate(sizes)}
        tables = [[*map(str, table)] for table in (*batch.tables, [len(batch.codings)])]
        totals, done = [np.zeros(shape) for shape in batch.shapes], 0
        with self._running(queries.coded_rows(self._source, batch)) as result:
            for rows in result.to_arrow_reader(_CELLS_AT_ONCE // len(sizes)):
                *columns, weights = (column.to_numpy() for column in rows.columns)
                codes = {v: own.astype(np.int16) for v, own in zip(states, columns, strict=True)}
                counts = Counts(Dataset(states, codes, weights if batch.weight else None))
                for total, table in zip(totals, tables, strict=True):
                    total += counts.table(table)
                counts.release()
                report("Counting all rows", done := done + len(rows))
        return [total.ravel() for total in totals]


def _texts(column: Any) -> list[str | None]:
    """Equal cells share one string."""
    coded = column.combine_chunks().dictionary_encode(null_encoding="encode")
    found: list[str | None] = np.array(coded.dictionary.to_pylist(), object)[coded.indices].tolist()
    return found


def _reader(function: str, files: exp.Expr, **options: exp.Expr) -> exp.Expr:
    named = (exp.EQ(this=exp.column(key), expression=value) for key, value in options.items())
    return exp.Table(this=exp.Anonymous(this=function, expressions=[files, *named]))


def _parquet(files: exp.Expr) -> exp.Expr:
    return _reader("read_parquet", files, union_by_name=exp.true())


def _csv(files: exp.Expr, paths: Sequence[str], delimiter: str | None) -> exp.Expr:
    """DuckDB's own detection misreads ordinary files, so it is told the layout."""
    sheets = [
        read_data_csv(Source(Path(path)), data_options(delimiter=delimiter)) for path in paths
    ]
    for path, sheet in zip(paths, sheets, strict=True):
        if not sheet.plain or (sheet.names, sheet.delimiter) != (
            sheets[0].names,
            sheets[0].delimiter,
        ):
            raise InputError(
                f"{path} cannot be read in place. That needs UTF-8, and in each file the same one "
                "line of headings at the top. Load a copy, or save it as Parquet."
            )
    text = exp.Literal.string
    fields = [
        exp.PropertyEQ(this=text(name), expression=text("VARCHAR")) for name in sheets[0].names
    ]
    return _reader(
        "read_csv",
        files,
        auto_detect=exp.false(),
        header=exp.true(),
        columns=exp.Struct(expressions=fields),
        delim=text(sheets[0].delimiter or ","),
        quote=text('"'),
        escape=text('"'),
        comment=text(""),
        hive_partitioning=exp.false(),
    )
