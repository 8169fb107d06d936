"""What opening a store of an earlier format mends."""

import gzip
from pathlib import Path

import pandas as pd
import pytest
from old_sources import write_sources

import cistore
from cistore import InputError

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture
def faulty(write):
    """The release of format 2 wrote it. In each graph, a and b are parents of both x and y, and
    x is joined to y. That release called the edge compelled in all of them."""
    content = gzip.decompress((FIXTURES / "format2-faults.duckdb.gz").read_bytes())
    return cistore.open(write("s.duckdb", content))


def open_edges(store, name):
    rows = store.sql(f"SELECT parent, child FROM arcs WHERE structure = '{name}' AND NOT compelled")
    return sorted("".join(sorted(row.values())) for row in rows)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("dag", ["xy"]),
        ("learned", ["xy"]),
        ("required", []),
        ("fitted", []),
        # The file had: x -- y, p -- q and r -> s.
        ("class", ["pq", "xy"]),
    ],
)
def test_false_directions_are_opened_and_stated_ones_stay(faulty, name, expected):
    assert open_edges(faulty, name) == expected


def test_the_mended_store_is_sound(faulty):
    assert faulty.check().problems == []
    assert faulty.audit("class", exposure="x", outcome="y").adjustment_sets == []


def test_a_variable_that_was_mistyped_before_goes_with_its_statement(faulty):
    faulty.remove("beliefs", "a _||_ typo", "a _||_ b | c")
    assert list(faulty.show("beliefs").states) == ["a", "b", "c"]


def typed(store, name):
    rows = store.sql(f"FROM statements WHERE structure = '{name}' AND source = 'typed'")
    return [row["statement"] for row in rows]


def test_loading_again_updates_misread_data_and_keeps_the_edits(faulty):
    write_sources()
    before = faulty.show("work")
    loaded = faulty.load("work.csv")
    assert (loaded.unchanged, loaded.columns[0].missing) == (True, 20)
    assert faulty.sql("SELECT min(hours) AS least FROM raw_data('work')") == [{"least": 20}]
    after = faulty.show("work")
    assert (after.graph, after.statements) == (before.graph, before.statements)
    assert typed(faulty, "work") == ["shift _||_ pay, site"]
    assert faulty.infer("work", "pay", given={"hours": 20}).rows[0].probability > 0.8
    tested = [row["statement"] for row in faulty.sql("FROM ci_tests WHERE structure = 'work'")]
    assert tested == ["shift _||_ site"]
    assert "forbidden pay -> hours" in faulty.learn("work").notes[0]
    assert faulty.check().problems == []
    assert faulty.load("work.csv").notes == []


def test_loading_again_drops_what_is_no_variable_and_keeps_what_was_typed(faulty):
    write_sources()
    assert "__index_level_0__" in faulty.show("joined").states
    assert faulty.load("joined.parquet").variables == ["site", "shift"]
    assert typed(faulty, "joined") == ["shift _||_ site"]


def test_loading_again_drops_no_test_without_being_asked(faulty):
    write_sources()
    faulty.test("joined", "site _||_ shift")
    with pytest.raises(InputError, match=r"differ in __index_level_0__.*columns="):
        faulty.load("joined.parquet")
    assert faulty.load("joined.parquet", columns=list(faulty.show("joined").states)).unchanged
    assert len(faulty.sql("FROM ci_tests WHERE structure = 'joined'")) == 1


@pytest.mark.parametrize("name", ["mag", "open"])
def test_loading_again_mends_a_misread_graph(faulty, name):
    write_sources()
    assert faulty.audit(name, exposure="x", outcome="y").adjustment_sets
    faulty.load(f"{name}.dagitty")
    assert faulty.audit(name, exposure="x", outcome="y").adjustment_sets == []
    assert typed(faulty, "mag") == ["x _||_ z"]


def test_data_in_place_reconnects_with_the_codings_of_format_2(faulty):
    write_sources()
    graph = faulty.show("there").graph
    assert faulty.load("there.parquet", in_place=True).unchanged
    assert faulty.show("there").graph == graph
    assert faulty.test("there", "hours _||_ site | shift", method="g")[0].rows == 380


@pytest.mark.parametrize(
    "change", ["a cell", "one number for another", "the order", "fewer columns"]
)
def test_another_file_is_not_taken_for_the_same_one(faulty, change):
    write_sources()
    frame, options = pd.read_csv("work.csv"), {}
    if change == "a cell":
        frame.loc[3, "pay"] = 1.5
    elif change == "one number for another":
        frame["hours"] = frame["hours"].replace(60, 61)
    elif change == "the order":
        frame = frame[::-1]
    else:
        options["columns"] = ["site", "shift"]
    frame.to_csv("work.csv", index=False)
    with pytest.raises(InputError, match="already holds something else"):
        faulty.load("work.csv", **options)
