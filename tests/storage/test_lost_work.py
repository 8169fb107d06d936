"""Nothing that was confirmed is lost, and nothing that was asked for is replaced."""

import subprocess
import sys
from pathlib import Path

import duckdb
import pytest
from conftest import EXAMPLES, run_process

import cistore
from cistore import CistoreError, StoreError
from cistore.storage import store_file

STORE = "cistore.duckdb"


def names():
    return [one.structure for one in cistore.open(STORE).list()]


def is_locked():
    attempt = [sys.executable, "-c", f"import duckdb; duckdb.connect('{STORE}', read_only=True)"]
    return b"lock" in subprocess.run(attempt, capture_output=True).stderr


@pytest.fixture(autouse=True)
def _first(monkeypatch):
    monkeypatch.setattr(store_file, "LOCK_WAIT_SECONDS", 0.1, raising=False)
    cistore.open(STORE).add("first", "a _||_ b")


@pytest.mark.parametrize(
    "action",
    [
        lambda store: store.list(),
        lambda store: store.add("m", "a _||_ b"),
        lambda store: store.load(STORE, kind="statements"),
        lambda store: store.implies("first", file=STORE),
    ],
    ids=["list", "add", "load", "file"],
)
def test_a_programs_own_connection_keeps_its_lock(action):
    with duckdb.connect(STORE):
        with pytest.raises(CistoreError, match=r"in use by this program|the store itself"):
            action(cistore.open(STORE))
        assert is_locked()


def test_a_writer_that_opened_the_file_before_compact_writes_to_the_new_one(monkeypatch):
    connect, calls = duckdb.connect, []

    def connect_late(*arguments):
        """The outcome of opening the file, and locking it only after compact is done."""
        calls.append(arguments)
        if len(calls) > 1:
            return connect(*arguments)
        Path("unlinked").hardlink_to(STORE)
        assert run_process("compact").status == 0
        return connect("duckdb:unlinked", *arguments[1:])

    with monkeypatch.context() as patch:
        patch.setattr(duckdb, "connect", connect_late)
        cistore.open(STORE).add("second", "a _||_ b")
    assert names() == ["first", "second"]


def test_compact_replaces_a_closed_file_and_gives_way_to_a_writer(monkeypatch):
    replace = Path.replace

    def write_first(source, target):
        assert run_process("add", "second", "a _||_ b").status == 0
        return replace(source, target)

    with monkeypatch.context() as patch, pytest.raises(StoreError, match="left as it was"):
        patch.setattr(Path, "replace", write_first)
        cistore.open(STORE).compact()
    assert names() == ["first", "second"]


def test_the_lock_message_of_windows(monkeypatch):
    def refuse(*_):
        raise duckdb.IOException(
            'IO Error: Cannot open file "x": The process cannot access the file because it is '
            "being used by another process.\r\n\nFile is already open in \nduckdb.exe (PID 77)"
        )

    monkeypatch.setattr(duckdb, "connect", refuse)
    with pytest.raises(StoreError, match=r"in use by duckdb.exe \(PID 77\)"):
        names()


@pytest.mark.parametrize("kept", [0.001, 0.3, 0.6, 0.9])
def test_a_truncated_store_is_called_damaged_and_is_not_written_to(kept):
    with duckdb.connect(STORE) as connection:
        connection.execute("CREATE TABLE big AS SELECT random() FROM range(1000000); CHECKPOINT")
    # Small writes move the catalogue to free blocks at the start, so DuckDB itself opens the file.
    for name in "abc":
        cistore.open(STORE).add(name, "a _||_ b")
    whole = Path(STORE).read_bytes()
    cut = whole[: int(kept * len(whole))]
    Path(STORE).write_bytes(cut)
    for action in (lambda s: s.add("m", "a _||_ b"), lambda s: s.list(), lambda s: s.compact()):
        with pytest.raises(StoreError, match="is damaged"):
            action(cistore.open(STORE))
    assert Path(STORE).read_bytes() == cut


@pytest.mark.parametrize(
    ("file", "edit"),
    [
        ("commute.csv", lambda store: store.remove("m", store.show("m").statements[0].statement)),
        ("commute.csv", lambda store: store.learn("m", method="exhaustive")),
        ("commute.csv", lambda store: store.test("m", "day _||_ weather", alpha=0.2)),
        ("sensors.ci", lambda store: store.prune("m", undo=True)),
    ],
    ids=["remove", "exhaustive", "test", "undo"],
)
def test_a_second_analyze_changes_nothing(cli, file, edit):
    store = cistore.open(STORE)
    store.analyze(EXAMPLES / file, "m")
    edit(store)
    before = Path(STORE).read_bytes()
    assert cli("analyze", EXAMPLES / file, "--name", "m").status == 0
    assert Path(STORE).read_bytes() == before


def test_the_first_analyze_keeps_the_tests_that_were_run():
    store = cistore.open(STORE)
    store.load(EXAMPLES / "commute.csv")
    store.test("commute", "day _||_ weather", alpha=0.2)
    store.analyze(EXAMPLES / "commute.csv")
    assert store.sql("SELECT alpha FROM ci_tests WHERE statement = 'day _||_ weather'") == [
        {"alpha": 0.2}
    ]


def test_a_read_only_store_answers_a_test_and_does_not_record_it():
    store = cistore.open(STORE)
    store.load(EXAMPLES / "commute.csv")
    Path(STORE).chmod(0o444)
    tests = store.test("commute", "day _||_ traffic")
    assert (tests[0].verdict, "not recorded" in tests.notes[-1]) == ("dependent", True)
    assert store.sql("FROM ci_tests") == []


@pytest.fixture
def worked_on(cli):
    """A store with work of every kind in it, as its bytes."""
    cli("analyze", EXAMPLES / "commute.csv", "--forbid", "late -> day", "--report", "r.html")
    cli("add", "commute", "day _||_ distance, weather")
    return Path(STORE).read_bytes()


def test_refreshing_a_page_leaves_the_store_alone(cli, worked_on):
    assert "day _||_ distance, weather" not in Path("r.html").read_text()
    assert cli("analyze", EXAMPLES / "commute.csv", "--report", "r.html").status == 0
    assert "day _||_ distance, weather" in Path("r.html").read_text()
    assert Path(STORE).read_bytes() == worked_on


def test_a_page_that_was_edited_or_is_about_another_structure_is_kept(cli, worked_on):
    page = Path("r.html").read_text()
    for file, text in (
        ("commute.bif", page),
        ("commute.csv", page.replace("What was found", "Mine")),
    ):
        Path("r.html").write_text(text)
        name = ["--name", "town"] if file == "commute.bif" else []
        run = cli("analyze", EXAMPLES / file, *name, "--report", "r.html")
        assert (run.status, "--replace" in run.err) == (2, False)
        assert Path("r.html").read_text() == text


@pytest.mark.parametrize(
    "options",
    [
        ["--replace", "--forbid", "dya -> late"],
        ["--name", "new", "--forbid", "dya -> late"],
        ["--replace", "--where", "day = 'weekend' AND random() < 0.002"],
        ["--replace", "--report", "nowhere/r.html"],
        ["--require", "day -> late", "--report", "nowhere/r.html"],
    ],
)
def test_an_analyze_that_fails_changes_nothing(cli, worked_on, options):
    assert cli("analyze", EXAMPLES / "commute.csv", *options).status == 2
    assert Path(STORE).read_bytes() == worked_on


@pytest.mark.parametrize("file", ["commute.csv", "commute.bif", "sensors.ci"])
def test_an_analyze_that_is_stopped_at_its_last_step_changes_nothing(worked_on, monkeypatch, file):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("cistore.operations.page_files.write_text", lambda *_, **__: interrupt())
    with pytest.raises(KeyboardInterrupt):
        cistore.open(STORE).analyze(EXAMPLES / file, "commute", replace=True, report="r.html")
    assert Path(STORE).read_bytes() == worked_on


def test_new_knowledge_in_analyze_keeps_what_was_typed_and_tested(cli, worked_on):
    cli("test", "commute", "day _||_ late, mode", "--alpha", "0.2")
    assert cli("analyze", EXAMPLES / "commute.csv", "--require", "day -> late").status == 0
    store = cistore.open(STORE)
    assert ("day", "late") in store.show("commute").graph.edges
    assert len(store.sql("FROM statements WHERE structure = 'commute' AND source = 'typed'")) == 1
    assert len(store.sql("FROM ci_tests WHERE alpha = 0.2")) == 1
    assert store.check().problems == []


@pytest.mark.parametrize("command", ["load", "analyze"])
def test_replace_names_all_that_it_discards_before_and_after(cli, worked_on, command):
    refused = cli(command, EXAMPLES / "commute.bif").err
    done = cli(command, EXAMPLES / "commute.bif", "--replace").out
    for work in ("commute.csv", "learned network", "1 typed", "1 forbidden arc", "recorded tests"):
        assert work in " ".join(refused.split()) and work in done


def test_replace_names_a_file_that_the_report_overwrites(cli, write):
    write("mine.html", "precious")
    run = cli("analyze", EXAMPLES / "sensors.ci", "--report", "mine.html", "--replace")
    assert "Discarded the file mine.html." in run.out
