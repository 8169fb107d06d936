"""A selected variable is given in every answer."""

import random
from dataclasses import replace

import networkx as nx
import pytest
from oracles import elementary, entailment_of, premises_of, random_dag

from cistore import InputError
from cistore.logic.closure import find_closure
from cistore.logic.graphs import statements as graph_statements

SELECTED = "dag { a -> s ; b -> s ; b -> c; s [selected] a [e] c [outcome, adjusted] }"


def separations(dag):
    oracle = nx.DiGraph(dag.edges)
    oracle.add_nodes_from(dag.nodes)
    return {
        one
        for one in elementary(dag.measured)
        if nx.is_d_separator(oracle, set(one.a), set(one.b), {*one.given, *dag.selected})
    }


def random_selected(rng):
    dag = random_dag(rng, 6, 0.35)
    return replace(dag, selected=frozenset(["v5"]), latent=frozenset(["v4"]))


@pytest.mark.parametrize("seed", range(12))
def test_closures_testable_statements_and_comparisons_agree_with_networkx(seed):
    rng = random.Random(seed)
    dag = random_selected(rng)
    truth, premises = separations(dag), premises_of([], graph=dag)
    assert {one.as_ordinary() for one in find_closure(premises).implied} == truth
    testable = set(graph_statements.testable_statements(dag))
    assert testable <= truth
    assert {(one.a, one.b) for one in testable} == {(one.a, one.b) for one in truth}
    for other in (random_selected(rng), dag.without(dag.edges[:1])):
        found = entailment_of(premises, premises_of([], graph=other), None).answer
        assert (found == "implied") == (separations(other) <= truth)


def test_selection_opens_a_collider(store, write):
    store.load(write("g.dag", SELECTED))
    verdicts = store.implies("g", "a _||_ b", "a _||_ c | b", "a _||_ c | s")
    assert [one.answer for one in verdicts] == ["not implied", "implied", "not implied"]
    store.load(write("all.dag", "dag { a; b -> c }"))
    assert store.compare("g", "all").relation == "weaker"
    for action in (lambda: store.implies("g", "s _||_ c"), lambda: store.add("g", "a _||_ b")):
        with pytest.raises(InputError, match="s is selected"):
            action()
    with pytest.raises(InputError, match="cannot mark selected"):
        store.export("g", "g.ci")
    store.add("g", "a _||_ b | s")
    assert store.implies("g", "a _||_ c").answer == "implied"


@pytest.mark.parametrize("suffix", ["dagitty", "dot"])
def test_roles_survive_export(store, write, suffix):
    store.load(write("g.dag", SELECTED))
    store.export("g", f"again.{suffix}")
    store.load(f"again.{suffix}")
    graph = store.show("again").graph
    assert (graph.selected, graph.exposure, graph.outcome, graph.adjusted) == tuple(
        map(set, "sacc")
    )
    sql = "SELECT variable FROM variables WHERE selected AND structure = 'again'"
    assert store.sql(sql) == [{"variable": "s"}]
