"""A Spark DataFrame, or a table behind Spark Connect. The executors count it."""

import math
import uuid
import weakref
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate
from typing import Any

import numpy as np

from cistore.data.counting import queries
from cistore.data.counting.dialects import Dialect, SparkDialect
from cistore.data.counting.engine import Batch, Field, FieldType, python_list
from cistore.errors import SourceError
from cistore.libraries import imported
from cistore.model.arrays import Floats
from cistore.model.remote import Address

_TYPES = {
    **dict.fromkeys(["tinyint", "smallint", "int", "bigint"], FieldType.WHOLE),
    "string": FieldType.TEXT,
    "float": FieldType.SINGLE,
    "double": FieldType.DOUBLE,
    "timestamp": FieldType.INSTANT,
}


class Spark:
    """`frame` is the DataFrame, where the address has no place."""

    dialect: Dialect = SparkDialect()
    source = "{rows}"
    delimiter: str | None = None
    laid_out = True

    def __init__(self, address: Address, frame: Any = None) -> None:
        self._address = address
        self._session = _connect(address) if frame is None else frame.sparkSession
        if frame is None:
            # Left to close itself as Python exits, a session can wait for ever.
            weakref.finalize(self, self._session.client.close)
        whole = self._run(lambda: self._session.table(address.table)) if frame is None else frame
        # Columns are renamed by their place, as Spark reads dots and backticks in a name.
        self._fields = [
            Field(name, f"f{place}", _TYPES.get(kind.split()[0], FieldType.OTHER))
            for place, (name, kind) in enumerate(self._run(lambda: whole.dtypes))
        ]
        self._frame = whole.toDF(*(field.sql for field in self._fields))

    def _run(self, action: Callable[[], Any]) -> Any:
        """In another thread, so that this one can cancel the job on Ctrl-C."""
        tag = f"cistore-{uuid.uuid4()}"

        def tagged() -> Any:
            self._session.addTag(tag)
            return action()

        pool = ThreadPoolExecutor(1)
        try:
            return pool.submit(tagged).result()
        except KeyboardInterrupt:
            self._session.interruptTag(tag)
            raise
        except Exception as error:
            raise SourceError(f"cannot read {self._address}: {_cause(error)}") from None
        finally:
            pool.shutdown(wait=False)

    def _result(self, query: str) -> Any:
        return self._session.sql(query, rows=self._frame)

    def fields(self) -> list[Field]:
        """The columns."""
        return self._fields

    def fetch(self, query: str) -> list[list[Any]]:
        """The columns of a query's result."""
        return [*map(python_list, self._run(lambda: self._result(query).toArrow()).columns)]

    def count(self, batch: Batch) -> list[Floats]:
        """The cells of all tables are numbered end to end, and each executor counts its rows."""
        tables, sizes = [[*table] for table in batch.all_tables], batch.sizes
        cells = (math.prod(sizes[place] for place in table) for table in tables)
        starts = list(accumulate(cells, initial=0))
        query = queries.checked_rows(queries.coded_rows(self, batch), batch)
        kernel = _kernel(tables, sizes, starts, bool(batch.weight))

        def summed() -> Any:
            parts = self._result(query).mapInArrow(kernel, "cell long, cases double")
            return parts.groupBy("cell").sum("cases").toArrow()

        places, counts = (column.to_numpy() for column in self._run(summed).columns)
        totals = np.zeros(starts[-1])
        totals[places] = counts
        return np.split(totals, starts[1:-1])


def _cause(error: Exception) -> str:
    """That of an error in an executor's Python is at the end of its traceback."""
    text, traceback, after = str(error).strip().partition("Traceback (most recent call last):")
    lines = (line for line in after.splitlines() if line[:1].strip())
    return next(lines, text) if traceback else text.partition("\n")[0]


def _connect(address: Address) -> Any:
    sessions = imported("pyspark.sql.connect.session", "spark")
    session = sessions.SparkSession(connection=address.place, userId=None)
    # By default it would try a server that is not there for ten minutes.
    policies = imported("pyspark.sql.connect.client.retries", "spark")
    session.client.set_retry_policies([policies.DefaultPolicy(max_retries=4)])
    return session


def _kernel(
    tables: list[list[int]], sizes: Sequence[int], starts: list[int], weighted: bool
) -> Callable[[Iterator[Any]], Iterator[Any]]:
    """It is sent whole to the executors, which have numpy and pyarrow but no cistore."""

    def count(batches):  # type: ignore[no-untyped-def]
        import numpy
        import pyarrow

        totals = numpy.zeros(starts[-1])
        for rows in batches:
            *codes, weights = (column.to_numpy() for column in rows.columns)
            for table, start, end in zip(tables, starts, starts[1:], strict=False):
                cells = codes[table[0]].astype("int16" if end - start < 2**15 else "int64")
                for place in table[1:]:
                    cells *= sizes[place]
                    cells += codes[place]
                totals[start:end] += numpy.bincount(
                    cells, weights if weighted else None, end - start
                )
        filled = numpy.flatnonzero(totals)
        yield pyarrow.record_batch([filled, totals[filled]], ["cell", "cases"])

    return count
