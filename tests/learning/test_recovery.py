"""Quick versions of the benchmarks of learning, on generated networks."""

import networks
import numpy as np
import pandas as pd
import pytest
import recovery
import samples
from conftest import EXAMPLES

from cistore.data.counting.memory import Counts
from cistore.learning.network import learn

pytestmark = pytest.mark.thorough


def wrong_edges(kind, rows, missing, seed):
    dag, data = recovery.drawn(kind, rows, missing, seed)
    return networks.skeleton(dag.edges) ^ networks.skeleton(learn(Counts(data)).graph.edges)


def test_a_chain_is_recovered_though_hardly_a_row_is_complete():
    assert len(wrong_edges("chain", 2_000, 0.2, seed=0)) <= 1


@pytest.mark.parametrize("kind", recovery.MEASURED)
def test_measurements_are_learned_by_their_values(kind):
    assert len(wrong_edges(kind, 5_000, 0, seed=1)) <= 3


def test_skewed_measurements_need_no_logarithm_from_the_user():
    skewed, logged = (
        sum(len(wrong_edges(kind, 2_000, 0, seed)) for seed in range(5))
        for kind in ("skewed", "linear")
    )
    assert skewed <= logged + 2


def test_amounts_with_many_zeros_get_no_false_arc_or_direction(store):
    causes = [0, 0, 1, 1, 2, 4, 5, 5, 6]
    tree = {frozenset((f"v{cause}", f"v{effect}")) for effect, cause in enumerate(causes, 1)}
    for seed in range(10):
        rng, amounts = np.random.default_rng(seed), []
        for cause in (None, *causes):
            logs = np.zeros(1_000) if cause is None else np.log1p(amounts[cause])
            need = 0.3 * (logs - logs.mean())
            amounts.append(samples.coin(rng, need) * rng.lognormal(5 + need).round(2))
        store.load(pd.DataFrame(np.transpose(amounts)).add_prefix("v"), "d", replace=True)
        arcs = store.learn("d").arcs
        assert {frozenset((arc.parent, arc.child)) for arc in arcs} == tree
        assert not any(arc.compelled for arc in arcs)


@pytest.mark.parametrize("states", [20, 50])
@pytest.mark.parametrize("is_cause", [True, False])
def test_a_category_of_many_states_is_an_effect_only_if_it_is_one(is_cause, states):
    right = 0
    for seed in range(10):
        rng = np.random.default_rng(seed)
        numbers, effects = rng.normal(size=(2, 2_000)), rng.normal(size=(2, states))
        if is_cause:
            k = rng.integers(states, size=2_000)
            numbers += effects[:, k]
        else:
            k = (numbers.T @ effects + rng.gumbel(size=(2_000, states))).argmax(axis=1)
        z = rng.normal(size=states)[k] + rng.normal(size=2_000)
        data = samples.dataset_of({"k": k, "x": numbers[0], "y": numbers[1], "z": z})
        parents = learn(Counts(data)).graph.parents["k"]
        right += len(parents) < 2 if is_cause else set(parents) == {"x", "y"}
    assert right >= 9


def test_planted_csis_come_back_and_few_false_ones():
    planted, found, same, true = np.sum([recovery.planted_counts(s) for s in range(15)], axis=0)
    assert same / planted >= 0.8
    assert true / found >= 0.9


def test_a_coin_gets_no_arc(store):
    frame = pd.read_csv(EXAMPLES / "commute.csv")
    coins = np.random.default_rng(0).choice(["H", "T"], (8, len(frame)))
    frame = frame.assign(**{f"coin{i}": coin for i, coin in enumerate(coins)})
    assert "coin" not in str(store.analyze(frame, "d").graph.edges)


def test_every_stored_csi_passes_its_own_test_and_shows_its_bound(store):
    store.analyze(EXAMPLES / "commute.csv")
    csis = store.csi("commute").csis
    assert len(csis) == 3
    for csi, test in zip(csis, store.test("commute", map(str, csis)), strict=True):
        assert test.verdict == "independent"
        assert csi.effect_at_most == pytest.approx(test.effect_at_most)
