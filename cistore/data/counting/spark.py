"""A Spark DataFrame, or a table behind Spark Connect. The executors count it."""

import math
import uuid
import weakref
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate
from typing import Any

import numpy as np

from cistore.errors import SourceError
from cistore.libraries import imported
from cistore.model.arrays import Floats
from cistore.model.remote import (
    CHECKSUM,
    DATE_PATTERN,
    NUMBER_PATTERN,
    Address,
    Batch,
    Coding,
    Field,
)


class Spark:
    def __init__(self, address: Address, frame: Any = None) -> None:
        self._address = address
        self._session = _connect(address) if frame is None else frame.sparkSession
        if frame is None:
            # Left to close itself as Python exits, a session can wait for ever.
            weakref.finalize(self, self._session.client.close)
        # A session of Spark Connect has functions of its own.
        package = type(self._session).__module__.removesuffix(".session")
        self._sql = imported(f"{package}.functions", "spark")
        whole = self._run(lambda: self._session.table(address.table)) if frame is None else frame
        self._types = self._run(lambda: whole.dtypes)
        # Columns are renamed by their place, as Spark reads dots and backticks in a name.
        self._frame = whole.toDF(*(f"c{place}" for place in range(len(self._types))))
        self._place = {name: place for place, (name, _) in enumerate(self._types)}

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
            cause = str(error).strip().partition("\n")[0]
            raise SourceError(f"cannot read {self._address}: {cause}") from None
        finally:
            pool.shutdown(wait=False)

    def _text(self, name: str) -> Any:
        return self._sql.col(f"c{self._place[name]}").cast("string")

    def _parsed(self, coding: Coding) -> Any:
        sql, text = self._sql, self._sql.trim(self._text(coding.name))
        value = text.try_cast("double")
        if coding.is_date:
            start = sql.lit("1970-01-01").cast("timestamp_ntz")
            value = sql.timestamp_diff("microsecond", start, text.try_cast("timestamp_ntz")) / 1e6
        matches = text.rlike(DATE_PATTERN if coding.is_date else NUMBER_PATTERN)
        return sql.when(matches, value)

    def _number(self, coding: Coding) -> Any:
        value, is_marked = self._parsed(coding), self._text(coding.name).isin(list(coding.texts))
        return self._sql.when(~is_marked & ~value.isin(coding.missing_numbers), value)

    def _code(self, coding: Coding) -> Any:
        """-1 for a cell that has no state."""
        sql, text = self._sql, self._text(coding.name)
        case = sql.when(text.isNull(), coding.size - 1)
        for code in sorted(set(coding.texts.values())):
            case = case.when(text.isin([t for t, own in coding.texts.items() if own == code]), code)
        if coding.missing_numbers:
            case = case.when(self._parsed(coding).isin(coding.missing_numbers), coding.size - 1)
        for code, cut in enumerate([] if coding.cuts is None else [*coding.cuts, math.inf]):
            case = case.when(self._parsed(coding) <= cut, code)
        return case.otherwise(-1).cast("smallint")

    def fields(self) -> list[Field]:
        return [Field(name, kind in ("float", "double")) for name, kind in self._types]

    def rows(self) -> int:
        return int(self._run(self._frame.count))

    def sample(self, names: Sequence[str], share: float) -> list[Sequence[str | None]]:
        rows = self._frame.sample(fraction=share, seed=0).select(*map(self._text, names))
        return [column.to_pylist() for column in self._run(rows.toArrow).columns]

    def profile(self, codings: Sequence[Coding]) -> list[Sequence[str | float | None]]:
        sql = self._sql
        arrays = (
            sql.collect_set(self._text(one.name))
            if one.cuts is None
            else sql.array(sql.min(self._number(one)), sql.max(self._number(one)))
            for one in codings
        )
        return list(self._run(self._frame.agg(*arrays).collect)[0])

    def count(self, batch: Batch) -> list[Floats]:
        weight = self._number(Coding(batch.weight)) if batch.weight else self._sql.lit(1.0)
        columns = [*map(self._code, batch.codings), self._sql.coalesce(weight, self._sql.lit(-1.0))]
        coded = self._frame.select(*(one.alias(f"c{i}") for i, one in enumerate(columns)))
        starts = list(accumulate(map(math.prod, batch.shapes), initial=0))
        kernel = _kernel(
            [[*table] for table in batch.tables],
            batch.shapes,
            starts,
            batch.multipliers,
            bool(batch.weight),
        )
        parts = coded.mapInArrow(kernel, "cell long, cases double")
        found = self._run(parts.groupBy("cell").sum("cases").toArrow)
        totals = np.zeros(starts[-1])
        totals[found.column(0).to_numpy()] = found.column(1).to_numpy()
        return np.split(totals, starts[1:-1])


def _connect(address: Address) -> Any:
    sessions = imported("pyspark.sql.connect.session", "spark")
    session = sessions.SparkSession(connection=address.place, userId=None)
    # By default it would try a server that is not there for ten minutes.
    policies = imported("pyspark.sql.connect.client.retries", "spark")
    session.client.set_retry_policies([policies.DefaultPolicy(max_retries=4)])
    return session


def _kernel(
    tables: list[list[int]],
    shapes: list[tuple[int, ...]],
    starts: list[int],
    multipliers: list[int],
    weighted: bool,
) -> Callable[[Iterator[Any]], Iterator[Any]]:
    """It is sent whole to the executors, which have numpy and pyarrow but no cistore."""
    modulus = CHECKSUM

    def count(batches):  # type: ignore[no-untyped-def]
        import numpy
        import pyarrow

        totals = numpy.zeros(starts[-1])
        for rows in batches:
            *codes, weights = (column.to_numpy() for column in rows.columns)
            checksum = sum(
                own.astype("int64") * k for own, k in zip(codes, multipliers, strict=True)
            )
            has_no_state = (numpy.min(codes, axis=0) < 0) | (weights < 0)
            codes = [own.clip(0) for own in codes]
            codes.append(numpy.where(has_no_state, modulus, checksum % modulus))
            weights = abs(weights) if weighted else None
            for table, shape, start, end in zip(
                [*tables, [-1]], shapes, starts, starts[1:], strict=False
            ):
                cells = codes[table[0]].astype("int16" if end - start < 2**15 else "int64")
                for place, size in zip(table[1:], shape[1:], strict=True):
                    cells *= size
                    cells += codes[place]
                totals[start:end] += numpy.bincount(cells, weights, end - start)
        filled = numpy.flatnonzero(totals)
        yield pyarrow.record_batch([filled, totals[filled]], ["cell", "cases"])

    return count
