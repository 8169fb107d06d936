"""The results of tests on a data set."""

from collections.abc import Sequence

import numpy as np
from duckdb import DuckDBPyConnection as Connection

from cistore.model.results import CiTest
from cistore.storage.columns import as_batch, insert, texts


def record_tests(
    connection: Connection, name: str, tests: Sequence[CiTest], alpha: float, overwrite: bool
) -> None:
    """Keep the tests. Where one was run before, `overwrite` says which result stays."""
    latest = {str(test.statement): test for test in tests}
    if not latest:
        return
    earlier = """FROM stored_tests WHERE structure = ? AND method = ?
                 AND statement IN (SELECT statement FROM batch)"""
    with as_batch(connection, statement=texts(latest)):
        if overwrite:
            connection.execute(f"DELETE {earlier}", [name, tests[0].method])
        else:
            kept = connection.execute(f"SELECT statement {earlier}", [name, tests[0].method])
            for (statement,) in kept.fetchall():
                del latest[statement]
    numbers = ("statistic", "df", "p", "adjusted_p", "effect", "rows", "dropped")
    insert(
        connection,
        "stored_tests",
        name,
        statement=texts(latest),
        method=texts(test.method for test in latest.values()),
        verdict=texts(test.verdict.value for test in latest.values()),
        alpha=np.full(len(latest), alpha),
        **{n: np.array([getattr(test, n) for test in latest.values()], float) for n in numbers},
    )


def read_rejections(connection: Connection, name: str) -> dict[str, float]:
    """The p-value of each statement that a test rejected."""
    sql = """SELECT statement, min(p) FROM stored_tests
             WHERE structure = ? AND verdict = 'dependent' GROUP BY statement"""
    return dict(connection.execute(sql, [name]).fetchall())
