"""Deletions from equivalent DAGs, against every DAG of four variables."""

from itertools import combinations, permutations, product

import networkx as nx
import numpy as np
import pytest
import samples

from cistore.data.counting.memory import Counts
from cistore.learning.deletions import Deletion, Deletions
from cistore.learning.network import learn
from cistore.learning.support import Support
from cistore.model.graph import Graph
from cistore.model.knowledge import Knowledge

NODES = tuple("abcd")


def every_dag():
    pairs = list(combinations(NODES, 2))
    for choice in product(range(3), repeat=len(pairs)):
        arcs = [pair[:: (1, -1)[k - 1]] for pair, k in zip(pairs, choice, strict=True) if k]
        if nx.is_directed_acyclic_graph(nx.DiGraph(arcs)):
            yield Graph(NODES, tuple(arcs))


def separations(dag):
    graph = nx.DiGraph(dag.edges)
    graph.add_nodes_from(NODES)
    return frozenset(
        (a, b, given)
        for a, b in combinations(NODES, 2)
        for size in range(3)
        for given in combinations([v for v in NODES if v not in (a, b)], size)
        if nx.is_d_separator(graph, a, b, set(given))
    )


@pytest.fixture(scope="module")
def models():
    return {frozenset(dag.edges): separations(dag) for dag in every_dag()}


@pytest.mark.parametrize("required", [(), *([arc] for arc in permutations("ab")), ["ab", "cd"]])
def test_the_deletions_are_those_of_all_equivalent_dags(models, required):
    knowledge = Knowledge(frozenset(map(tuple, required)))
    allowed = {arcs: model for arcs, model in models.items() if knowledge.required <= arcs}
    for arcs, model in allowed.items():
        expected = {
            Deletion(a, b, frozenset(p for p, v in other if v == b != a != p)): models[
                other - {(a, b)}
            ]
            for other in allowed
            if allowed[other] == model
            for a, b in other - knowledge.required
        }
        deletions = Deletions(Graph(NODES, tuple(sorted(arcs))), knowledge)
        left = {own: dag for own in deletions if (dag := deletions.after(own))}
        assert all(allowed[frozenset(dag.edges)] == expected[own] for own, dag in left.items())
        in_the_dag_itself = {models[arcs - {arc}] for arc in arcs - knowledge.required}
        assert {expected[own] for own in left} | in_the_dag_itself == set(expected.values())


def chain_of_ratings(seed, rows=5_000):
    rng, columns, cause = np.random.default_rng(seed), {}, 0
    for name in "abcde":
        answers = np.digitize(0.7 * cause + 0.71 * rng.normal(size=rows), [-1.6, -1, -0.4, 0.4])
        columns[name] = answers.view(samples.Ordinal)
        cause = (answers - answers.mean()) / answers.std()
    return Counts(samples.dataset_of(columns))


def test_an_arc_that_only_the_wrong_order_needs_goes():
    wrong = {"a": frozenset(), "c": frozenset("a"), "b": frozenset("ac")}
    support = Support(chain_of_ratings(0), Knowledge(), 0.01)
    assert support.without_unsupported(wrong) == wrong
    parents = support.without_needless(wrong)
    assert {frozenset((p, v)) for v in parents for p in parents[v]} == {
        frozenset("ab"),
        frozenset("bc"),
    }


def test_ratings_that_pile_up_at_the_top_are_learned_as_their_chain():
    learned = [learn(chain_of_ratings(seed)).graph.edges for seed in range(6)]
    skeletons = [{"".join(sorted(edge)) for edge in edges} for edges in learned]
    # A needless arc passes its test one time in a hundred, and each chain has up to six.
    assert skeletons.count({"ab", "bc", "cd", "de"}) >= 5
