import csv
import random

import numpy as np
import oracles
import pytest
from conftest import EXAMPLES
from figure1 import CSIS

from cistore import InputError
from cistore.context import extended
from cistore.context.analysis import analyse
from cistore.context.simplification import simplify
from cistore.context.trees import csis_of_tree
from cistore.formats.networks.bif import write_bif
from cistore.model.cpt import Cpt, Leaf, Split

NETWORKS = [
    *("alarm", "asia", "barley", "cancer", "child", "diabetes", "earthquake", "hepar2"),
    *("insurance", "link", "munin", "pathfinder", "sachs", "survey", "win95pts"),
]


def split(parent, *branches):
    return Split(parent, dict(zip("01", branches, strict=True)))


LEAF = Leaf({}, {})


def test_example_1_reads_csis_off_an_experts_tree():
    tree = split("A", split("C", LEAF, LEAF), split("D", LEAF, LEAF))
    assert set(map(str, csis_of_tree("E", "ACD", tree))) == CSIS - {"D _||_ B | A=0"}


def test_example_2_finds_nothing_in_the_initial_tree():
    below = split("C", split("D", LEAF, LEAF), split("D", LEAF, LEAF))
    assert csis_of_tree("E", "ACD", split("A", below, below)) == []


def test_example_3_removes_three_nodes(store):
    store.load(EXAMPLES / "figure1.csv")
    rows = store.sql("FROM identical_children WHERE variable = 'E' ORDER BY context::VARCHAR")
    assert [(row["context"], row["parent"]) for row in rows] == [
        ({"A": "0", "C": "0"}, "D"),
        ({"A": "0", "C": "1"}, "D"),
        ({"A": "1"}, "C"),
    ]
    assert set(map(str, store.csi("figure1", refined=True).csis)) == CSIS


def test_algorithm_1_depends_on_the_order_and_the_minimal_csis_do_not(store):
    store.load(EXAMPLES / "figure1.csv")
    assert store.csi("figure1", "D", order=["B", "A"]).csis == []
    assert set(map(str, store.csi("figure1").csis)) == CSIS


@pytest.mark.parametrize("name", NETWORKS)
def test_published_counts(cli, shared, name):
    with (shared / "expected/csi-counts.tsv").open() as file:
        expected = next(
            row for row in csv.DictReader(file, delimiter="\t") if row["network"] == name
        )
    report = cli("analyze", shared / f"networks/{name}.bif.gz")
    assert report.status == 0
    assert len(report.out.splitlines()) < 70
    counts = cli(
        "sql",
        """SELECT structure AS network, cpts,
            (SELECT count(DISTINCT (variable, parents)) FROM cpt_rows) AS parent_configurations,
            (SELECT count(*) FROM refined_leaves) AS leaves_file_order,
            (SELECT count(*) FROM smallest_leaves WHERE exact) AS leaves_smallest_tree,
            (SELECT count(*) FROM csis WHERE cardinality(context) > 0) AS minimal_csis,
            (SELECT count(*) FROM csis WHERE cardinality(context) = 0) AS vacuous_arcs
        FROM structures""",
        "--format=csv",
    )
    assert list(csv.DictReader(counts.out.splitlines())) == [expected]


def random_cpt(seed):
    generator = np.random.default_rng(seed)
    shape = tuple(generator.integers(1 if seed % 5 == 0 else 2, 4, generator.integers(1, 5)))
    return Cpt("x", tuple("abcd"[: len(shape)]), oracles.planted_table(generator, shape, 2))


def as_pairs(cpt, fixed, configuration):
    states = enumerate(np.unravel_index(configuration, cpt.shape))
    return frozenset((axis, int(state)) for axis, state in states if fixed >> axis & 1)


@pytest.mark.parametrize("exact", [True, False])
def test_csis_and_trees_agree_with_brute_force(monkeypatch, exact):
    if not exact:
        monkeypatch.setattr(extended, "MOST_CONTEXTS", 0)
    for seed in range(120):
        cpt = random_cpt(seed)
        analysis, expected = analyse(cpt), oracles.minimal_contexts(cpt.table)
        triples = zip(analysis.vacuous_parents, *analysis.contexts, strict=True)
        found = [(parent, as_pairs(cpt, *context)) for parent, *context in triples]
        assert len(found) == len(set(found))
        assert set(found) == expected if exact else set(found) <= expected
        assert bool(found) == bool(expected)
        assert analysis.exact == (exact or not expected)

        covered = np.zeros(cpt.shape, int)
        for fixed, configuration in zip(*analysis.leaves, strict=True):
            context = dict(as_pairs(cpt, fixed, configuration))
            index = tuple(context.get(axis, slice(None)) for axis in range(len(cpt.shape)))
            assert (cpt.table[index] == cpt.rows[configuration]).all()
            covered[index] += 1
        assert (covered == 1).all()
        assert not exact or len(analysis.leaves.fixed) == oracles.fewest_leaves(cpt.table)


@pytest.mark.parametrize("seed", range(4))
def test_algorithm_1_in_sql_agrees_with_brute_force_in_any_order(store, write, seed):
    rng = random.Random(seed)
    network = oracles.random_network(rng, 6)
    store.load(write("n.bif", "".join(write_bif(network))))
    for table in store.csi("n").tables:
        cpt = network.cpts[table.variable]
        assert table.refined_leaves == oracles.algorithm_1_leaves(cpt.table)
        order = rng.sample(range(len(cpt.parents)), len(cpt.parents))
        (reordered,) = store.csi("n", cpt.variable, order=[cpt.parents[i] for i in order]).tables
        assert reordered.refined_leaves == oracles.algorithm_1_leaves(
            cpt.table.transpose(*order, -1)
        )


def test_a_tolerance_bounds_every_move_and_keeps_exact_csis():
    gained = 0
    for seed in range(80):
        cpt, tolerance = random_cpt(seed), [0.0, 0.05, 0.2, 0.5][seed % 4]
        simplified = simplify(cpt, tolerance)
        assert abs(simplified.table - cpt.table).max() <= tolerance
        assert np.allclose(simplified.rows.sum(axis=1), 1)
        before, after = (oracles.fewest_leaves(one.table) for one in (cpt, simplified))
        assert after <= before
        gained += before - after
    assert gained


def test_closeness_is_not_chained():
    first = np.array([[0.10, 0.14], [0.22, 0.18]])
    table = np.stack([first, 1 - first], axis=-1)
    rows = simplify(Cpt("x", ("a", "b"), table), 0.05).rows
    assert len(np.unique(rows, axis=0)) in (2, 3)
    assert abs(rows - table.reshape(4, 2)).max() <= 0.025


def test_a_simplified_network_can_be_saved(store, write):
    store.load(write("t.csv", "A,B,X=0,X=1\n0,0,.30,.70\n0,1,.31,.69\n1,0,.9,.1\n1,1,.5,.5\n"))
    assert store.csi("t").csis == []
    report = store.csi("t", tolerance=0.02, save="near")
    assert report.moved == pytest.approx(0.005)
    assert list(map(str, store.csi("near").csis)) == ["X _||_ B | A=0"]
    assert store.csi("t").csis == []
    with pytest.raises(InputError, match="replace=True"):
        store.csi("t", tolerance=0.02, save="near")


def test_tables_for_some_variables_claim_only_their_csis(store):
    store.load(EXAMPLES / "figure1.csv")
    questions = ["A _||_ B", "E _||_ D | C, A=0", "E _||_ D | A=0", "E _||_ D | C, A=1"]
    answers = [verdict.answer for verdict in store.implies("figure1", questions)]
    assert answers == ["not implied", "implied", "not implied", "not implied"]


def test_the_greedy_search_finds_a_large_context_among_chance_ones():
    first = np.random.default_rng(0).integers(1, 10, (2,) * 14) / 10
    first[:, :, :, 0, :, :, :, 1] = 0.1
    cpt = Cpt("x", tuple(oracles.names_for(14)), np.stack([first, 1 - first], axis=-1))
    analysis = analyse(cpt)
    contexts = [as_pairs(cpt, *context) for context in zip(*analysis.contexts, strict=True)]
    assert (analysis.exact, contexts.count({(3, 0), (7, 1)})) == (False, 12)
