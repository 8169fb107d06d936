import csv
from pathlib import Path

import figure1
import numpy as np
import oracles
import pytest
from conftest import EXAMPLES
from networks import f1, moral, skeleton

from cistore import InputError
from cistore.context.analysis import analyse
from cistore.data.counting.memory import Counts
from cistore.data.sampling import sample_network
from cistore.files import Source
from cistore.formats.networks.bif import read_bif
from cistore.learning.network import learn
from cistore.learning.pooling import estimate_cpt
from cistore.model.dataset import Dataset

NO_CSI = (
    figure1.WHOLE.replace("0,1,0,0.3\n0,1,1,0.7", "0,1,0,0.1\n0,1,1,0.9")
    .replace("0,0,1,0.1,0.9", "0,0,1,0.45,0.55")
    .replace("0,1,1,0.8,0.2", "0,1,1,0.65,0.35")
    .replace("1,1,0,0.6,0.4", "1,1,0,0.4,0.6")
    .replace("1,1,1,0.3,0.7", "1,1,1,0.1,0.9")
)


@pytest.mark.parametrize("seed", range(3))
def test_alarm_is_recovered_from_20000_rows(shared, seed):
    alarm = read_bif(Source(shared / "networks/alarm.bif.gz").text())
    learned = learn(Counts(sample_network(alarm, 20_000, seed)))
    assert f1(skeleton(alarm.graph.edges), skeleton(learned.graph.edges)) >= 0.95
    assert f1(moral(alarm.graph), moral(learned.graph)) >= 0.90


@pytest.mark.parametrize(
    ("tables", "expected"), [(figure1.WHOLE, figure1.CSIS), (NO_CSI, set())], ids=["three", "none"]
)
def test_the_true_csis_come_back_and_hardly_any_others(store, write, tables, expected):
    store.load(write("truth.csv", tables))
    assert set(map(str, store.csi("truth").csis)) == expected
    found = []
    for seed in range(10):
        store.sample("truth", "rows.csv", rows=20_000, seed=seed, replace=True)
        store.load("rows.csv", replace=True)
        store.learn("rows")
        found.append(set(map(str, store.csi("rows").csis)))
    # Each true CSI fails its own test one time in twenty.
    assert sum(len(one & expected) for one in found) >= 8 * len(expected)
    assert sum(not one <= expected for one in found) <= 1


def test_the_order_of_the_columns_does_not_matter(store):
    with (EXAMPLES / "commute.csv").open() as file, Path("turned.csv").open("w") as out:
        csv.writer(out).writerows(row[::-1] for row in csv.reader(file))
    learned = []
    for name, path in (("a", EXAMPLES / "commute.csv"), ("b", "turned.csv")):
        store.analyze(path, name)
        sql = "SELECT {} FROM {} WHERE structure = '{}' ORDER BY ALL"
        views = {"statements": "statement", "cpt_rows": "* EXCLUDE (structure)"}
        learned.append([store.sql(sql.format(own, view, name)) for view, own in views.items()])
    assert learned[0] == learned[1]


def counts_of(table):
    cells = np.indices(np.shape(table)).reshape(3, -1)
    states = dict.fromkeys("abx", ("0", "1"))
    return Counts(Dataset(states, dict(zip("abx", cells, strict=True)), np.ravel(table) * 1.0))


def test_pooling_does_not_depend_on_the_order_of_the_parents():
    counts = counts_of([[[500, 500], [540, 460]], [[460, 540], [900, 100]]])
    one, other = (estimate_cpt(counts, "x", parents) for parents in ("ab", "ba"))
    assert one.parents == other.parents
    assert (one.table == other.table).all()
    assert len(analyse(one).vacuous_parents) > 0


@pytest.mark.parametrize("rare", [[0, 0], [2, 2]], ids=["unseen", "equal by chance"])
def test_no_csi_rests_on_configurations_with_next_to_no_data(rare):
    cpt = estimate_cpt(counts_of([[[900, 100], [100, 900]], [rare, rare]]), "x", "ab")
    assert analyse(cpt).vacancies == []


@pytest.mark.parametrize(("rare", "thin"), [(45, True), (150, False)])
def test_a_csi_shows_its_rows_and_is_marked_when_they_are_few(store, write, rare, thin):
    cells = {"0,0": (900, 100), "0,1": (500, 500), "1,0": (rare, rare), "1,1": (900, 900)}
    lines = [f"{cell},{x},{n}" for cell, counts in cells.items() for x, n in enumerate(counts)]
    store.analyze(write("d.csv", "\n".join(["a,b,x,Freq", *lines])))
    (csi,) = [csi for csi in store.csi("d").csis if csi.context == {"a": "1"}]
    assert (csi.observations, csi.thin) == (2 * rare + 1800, thin)


def test_the_network_makes_no_claim_that_the_data_plainly_rejects(store, shared):
    store.analyze(shared / "datasets/UCBAdmissions.csv", "ucb")
    assert store.implies("ucb", "Admit _||_ Gender | Dept").answer == "not implied"


def test_a_rerun_replaces_what_was_learned_and_keeps_what_was_typed(store):
    def stored():
        return {row["statement"]: row for row in store.sql("FROM statements")}

    store.load(EXAMPLES / "commute.csv", columns=["day", "weather", "distance", "traffic"])
    store.learn("commute", method="exhaustive")
    assert stored()["day _||_ distance"]["stable"]
    store.add("commute", "day _||_ distance", "stable: day _||_ traffic")
    store.learn("commute")
    assert {row["source"] for row in stored().values()} == {"typed", "graph"}
    assert not stored()["day _||_ distance"]["stable"]
    assert stored()["day _||_ traffic"]["stable"]
    assert "statistical tests" in store.implies("commute", "day _||_ weather").notes[-1]
    store.learn("commute", method="exhaustive")
    assert store.sql("FROM arcs") == []
    assert store.check().problems == []


@pytest.mark.parametrize("text", ["ab|cd ad|bc ac| bc| cd|", "ab| cd|a cd|b", "ab|c ac|b"])
def test_exhaustive_learning_recovers_a_stable_structure_that_is_no_markov_network(store, text):
    store.add("truth", oracles.letters(text, stable=True))
    assert store.closure("truth").obstacle is not None
    store.sample("truth", "rows.csv", rows=20_000, seed=0)
    store.load("rows.csv", columns=list(store.show("truth").states))
    learned = store.learn("rows", method="exhaustive")
    assert all(statement.stable for statement in learned.statements)
    assert store.compare("rows", "truth").relation == "equivalent"


def test_ordinary_statements_cannot_be_sampled(store):
    store.add("ordinary", "a _||_ b", "b _||_ c")
    with pytest.raises(InputError, match="ordinary"):
        store.sample("ordinary", "rows.csv")
    assert list(Path().iterdir()) == []


def test_samples_are_seeded_and_follow_the_network():
    network = read_bif((EXAMPLES / "commute.bif").read_text())
    first, again, other = (sample_network(network, 100_000, seed) for seed in (1, 1, 2))
    assert (first.codes["late"] == again.codes["late"]).all()
    assert (first.codes["late"] != other.codes["late"]).any()
    shares = Counts(first).table(list(network.states)) / 100_000
    assert abs(shares - oracles.full_joint(network)).max() < 0.004


@pytest.mark.parametrize(
    ("file", "variables", "cases"),
    [
        ("Titanic.csv", 4, 2201),
        ("UCBAdmissions.csv", 3, 4526),
        ("Reinis.csv", 6, 1841),
        ("college-plans.discrete.txt", 5, 10318),
        ("house-votes-84.data", 17, 435),
        ("agaricus-lepiota.data", 22, 8124),
        ("titanic_train.csv", 8, 891),
    ],
)
def test_published_data_sets_are_understood(store, shared, file, variables, cases):
    analysis = store.analyze(shared / "datasets" / file)
    assert (analysis.loaded.summary.variables, analysis.loaded.cases) == (variables, cases)
    assert analysis.graph.edges


def test_a_published_file_with_no_header_asks_for_the_option(store, shared):
    with pytest.raises(InputError, match="header=False"):
        store.load(shared / "datasets/adult-train.csv")
    assert store.load(shared / "datasets/adult-train.csv", header=False).cases == 32_561


def test_purging_spares_a_typed_statement_that_only_learned_ones_imply(store):
    store.analyze(EXAMPLES / "commute.csv")
    store.add("commute", "day _||_ mode")
    pruned = store.prune("commute", purge=True)
    assert (pruned.redundant, pruned.deleted) == (1, 0)
    assert store.sql("SELECT statement FROM statements WHERE source = 'typed'") == [
        {"statement": "day _||_ mode"}
    ]


def test_what_its_own_data_rejects_is_never_implied_by_a_learned_structure(store):
    store.load(EXAMPLES / "commute.csv")
    store.add("commute", "late _||_ mode, day")
    assert "rejects" in store.implies("commute", "late _||_ mode").notes[0]
    store.learn("commute")
    for question in ("late _||_ mode", "late _||_ mode, day"):
        verdict = store.implies("commute", question, explain=True)
        assert (verdict.answer, verdict.test.p < 0.01, verdict.support) == ("unknown", True, None)
    assert store.sql("SELECT implies('commute', 'late _||_ mode') AS it") == [{"it": "unknown"}]
    assert "late _||_ mode" in map(str, store.closure("commute").undecided)
    store.add("claim", "late _||_ mode")
    assert store.compare("commute", "claim").first_implies_second.answer == "implied"


def test_exhaustive_learning_stores_only_what_was_found_independent(store):
    store.load(EXAMPLES / "commute.csv", where="weather = 'rain' AND day = 'weekend'")
    verdicts = {
        str(t.statement): t.verdict for t in store.learn("commute", method="exhaustive").tests
    }
    assert "inconclusive" in verdicts.values()
    stored = {row["statement"] for row in store.sql("FROM statements")}
    assert stored == {one for one, verdict in verdicts.items() if verdict == "independent"}
