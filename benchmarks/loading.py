"""Loading data, beside DuckDB's own reading of the same file."""

import random
import sys
from pathlib import Path

from measure import CISTORE, Measured, command, compare, comparison_header, network

DUCKDB = """
import duckdb
with duckdb.connect("fresh.duckdb") as connection:
    connection.execute("CREATE TABLE rows AS FROM read_csv('rows.csv')")
"""
RUNS = 3


def into_new_file(*arguments) -> Measured:
    runs = []
    for _ in range(RUNS):
        Path("fresh.duckdb").unlink(missing_ok=True)
        runs.append(command(*arguments))
    return sorted(runs, key=lambda run: run.seconds)[RUNS // 2]


def load() -> Measured:
    return into_new_file(CISTORE, "load", "rows.csv", "--db", "fresh.duckdb")


def write_wide(columns: int) -> None:
    """Every fifth column is continuous, and the others have three states."""
    rng = random.Random(0)
    with Path("rows.csv").open("w") as file:
        print(*(f"v{i}" for i in range(columns)), sep=",", file=file)
        for _ in range(2_000):
            cells = (rng.choice("abc") if i % 5 else round(rng.random(), 5) for i in range(columns))
            print(*cells, sep=",", file=file)


def loading():
    """Whole commands that write a new file, each the median of three."""
    command(CISTORE, "load", network("alarm"))
    command(CISTORE, "sample", "alarm", "rows.csv", "--rows", 1_000_000)
    comparison_header()
    theirs = into_new_file(sys.executable, "-c", DUCKDB)
    compare("A million rows of ALARM, against DuckDB's `read_csv`", load(), theirs, 1 / 1.5)
    write_wide(100)
    narrow = load()
    write_wide(1_000)
    compare("2,000 rows of 1,000 columns, against 100 columns", load(), narrow, 1 / 8)
