"""`analyze` on rows of ALARM that stay where they are, at two sizes ten times apart."""

from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

import servers
from measure import apart, duration, header, isolated, network, on_all_cores, row, timed

import cistore

PASSES = ("fetch", "count")


def write_part(path: str, rows: int, seed: int) -> None:
    cistore.open("truth.duckdb").sample("alarm", path, rows=rows, seed=seed)


def write_parts(pattern: str, rows: int) -> None:
    """Each part has a seed of its own, so no row is repeated on purpose."""
    apart(load_truth)
    size = min(rows, 2_000_000)
    on_all_cores(write_part, [(pattern.format(i), size, i) for i in range(rows // size)])


def load_truth() -> None:
    cistore.open("truth.duckdb").load(network("alarm"))


def analyze(engine: str, place: str, options: dict):
    kind = getattr(import_module(f"cistore.data.counting.{engine.lower()}"), engine)
    with ExitStack() as stack:
        passes = [
            stack.enter_context(patch.object(kind, v, autospec=True, side_effect=vars(kind)[v]))
            for v in PASSES
        ]
        found, seconds = timed(cistore.open().analyze, place, **options)
    edges = {*map(frozenset, found.graph.edges)}
    truth = {*map(frozenset, cistore.open("truth.duckdb").show("alarm").graph.edges)}
    calls = sum(one.call_count for one in passes)
    return (found.loaded.summary.source_rows, calls, len(edges ^ truth)), seconds


def start() -> None:
    header("Engine", "Rows", "Passes", "Time", "Peak MB", "Wrong edges")


def report(title: str, engine: str, place: str, **options) -> None:
    (rows, passes, wrong), seconds, megabytes = isolated(analyze, engine, place, options)
    row(title, f"{rows:,}", passes, duration(seconds), f"{megabytes:,.0f}", wrong)


def parquet():
    """The memory includes DuckDB's, which reads the files in the same process."""
    start()
    write_parts("{:02}.parquet", 100_000_000)
    for pattern in ("0[0-4].parquet", "*.parquet"):
        report("Parquet", "Files", pattern, name="rows", in_place=True)


def postgres():
    """A server on this machine, whose own memory is not counted."""
    start()
    with servers.postgres() as address:
        for rows in (120_000, 1_200_000):
            write_parts(f"{rows}.csv", rows)
            with (file := Path(f"{rows}.csv")).open() as lines:
                names = next(lines).strip().split(",")
            apart(servers.copy_to_postgres, address, "alarm", file, dict.fromkeys(names, "text"))
            report("PostgreSQL", "Postgres", address, table="alarm")


def spark():
    """Parquet behind Spark Connect on this machine. Spark's own memory is not counted."""
    start()
    write_parts("{}.parquet", 20_000_000)
    with servers.spark() as (session, address):
        for pattern in ("0.parquet", "*.parquet"):
            session.read.parquet(f"{Path.cwd()}/{pattern}").createOrReplaceGlobalTempView("alarm")
            report("Spark", "Spark", address, table="global_temp.alarm")
