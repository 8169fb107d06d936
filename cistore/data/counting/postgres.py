"""A table or view in PostgreSQL, which counts it itself."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from sqlglot import errors, exp

from cistore.data.counting import queries
from cistore.data.counting.dialects import Dialect, PostgresDialect
from cistore.data.counting.engine import Batch, Field, FieldType
from cistore.data.reading.frames import Declared
from cistore.errors import InputError, SourceError
from cistore.libraries import imported
from cistore.model.arrays import Floats
from cistore.model.dataset import Scale
from cistore.model.remote import Address
from cistore.quoting import identifier

# By the numbers of PostgreSQL's own types.
_TYPES = {
    **dict.fromkeys([25, 1042, 1043], FieldType.TEXT),
    **dict.fromkeys([20, 21, 23], FieldType.WHOLE),
    700: FieldType.SINGLE,
    701: FieldType.DOUBLE,
    790: FieldType.MONEY,
}
_SETTINGS = {
    "TimeZone": "UTC",
    "DateStyle": "ISO",
    "standard_conforming_strings": "on",
    "extra_float_digits": "1",
    # Compiling so long a query takes longer than running it.
    "jit": "off",
    # With the usual 4 MB, grouping spills to disk, or sorts.
    "work_mem": "128MB",
}
# The server's time goes by the tables that it counts, and hardly by their size. So small tables are
# counted as one, of up to this many cells, and summed out of it here.
_MOST_JOINT_CELLS = 2**14


class Postgres:
    """It is read in read-only transactions, a connection for each query."""

    dialect: Dialect = PostgresDialect()
    delimiter: str | None = None
    laid_out = True

    def __init__(self, address: Address) -> None:
        self._address, self._psycopg = address, imported("psycopg", "postgres")
        try:
            table = exp.to_table(address.table or "", dialect="postgres")
        except errors.SqlglotError:
            table = None
        if table is None or not all(isinstance(part, exp.Identifier) for part in table.parts):
            raise InputError('write the table as in SQL: visits, clinic.visits or "My visits".')
        self.source = ".".join(part.sql("postgres") for part in table.parts)

    def _run(self, query: str) -> tuple[Any, list[Any]]:
        """The description of the result, and its rows. Ctrl-C makes psycopg cancel the query."""
        try:
            with self._psycopg.connect(self._address.place, client_encoding="utf8") as connection:
                connection.read_only = True
                for setting in _SETTINGS.items():
                    connection.execute("SELECT set_config(%s, %s, true)", setting)
                result = connection.execute(query)
                return result.description, result.fetchall()
        except self._psycopg.Error as error:
            cause = str(error).strip().partition("\n")[0]
            raise SourceError(f"cannot read {self._address}: {cause}") from None

    def fields(self) -> list[Field]:
        """An enum's labels are its levels, in their order."""
        return self._fields

    @cached_property
    def _fields(self) -> list[Field]:
        described, _ = self._run(f"SELECT * FROM {self.source} LIMIT 0")
        kinds = ", ".join(str(int(column.type_code)) for column in described) or "0"
        _, enums = self._run(
            f"""SELECT enumtypid::bigint, array_agg(enumlabel::text ORDER BY enumsortorder)
                FROM pg_catalog.pg_enum WHERE enumtypid IN ({kinds}) GROUP BY enumtypid"""
        )
        declared = {kind: Declared(Scale.ORDINAL, levels) for kind, levels in enums}
        return [
            Field(
                column.name,
                identifier(column.name),
                _TYPES.get(column.type_code, FieldType.OTHER),
                declared.get(column.type_code),
            )
            for column in described
        ]

    def fetch(self, query: str) -> list[list[Any]]:
        """The columns of a query's result."""
        described, rows = self._run(query)
        return [[row[place] for row in rows] for place in range(len(described))]

    def count(self, batch: Batch) -> list[Floats]:
        """Rows with the same codes are joined first. Then the cells of all tables are numbered end
        to end, and one GROUP BY counts them."""
        sizes = batch.sizes
        joints, joint_of = _packed(batch.all_tables, sizes)
        shapes = [[sizes[place] for place in joint] for joint in joints]
        starts = np.cumsum([0, *map(math.prod, shapes)])
        cells = ", ".join(
            f"{start} + {queries.weighted_sum(joint, _strides(shape))}"
            for joint, shape, start in zip(joints, shapes, starts, strict=False)
        )
        codes = ", ".join(f"c{place}" for place in range(len(batch.codings)))
        alike = f"""SELECT {codes}, weight, count(*) AS copies
                    FROM ({queries.coded_rows(self, batch)}) AS coded GROUP BY {codes}, weight"""
        rows = queries.checked_rows(alike, batch, copies="copies")
        places, counts = self.fetch(
            f"""SELECT cell, sum(weight)::float8 FROM (
                    SELECT unnest(ARRAY[{cells}]) AS cell, weight FROM ({rows}) AS checked
                ) AS cells GROUP BY cell"""
        )
        totals = np.zeros(starts[-1])
        totals[places] = counts
        counted = [*map(np.reshape, np.split(totals, starts[1:-1]), shapes)]
        return [
            _margin(counted[number], joints[number], table)
            for table, number in zip(batch.all_tables, joint_of, strict=True)
        ]


def _strides(shape: Sequence[int]) -> list[int]:
    return [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]


def _packed(
    tables: Sequence[Sequence[int]], sizes: Sequence[int]
) -> tuple[list[list[int]], list[int]]:
    """Joint tables that hold all these, and for each the number of the one that holds it. The
    largest go first, each to where it adds least."""

    def cells(places: set[int]) -> int:
        return math.prod(sizes[place] for place in places)

    joints: list[set[int]] = []
    joint_of = [0] * len(tables)
    for number in sorted(range(len(tables)), key=lambda n: -cells(set(tables[n]))):
        table = set(tables[number])
        growths = [
            (cells(table - joint), place)
            for place, joint in enumerate(joints)
            if table <= joint or cells(table | joint) <= _MOST_JOINT_CELLS
        ]
        if not growths:
            joints.append(set())
        joint_of[number] = min(growths)[1] if growths else len(joints) - 1
        joints[joint_of[number]] |= table
    return [sorted(joint) for joint in joints], joint_of


def _margin(counts: Floats, joint: Sequence[int], table: Sequence[int]) -> Floats:
    axes = [joint.index(place) for place in table]
    in_front = np.moveaxis(counts, axes, range(len(axes)))
    return np.asarray(in_front.sum(axis=tuple(range(len(axes), len(joint))))).ravel()
