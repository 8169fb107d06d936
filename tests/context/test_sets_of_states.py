import random
from itertools import product

import numpy as np
import oracles
import pandas as pd
import pytest

from cistore.formats.networks.bif import write_bif
from cistore.model.cpt import Cpt, Network

STATES = tuple("uvwxyz")


def with_few_distinct_rows(seed):
    """Two roots, of which one has states that never occur, and a child with three distinct rows."""
    generator = np.random.default_rng(seed)
    rows = generator.dirichlet(np.ones(2), 3)
    kinds = generator.integers(3, size=(3, 3))[np.ix_(*generator.integers(3, size=(2, 6)))]
    cpts = [
        Cpt("a", (), np.array([0.5, 0.25, 0.25, 0, 0, 0])),
        Cpt("b", (), np.full(6, 1 / 6)),
        Cpt("c", ("a", "b"), rows[kinds]),
    ]
    return Network({"a": STATES, "b": STATES, "c": ("0", "1")}, {one.variable: one for one in cpts})


@pytest.mark.parametrize("seed", range(8))
def test_grouped_leaves_cover_each_row_once_and_their_csis_are_implied(store, write, seed):
    network = with_few_distinct_rows(seed)
    store.load(write("n.bif", "".join(write_bif(network))))
    leaves = store.sql("FROM grouped_leaves WHERE variable = 'c'")
    assert len(leaves) <= 9
    for (i, a), (j, b) in product(enumerate(STATES), repeat=2):
        (leaf,) = [
            leaf
            for leaf in leaves
            if a in leaf["context"].get("a", STATES) and b in leaf["context"].get("b", STATES)
        ]
        assert leaf["distribution"] == network.cpts["c"].table[i, j].tolist()
    csis = store.csi("n").grouped_csis["c"]
    assert {verdict.answer for verdict in store.implies("n", csis)} == {"implied"}


@pytest.mark.parametrize("seed", range(8))
def test_a_context_is_possible_if_the_joint_distribution_says_so(store, write, seed):
    network = oracles.random_network(random.Random(seed), 6)
    for cpt in network.cpts.values():
        cpt.table[cpt.table < 0.3] = 0
        cpt.table[...] /= cpt.table.sum(axis=-1, keepdims=True)
    store.load(write("n.bif", "".join(write_bif(network))))
    joint = oracles.full_joint(network)
    for csi in store.csi("n").csis:
        index = (
            states.index(csi.context[v]) if v in csi.context else slice(None)
            for v, states in network.states.items()
        )
        assert csi.possible == joint[tuple(index)].any()


@pytest.mark.parametrize(("name", "impossible"), [("pathfinder", 309), ("munin", 278)])
def test_the_impossible_contexts_of_published_networks(store, shared, name, impossible):
    store.load(shared / f"networks/{name}.bif.gz")
    assert store.sql("SELECT count(*) AS n FROM csis WHERE NOT possible") == [{"n": impossible}]


def test_a_set_of_states_is_tested_on_its_rows(store):
    generator = np.random.default_rng(0)
    group = generator.choice(list("pqr"), 3_000)
    outcome = generator.random(3_000) < np.where(group == "r", 0.8, 0.3)
    store.load(pd.DataFrame({"group": group, "y": outcome}), "d")
    alike, apart = store.test(
        "d", "y _||_ group | group in {p, q}", "y _||_ group | group not in {p}"
    )
    assert (alike.verdict, alike.rows, alike.dropped) == ("independent", (group != "r").sum(), 0)
    assert apart.verdict == "dependent"


def test_a_tolerance_keeps_zeros_drops_arcs_and_says_how_far_posteriors_move(store, write):
    tables = """a=0,a=1\n0.5,0.5\n
a,b=0,b=1\n0,0.001,0.999\n1,0.009,0.991\n
a,c=0,c=1\n0,0,1\n1,0.001,0.999\n"""
    store.load(write("n.csv", tables))
    report = store.csi("n", tolerance=0.01, save="rough")
    assert report.dropped == [("a", "b")]
    assert store.sql("SELECT child FROM arcs WHERE structure = 'rough'") == [{"child": "c"}]
    assert store.infer("rough", "c", given={"a": 0}).rows[0].probability == 0
    # Given b=0, a=1 had probability 0.9, and now has 0.5.
    assert (report.moved, report.posterior_moved) == pytest.approx((0.004, 0.4), abs=1e-3)
