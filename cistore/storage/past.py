"""What it takes to go back from a change: found by comparing a structure's rows before and after.

Until a change is committed, a second connection still sees the rows as they were. So no command
need say what it changed. Each row of `stored_past` is one Step, and old rows are kept as JSON.
"""

import json
from collections.abc import Collection
from enum import StrEnum
from itertools import product

import numpy as np
from duckdb import DuckDBPyConnection as Connection

from cistore.model.arrays import Ints
from cistore.storage.columns import as_batch, fetch_columns, fetch_value, texts
from cistore.storage.datasets import is_retired
from cistore.storage.structures import TABLES, delete_rows

_STATEMENTS = "stored_statements"
# These change a few rows at a time. Any other table is kept whole if it changes at all.
_KEYS = {
    _STATEMENTS: "number",
    "stored_variables": "number",
    "stored_stated_csis": "number",
    "stored_tests": "('0x' || left(md5(statement || ' ' || method), 15))::BIGINT",
    "stored_counts": "('0x' || left(md5(to_json(variables)), 15))::BIGINT",
}
# Every change sets a new revision, and marks are kept in less room than whole rows.
_NOT_COMPARED = {"stored_structures": "EXCLUDE (revision)", _STATEMENTS: "EXCLUDE (redundant)"}
# A few long texts are stored several times faster than many short ones.
_ROWS_A_STEP, _STEPS_AT_ONCE = 1_000, 100


class Step(StrEnum):
    """In the order in which they are taken."""

    # Delete all the structure's rows in the relation, or in every one if none is named.
    CLEAR = "clear"
    # Delete the rows that have these keys.
    DELETE = "delete"
    # Put these rows back.
    INSERT = "insert"
    # Reverse the marks of the statements that have these numbers.
    FLIP = "flip"
    # The data set was another, whose tables the change retired, or there was none.
    DATA = "data"


class Recorder:
    """Keeps the past of the structure `name` under the number of the open change."""

    def __init__(self, connection: Connection, name: str, change: int) -> None:
        self._connection, self._name, self._change = connection, name, change
        self._steps: list[tuple[str, Step, str]] = []
        self.has_changed = False

    def keep_absence(self) -> None:
        """For a structure that was not there."""
        self._steps += [("", Step.CLEAR, ""), ("", Step.DATA, "")]
        self._write_steps()

    def keep_differences(self, was_data: bool, tables: Collection[str], only_stamped: bool) -> None:
        """In these tables. With `only_stamped`, no statement changed but those that this change
        stamped, so that the others need not be read."""
        with self._connection.cursor() as before:
            for table in self._differing(before, [t for t in tables if t not in _KEYS]):
                self._steps.append((table, Step.CLEAR, ""))
                self._keep_rows(before, table, "true")
            for table in (table for table in tables if table in _KEYS):
                self._keep_by_key(before, table, only_stamped and table == _STATEMENTS)
        if self._is_other_data(was_data):
            self._steps.append(("", Step.DATA, ""))
        self._write_steps()

    def _is_other_data(self, was_data: bool) -> bool:
        if was_data:
            return is_retired(self._connection, self._change)
        sql = "SELECT count(*) FROM stored_structures WHERE structure = ? AND kind = 'data'"
        has_new_row = any(table == "stored_structures" for table, _, _ in self._steps)
        return has_new_row and bool(fetch_value(self._connection, sql, self._name))

    def _differing(self, before: Connection, tables: list[str]) -> list[str]:
        if not tables:
            return []
        sums = (f"(SELECT sum(hash(t)) FROM ({_compared(table)}) AS t)" for table in tables)
        sql = f"SELECT {', '.join(sums)}"
        old, new = (c.execute(sql, [self._name]).fetchall()[0] for c in (before, self._connection))
        return [table for table, a, b in zip(tables, old, new, strict=True) if a != b]

    def _keep_by_key(self, before: Connection, table: str, only_stamped: bool) -> None:
        key, rows = _KEYS[table], _compared(table)
        sql = f"SELECT {key}::BIGINT AS k, hash(t) FROM ({rows}) AS t"
        stamped = f" WHERE change = {self._change}" if only_stamped else ""
        new_keys, new_hashes = fetch_columns(self._connection, sql + stamped, self._name)
        if only_stamped and not len(new_keys):
            return
        wider = f" WHERE number >= {new_keys.min()}" if only_stamped else ""
        old_keys, old_hashes = fetch_columns(before, sql + wider, self._name)
        shared, in_old, in_new = np.intersect1d(
            old_keys, new_keys, assume_unique=True, return_indices=True
        )
        same = shared[old_hashes[in_old] == new_hashes[in_new]]
        gone = np.setdiff1d(shared if only_stamped else old_keys, same, assume_unique=True)
        self._keep_keys(table, Step.DELETE, np.setdiff1d(new_keys, same, assume_unique=True))
        if len(gone):
            with as_batch(before, k=gone):
                self._keep_rows(before, table, f"{key} IN (SELECT k FROM batch)")
        if table == _STATEMENTS and not only_stamped:
            sql = f"SELECT number FROM {table} WHERE structure = ? AND redundant"
            old, new = (fetch_columns(c, sql, self._name)[0] for c in (before, self._connection))
            self._keep_keys(
                table,
                Step.FLIP,
                np.intersect1d(np.setxor1d(old, new, assume_unique=True), same, assume_unique=True),
            )

    def _keep_keys(self, table: str, step: Step, keys: Ints) -> None:
        if len(keys):
            self._steps.append((table, step, json.dumps(keys.tolist())))

    def _keep_rows(self, before: Connection, table: str, condition: str) -> None:
        rows = f"SELECT * EXCLUDE (structure) FROM {table} WHERE structure = ? AND {condition}"
        before.execute(f"SELECT to_json(t)::VARCHAR FROM ({rows}) AS t", [self._name])
        while some := before.fetchmany(_ROWS_A_STEP):
            self._steps.append((table, Step.INSERT, f"[{','.join(row for (row,) in some)}]"))
            if len(self._steps) >= _STEPS_AT_ONCE:
                self._write_steps()

    def _write_steps(self) -> None:
        if not self._steps:
            return
        relations, steps, contents = (texts(column) for column in zip(*self._steps, strict=True))
        with as_batch(
            self._connection, relation=relations, step=texts(map(str, steps)), content=contents
        ):
            sql = "INSERT INTO stored_past SELECT ?, relation, step, content FROM batch"
            self._connection.execute(sql, [self._change])
        self._steps, self.has_changed = [], True


def _compared(table: str) -> str:
    return f"SELECT * {_NOT_COMPARED.get(table, '')} FROM {table} WHERE structure = $1"


def has_other_data(connection: Connection, change: int) -> bool:
    """Whether the change made, replaced or dropped a data set."""
    sql = "SELECT count(*) FROM stored_past WHERE change = ? AND step = ?"
    return bool(fetch_value(connection, sql, change, Step.DATA.value))


def take_back(source: Connection, target: Connection, change: int, name: str) -> None:
    """Make the target's rows of `name`, which are as after the source's change, as they were before
    it. A data set's own tables are left alone."""
    sql = "SELECT DISTINCT step, relation FROM stored_past WHERE change = ?"
    present = set(source.execute(sql, [change]).fetchall())
    if (Step.CLEAR, "") in present:
        delete_rows(target, name)
    for step, table in product(Step, TABLES):
        if (step, table) not in present:
            continue
        sql = "SELECT content FROM stored_past WHERE change = ? AND step = ? AND relation = ?"
        (contents,) = fetch_columns(source, sql, change, step.value, table)
        with as_batch(target, content=contents):
            target.execute(_sql_of(target, step, table), [name])


def _sql_of(connection: Connection, step: Step, table: str) -> str:
    keys = "(SELECT unnest(content::VARCHAR::JSON::BIGINT[]) FROM batch)"
    if step == Step.CLEAR:
        return f"DELETE FROM {table} WHERE structure = ?"
    if step == Step.DELETE:
        return f"DELETE FROM {table} WHERE structure = ? AND {_KEYS[table]} IN {keys}"
    if step == Step.FLIP:
        return (
            f"UPDATE {table} SET redundant = NOT redundant WHERE structure = ? AND number IN {keys}"
        )
    listed = f"from_json(content::VARCHAR, '[{_column_types(connection, table)}]')"
    rows = f"SELECT unnest({listed}) AS old FROM batch"
    return f"INSERT INTO {table} BY NAME SELECT ? AS structure, old.* FROM ({rows})"


def _column_types(connection: Connection, table: str) -> str:
    described = connection.execute(f"DESCRIBE {table}").fetchall()
    return json.dumps({column: kind for column, kind, *_ in described if column != "structure"})
