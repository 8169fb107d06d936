"""A table or view in PostgreSQL, which counts it itself."""

import math
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from sqlglot import errors, exp, parse_one

from cistore.data.counting import queries
from cistore.errors import InputError, SourceError
from cistore.libraries import imported
from cistore.model.arrays import Floats
from cistore.model.remote import Address, Batch, Coding, Field

_FLOAT_TYPES = (700, 701)
_SETTINGS = {
    "TimeZone": "UTC",
    "DateStyle": "ISO",
    "standard_conforming_strings": "on",
    # Compiling so long a query takes longer than running it.
    "jit": "off",
    # A scan that joined another midway would number the rows differently.
    "synchronize_seqscans": "off",
}


class Postgres:
    def __init__(self, address: Address) -> None:
        self._address, self._psycopg = address, imported("psycopg", "postgres")
        try:
            table = exp.to_table(address.table or "", dialect="postgres")
        except errors.SqlglotError:
            table = None
        if table is None or not all(isinstance(part, exp.Identifier) for part in table.parts):
            raise InputError('write the table as in SQL: visits, clinic.visits or "My visits".')
        self._source = exp.Table(this=table.this, db=table.args.get("db"))

    def _run(self, query: exp.Expr) -> Any:
        """Ctrl-C makes psycopg cancel the query."""
        try:
            with self._psycopg.connect(self._address.place, client_encoding="utf8") as connection:
                connection.read_only = True
                for setting in _SETTINGS.items():
                    connection.execute("SELECT set_config(%s, %s, true)", setting)
                result = connection.execute(query.sql("postgres"))
                return result.description, result.fetchall()
        except self._psycopg.Error as error:
            cause = str(error).strip().partition("\n")[0]
            raise SourceError(f"cannot read {self._address}: {cause}") from None

    def fields(self) -> list[Field]:
        described, _ = self._run(exp.select("*").from_(self._source).limit(0))
        return [Field(column.name, column.type_code in _FLOAT_TYPES) for column in described]

    def rows(self) -> int:
        return int(self._run(queries.row_count(self._source))[1][0][0])

    def sample(self, names: Sequence[str], share: float) -> list[Sequence[str | None]]:
        draw = parse_one("hashint8extended(row_number() OVER (), 0)", dialect="postgres")
        _, rows = self._run(queries.sample(self._source, names, draw, share))
        return list(zip(*rows, strict=True))

    def profile(self, codings: Sequence[Coding]) -> list[Sequence[str | float | None]]:
        return list(self._run(queries.profile(self._source, codings))[1][0])

    def count(self, batch: Batch) -> list[Floats]:
        """The cells of all tables are numbered end to end, and one GROUP BY counts them."""
        shapes, tables = batch.shapes, [*batch.tables, [len(batch.codings)]]
        starts = list(accumulate(map(math.prod, shapes), initial=0))
        cells = (
            queries.weighted_sum(
                table, [math.prod(shape[i + 1 :]) for i in range(len(shape))], start
            )
            for table, shape, start in zip(tables, shapes, starts, strict=False)
        )
        unnested = exp.Anonymous(this="unnest", expressions=[exp.array(*cells, copy=False)])
        coded = queries.coded_rows(self._source, batch).offset(0).subquery("rows")
        spread = exp.select(unnested.as_("cell"), "weight").from_(coded).subquery("cells")
        _, rows = self._run(exp.select("cell", "sum(weight)").from_(spread).group_by("cell"))
        totals = np.zeros(starts[-1])
        for cell, count in rows:
            totals[cell] = count
        return np.split(totals, starts[1:-1])
