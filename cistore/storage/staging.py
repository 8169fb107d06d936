"""A scratch database that holds a data file's cells as text, while its columns are looked at."""

import glob
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import duckdb
import numpy as np
from duckdb import DuckDBPyConnection as Connection

from cistore import scratch
from cistore.errors import InputError
from cistore.model import limits
from cistore.model.cells import NUMBER, SURE_DECIMAL_COMMA
from cistore.model.dataset import CodedColumn, DataOptions, Dataset, VariedColumn
from cistore.model.names import clean, first_repeat, quoted, repaired
from cistore.model.progress import report
from cistore.storage.columns import fetch_columns, fetch_value
from cistore.storage.database import first_lines, interruptible, quiet
from cistore.storage.datasets import create_data_table
from cistore.storage.quoting import identifier, literal, literals
from cistore.storage.store_file import SETTINGS

_MEMORY_LIMIT = "1500MB"


@contextmanager
def staging(options: DataOptions) -> Iterator["Stage"]:
    try:
        with scratch.folder() as folder, interruptible():
            settings = {
                **SETTINGS,
                "memory_limit": _MEMORY_LIMIT,
                "temp_directory": str(folder / "spill"),
            }
            with duckdb.connect(config=settings) as connection:
                yield Stage(quiet(connection), folder, options)
    except (duckdb.Error, OSError) as error:
        raise InputError(f"cannot handle this data: {first_lines(error)}") from None


class Stage:
    """The cells are in the relation `cells`, whose columns are c0, c1 and so on."""

    def __init__(self, connection: Connection, folder: Path, options: DataOptions) -> None:
        self._connection, self._options = connection, options
        self.scratch_csv = folder / "cells.csv"
        self._cells_file = folder / "cells.parquet"
        self.names: list[str] = []
        self._from_csv = False

    def read_scratch_csv(self, names: Sequence[str]) -> None:
        self._from_csv = True
        columns = ", ".join(f"'c{i}': 'VARCHAR'" for i in range(len(names)))
        source = f"""read_csv({_exactly(self.scratch_csv)}, auto_detect = false, header = false,
            columns = {{{columns}}}, delim = ',', quote = '"', escape = '"', comment = '',
            new_line = '\\n', strict_mode = true, hive_partitioning = false,
            max_line_size = {limits.LINE_CHARACTERS}, buffer_size = {2 * limits.LINE_CHARACTERS})"""
        self._take(f"SELECT * FROM {source}", names)
        self.scratch_csv.unlink()

    def read_parquet(self, path: Path) -> None:
        self._take_typed(f"read_parquet({_exactly(path)}, hive_partitioning = false)")

    def read_frame(self, frame: object) -> None:
        self._connection.register("frame", frame)
        self._take_typed("frame")

    def _take_typed(self, source: str) -> None:
        described = self._connection.execute(f"DESCRIBE SELECT * FROM {source}").fetchall()
        rows = fetch_value(self._connection, f"SELECT count(*) FROM {source}")
        limits.require_at_most(len(described), limits.DATA_COLUMNS, "columns")
        limits.require_at_most(rows, limits.DATA_ROWS, "rows")
        limits.require_at_most(rows * len(described), limits.DATA_CELLS, "cells")
        selected = []
        for i, (name, kind, *_) in enumerate(described):
            text = f"{identifier(name)}::VARCHAR"
            if kind in ("DOUBLE", "FLOAT"):
                # A column of whole numbers turns into one of floats once a value is missing.
                text = rf"regexp_replace(nullif(nullif({text}, 'nan'), '-nan'), '\.0$', '')"
            selected.append(f"{text} AS c{i}")
        self._take(f"SELECT {', '.join(selected)} FROM {source}", [clean(d[0]) for d in described])

    def _take(self, query: str, names: Sequence[str]) -> None:
        report("Reading the data")
        if repeat := first_repeat(name.lower() for name in names):
            raise InputError(
                f"two columns are named {quoted(repeat)}, if case is ignored as SQL does. Rename "
                "one, or pass --no-header if the first row is data."
            )
        self.names = list(names)
        # Parquet keeps the text compressed, and each column readable by itself.
        self._connection.execute(f"COPY ({query}) TO {literal(str(self._cells_file))}")
        whole = f"read_parquet({_exactly(self._cells_file)}, hive_partitioning = false)"
        self._connection.execute(f"CREATE VIEW whole AS SELECT * FROM {whole}")
        self._connection.execute(f"SET allowed_paths = [{literal(str(self._cells_file))}]")
        self._connection.execute("SET enable_external_access = false")
        where = self._options.where
        if where:
            self._filter(repaired(where))
        else:
            self._connection.execute("CREATE VIEW cells AS FROM whole")
        if not fetch_value(self._connection, "SELECT count(*) FROM cells"):
            raise InputError("no row passes --where." if where else "it has no rows.")

    def _filter(self, condition: str) -> None:
        """The condition sees the columns by name, as numbers where all their values are."""
        words = _words_of(condition)
        typed = []
        for i, name in enumerate(self.names):
            if name.lower() in words:
                text = self._text(i)
                sql = f"SELECT count({text}) = count({_number(text)}) FROM whole"
                value = _number(text) if fetch_value(self._connection, sql) else text
                typed.append(f"{value} AS {identifier(name)}")
        try:
            self._connection.execute(
                f"""CREATE TABLE passing AS SELECT ({condition}\n)::BOOLEAN AS passes
                    FROM (SELECT {", ".join(typed) or "true AS anything"} FROM whole)"""
            )
        except (duckdb.ProgrammingError, duckdb.DataError, duckdb.PermissionException) as error:
            raise InputError(f"--where cannot be applied: {first_lines(error)}") from None
        self._connection.execute(
            "CREATE VIEW cells AS SELECT whole.* FROM whole POSITIONAL JOIN passing WHERE passes"
        )

    def _text(self, column: int) -> str:
        trimmed = f"nfc_normalize(trim(c{column}, ' ' || chr(9) || chr(160)))"
        markers = literals(marker.strip() for marker in self._options.missing_markers)
        return f"if({trimmed} IN ({markers}), NULL, {trimmed})"

    def column(self, name: str) -> CodedColumn | VariedColumn:
        connection, i = self._connection, self.names.index(name)
        sql = f"SELECT DISTINCT c{i} FROM cells WHERE c{i} IS NOT NULL LIMIT {limits.STATES + 1}"
        values = sorted(value for (value,) in connection.execute(sql).fetchall())
        if len(values) <= limits.STATES and not any("\0" in value for value in values):
            code = f"enum_code(c{i}::ENUM({literals(values or [''])}))::SMALLINT"
            (codes,) = fetch_columns(connection, f"SELECT coalesce({code}, -1) FROM cells")
            return CodedColumn(name, values, codes, self._from_csv)
        text = self._text(i)
        sql = f"SELECT bool_or(regexp_full_match({text}, ?)) FROM cells WHERE contains(c{i}, ',')"
        if fetch_value(connection, sql, SURE_DECIMAL_COMMA.pattern):
            text = rf"regexp_replace({text}, '^([-+]?[0-9]+),([0-9]+)$', '\1.\2')"
        trimmed = f"(SELECT {text} AS text FROM cells)"
        parsed = f"(SELECT text, {_number('text')} AS number FROM {trimmed})"
        (numbers,) = fetch_columns(connection, f"SELECT coalesce(number, 'nan') FROM {parsed}")
        sql = f"SELECT count(text), min(text) FROM {parsed} WHERE number IS NULL"
        return VariedColumn(name, np.array(numbers), *connection.execute(sql).fetchall()[0])

    def write_parquet(self, dataset: Dataset, target: Path) -> None:
        create_data_table(self._connection, "data", dataset)
        sql = f"COPY data TO {literal(str(target.resolve()))} (FORMAT parquet, USE_TMP_FILE false)"
        self._connection.execute(sql)


def _exactly(path: Path) -> str:
    """DuckDB reads a path as a pattern."""
    return literal(glob.escape(str(path.resolve())))


def _number(text: str) -> str:
    is_number = f"regexp_full_match({text}, {literal(NUMBER.pattern)})"
    return f"if({is_number}, try_cast({text} AS DOUBLE), NULL)"


def _words_of(condition: str) -> set[str]:
    """The words of a filter, which must be one expression."""
    from sqlglot import TokenType, tokenize
    from sqlglot.errors import TokenError

    try:
        tokens = tokenize(condition, "duckdb")
    except TokenError:
        raise InputError("--where has a quote that is not closed.") from None
    depth = 0
    for token in tokens:
        depth += (token.token_type == TokenType.L_PAREN) - (token.token_type == TokenType.R_PAREN)
        if depth < 0 or token.token_type == TokenType.SEMICOLON:
            raise InputError("--where takes one SQL condition, such as: age > 30 AND sex = 'f'")
    return {token.text.lower() for token in tokens}
