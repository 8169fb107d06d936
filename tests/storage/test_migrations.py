"""What opening a store of an earlier format mends."""

import gzip
from pathlib import Path

import pytest

import cistore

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
