import re

import networks
import numpy as np
import oracles
import pytest
import samples
from conftest import EXAMPLES
from searching import markov_network

from cistore.data.counting.memory import Counts
from cistore.data.sampling import sample_spins
from cistore.errors import InputError
from cistore.learning.markov import learn_stable
from cistore.logic.graphs.separation import moral_neighbours
from cistore.model.graph import Graph


def edges_of(store, name):
    rows = store.sql(f"SELECT a, b FROM moral_edges WHERE structure = '{name}'")
    return networks.skeleton(row.values() for row in rows)


def test_a_markov_network_is_sampled_and_learned_again(store):
    graph = markov_network("grid", 30, 0)
    store.add("truth", [f"{a} -- {b}" for a, b in graph.edges])
    assert "simpler one" in store.sample("truth", "rows.csv", rows=4_000).notes[0]
    store.load("rows.csv", independent_rows=True)
    learned = store.learn("rows", method="stable")
    assert (edges_of(store, "rows"), learned.statements) == (networks.skeleton(graph.edges), [])
    assert not store.check().problems
    with pytest.raises(InputError, match="does not go with"):
        store.learn("rows", method="stable", tiers="v0 < v1")


def test_spins_have_the_correlations_of_their_model():
    """In a chain, the correlation of neighbours is tanh of their pull, and these multiply."""
    chain = Graph(tuple("abcd"), (("a", "b"), ("b", "c"), ("c", "d")), directed=False)
    found = abs(np.corrcoef([*sample_spins(chain, 50_000, 0).codes.values()]))[0]
    assert found == pytest.approx(np.tanh(0.4) ** np.arange(4), abs=0.015)


def test_three_copies_of_a_structure_that_is_no_markov_network_are_learned(store):
    lines = [line for line in (EXAMPLES / "sensors.ci").read_text().splitlines() if "_||_" in line]
    copies = [
        re.sub("(heat|smoke|bell|light)", rf"\g<1>{k}", line) for k in "123" for line in lines
    ]
    store.add("truth", copies)
    store.sample("truth", "rows.csv", rows=10_000)
    store.load("rows.csv")
    assert len(store.learn("rows", method="stable").statements) == 6
    assert store.compare("rows", "truth").relation == "stronger"
    assert {verdict.answer for verdict in store.implies("rows", copies)} == {"implied"}
    assert store.analyze("rows.csv").learned.method == "stable"


def test_a_simpler_model_satisfies_the_statements(store):
    store.add("s", "stable: a _||_ b", "stable: c _||_ d | a, e, f, g, h")
    assert "simpler one" in store.sample("s", "rows.csv", rows=20_000).notes[0]
    store.load("rows.csv")
    tests = store.test("rows", "a _||_ b", "a _||_ b | c", "a _||_ c")
    assert [test.p < 0.001 for test in tests] == [False, False, True]


def test_the_stable_part_of_a_dag_is_its_moral_graph(store):
    store.add("g", "a, b -> c", "c -> d")
    shown = store.show("g", stable=True)
    assert networks.skeleton(shown.graph.edges) == networks.skeleton(["ab", "ac", "bc", "cd"])
    assert [*map(str, shown.left_over)] == ["a _||_ b"]
    assert "Left over: 1 statement" in store.export("g", "part.ci", stable=True).notes[0]
    store.load("part.ci")
    assert store.compare("g", "part").relation == "stronger"


@pytest.mark.parametrize("text", ["ab| ab|c", "ab| cd|a", "ab|c ac| ad|bc"])
def test_the_stable_part_implies_just_the_stable_consequences(store, text):
    store.add("s", "variables only: a, b, c, d", *map(str, oracles.letters(text)))
    store.export("s", "part.ci", stable=True)
    store.load("part.ci")
    asked = oracles.elementary(list("abcd"))
    stable = store.implies("s", [statement.as_stable() for statement in asked])
    assert [own.answer for own in store.implies("part", asked)] == [own.answer for own in stable]


@pytest.mark.thorough
def test_no_edge_stands_in_for_a_neighbour_that_one_end_missed():
    false_edges = 0
    for seed in range(6):
        rng, ratings = np.random.default_rng(seed), {}
        dag = networks.random_dag(rng, 30)
        for name in dag.topological_order():
            causes = (rng.choice([-0.7, 0.7]) * (ratings[p] - 2.0) for p in dag.parents[name])
            ratings[name] = samples.rating(sum(causes) + rng.normal(size=3_000))
        learned = learn_stable(Counts(samples.dataset_of(ratings)), 0, 0.01).graph
        moral = moral_neighbours(dag)
        false_edges += sum(y not in moral[x] for x, y in learned.edges)
    # The six have 346 true edges.
    assert false_edges <= 3
