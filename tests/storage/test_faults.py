"""Each fault leaves the store whole."""

import gzip
import os
import random
import resource
import signal
import subprocess
import sys
from pathlib import Path

import families
import pytest
from conftest import COMMAND, EXAMPLES, run_process

import cistore
from cistore import StoreError
from cistore.storage import store_file

pytestmark = pytest.mark.thorough


@pytest.fixture
def saved():
    store = cistore.open("cistore.duckdb")
    store.load(EXAMPLES / "sensors.ci")
    before = store.sql("FROM statements")
    yield store
    assert store.sql("FROM statements WHERE structure = 'sensors'") == before
    assert store.check().problems == []
    assert not [path for path in Path().iterdir() if path.suffix == ".part"]


def many_statements(count):
    rng = random.Random(0)
    return "\n".join(families.text(families.sparse(rng, 400), True) for _ in range(count))


def heed_ctrl_c():
    """A shell makes its background jobs ignore SIGINT, and their children inherit that."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def run_until(function, action, *arguments):
    """Run the command, and do `action` just after a function of cistore.storage returns."""
    module, name = function.split(".")
    script = f"""
import signal
from cistore.cli.main import main
from cistore.storage import {module} as module
original = module.{name}
def then_stop(*arguments):
    original(*arguments)
    {action}
module.{name} = then_stop
main()
"""
    command = [sys.executable, "-c", script, *arguments]
    return subprocess.run(command, capture_output=True, preexec_fn=heed_ctrl_c)


@pytest.mark.parametrize(
    ("stop", "status"), [("SIGKILL", -signal.SIGKILL), ("SIGINT", 130), ("SIGTERM", 143)]
)
@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        ("statements.add_statements", ["load", "big.ci", "--name", "sensors", "--replace"]),
        ("statements.purge_redundant", ["prune", "sensors", "--purge"]),
        ("maintenance.copy_without_past", ["compact"]),
    ],
    ids=["load", "prune", "compact"],
)
def test_a_signal_in_mid_write(saved, write, function, arguments, stop, status):
    write("big.ci", many_statements(3_000))
    run = run_until(function, f"signal.raise_signal(signal.{stop})", *arguments)
    assert (run.returncode, b"Traceback" in run.stderr) == (status, False)
    assert stop == "SIGKILL" or not list(Path().glob(".cistore-*"))
    cistore.open("cistore.duckdb").list()


@pytest.mark.parametrize(
    "arguments",
    [
        ["implies", "hard", "v0 _||_ v1"],
        ["sql", "SELECT sum(hash(range)) FROM range(10000000000000)"],
        ["sql", "SELECT implies('hard', 'v0 _||_ v1')"],
    ],
    ids=["solver", "sql", "solver in sql"],
)
def test_ctrl_c_stops_a_long_computation(saved, arguments):
    formula = families.random_3sat(random.Random(0), 600, 2556)
    premises, question = families.reduction(formula, 600, compact=True)
    # The variables of the question become v0 and v1.
    shifted = (
        [[(v - question[0][0]) % (question[1][0] + 1) for v in p] for p in s] for s in premises
    )
    saved.add("hard", map(families.text, shifted), stable=True)
    options = {"stderr": subprocess.PIPE, "text": True, "preexec_fn": heed_ctrl_c}
    with subprocess.Popen([*COMMAND, *arguments], **options) as process:
        assert process.stderr.readline().endswith(" s)\n"), "progress is shown"
        process.send_signal(signal.SIGINT)
        try:
            assert (process.wait(30), "Traceback" in process.stderr.read()) == (130, False)
        finally:
            process.kill()


@pytest.mark.parametrize("stop", ["SIGTERM", "SIGKILL"])
@pytest.mark.parametrize(
    ("task", "arguments"),
    [
        ("Reading the data", ["load", EXAMPLES / "commute.csv", "--encoding", "latin-1"]),
        ("Writing rows", ["sample", "truth", "rows.csv"]),
    ],
)
def test_scratch_files_are_gone_by_the_next_run(saved, tmp_path, task, arguments, stop):
    saved.load(EXAMPLES / "commute.bif", "truth")
    script = f"""
import signal
from cistore.cli import main, options
from cistore import watch_progress
def stop(task, *_):
    if task == {task!r}:
        signal.raise_signal(signal.{stop})
options.shown_progress = lambda: watch_progress(stop)
main.main()
"""
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    run = subprocess.run([sys.executable, "-P", "-c", script, *arguments], env=environment)
    assert run.returncode == (143 if stop == "SIGTERM" else -signal.SIGKILL)
    assert (os.listdir() != ["cistore.duckdb"]) == (stop == "SIGKILL")  # noqa: PTH208
    run_process("list", env=environment)
    assert [path.name for path in Path().iterdir()] == ["cistore.duckdb"]


def with_file_size_limit(size):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    return limit


@pytest.mark.parametrize(
    "arguments",
    [
        ["load", "big.ci"],
        ["load", EXAMPLES / "commute.csv"],
        ["compact"],
        ["sample", "truth", "mine.csv", "--replace"],
    ],
    ids=["load", "data", "compact", "sample"],
)
def test_a_full_disk(saved, write, arguments):
    write("big.ci", many_statements(20_000))
    write("mine.csv", "mine")
    saved.load(EXAMPLES / "commute.bif", "truth")
    run = run_process(*arguments, preexec_fn=with_file_size_limit(20_000))
    assert (run.status, run.err.startswith("error: "), "Traceback" in run.err) == (2, True, False)
    assert [one.structure for one in saved.list()] == ["sensors", "truth"]
    assert Path("mine.csv").read_text() == "mine"


def test_a_read_only_store_can_be_read_and_not_written(saved, cli):
    Path("cistore.duckdb").chmod(0o444)
    assert cli("implies", "sensors", "bell _||_ light").status == 0
    run = cli("add", "sensors", "heat _||_ bell")
    assert (run.status, "read-only" in run.err) == (2, True)


HOLD = "import duckdb, sys; c = duckdb.connect('cistore.duckdb'); print(flush=True); {}"


def test_a_second_writer_is_told_who_holds_the_store(saved, cli, monkeypatch):
    monkeypatch.setattr(store_file, "LOCK_WAIT_SECONDS", 0.2)
    command = [sys.executable, "-c", HOLD.format("sys.stdin.read()")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        run = cli("add", "m", "a _||_ b")
    assert (run.status, f"PID {holder.pid}" in run.err) == (2, True)


def test_a_second_writer_waits_for_a_brief_one(saved, cli, monkeypatch):
    monkeypatch.setattr(store_file, "LOCK_WAIT_SECONDS", 60)
    command = [sys.executable, "-c", HOLD.format("import time; time.sleep(0.3)")]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        assert cli("add", "m", "a _||_ b").status == 0


@pytest.mark.parametrize(("file", "method"), [("sensors.ci", "prune"), ("commute.csv", "learn")])
def test_a_result_is_not_written_over_a_structure_that_changed(file, method):
    store, other = cistore.open("s.duckdb"), cistore.open("s.duckdb")
    store.load(EXAMPLES / file, "m")
    edits = [" _||_ ".join(list(store.show("m").states)[1:3])]

    def edit_meanwhile(task, *_):
        if task.startswith(("Pruning", "Searching")) and edits:
            other.add("m", edits.pop())

    with cistore.watch_progress(edit_meanwhile), pytest.raises(StoreError, match="changed while"):
        getattr(store, method)("m")
    assert (store.list()[0].redundant, store.list()[0].learned) == (0, None)


def test_a_closed_pipe_ends_quietly(saved):
    command = [*COMMAND, "sql", "FROM range(100000)"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.wait(), b"rror" in process.stderr.read()) == (141, False)


def test_an_ascii_locale(saved, write):
    environment = {**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    write("größe.dag", 'dag { Größe -> 天气 -> "blood type" }')
    for arguments, expected in (
        (["load", "größe.dag"], "Loaded größe.dag as größe"),
        (["export", "größe", "天.dot"], "天.dot"),
        (["load", "天.dot"], "3 variables"),
        (
            ["implies", "天", 'Größe ⟂ "blood type" | 天气'],
            'implied: "blood type" _||_ Größe | 天气',
        ),
        (["sql", "SELECT count(*) * 7 FROM arcs WHERE child = '天气'"], "14"),
    ):
        run = run_process(*arguments, env=environment)
        assert (run.status, expected in run.out) == (0, True), run


def big_bif():
    names = [f"v{i}" for i in range(21)]
    declared = (f"variable {n} {{ type discrete [10] {{0,1,2,3,4,5,6,7,8,9}}; }}\n" for n in names)
    return (
        "".join(declared)
        + f"probability (v0 | {', '.join(names[1:])}) {{ default {'0.1 ' * 10}; }}"
    )


def laughs():
    entities = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(12))
    return f'<!DOCTYPE BIF [<!ENTITY e0 "ha">{entities}]><BIF>&e12;</BIF>'


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("n.bif", big_bif, "too many rows"),
        ("n.xml", laughs, "entities"),
        ("n.xml", lambda: "<BIF>" * 100_000, "nesting"),
        ("g.dot", lambda: "digraph " + "{" * 100_000, "nesting"),
        ("m.ci", lambda: "a _||_ " + "{" * 100_000, "expected a name"),
        ("m.ci", lambda: "a" * 20_000_000, "characters a line"),
        ("m.ci", lambda: families.declaration(20_001), "too many variables"),
        ("d.csv", lambda: "a,b\n1,2\n3," + "x" * 140_000, "line 3: too many characters in a cell"),
        ("g.dag", lambda: f"graph {{ {' '.join(map(str, range(11_000)))} }}", "nodes in a Markov"),
        ("m.ci.gz", lambda: gzip.compress(b"\n" * 2**24) * 500, "expands"),
        ("d.csv", lambda: ",".join(f"c{i}" for i in range(1_001)) + "\n" + "x," * 1_001, "columns"),
    ],
)
def test_input_past_a_limit_is_refused_under_a_cap_on_memory(write, name, content, message):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))

    threads = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    run = run_process("load", write(name, content()), preexec_fn=cap, env=threads)
    assert (run.status, message in run.err) == (2, True), run.err[-300:]
    assert not Path("cistore.duckdb").exists()
