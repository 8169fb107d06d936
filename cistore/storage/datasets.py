"""A data set as a table named like its structure, and the tests run on it."""

from collections.abc import Collection, Sequence

import numpy as np
from duckdb import DuckDBPyConnection as Connection

from cistore.errors import InputError
from cistore.model.dataset import Dataset, code_type
from cistore.model.names import label
from cistore.model.progress import report
from cistore.model.results import CiTest
from cistore.model.structure import Structure
from cistore.storage.columns import as_batch, damaged, fetch_columns, fetch_value, insert, texts
from cistore.storage.quoting import identifier, literals

# The temporary relations of this package would hide a table of the same name.
_TEMPORARY_NAMES = ("batch", "listed", "incoming")


def create_data_table(connection: Connection, name: str, dataset: Dataset) -> None:
    report("Storing the data")
    taken = fetch_value(
        connection,
        "SELECT min(table_name) FROM information_schema.tables WHERE lower(table_name) = lower(?)",
        name,
    )
    if taken or name.lower() in _TEMPORARY_NAMES or name.lower().startswith("stored_"):
        raise InputError(
            f"a data set becomes a table of its name, and the store itself uses "
            f"{label(taken or name)}. Choose another with --name."
        )
    columns = {f"c{i}": dataset.codes[variable] for i, variable in enumerate(dataset.states)}
    # The code of a missing value, -1, makes the index 0, which gives NULL.
    selected = [
        f"([{literals(states)}]::ENUM({literals(states)})[])[c{i}::INTEGER + 1] "
        f"AS {identifier(variable)}"
        for i, (variable, states) in enumerate(dataset.states.items())
    ]
    if dataset.weights is not None and dataset.weight_name:
        columns["weight"] = dataset.weights.astype(np.int64)
        selected.append(f"weight AS {identifier(dataset.weight_name)}")
    with as_batch(connection, **columns):
        connection.execute(
            f"CREATE TABLE {identifier(name)} AS SELECT {', '.join(selected)} FROM batch"
        )
    connection.execute(
        f"COMMENT ON TABLE {identifier(name)} IS 'One row per row of this data set.'"
    )


def drop_data_table(connection: Connection, name: str) -> None:
    sql = "SELECT count(*) FROM stored_structures WHERE structure = ? AND kind = 'data'"
    if fetch_value(connection, sql, name):
        connection.execute(f"DROP TABLE IF EXISTS {identifier(name)}")


def read_dataset(
    connection: Connection, structure: Structure, variables: Collection[str] | None = None
) -> Dataset:
    report("Reading the data")
    states = {v: s for v, s in structure.states.items() if variables is None or v in variables}
    selected = [
        f"coalesce(enum_code({identifier(variable)}::ENUM({literals(listed)}))"
        f"::{'TINYINT' if code_type(len(listed)) == np.int8 else 'SMALLINT'}, -1) AS c{i}"
        for i, (variable, listed) in enumerate(states.items())
    ]
    if structure.weight:
        selected.append(f"coalesce({identifier(structure.weight)}::DOUBLE, -1) AS weight")
    sql = f"SELECT {', '.join(selected)} FROM {identifier(structure.name)}"
    columns = fetch_columns(connection, sql)
    weights = columns.pop() if structure.weight else None
    if not len(columns[0]) or (weights is not None and weights.min() < 0):
        raise damaged(structure.name)
    return Dataset(states, dict(zip(states, columns, strict=True)), weights, structure.weight)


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
