"""A data set in the store: a table of its states, named like its structure, a table of the numbers
behind its bins, row for row, and a view of both that `raw_data` shows."""

import hashlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
from duckdb import DuckDBPyConnection as Connection

from cistore.data.sql_types import SQL_TYPES, as_typed
from cistore.errors import InputError
from cistore.model.arrays import Floats
from cistore.model.dataset import MISSING, Dataset, Measure, Units, ValueType, WeightKind, code_type
from cistore.model.spelling import label
from cistore.model.structure import Structure
from cistore.progress import report
from cistore.quoting import identifier, literal, literals
from cistore.storage.columns import as_batch, damaged, fetch_columns, fetch_value, texts
from cistore.workbench import workbench

# The temporary relations of this package would hide a table of the same name.
_TEMPORARY_NAMES = ("batch", "listed", "incoming")
_RETIRED = "stored_retired_"


def _relation_name(prefix: str, name: str) -> str:
    """The name of one of a structure's own relations. `raw_data` works it out in SQL."""
    return f"stored_{prefix}_{hashlib.md5(name.encode(), usedforsecurity=False).hexdigest()}"


@contextmanager
def states_query(
    connection: Connection, dataset: Dataset, with_clusters: bool = False
) -> Iterator[str]:
    """A query for the rows, with each variable's states and any weights."""
    columns: dict[str, np.ndarray] = {
        f"c{i}": dataset.codes[variable] for i, variable in enumerate(dataset.states)
    }
    # The code of a missing value, -1, makes the index 0, which gives NULL.
    selected = [
        f"([{literals(states)}]::ENUM({literals(states)})[])[c{i}::INTEGER + 1] "
        f"AS {identifier(variable)}"
        for i, (variable, states) in enumerate(dataset.states.items())
    ]
    if dataset.weights is not None and dataset.weight_name:
        is_count = dataset.weight_kind == WeightKind.COUNT
        columns["weight"] = dataset.weights.astype(np.int64 if is_count else np.float64)
        selected.append(f"weight AS {identifier(dataset.weight_name)}")
    if with_clusters and dataset.units and (heading := dataset.cluster_heading):
        columns["cluster"] = dataset.units.clusters + 1
        selected.append(f"cluster AS {identifier(heading)}")
    with as_batch(connection, **columns):
        yield f"SELECT {', '.join(selected)} FROM batch"


def write_parquet(dataset: Dataset, target: Path) -> None:
    """Write each variable's states, and any weights and clusters, as a Parquet file."""
    with workbench() as connection, states_query(connection, dataset, True) as query:
        file = literal(str(target.resolve()))
        connection.execute(f"COPY ({query}) TO {file} (FORMAT parquet, USE_TMP_FILE false)")


def require_free_table_name(connection: Connection, name: str) -> None:
    """A data set of this very name is not in the way, as it can be replaced."""
    sql = "SELECT max(structure) FROM stored_structures WHERE structure = ? AND kind = 'data'"
    _require_unused(connection, name, fetch_value(connection, sql, name) or "")


def _require_unused(connection: Connection, name: str, but: str) -> None:
    sql = """SELECT min(table_name) FROM information_schema.tables
             WHERE lower(table_name) = lower(?) AND table_name <> ?"""
    taken = fetch_value(connection, sql, name, but)
    if taken or name.lower() in _TEMPORARY_NAMES or name.lower().startswith("stored_"):
        raise InputError(
            f"a data set becomes a table of its name, and the store itself uses "
            f"{label(taken or name)}. Choose another name."
        )


def create_data_tables(connection: Connection, name: str, dataset: Dataset) -> None:
    """Store the table of states, the numbers behind any bins, and the view of both."""
    report("Storing the data")
    with states_query(connection, dataset) as query:
        connection.execute(f"CREATE TABLE {identifier(name)} AS {query}")
    connection.execute(
        f"COMMENT ON TABLE {identifier(name)} IS 'One row per row of this data set.'"
    )
    measures = {variable: dataset.measure(variable) for variable in dataset.states}
    write_measures(connection, name, measures, dataset.values, dataset.weight_name)
    if units := dataset.units:
        with as_batch(connection, cluster=units.clusters, place=units.places):
            connection.execute(
                f"""CREATE TABLE {_relation_name("units", name)} AS FROM batch;
                    COMMENT ON TABLE {_relation_name("units", name)} IS
                    'One row per row of a data set: its cluster, and its place in time.'"""
            )


def write_measures(
    connection: Connection,
    name: str,
    measures: Mapping[str, Measure],
    values: Mapping[str, Floats],
    weight: str | None,
) -> None:
    """Store every variable's scale, and the numbers of those that have them."""
    with as_batch(
        connection,
        variable=texts(measures),
        scale=texts(measure.scale.value for measure in measures.values()),
        value_type=texts(measure.value_type.value for measure in measures.values()),
        binned=np.array([measure.binned for measure in measures.values()]),
    ):
        connection.execute(
            """UPDATE stored_variables AS v
               SET scale = batch.scale, value_type = batch.value_type, binned = batch.binned
               FROM batch WHERE v.structure = ? AND v.variable = batch.variable""",
            [name],
        )
    if values:
        selected = (f"c{i} AS {identifier(variable)}" for i, variable in enumerate(values))
        columns = {f"c{i}": numbers for i, numbers in enumerate(values.values())}
        with as_batch(connection, **columns):
            connection.execute(
                f"""CREATE OR REPLACE TABLE {_relation_name("values", name)} AS
                    SELECT {", ".join(selected)} FROM batch;
                    COMMENT ON TABLE {_relation_name("values", name)} IS
                    'One row per row of a data set: the numbers behind its bins.'"""
            )
    create_raw_view(connection, name, measures, weight)


def create_raw_view(
    connection: Connection, name: str, measures: Mapping[str, Measure], weight: str | None
) -> None:
    """Make the view behind `raw_data`, in which each variable has the type that it had in its file,
    and numbers stand in place of their bins."""
    selected = []
    for variable, measure in measures.items():
        value = f"s.{identifier(variable)}::VARCHAR"
        if measure.has_values:
            value = as_typed(f"v.{identifier(variable)}", measure.value_type)
        elif measure.value_type == ValueType.WHOLE:
            value += "::DOUBLE::BIGINT"
        elif measure.value_type != ValueType.TEXT:
            value += f"::{SQL_TYPES[measure.value_type]}"
        selected.append(f"{value} AS {identifier(variable)}")
    if weight:
        selected.append(f"s.{identifier(weight)}")
    source = f"{identifier(name)} AS s"
    if any(measure.has_values for measure in measures.values()):
        source += f" POSITIONAL JOIN {_relation_name('values', name)} AS v"
    view = _relation_name("raw", name)
    connection.execute(
        f"""CREATE OR REPLACE VIEW {view} AS
            SELECT {", ".join(selected)} FROM {source};
            COMMENT ON VIEW {view} IS 'One row per row of a data set, for raw_data.'"""
    )


def _tables_of(name: str) -> list[str]:
    """Those that a data set may have."""
    return [name, _relation_name("values", name), _relation_name("units", name)]


def retired_by(change: int) -> str:
    """The name under which a change keeps the data set that it replaced or dropped."""
    return f"{_RETIRED}{change}"


def _table_names(connection: Connection) -> set[str]:
    sql = """SELECT table_name FROM duckdb_tables()
             WHERE database_name = current_database() AND schema_name = 'main'"""
    return {table for (table,) in connection.execute(sql).fetchall()}


def _move_tables(connection: Connection, name: str, new: str | None) -> None:
    """Make a data set's tables those of a `new` name, or with None drop them."""
    present = _table_names(connection)
    connection.execute(f"DROP VIEW IF EXISTS {_relation_name('raw', name)}")
    for table, target in zip(_tables_of(name), _tables_of(new or name), strict=True):
        if table in present and new:
            connection.execute(f"ALTER TABLE {identifier(table)} RENAME TO {identifier(target)}")
        elif table in present:
            connection.execute(f"DROP TABLE {identifier(table)}")


def drop_data_tables(connection: Connection, name: str) -> None:
    """Only if the structure is a data set, as a table of its name could otherwise be the user's
    own. Within a logged change, they are retired under its number."""
    sql = """SELECT count(*), getvariable('change') FROM stored_structures
             WHERE structure = ? AND kind = 'data'"""
    is_data, change = connection.execute(sql, [name]).fetchall()[0]
    if is_data:
        _move_tables(connection, name, retired_by(change) if change else None)


def rename_data_tables(connection: Connection, structure: Structure, new: str) -> None:
    """Make them those of the structure `new`."""
    # SQL ignores case, so a name that differs only in that needs a step between.
    between = "stored_renamed"
    _move_tables(connection, structure.name, between)
    require_free_table_name(connection, new)
    _move_tables(connection, between, new)
    create_raw_view(connection, new, structure.measures, structure.weight)


def is_retired(connection: Connection, change: int) -> bool:
    """Whether the change retired a data set's tables."""
    return retired_by(change) in _table_names(connection)


def copy_data(source: Connection, target: Connection, owner: str, structure: Structure) -> None:
    """Give the target's structure the data that the source has under the name `owner`."""
    _require_unused(target, structure.name, "")
    create_data_tables(target, structure.name, read_dataset(source, replace(structure, name=owner)))


def drop_retired(connection: Connection) -> None:
    """All the data sets that changes retired."""
    for table in _table_names(connection):
        if table.startswith(_RETIRED):
            _move_tables(connection, table, None)


def read_dataset(
    connection: Connection, structure: Structure, variables: Collection[str] | None = None
) -> Dataset:
    """All the rows, with every variable or only with the `variables`."""
    report("Reading the data")
    states = {
        variable: listed
        for variable, listed in structure.states.items()
        if variables is None or variable in variables
    }
    selected = []
    for i, (variable, listed) in enumerate(states.items()):
        code = f"enum_code({identifier(variable)}::ENUM({literals(listed)}))"
        sql_type = "TINYINT" if code_type(len(listed)) == np.int8 else "SMALLINT"
        selected.append(f"coalesce({code}::{sql_type}, {MISSING}) AS c{i}")
    if structure.weight:
        # A weight that was lost comes back negative, and is reported as damage below.
        selected.append(f"coalesce({identifier(structure.weight)}::DOUBLE, -1) AS weight")
    sql = f"SELECT {', '.join(selected)} FROM {identifier(structure.name)}"
    columns = fetch_columns(connection, sql)
    weights = columns.pop() if structure.weight else None
    measures = {variable: structure.measures[variable] for variable in states}
    values = _read_values(connection, structure.name, [v for v in states if measures[v].has_values])
    lengths = {len(columns[0]), *map(len, values.values())}
    units = None
    if structure.design:
        sql = f"SELECT cluster, place FROM {_relation_name('units', structure.name)}"
        units = Units(structure.design, *fetch_columns(connection, sql))
        lengths.add(len(units.clusters))
    if len(lengths) > 1 or 0 in lengths or (weights is not None and weights.min() < 0):
        raise damaged(structure.name)
    codes = dict(zip(states, columns, strict=True))
    return Dataset(
        states, codes, weights, structure.weight, measures, values, structure.weight_kind, units
    )


def _read_values(connection: Connection, name: str, variables: list[str]) -> dict[str, Floats]:
    if not variables:
        return {}
    selected = (f"coalesce({identifier(v)}, 'nan') AS c{i}" for i, v in enumerate(variables))
    columns = fetch_columns(
        connection, f"SELECT {', '.join(selected)} FROM {_relation_name('values', name)}"
    )
    return dict(zip(variables, columns, strict=True))
