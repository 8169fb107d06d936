"""The results of tests on a data set."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from duckdb import DuckDBPyConnection as Connection

from cistore.model.findings import CiTest
from cistore.model.statement import Statement
from cistore.storage.columns import as_batch, texts
from cistore.storage.parts import PARTS, parts_of

_NUMERIC_FIELDS = (
    "statistic",
    "df",
    "p",
    "adjusted_p",
    "effect",
    "effect_at_most",
    "rows",
    "dropped",
    "p_factor",
    "effective_rows",
    "estimate",
    "estimate_low",
    "estimate_high",
)


def read_decisive_tests(connection: Connection, name: str) -> list[tuple[Any, ...]]:
    """Each test's statement as text, its verdict, its p and the bound of its effect. A stable
    statement that was rejected is given as the ordinary one at which it fails."""
    sql = """SELECT coalesce(fails_as, statement), verdict, coalesce(p, 1), effect_at_most
             FROM stored_tests
             WHERE structure = ? AND verdict IN ('independent', 'dependent') ORDER BY ALL"""
    return connection.execute(sql, [name]).fetchall()


def read_tested_statements(connection: Connection, name: str) -> list[str]:
    """The text of each statement that has a recorded test."""
    sql = "SELECT DISTINCT statement FROM stored_tests WHERE structure = ?"
    return [text for (text,) in connection.execute(sql, [name]).fetchall()]


def delete_tests(connection: Connection, name: str, statements: Sequence[str]) -> None:
    """Those of these statements, by any method."""
    sql = """DELETE FROM stored_tests
             WHERE structure = ? AND statement IN (SELECT unnest(?::VARCHAR[]))"""
    connection.execute(sql, [name, list(statements)])


def respell_tests(connection: Connection, name: str, restated: Callable[[str], Statement]) -> None:
    """Give each recorded test the statement for its text. A correlation or an odds ratio is the
    same whichever side comes first."""
    parts = ", ".join(f"{part} = ({PARTS}).{part}" for part in ("a", "b", "given", "context"))
    for column, more in (("statement", f", {parts}"), ("fails_as", "")):
        sql = f"SELECT DISTINCT {column} FROM stored_tests WHERE structure = ? AND {column} <> ''"
        if old := [text for (text,) in connection.execute(sql, [name]).fetchall()]:
            new = [*map(restated, old)]
            spelled = {"new": texts(map(str, new)), "parts": texts(map(parts_of, new))}
            with as_batch(connection, old=texts(old), **spelled):
                connection.execute(
                    f"""UPDATE stored_tests SET {column} = batch.new{more} FROM batch
                        WHERE structure = ? AND {column} = batch.old""",
                    [name],
                )


def record_tests(
    connection: Connection,
    name: str,
    tests: Sequence[CiTest],
    alpha: float,
    margin: float,
    overwrite: bool,
) -> None:
    """Keep the tests. Where one was run before, `overwrite` says which result stays."""
    latest = {(str(test.statement), test.method): test for test in tests}
    if not latest:
        return
    numbers = {
        field: np.array([getattr(test, field) for test in latest.values()], float)
        for field in _NUMERIC_FIELDS
    }
    same = "t.structure = $1 AND t.statement = batch.statement AND t.method = batch.method"
    with as_batch(
        connection,
        statement=texts(statement for statement, _ in latest),
        method=texts(method for _, method in latest),
        verdict=texts(test.verdict.value for test in latest.values()),
        from_sample=np.array([test.from_sample for test in latest.values()]),
        estimate_of=texts(test.estimate_of or "" for test in latest.values()),
        fails_as=texts(str(test.fails_as or "") for test in latest.values()),
        parts=texts(parts_of(test.statement) for test in latest.values()),
        **numbers,
    ):
        if overwrite:
            connection.execute(f"DELETE FROM stored_tests AS t USING batch WHERE {same}", [name])
        connection.execute(
            f"""INSERT INTO stored_tests BY NAME
                SELECT $1 AS structure, $2 AS alpha, $3 AS margin, unnest({PARTS}),
                    * EXCLUDE (parts) REPLACE (
                        nullif(estimate_of, '') AS estimate_of, nullif(fails_as, '') AS fails_as
                    )
                FROM batch
                WHERE NOT EXISTS (FROM stored_tests AS t WHERE {same})""",
            [name, alpha, margin],
        )
