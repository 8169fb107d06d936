import random
from dataclasses import replace
from itertools import pairwise

import families
import networkx as nx
import pytest
from conftest import EXAMPLES
from oracles import (
    elementary,
    holds,
    lattice_of_all,
    names_for,
    premises_of,
    random_dag,
    statement_of,
    subsets,
)

from cistore import InputError
from cistore.logic import premises as premises_module
from cistore.logic.graphs import statements as graph_statements
from cistore.logic.reasoner import decide
from cistore.model.graph import Graph
from cistore.model.statement import Statement


def in_networkx(graph):
    result = nx.DiGraph() if graph.directed else nx.Graph()
    result.add_nodes_from(graph.nodes)
    result.add_edges_from(graph.edges)
    return result


def separated(graph, statement):
    a, b, given = map(set, (statement.a, statement.b, statement.given))
    if graph.is_directed():
        return nx.is_d_separator(graph, a, b, given)
    rest = nx.restricted_view(graph, given, [])
    return not any(b & nx.node_connected_component(rest, node) for node in a)


def is_open(dag, path, given):
    if not all(dag.has_edge(x, y) or dag.has_edge(y, x) for x, y in pairwise(path)):
        return False
    return all(
        bool(({node} | nx.descendants(dag, node)) & set(given))
        if dag.has_edge(before, node) and dag.has_edge(after, node)
        else node not in given
        for before, node, after in zip(path, path[1:], path[2:], strict=False)
    )


def test_munin_agrees_with_networkx(store, shared):
    store.load(shared / "networks/munin.bif.gz")
    dag = in_networkx(store.show("munin").graph)
    drawn = nx.moral_graph(dag)
    dag.remove_edges_from(tuple(arc.values()) for arc in store.query("vacuous_arcs"))
    moral, rng = nx.moral_graph(dag), random.Random(0)
    questions = []
    for _ in range(150):
        a, b = rng.sample(sorted(dag), 2)
        given = {v for v in sorted(moral[a]) if rng.random() < 0.85} - {b}
        questions.append(Statement.of([a], [b], given))
    for graph, asked in ((dag, questions), (moral, [one.as_stable() for one in questions])):
        answers = [verdict.answer == "implied" for verdict in store.implies("munin", asked)]
        assert answers == [separated(graph, one) for one in asked]
        assert set(answers) == {True, False}
    edges = {frozenset((r["a"], r["b"])) for r in store.sql("FROM moral_edges")}
    assert edges == set(map(frozenset, drawn.edges))


@pytest.mark.parametrize("seed", range(20))
def test_stable_questions_hold_under_every_observable_set(seed):
    rng = random.Random(seed)
    dag = random_dag(rng, 7, 0.3)
    dag = replace(dag, latent=frozenset(rng.sample(dag.nodes, seed % 3)))
    oracle, premises = in_networkx(dag), premises_of([], graph=dag)
    for question in rng.sample(elementary(dag.observed), 25):
        extras = subsets(set(dag.observed) - set(question.variables))
        larger = (Statement.of(question.a, question.b, [*question.given, *e]) for e in extras)
        verdict = decide(premises, question.as_stable(), explain=True)
        assert (verdict.answer == "implied") == all(separated(oracle, one) for one in larger)
        if verdict.answer != "implied":
            given = (verdict.fails_as or question).given
            assert is_open(oracle, verdict.path, given)
            assert set(question.given) <= set(given) <= set(dag.observed)


@pytest.mark.parametrize("seed", range(16))
def test_a_graph_with_added_statements_answers_like_all_its_statements(monkeypatch, seed):
    rng, names = random.Random(seed), names_for(5)
    graph = replace(random_dag(rng, 5, 0.5), directed=seed % 2 == 0)
    if seed % 4 == 3:
        monkeypatch.setattr(premises_module, "MOST_SEPARATORS", 0)
    oracle = in_networkx(graph)
    added = [statement_of(families.elementary(rng, 5), rng.random() < 0.4) for _ in range(2)]
    everything = [one for one in elementary(names) if separated(oracle, one)] + added
    with_graph, typed = premises_of(added, graph=graph), premises_of(everything, names)
    for question in rng.sample(elementary(names), 20):
        question = replace(question, stable=rng.random() < 0.3)
        verdict = decide(with_graph, question, explain=True)
        assert {verdict.answer, decide(typed, question).answer} != {"implied", "not implied"}
        if verdict.counterexample:
            assert all(holds(verdict.counterexample, one) for one in everything)
            assert not holds(verdict.counterexample, question)


@pytest.mark.parametrize("seed", range(10))
def test_separator_statements_cover_the_sets_that_disconnect_the_graph(seed):
    graph = replace(random_dag(random.Random(seed), 7, 0.4), directed=False)
    oracle = in_networkx(graph)
    disconnecting = {
        removed
        for removed in subsets(graph.nodes)
        if nx.number_connected_components(nx.restricted_view(oracle, removed, [])) > 1
    }
    assert (
        lattice_of_all(graph_statements.separator_statements(graph), graph.nodes) == disconnecting
    )


@pytest.mark.parametrize("seed", range(10))
def test_testable_statements_are_minimal_and_miss_no_pair(seed):
    dag = random_dag(random.Random(seed), 7, 0.35)
    dag = replace(dag, latent=frozenset(dag.nodes[: seed % 3]))
    oracle, found = in_networkx(dag), list(graph_statements.testable_statements(dag))
    separable = {(one.a, one.b) for one in elementary(dag.observed) if separated(oracle, one)}
    assert {(one.a, one.b) for one in found} == separable
    for one in found:
        assert nx.is_minimal_d_separator(oracle, set(one.a), set(one.b), set(one.given))
        assert dag.latent.isdisjoint(one.given)


@pytest.mark.parametrize(("first", "last"), ["az", "za"])
def test_a_pair_is_tested_given_the_smaller_set_whatever_its_names(first, last):
    arcs = [(first, "m"), ("m", "p"), ("m", "q"), ("p", last), ("q", last)]
    dag = Graph(tuple("ampqz"), tuple(arcs))
    assert graph_statements.minimal_separation(dag, "a", "z").given == ("m",)


def test_a_collider_and_its_descendant_open_a_path(store, write):
    store.load(write("g.dag", "dag { p -> r; q -> r; r -> s }"))
    verdicts = store.implies("g", "p _||_ q", "p _||_ q | r", "p _||_ q | s", explain=True)
    assert [v.answer for v in verdicts] == ["implied", "not implied", "not implied"]
    assert verdicts[2].path == ("p", "r", "q")


def test_a_bidirected_edge_is_a_hidden_cause(store, write):
    store.load(write("g.dag", "dag { a -> b; b <-> c; d -> c }"))
    verdicts = store.implies("g", "a _||_ c", "a _||_ c | b", "a _||_ d | b", "a _||_ d | b, c")
    assert [v.answer for v in verdicts] == ["implied", "not implied", "implied", "not implied"]


def test_a_stable_statement_says_nothing_about_observing_a_latent_variable(store, write):
    store.load(write("g.dag", "dag { u [latent]; a -> u; b -> u; a -> b; u -> c }"))
    store.add("g", "stable: a _||_ b")
    assert store.implies("g", "a _||_ b | c").answer == "implied"
    assert store.implies("g", "a _||_ b | u").answer != "implied"
    with pytest.raises(InputError, match="latent"):
        store.add("g", "a _||_ u")


def test_a_stable_statement_beside_a_latent_variable_is_not_overstated(store, write):
    store.load(write("g.dag", "dag { u [latent]; a -> u <- b }"))
    store.load(write("seen.dag", "dag { a -> u <- b }"))
    store.add("g", "stable: a _||_ b")
    assert [store.compare(one, "g").relation for one in ("seen", "g")] == ["equivalent"] * 2
    with pytest.raises(InputError, match="latent"):
        store.export("g", "g.ci")


def test_a_picture_of_a_part_does_not_load_as_a_graph(store, write):
    store.load(write("g.dag", "dag { z -> {p q} -> x }"))
    store.export("g", "part.dot", around="x")
    with pytest.raises(InputError, match="part of a model"):
        store.load("part.dot")


def test_added_statements_take_part(store, write):
    store.load(write("g.dag", "dag { a -> b -> c }"))
    assert store.implies("g", "a _||_ c").answer == "not implied"
    store.add("g", "a _||_ b")
    assert store.implies("g", "a _||_ c").answer == "implied"
    with pytest.raises(InputError, match='"d" is not a variable of g'):
        store.add("g", "a _||_ d")


@pytest.mark.parametrize("text", ["dag { a -> b -> c -> d }", "graph { a -- b -- c -- d }"])
def test_removing_a_graphs_statement_leaves_no_stale_answer(store, write, text):
    store.load(write("g.dot", text))
    own = [one for one in store.show("g").statements if one.statement.startswith(("d", "b _||_ d"))]
    store.remove("g", [one.statement for one in own])
    assert store.implies("g", "b _||_ d | c").answer == "not implied"
    assert store.sql("FROM moral_edges") == []
    with pytest.raises(InputError, match="no graph in force"):
        store.export("g", "out.dot")
    store.add("g", [one.statement for one in own], stable=own[0].stable)
    assert store.implies("g", "b _||_ d | c").method.endswith("separation")
    assert store.check().problems == []


def test_making_a_dags_own_statement_stable_counts(store, write):
    store.load(write("g.dag", "dag { a -> c; b -> c }"))
    assert store.add("g", "stable: a _||_ b").made_stable == 1
    assert store.implies("g", "a _||_ b | c").answer == "implied"


def test_pruning_a_graph_marks_only_added_statements(store, write):
    store.load(write("g.dot", "graph { a -- b -- c -- d -- e }"))
    store.add("g", "stable: a _||_ e | c", "b _||_ d | c", "a _||_ b")
    assert {str(one) for one in store.prune("g").examples} == {
        "stable: a _||_ e | c",
        "b _||_ d | c",
    }


@pytest.mark.parametrize(
    ("first", "second", "relation"),
    [
        ("dag { a -> b -> c }", "dag { a <- b <- c }", "equivalent"),
        ("dag { a -> b -> c }", "graph { a -- b -- c }", "equivalent"),
        ("dag { a -> b -> c }", "dag { a -> b <- c }", "neither"),
        ("dag { a -> b; c }", "dag { a -> b -> c }", "stronger"),
        ("dag { a -> b -> c }", "dag { a -> b; c }", "weaker"),
        ("dag { a <-> b; c -> b }", "dag { a -> b <- c }", "equivalent"),
        ("graph { a -- b; c }", "a _||_ c | b\nb _||_ c | a", "stronger"),
        ("graph { a -- b -- c -- d }", "a _||_ c, d | b\nd _||_ a, b | c", "equivalent"),
        ("dag { u [latent]; a -> u <- b }", "variables: a, b, u\nstable: a _||_ b", "weaker"),
        ("dag { a b }", "variables: a, b, u\nstable: a _||_ b", "weaker"),
        ("dag { a -> u <- b }", "graph { a; b }", "equivalent"),
        ("variables: a, b, u\na _||_ b", "graph { a; b }", "equivalent"),
        ("stable: a _||_ b", "variables: a, b, u\nstable: a _||_ b", "equivalent"),
        ("a _||_ b\na _||_ c | b", "a _||_ b, c", "equivalent"),
        ("a _||_ b", "stable: a _||_ b\nc _||_ d", "weaker"),
    ],
)
def test_compare(store, write, first, second, relation):
    store.load(write("first.txt", first))
    store.load(write("second.txt", second))
    assert store.compare("first", "second").relation == relation


def test_a_markov_network_survives_export_as_statements(store, write):
    store.load(write("ring.dot", "graph { a -- b -- c -- d -- e -- f -- a }"))
    store.export("ring", "typed.ci")
    store.load("typed.ci")
    assert store.compare("ring", "typed").relation == "equivalent"
    network = store.closure("typed").markov_network
    assert set(map(frozenset, network.edges)) == set(map(frozenset, pairwise("abcdefa")))


def test_a_closure_lists_every_implied_statement(store):
    store.load(EXAMPLES / "trial.dagitty")
    graph = store.show("trial").graph
    expected = {one for one in elementary(graph.observed) if separated(in_networkx(graph), one)}
    assert {one.as_ordinary() for one in store.closure("trial").implied} == expected


def test_a_collider_is_no_markov_network(store, write):
    store.load(write("g.dag", "dag { a -> c <- b }"))
    closure = store.closure("g")
    assert (closure.markov_network, str(closure.obstacle)) == (None, "a _||_ b | c")


def test_testable_statements_are_capped_with_a_notice(store, write):
    store.load(write("g.dag", f"dag {{ {' '.join(names_for(70))} }}"))
    capped = store.show("g", testable=True)
    assert (len(capped.statements), "first 2,000" in capped.notes[0]) == (2000, True)
    assert len(store.show("g", testable=True, all=True).statements) == 70 * 69 // 2


def test_a_graph_with_exponentially_many_separators_answers_with_added_statements():
    paths = [("s", f"x{i}", f"y{i}", "t") for i in range(30)]
    edges = tuple(edge for path in paths for edge in pairwise(path))
    graph = Graph(tuple({node: None for path in paths for node in path}), edges, directed=False)
    premises = premises_of(["stable: x0 _||_ y0 | s, t"], graph=graph)
    assert decide(premises, Statement.of(["x0"], ["y0", "y1"], "st")).answer == "implied"
    assert decide(premises, Statement.of(["x1"], ["y1"], "st")).answer == "not implied"
