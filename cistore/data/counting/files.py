"""Parquet and CSV files of any size. DuckDB streams their codes past the counter."""

import glob
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Any

import duckdb
import numpy as np

from cistore.data.counting import queries
from cistore.data.counting.dialects import Dialect
from cistore.data.counting.engine import Batch, Field, FieldType, python_list
from cistore.data.counting.memory import Counts
from cistore.data.reading.frames import Declared
from cistore.data.reading.parquet import PARQUET, declarations_in
from cistore.data.reading.text_tables import layout_of
from cistore.errors import InputError, SourceError, located
from cistore.files import Source, format_suffix
from cistore.model.arrays import Floats
from cistore.model.dataset import Dataset
from cistore.model.remote import Address
from cistore.options import data_options
from cistore.progress import report
from cistore.quoting import identifier, literal, literals
from cistore.usage import option
from cistore.workbench import SETTINGS, interruptible, quiet

# 16 MB of codes, so that memory does not grow with the rows.
_CODES_AT_ONCE = 2**23
# Drawing the sample groups all rows by their hash. Past this much memory, that spills to disk.
_SETTINGS = SETTINGS.copy()
_SETTINGS.update(enable_external_file_cache=False, memory_limit="2GB")
_WHOLE = re.compile(r"U?(TINY|SMALL|BIG)INT|U?INTEGER")
_TYPES = {"VARCHAR": FieldType.TEXT, "DOUBLE": FieldType.DOUBLE, "FLOAT": FieldType.SINGLE}
_PATH = "cistore_path"


class Files:
    """One file, those that match a pattern, or those in a folder."""

    dialect = Dialect()

    def __init__(self, address: Address) -> None:
        self._address = address
        root, paths = _root_and_paths(address.place)
        if not paths:
            raise SourceError(f"there is no file at {address.place}.")
        listed = f"[{literals(glob.escape(str(path)) for path in paths)}]"
        self.delimiter: str | None = None
        self.laid_out = format_suffix(paths[0]) not in PARQUET
        self._declared: dict[str, Declared] = {}
        settings = f"hive_partitioning = false, filename = '{_PATH}'"
        if self.laid_out:
            names, self.delimiter = _common_layout(paths, address.delimiter)
            rows = _csv_rows(listed, names, self.delimiter, settings)
        else:
            if address.delimiter:
                raise InputError(f"{option('delimiter')} does not apply to Parquet. Leave it out.")
            with located(file=paths[0]):
                names, self._declared = declarations_in(paths[0])
            rows = f"read_parquet({listed}, union_by_name = true, {settings})"
        keys = "".join(f", {key}" for key in _keys_of_folders(root, paths[0], names))
        self.source = f"(SELECT * EXCLUDE ({_PATH}){keys} FROM {rows}) AS files"

    @contextmanager
    def _running(self, query: str) -> Iterator[duckdb.DuckDBPyRelation]:
        try:
            with interruptible(), duckdb.connect(config=_SETTINGS) as connection:
                quiet(connection).execute("SET TimeZone = 'UTC'")
                yield connection.sql(query)
        except (duckdb.Error, OSError, RuntimeError) as error:
            # Inside Arrow's reader, Ctrl-C comes as an error of yet another class.
            if "nterrupted" in str(error):
                raise KeyboardInterrupt from None
            cause = " ".join(str(error).splitlines()[:3])
            raise SourceError(f"cannot read {self._address}: {cause}") from None

    def fields(self) -> list[Field]:
        """With the levels and the index that the first file declares."""
        return self._fields

    @cached_property
    def _fields(self) -> list[Field]:
        with self._running(f"FROM {self.source} LIMIT 0") as result:
            return [
                Field(name, identifier(name), _field_type(str(kind)), self._declared.get(name))
                for name, kind, *_ in result.description
            ]

    def fetch(self, query: str) -> list[list[Any]]:
        """The columns of a query's result."""
        with self._running(query) as result:
            return [python_list(column) for column in result.to_arrow_table().columns]

    def count(self, batch: Batch) -> list[Floats]:
        """Each run of rows is counted as data in memory is."""
        states = {str(place): ("",) * size for place, size in enumerate(batch.sizes)}
        tables = [[*map(str, table)] for table in batch.all_tables]
        totals = [np.zeros([len(states[name]) for name in table]) for table in tables]
        done = 0
        with self._running(queries.checked_rows(queries.coded_rows(self, batch), batch)) as result:
            for rows in result.to_arrow_reader(_CODES_AT_ONCE // len(states)):
                *columns, weights = (column.to_numpy() for column in rows.columns)
                codes = dict(zip(states, columns, strict=True))
                counts = Counts(Dataset(states, codes, weights if batch.weight else None))
                for total, table in zip(totals, tables, strict=True):
                    total += counts.table(table)
                counts.release()
                done += len(rows)
                report("Counting all rows", done)
        return [total.ravel() for total in totals]


def _field_type(name: str) -> FieldType:
    return FieldType.WHOLE if _WHOLE.fullmatch(name) else _TYPES.get(name, FieldType.OTHER)


def _root_and_paths(place: str) -> tuple[Path, list[Path]]:
    """The folder that the place starts from, and its files, but for those such as Spark's _SUCCESS
    and .crc files, whose names mark them as no data."""
    if Path(place).is_file():
        return Path(place).parent, [Path(place)]
    if Path(place).is_dir():
        root, matches = Path(place), list(Path(place).rglob("*"))
    else:
        root = Path(*takewhile(lambda part: not glob.has_magic(part), Path(place).parts))
        matches = [*map(Path, glob.glob(place, recursive=True))]  # noqa: PTH207

    def is_data(path: Path) -> bool:
        parts = path.relative_to(root).parts
        return path.is_file() and not any(p[0] in "._" and "=" not in p for p in parts)

    return root, sorted(filter(is_data, matches))


def _keys_of_folders(root: Path, path: Path, names: Sequence[str]) -> Iterator[str]:
    """A folder such as year=2024 below the root is a column, unless the files have that column."""
    below = f"substr({_PATH}, {len(str(root)) + 1})"
    for folder in path.relative_to(root).parts[:-1]:
        key, sign, _ = folder.partition("=")
        if sign and key.lower() not in map(str.lower, names):
            pattern = literal(rf"(?:^|[/\\]){re.escape(key)}=([^/\\]*)[/\\]")
            value = f"url_decode(regexp_extract({below}, {pattern}, 1))"
            yield f"nullif({value}, '__HIVE_DEFAULT_PARTITION__') AS {identifier(key)}"


def _common_layout(paths: Sequence[Path], delimiter: str | None) -> tuple[Sequence[str], str]:
    """The names and the delimiter. DuckDB's own detection misreads ordinary files."""
    layouts = set()
    for path in paths:
        with located(file=path):
            sheet = layout_of(Source(path), data_options(delimiter=delimiter))
            layouts.add((tuple(sheet.names), sheet.delimiter or ","))
            if not sheet.plain or len(layouts) > 1:
                raise InputError(
                    "it cannot be read in place. That needs UTF-8, and in each file the same one "
                    "line of headings at the top. Load a copy, or save it as Parquet."
                )
    return layouts.pop()


def _csv_rows(files: str, names: Sequence[str], delimiter: str, settings: str) -> str:
    """Without the blank ones."""
    columns = ", ".join(f"{literal(name)}: 'VARCHAR'" for name in names)
    return f"""read_csv({files}, auto_detect = false, header = true, columns = {{{columns}}},
            delim = {literal(delimiter)}, quote = '"', escape = '"', comment = '', {settings})
        WHERE coalesce({", ".join(map(identifier, names))}) IS NOT NULL"""
