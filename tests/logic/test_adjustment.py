import random
from dataclasses import replace
from itertools import combinations, permutations
from pathlib import Path

import causal_cases
import networkx as nx
import pytest
from conftest import EXAMPLES
from oracles import elementary, random_dag, subsets

from cistore import InputError
from cistore.logic.graphs.adjustment import Effect, with_edge
from cistore.logic.graphs.assumptions import EdgeWitness, edges_that_matter


def as_networkx(dag):
    graph = nx.DiGraph(dag.edges)
    graph.add_nodes_from(dag.nodes)
    return graph


def is_valid(dag, adjusted):
    """The adjustment criterion, path by path."""
    graph, given = as_networkx(dag), {*adjusted, *dag.selected}
    (x,), (y,) = dag.exposure, dag.outcome

    def is_open(path):
        return all(
            given & {node, *nx.descendants(graph, node)}
            if graph.has_edge(before, node) and graph.has_edge(after, node)
            else node not in given
            for before, node, after in zip(path, path[1:], path[2:], strict=False)
        )

    causal = list(nx.all_simple_paths(graph, x, y))
    forbidden = {d for path in causal for v in path[1:] for d in {v, *nx.descendants(graph, v)}}
    others = (p for p in nx.all_simple_paths(graph.to_undirected(), x, y) if p not in causal)
    without_causal_paths = nx.restricted_view(graph, [], [path[:2] for path in map(tuple, causal)])
    return (
        not given & forbidden
        and not any(map(is_open, others))
        and nx.is_d_separator(without_causal_paths, set(dag.selected), {y}, set())
    )


def problem(seed):
    rng = random.Random(seed)
    dag = random_dag(rng, 7, 0.35)
    x, y = sorted(rng.sample(dag.nodes[2:], 2), key=dag.nodes.index)
    hidden, selected = rng.sample([v for v in dag.nodes if v not in (x, y)], 2)
    roles = {x: ["exposure"], y: ["outcome"], hidden: ["latent"] * (seed % 2)}
    return dag.with_roles(roles | {selected: ["selected"] * (seed % 5 == 0)})


def test_the_minimal_sets_are_those_found_by_brute_force():
    counts = set()
    for dag in map(problem, range(150)):
        free = set(dag.measured) - dag.exposure - dag.outcome
        valid = [one for one in subsets(free) if is_valid(dag, one)]
        assert valid == [one for one in subsets(free) if Effect(dag).is_valid(one)]
        minimal = [sorted(one) for one in valid if not any(other < one for other in valid)]
        assert sorted(Effect(dag).minimal_sets()) == sorted(minimal)
        counts.add(len(minimal))
    assert counts >= {0, 1, 2}


@pytest.mark.parametrize("seed", range(1, 25))
def test_assumptions_and_their_tests_are_those_found_by_brute_force(seed):
    dag = problem(seed)
    if (chosen := next(Effect(dag).minimal_sets(), None)) is None:
        dag, chosen = replace(dag, edges=()), []
    nodes = sorted(dag.nodes)
    links = [(a, "->", b) for a, b in permutations(nodes, 2) if (a, b) not in dag.edges]
    links += [(a, "<->", b) for a, b in combinations(nodes, 2)]
    larger = {link: with_edge(dag, *link) for link in links}
    acyclic = [link for link in links if nx.is_directed_acyclic_graph(as_networkx(larger[link]))]
    expected = {link for link in acyclic if not is_valid(larger[link], chosen)}
    assert set(edges_that_matter(dag, nodes, chosen)) == expected

    def separations(graph):
        graph = as_networkx(graph)
        return {
            one
            for one in elementary(dag.measured)
            if nx.is_d_separator(graph, set(one.a), set(one.b), {*one.given, *dag.selected})
        }

    before = separations(dag)
    for link in expected:
        lost, statement = before - separations(larger[link]), EdgeWitness(dag).statement_for(link)
        assert statement in lost if lost else statement is None


def test_an_arc_that_was_left_out_is_found(store):
    store.load(EXAMPLES / "exercise.dagitty", "dag")
    store.load(EXAMPLES / "exercise.csv", "cohort")
    audit = store.audit("dag", data="cohort")
    verdicts = {one.absent: one.verdict for one in audit.assumptions}
    assert audit.adjusted_for == ["age"]
    assert audit.assumptions[0].sets_with_it == [["age", "area"]]
    assert [verdicts[edge] for edge in ("area -> exercise", "salt -> exercise")] == [
        "refuted",
        "supported",
    ]
    assert verdicts["exercise <-> pressure"] == "taken on trust"


@pytest.mark.parametrize(
    ("graph", "adjust", "why"),
    [
        ("dag { x -> y  x <-> y }", None, "block this path: x <- x<->y -> y"),
        ("dag { x -> m -> y }", ["m"], "m is given"),
        ("dag { x -> y  x <- c -> y }", [], "leaves open this path: x <- c -> y"),
        ("dag { s [selected] x -> y  s -> y }", None, "selection bears on the outcome"),
        ("pdag { x -- m -> y <- z }", None, "direction of x -- m"),
        ("dag { z -> x -> y <- z  x -> s  s [selected] }", None, "outcome: s <- x <- z -> y"),
        ("mag { x -> y }", None, "x -> y may hide a common cause"),
        ("dag { x <-> c <-> y  x <- c -> y }", None, "Adjusting for c opens this path"),
    ],
)
def test_an_effect_that_adjustment_does_not_give_says_why(store, write, graph, adjust, why):
    store.load(write("g.dagitty", graph))
    assert why in store.audit("g", exposure="x", outcome="y", adjust=adjust).obstacle


def test_a_graph_with_no_exposure_asks_for_one(store):
    store.load(EXAMPLES / "trial.dagitty")
    with pytest.raises(InputError, match="exposure="):
        store.audit("trial")


def test_a_confounder_that_is_also_a_mediator_is_named(store, write):
    text = "dag { a1 [exposure] a2 [exposure] o [outcome] a1 -> l -> a2 -> o <- l  a1 -> o }"
    store.load(write("g.dagitty", text))
    audit = store.audit("g")
    assert audit.adjustment_sets == []
    assert audit.obstacle.startswith("l lies on a causal path from a1, and nothing else can block")


@pytest.mark.parametrize("seed", range(45))
def test_a_set_is_certified_only_if_it_has_no_bias_in_exact_arithmetic(store, write, seed):
    case = causal_cases.generated(seed)
    store.load(write("g.dagitty", case.text))
    graph = store.show("g").graph
    models = [causal_cases.Distribution(case, model, seed) for model in case.models]
    for chosen in subsets(case.covariates):
        is_biased = any(model.is_biased(chosen) for model in models)
        if graph.is_mag:
            # The models are only some of those that a MAG stands for.
            assert not (is_biased and Effect(graph).is_valid(chosen))
        else:
            assert Effect(graph).is_valid(chosen) != is_biased


@pytest.mark.parametrize("suffix", ["dagitty", "dot"])
def test_a_mag_stays_one_and_has_a_set_where_its_arc_is_visible(store, write, suffix):
    store.load(write("g.dagitty", "mag { w -> x -> y  x <- c -> y }"))
    store.export("g", f"again.{suffix}")
    store.load(f"again.{suffix}")
    store.export("again", "last.dagitty")
    assert Path("last.dagitty").read_text().startswith("mag {")
    assert store.audit("again", exposure="x", outcome="y").adjustment_sets == [["c"]]
    assert store.audit("again", exposure="w", outcome="y").adjustment_sets == []


@pytest.mark.parametrize(
    ("graph", "why"),
    [
        ("mag { w -> x -> y  x <-> y }", "lies above"),
        ("mag { x <-> a <-> b <-> y  a -> y  b -> x }", "no set separates"),
        ("mag { w -- x -> y }", "selected cases"),
        ("pdag { x -- y }", "says nothing of causes"),
    ],
)
def test_a_graph_whose_arcs_are_no_causes_is_not_audited(store, write, graph, why):
    store.load(write("g.dagitty", graph))
    with pytest.raises(InputError, match=why):
        store.audit("g", exposure="x", outcome="y")


def test_only_the_exposure_whose_causal_path_leads_to_a_variable_is_named(store, write):
    store.load(write("g.dagitty", "dag { x1 [exposure] x2 [exposure] x1 -> y -> s <- x2 }"))
    assert store.audit("g", outcome="y", adjust=["s"]).obstacle.endswith("causal path from x1")
