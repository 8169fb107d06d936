"""Faults at random moments of every command that writes, and of the migration."""

import gzip
import os
import random
import resource
import shlex
import shutil
import signal
import sys
import time
from collections import Counter
from contextlib import chdir
from functools import lru_cache
from hashlib import sha256
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path
from pkgutil import walk_packages

from measure import header, on_all_cores, row

import cistore
from cistore.cli.main import main

ROOT = Path(__file__).parents[1]
STORE = "cistore.duckdb"
# Each with the structure that it changes. Any command migrates a store of format 1.
COMMANDS = {
    "load examples/commute.csv --name new": "new",
    "load examples/commute.bif --name sensors --replace": "sensors",
    "load examples/commute.csv --name new --in-place": "new",
    "analyze examples/commute.csv --name new": "new",
    "add sensors 'heat _||_ noise'": "sensors",
    "remove beliefs 'a _||_ b'": "beliefs",
    "prune beliefs --purge": "beliefs",
    "test commute 'late _||_ day | mode'": "commute",
    "learn commute --forbid 'mode -> late'": "commute",
    "drop commute": "commute",
    "add causes 'c -> d' --note why": "causes",
    "rename commute trips": "trips",
    "rename commute --variable mode=travel": "commute",
    "copy commute again": "again",
    "copy gone back --at 10": "back",
    "copy commute theirs --from old.duckdb": "theirs",
    "merge beliefs sensors": "beliefs",
    "undo gone": "gone",
    "compact": None,
    "list": None,
}
HEAVY = ("scipy.special", "scipy.stats", "pyarrow", "pandas", "rich.console")
RELATIONS = ("structures", "variables", "statements", "dependences", "arcs", "cpt_rows", "ci_tests")


def started(command: str, delay: float = 0, size: int | None = None):
    """A fork starts at once, so a fault falls in the work and not in the imports."""

    def run() -> None:
        for stream in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        if size is not None:
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
        time.sleep(delay)
        sys.argv = ["cistore", *shlex.split(command)]
        main()

    process = get_context("fork").Process(target=run)
    process.start()
    return process


def status_of(process) -> int:
    process.join()
    return process.exitcode


def read_contents(sender) -> None:
    with cistore.open(STORE) as store:
        found = {name: [] for name in (one.structure for one in store.list())}
        for relation in RELATIONS:
            for one in store.sql(f"FROM {relation}"):
                # The second writer may get its change in first.
                found[one["structure"]].append(repr(one | {"change": None}))
        for change in store.history():
            found.setdefault(change.structure, []).append(change.summary)
        sender.send(({v: sorted(own) for v, own in found.items()}, store.check().problems))


def contents() -> dict:
    files = sorted(Path().glob(f"{STORE}*"))
    return dict(contents_of(tuple(sha256(file.read_bytes()).digest() for file in files)))


@lru_cache(32)
def contents_of(digests: tuple) -> dict:
    """Read in a fork, as DuckDB's threads here would not survive the next one."""
    receiver, sender = get_context("fork").Pipe(duplex=False)
    get_context("fork").Process(target=read_contents, args=[sender]).start()
    sender.close()
    found, problems = receiver.recv()
    assert problems == [], problems
    return found


def restore(command: str) -> None:
    for left in Path().glob(f"{STORE}*"):
        left.unlink()
    shutil.copy("old.duckdb" if command == "list" else "saved.duckdb", STORE)


def prepare() -> None:
    shutil.copytree(ROOT / "examples", "examples")
    old = gzip.decompress((ROOT / "tests/fixtures/format1.duckdb.gz").read_bytes())
    for name in ("old.duckdb", STORE):
        Path(name).write_bytes(old)
    for command in ("add beliefs 'a _||_ b' 'a _||_ b, c'", "add causes 'a -> b -> c'"):
        assert status_of(started(command)) == 0
    for command in ("copy commute gone", "drop gone"):
        assert status_of(started(command)) == 0
    shutil.copy(STORE, "saved.duckdb")


def trials(seed: int, count: int) -> Counter:
    for name in (*(one.name for one in walk_packages(cistore.__path__, "cistore.")), *HEAVY):
        if not name.endswith("__main__"):
            import_module(name)
    Path(str(seed)).mkdir()
    rng, outcomes, clean = random.Random(seed), Counter(), {}
    with chdir(str(seed)):
        prepare()
        for command in COMMANDS:
            restore(command)
            before = contents()
            restore(command)
            start = time.perf_counter()
            assert status_of(started(command)) == 0, command
            clean[command] = time.perf_counter() - start, before, contents()
            assert (before != clean[command][2]) == bool(COMMANDS[command]), command
        for _ in range(count):
            command, fault = rng.choice([*COMMANDS]), rng.choice(FAULTS)
            seconds, before, after = clean[command]
            restore(command)
            status, witnessed = fault(rng, command, seconds)
            found = contents()
            assert ("witness" in found) == witnessed, (command, fault)
            found.pop("witness", None)
            assert found == after or (status and found == before), (command, fault, status)
            outcomes[fault.__doc__, status == 0] += 1
    return outcomes


def kill(rng, command, seconds):
    """SIGKILL"""
    process = started(command)
    process.join(rng.uniform(0, seconds))
    process.kill()
    return status_of(process), False


def full_disk(rng, command, seconds):
    """A full disk, as a limit on the size of files"""
    size = int(1_000 * (2 * Path(STORE).stat().st_size / 1_000) ** rng.random())
    return status_of(started(command, size=size)), False


def second_writer(rng, command, seconds):
    """A second writer"""
    first, second = started(command), started("add witness 'a _||_ b'", rng.uniform(0, seconds))
    return status_of(first), status_of(second) == 0


FAULTS = (kill, full_disk, second_writer)


def faults():
    """After each of 1,000 faults, the store passes `check` and is as before or as after the
    command. If the command succeeded, it is as after. Anything else stops the benchmark."""
    outcomes = sum(on_all_cores(trials, [(seed, 500) for seed in range(2)]), Counter())
    header("Fault", "Commands that failed", "Commands that succeeded")
    for fault in FAULTS:
        row(fault.__doc__, outcomes[fault.__doc__, False], outcomes[fault.__doc__, True])
