"""The store as a file: formats, migrations, damage and upkeep."""

import gzip
import json
import re
from pathlib import Path

import duckdb
import pytest
from conftest import EXAMPLES

import cistore
from cistore import InputError, StoreError
from cistore.storage import schema

pytestmark = pytest.mark.thorough

FIXTURES = Path(__file__).parents[1] / "fixtures"


def edit(path, sql):
    with duckdb.connect(path) as connection:
        connection.execute(sql)


@pytest.fixture
def format_1(write):
    return write("old.duckdb", gzip.decompress((FIXTURES / "format1.duckdb.gz").read_bytes()))


def assert_whole(path, number=1):
    """The rows that the release which wrote the fixture gave for each query."""
    store = cistore.open(path)
    for sql, rows in json.loads((FIXTURES / f"format{number}.json").read_text("utf-8")).items():
        assert store.sql(sql) == rows, sql
    assert store.implies("sensors", "bell _||_ light").answer == "implied"
    assert store.implies("trial", "age _||_ dose | treatment").method == "d-separation"
    assert store.check().problems == []


def test_a_store_of_format_1_opens_whole_and_takes_edits(format_1):
    assert_whole(format_1)
    store = cistore.open(format_1)
    store.learn("commute")
    store.add("sensors", "heat _||_ noise")
    assert store.check().problems == []


def test_a_store_of_format_2_opens_whole_and_tests_from_its_counts(write):
    path = write("s.duckdb", gzip.decompress((FIXTURES / "format2.duckdb.gz").read_bytes()))
    assert_whole(path, 2)
    assert cistore.open(path).test("there", "late _||_ day | mode", method="chi2")[0].rows == 4_000


def test_a_store_of_format_3_opens_whole_and_keeps_its_contexts_clusters_and_past(write):
    path = write("s.duckdb", gzip.decompress((FIXTURES / "format3.duckdb.gz").read_bytes()))
    assert_whole(path, 3)
    store = cistore.open(path)
    assert store.implies("grower", "sun _||_ mould").answer == "implied"
    assert store.test("visits", "dose _||_ pain")[0].method == "cluster"
    store.undo("dropped")
    assert [own.note for own in store.show("dropped").statements] == ["kept for undo"]


def test_a_later_migration_runs_once_and_keeps_everything(format_1, monkeypatch):
    later = [*schema.migrations(), "ALTER TABLE stored_structures ADD COLUMN remark VARCHAR;"]
    monkeypatch.setattr(schema, "migrations", lambda: later)
    assert_whole(format_1)
    assert cistore.open(format_1).sql("SELECT version FROM stored_format") == [
        {"version": len(later)}
    ]


def test_a_failing_migration_changes_nothing(format_1, monkeypatch):
    failing = [*schema.migrations(), "DELETE FROM stored_statements; SELECT error('no');"]
    with monkeypatch.context() as patch:
        patch.setattr(schema, "migrations", lambda: failing)
        with pytest.raises(StoreError):
            cistore.open(format_1).list()
    assert_whole(format_1)


@pytest.mark.parametrize("read_only", [False, True])
def test_stale_views_are_refreshed(format_1, read_only):
    edit(
        format_1,
        """CREATE OR REPLACE VIEW statements AS SELECT 'stale' AS statement;
           UPDATE stored_format SET definitions_digest = 'of an earlier release'""",
    )
    before = format_1.read_bytes()
    format_1.chmod(0o444 if read_only else 0o644)
    assert_whole(format_1)
    assert (format_1.read_bytes() == before) == read_only


def test_a_newer_store_is_refused_and_left_alone(format_1):
    edit(format_1, "UPDATE stored_format SET version = 99")
    before = format_1.read_bytes()
    for action in (lambda s: s.list(), lambda s: s.add("m", "a _||_ b"), lambda s: s.compact()):
        with pytest.raises(StoreError, match="Upgrade cistore"):
            action(cistore.open(format_1))
    assert format_1.read_bytes() == before


def test_a_file_that_is_not_a_store_is_refused_and_left_alone(write):
    edit("other.duckdb", "CREATE TABLE mine AS SELECT 1")
    for path in (Path("other.duckdb"), write("x.csv", "a,b\n1,2\n"), write("empty.duckdb", "")):
        before = path.read_bytes()
        with pytest.raises(StoreError, match="not a cistore store"):
            cistore.open(path).add("m", "a _||_ b")
        assert path.read_bytes() == before


@pytest.mark.parametrize(
    "name", ["x.csv", "a b'c.db", "md:x", "x?y=1.duckdb", "temp.duckdb", "天气"]
)
def test_a_store_of_any_name_keeps_what_is_written(name):
    cistore.open(name).add("m", "a _||_ b")
    cistore.open(name).compact()
    assert [one.structure for one in cistore.open(name).list()] == ["m"]
    assert [path.name for path in Path().iterdir()] == [name]


def test_only_a_write_that_succeeds_creates_the_store():
    store = cistore.open("new.duckdb")
    assert store.list() == []
    for action in (
        lambda: store.sql("SELECT 1"),
        lambda: store.add("m", "a _||_"),
        lambda: store.load(EXAMPLES / "commute.csv", "arcs"),
    ):
        with pytest.raises(cistore.CistoreError):
            action()
    assert list(Path().iterdir()) == []


def test_a_name_that_holds_something_else_needs_replace(store, write):
    store.load(write("m.ci", "a _||_ b"))
    store.add("m", "a _||_ c")
    assert store.load("m.ci").unchanged
    with pytest.raises(InputError, match="replace=True"):
        store.load(write("m.ci", "x _||_ y"))
    assert store.list()[0].statements == 2
    assert store.load("m.ci", replace=True).summary.statements == 1


def test_an_open_store_sees_what_another_writes():
    reader, writer = cistore.open("s.duckdb"), cistore.open("s.duckdb")
    writer.add("m", "a _||_ b", "a _||_ c")
    assert reader.implies("m", "a _||_ b").answer == "implied"
    writer.remove("m", "a _||_ b")
    assert reader.implies("m", "a _||_ b").answer == "not implied"


@pytest.mark.parametrize(
    ("damage", "problem"),
    [
        ("DELETE FROM stored_structures WHERE structure = 'sensors'", "does not exist"),
        ("DELETE FROM stored_variables WHERE variable = 'light'", "names a variable"),
        ("UPDATE stored_variables SET number = 9 WHERE variable = 'heat'", "numbered"),
        ("UPDATE stored_statements SET given = a WHERE structure = 'sensors'", "overlap"),
        ("INSERT INTO stored_statements FROM stored_statements LIMIT 1", "twice"),
        (
            "UPDATE stored_statements SET redundant = true WHERE structure = 'sensors'",
            "marked redundant",
        ),
        ("DELETE FROM stored_statements WHERE structure = 'trial' AND number = 0", "do not agree"),
        ("INSERT INTO stored_edges (structure, a, b) VALUES ('trial', 'dose', 'age')", "cycle"),
        ("INSERT INTO stored_edges (structure, a, b) VALUES ('trial', 'dose', 'ghost')", "ghost"),
        ("DELETE FROM stored_edges WHERE structure = 'figure1'", "not the parents"),
        ("DELETE FROM stored_distributions WHERE variable = 'E' AND configuration = 3", "missing"),
        (
            "UPDATE stored_distributions SET probabilities = [0.5, 0.4] WHERE variable = 'D'",
            "not a distribution",
        ),
        ("UPDATE stored_distributions SET probabilities = [0.5, 0.5] WHERE variable = 'D'", "CSIs"),
        ("DELETE FROM commute WHERE day = 'weekend'", "lost rows"),
        ("DROP TABLE commute", "cannot be read"),
        ("DROP VIEW arcs", "arcs is missing"),
        ("DROP TABLE stored_tests", "stored_tests is missing"),
    ],
)
def test_check_catches_damage_by_hand(cli, format_1, damage, problem):
    cistore.open(format_1).list()
    edit(format_1, damage)
    run = cli("check", "--db", format_1)
    assert (run.status, problem in run.out) == (1, True), run


def test_a_missing_cpt_row_is_an_error_and_no_csi(format_1):
    edit(format_1, "DELETE FROM stored_distributions WHERE variable = 'E' AND configuration = 3")
    store = cistore.open(format_1)
    for action in (
        lambda: store.csi("figure1"),
        lambda: store.implies("figure1", "E _||_ D | C, A=0"),
    ):
        with pytest.raises(StoreError, match="check"):
            action()


def test_compact_reclaims_space_and_keeps_everything(format_1):
    edit(
        format_1,
        "CREATE TABLE mine AS SELECT 7 x; CREATE TABLE big AS FROM range(2e6::INT) SELECT random()",
    )
    edit(
        format_1,
        "CREATE TABLE later AS SELECT random() FROM range(50000); CHECKPOINT; DROP TABLE big",
    )
    format_1.chmod(0o640)
    sizes = cistore.open(format_1).compact()
    assert format_1.stat().st_size == sizes.bytes_after < sizes.bytes_before / 2
    assert format_1.stat().st_mode & 0o777 == 0o640
    assert cistore.open(format_1).sql("FROM mine") == [{"x": 7}]
    assert_whole(format_1)


def test_export_replaces_a_file_only_when_told_to(store, write):
    store.add("m", "a _||_ b")
    with pytest.raises(InputError, match="replace=True"):
        store.export("m", write("m.ci", "mine"))
    assert Path("m.ci").read_text() == "mine"
    store.export("m", "m.ci", replace=True)
    assert Path("m.ci").read_text() == "variables: a, b\na _||_ b\n"


def test_format_1_gets_scales_and_then_its_numbers_from_the_file(write):
    lines = [f"{i % 97 / 4},{i % 3},{'NULL' if i % 5 else 'x'},{'ab'[i % 2]}" for i in range(300)]
    write("d.csv", "\n".join(["size,rank,remark,group", *lines]).replace("NULL", "y", 100))
    store = cistore.open("s.duckdb")
    store.load("d.csv", missing=[])
    store.add("d", "size _||_ group")
    numbers = store.sql("SELECT size, rank FROM raw_data('d')")
    relations = store.sql("FROM duckdb_tables() WHERE table_name LIKE 'stored_values%'")
    own = relations[0]["table_name"]
    later = "".join(schema.migrations()[1:])
    added = re.findall(r"ALTER TABLE (\w+) ADD COLUMN (\w+)", later)
    edit(
        "s.duckdb",
        f"""DROP TABLE {own}; DROP VIEW {own.replace("values", "raw")};
            UPDATE stored_format SET version = 1;
            UPDATE stored_structures SET fingerprint = 'data 0';"""
        + "".join(f"ALTER TABLE {table} DROP COLUMN {column};" for table, column in added)
        + "".join(f"DROP TABLE {t};" for t in re.findall(r"CREATE TABLE (\w+)", later)),
    )
    store = cistore.open("s.duckdb")
    scales = [row["scale"] for row in store.sql("FROM variables")]
    assert scales == ["continuous", "ordinal", "categorical", "categorical"]
    assert store.sql("SELECT size FROM raw_data('d') LIMIT 1")[0]["size"].startswith("[0, ")
    loaded = store.load("d.csv")
    assert (loaded.unchanged, loaded.summary.statements) == (True, 1)
    assert loaded.notes[1].endswith("have changed: size, remark")
    assert store.sql("SELECT size, rank FROM raw_data('d')") == numbers
    assert store.check().problems == []
