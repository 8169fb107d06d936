import random
from collections import defaultdict
from functools import cache
from itertools import combinations, compress, permutations, product
from pathlib import Path

import networks
import numpy as np
import pytest
from oracles import subsets

from cistore import InputError
from cistore.logic.graphs.equivalence import reversible_arcs, undirected_start
from cistore.model.graph import Graph


def colliders(edges):
    joined = networks.skeleton(edges)
    return {
        (frozenset([a, b]), c)
        for (a, c), (b, d) in combinations(edges, 2)
        if c == d and frozenset([a, b]) not in joined
    }


@cache
def classes_on_five_nodes():
    """All 29,281 DAGs, by their skeleton and colliders."""
    pairs, classes = list(combinations("abcde", 2)), defaultdict(set)
    for chosen in product([False, True], repeat=len(pairs)):
        edges = list(compress(pairs, chosen))
        for order in permutations("abcde"):
            renamed = dict(zip("abcde", order, strict=True))
            classes[None].add(frozenset((renamed[a], renamed[b]) for a, b in edges))
    for edges in classes.pop(None):
        classes[frozenset(networks.skeleton(edges)), frozenset(colliders(edges))].add(edges)
    return list(classes.values())


def test_an_arc_is_compelled_if_every_equivalent_dag_that_keeps_the_known_ones_has_it():
    classes = classes_on_five_nodes()
    assert (sum(map(len, classes)), len(classes)) == (29_281, 8_782)
    for members in classes:
        # Every DAG is one of these under other names.
        for edges in (edges for edges in members if all(a < b for a, b in edges)):
            dag = Graph(tuple("abcde"), tuple(edges))
            for known in subsets(edges - frozenset.intersection(*members)):
                shared = frozenset.intersection(*(other for other in members if known <= other))
                found = reversible_arcs(dag, lambda *arc, known=known: arc in known)
                assert found == edges - shared, (edges, known)


def first_arcs_of_causal_paths(edges, done, seen):
    reaching = {seen}
    for _ in edges:
        reaching |= {a for a, b in edges if b in reaching and a not in done}
    return {(a, b) for a, b in edges if a in done and b in reaching}


def test_an_effect_depends_on_a_direction_if_some_member_starts_a_causal_path_with_an_open_edge():
    rng, answers = random.Random(0), set()
    for members in classes_on_five_nodes():
        edges = rng.choice(sorted(members, key=sorted))
        known = {arc for arc in sorted(edges) if rng.random() < 0.3}
        members = [other for other in members if known <= other]
        shared = frozenset.intersection(*members)
        graph = Graph(tuple("abcde"), tuple(edges), reversible=edges - shared)
        for done in ("a", "ab"):
            starts = (first_arcs_of_causal_paths(other, done, "e") for other in members)
            depends = any(arcs - shared for arcs in starts)
            assert bool(undirected_start(graph, done, ["e"])) == depends, (edges, known, done)
            answers.add(depends)
    assert answers == {False, True}


def test_an_edge_below_two_common_parents_stays_open(store, write):
    store.load(write("g.dagitty", "pdag { a -> x  b -> x  a -> y  b -> y  x -- y }"))
    store.export("g", "out.dagitty")
    assert "x -- y" in Path("out.dagitty").read_text()
    assert store.audit("g", exposure="x", outcome="y").adjustment_sets == []


@pytest.mark.parametrize("suffix", ["dot", "dagitty"])
@pytest.mark.parametrize("seed", range(4))
def test_a_cpdag_comes_back_with_the_same_independences(store, write, seed, suffix):
    dag = networks.random_dag(np.random.default_rng(seed), 7, least=1)
    store.load(write("g.dagitty", "dag {" + " ".join(f"{a} -> {b}" for a, b in dag.edges) + "}"))
    store.export("g", f"class.{suffix}", cpdag=True)
    store.load(f"class.{suffix}")
    assert store.compare("g", "class").relation == "equivalent"
    sql = "SELECT parent, child FROM arcs WHERE structure = '{}' AND compelled ORDER BY ALL"
    assert store.sql(sql.format("class")) == store.sql(sql.format("g"))


def test_a_pag_is_answered_by_m_separation(store, write):
    edges = "1. A o-> B\n2. B <-> C\n3. D o-> C\n4. C --> E\n"
    store.load(write("pag.txt", f"Graph Nodes:\nA;B;C;D;E\n\nGraph Edges:\n{edges}"))
    questions = "A _||_ C", "A _||_ C | B", "B _||_ E | C", "A _||_ D | B", "A _||_ D | B, E"
    answers = [verdict.answer == "implied" for verdict in store.implies("pag", questions)]
    assert answers == [True, False, True, True, False]


def test_edges_that_no_dag_fits_are_refused(store, write):
    with pytest.raises(InputError, match="b -- c cannot be oriented"):
        store.load(write("g.dagitty", "pdag { a -> b -- c <- d }"))
