"""An arc that changes no probability counts as absent in every answer."""

import pytest
from conftest import EXAMPLES

B_GIVEN_A = "a,b=y,b=n\n0,0.3,0.7\n1,0.3,0.7\n"
NETWORK = f"a,p\n0,0.5\n1,0.5\n\n{B_GIVEN_A}\nb,c=y,c=n\ny,0.1,0.9\nn,0.8,0.2\n"


@pytest.fixture
def network(store, write):
    store.load(write("n.csv", NETWORK))
    store.load(write("bare.dag", "dag { a; b -> c }"))
    return store


def test_questions(network):
    verdicts = network.implies("n", "a _||_ c", "stable: a _||_ b", "b _||_ c")
    assert [one.answer for one in verdicts] == ["implied", "implied", "not implied"]
    assert verdicts[0].notes[0].endswith("a -> b")
    assert network.sql("SELECT implies('n', 'a _||_ b') AS it") == [{"it": "implied"}]
    assert [r["variable"] for r in network.query("blanket", structure="n", variable="b")] == ["c"]


def test_listings_comparisons_and_exports(network):
    assert network.compare("n", "bare").relation == "equivalent"
    assert network.closure("n").implied == network.closure("bare").implied
    listed = network.show("n", testable=True).statements
    assert [one.statement for one in listed] == ["a _||_ b", "a _||_ c"]
    network.export("n", "said.ci")
    network.load("said.ci")
    assert network.compare("said", "bare").relation == "equivalent"


def test_pruning(network):
    network.add("n", "a _||_ c")
    assert (network.prune("n").redundant, network.check().problems) == (1, [])


def test_a_table_by_itself(store, write):
    store.load(write("t.csv", B_GIVEN_A))
    assert store.implies("t", "a _||_ b").answer == "implied"


def test_pathfinder(store, shared):
    store.load(shared / "networks/pathfinder.bif.gz")
    assert store.implies("pathfinder", "F108 _||_ Fault").answer == "implied"


def test_a_stable_question_with_a_state_fails_where_more_is_observed(store):
    store.load(EXAMPLES / "commute.bif")
    assert store.implies("commute", "day _||_ weather | distance=far").answer == "implied"
    verdict = store.implies("commute", "stable: day _||_ weather | distance=far")
    assert verdict.answer == "not implied"
    assert store.implies("commute", verdict.fails_as).answer == "not implied"
    assert set(verdict.fails_as.given) & {"traffic", "late"}
