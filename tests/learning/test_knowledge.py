import pytest
from conftest import EXAMPLES

from cistore import InputError


@pytest.fixture
def data(store):
    store.load(EXAMPLES / "commute.csv", "d", columns=["weather", "traffic", "late"])
    return store


def arcs(store):
    return {(a["parent"], a["child"]): a["compelled"] for a in store.sql("FROM arcs")}


def test_a_chain_has_no_direction_until_the_user_gives_one(store):
    store.load(EXAMPLES / "commute.csv", "d", columns=["day", "traffic", "late"])
    store.learn("d")
    assert list(arcs(store).values()) == [False, False]
    store.learn("d", require=["day -> traffic"])
    assert arcs(store) == {("day", "traffic"): True, ("traffic", "late"): True}


def test_knowledge_is_remembered_until_it_is_forgotten(data):
    data.learn("d", tiers="late < traffic < weather", forbid=["late -> weather"])
    told = {("late", "traffic"): True, ("traffic", "weather"): True}
    assert arcs(data) == told
    data.learn("d")
    assert arcs(data) == told
    data.learn("d", forget=True)
    assert len(arcs(data)) == 3


@pytest.mark.parametrize(
    ("knowledge", "cause"),
    [
        ({"require": "late -> traffic", "forbid": "late -> traffic"}, "required and forbidden"),
        ({"require": "late -> traffic", "tiers": "traffic < late"}, "later tier"),
        ({"require": ["late -> traffic", "traffic -> late"]}, "cycle"),
        ({"tiers": "late < traffic < late"}, "twice"),
        ({"require": "lat -> traffic"}, "Did you mean"),
    ],
)
def test_contradictory_knowledge_names_its_cause(data, knowledge, cause):
    with pytest.raises(InputError, match=cause):
        data.learn("d", **knowledge)
    assert arcs(data) == {}


def test_a_drawn_dag_is_fitted_and_claims_nothing_of_other_variables(data, write):
    data.load(write("g.dagitty", "dag { traffic -> late }"))
    assert data.learn("d", graph="g").graph.edges == (("traffic", "late"),)
    (share,) = data.sql("SELECT avg((late = 'yes')::INT) AS p FROM d WHERE traffic = 'heavy'")
    (row,) = data.sql(
        "FROM cpt_rows WHERE variable = 'late' AND state = 'yes' AND parents['traffic'] = 'heavy'"
    )
    assert row["probability"] == pytest.approx(share["p"], abs=1e-3)
    assert data.implies("d", "weather _||_ late | traffic").answer == "not implied"


def test_confidence_is_seeded_and_null_without_resamples(store):
    store.load(
        EXAMPLES / "commute.csv",
        "d",
        where="distance = 'far' AND day = 'weekend'",
        columns=["weather", "traffic", "late"],
    )
    store.learn("d")
    assert {row["confidence"] for row in store.sql("FROM arcs")} == {None}
    first, again = (store.learn("d", bootstrap=6, seed=1).arcs for _ in range(2))
    assert first == again
    assert [row["confidence"] for row in store.sql("FROM arcs")] == [1.0]
