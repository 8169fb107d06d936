"""What a long life costs a store: its log, and its check."""

import time
from pathlib import Path

from measure import header, row
from stable import write_family

import cistore

EXAMPLES = Path(__file__).parents[1] / "examples"
ADDS = 1_000


def seconds_of(work, *arguments, **options) -> float:
    start = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - start


def history():
    """1,000 single additions to a structure of 100,000 statements."""
    write_family("m.ci", "sparse", 400, 100_000)
    store, file = cistore.open("s.duckdb"), Path("s.duckdb")
    loading = seconds_of(store.load, "m.ci")
    before = file.stat().st_size
    times = [
        seconds_of(store.add, "m", f"v1 _||_ v{2 + i % 398} | new{i // 398}") for i in range(ADDS)
    ]
    header("Load", "First 100 additions, each", "Last 100, each", "Growth of the file")
    means = (f"{10 * sum(part):.0f} ms" for part in (times[:100], times[-100:]))
    row(f"{loading:.1f} s", *means, f"{(file.stat().st_size - before) / 1e6:.1f} MB")


def check():
    """`check` of a store that has equally many lists, graphs, networks and learned data sets."""
    header("Structures", "Time")
    for count in (10, 100):
        store = cistore.open(f"{count}.duckdb")
        files = ("sensors.ci", "trial.dagitty", "commute.bif", "commute.csv")
        for number in range(count):
            store.analyze(EXAMPLES / files[number % len(files)], f"s{number}")
        store.check()
        row(count, f"{seconds_of(store.check):.2f} s")
