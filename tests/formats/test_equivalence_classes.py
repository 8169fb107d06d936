from itertools import combinations, product

import networks
import networkx as nx
import numpy as np
import pytest

from cistore import InputError
from cistore.model.equivalence import reversible_arcs


def colliders(edges):
    joined = networks.skeleton(edges)
    return {
        (frozenset([a, b]), c)
        for (a, c), (b, d) in combinations(edges, 2)
        if c == d and frozenset([a, b]) not in joined
    }


@pytest.mark.parametrize("seed", range(40))
def test_an_arc_is_compelled_if_every_equivalent_dag_that_keeps_the_known_ones_has_it(seed):
    dag = networks.random_dag(np.random.default_rng(seed), 5, least=1)
    known = set(dag.edges[: seed % 3])
    reversed_somewhere = set()
    for edges in product(*([arc] if arc in known else [arc, arc[::-1]] for arc in dag.edges)):
        is_dag = nx.is_directed_acyclic_graph(nx.DiGraph(edges))
        if is_dag and colliders(edges) == colliders(dag.edges):
            reversed_somewhere |= set(dag.edges) - set(edges)
    assert reversible_arcs(dag, lambda *arc: arc in known) == reversed_somewhere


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
