"""Which arcs the tests keep, where a test alone would mislead."""

import numpy as np
import pandas as pd
import pytest
import samples


def pairs(learned):
    return {frozenset((arc.parent, arc.child)) for arc in learned.arcs}


@pytest.mark.parametrize("seed", range(3))
def test_a_weight_that_nearly_tells_the_region_hides_no_arc(store, seed):
    rng = np.random.default_rng(seed)
    stratum, schooling = rng.integers([[36], [3]], size=(2, 1_400))
    region = stratum % 6
    weight = np.exp(rng.normal(size=6)[region] + 0.3 * rng.normal(size=(36, 3))[stratum, schooling])
    # Trimming gives some cases of several regions one weight.
    weight[rng.random(1_400) < 0.03] = weight.max()
    names = {"stratum": [f"s{own}" for own in stratum], "region": [f"r{own}" for own in region]}
    store.load(pd.DataFrame({**names, "w": weight}), "d")
    assert {"stratum", "region"} in pairs(store.learn("d"))
    chances = store.infer("d", "region", given={"stratum": "s7"}).rows
    assert chances[1].probability > 0.9


@pytest.mark.parametrize("seed", range(3))
def test_a_grouping_of_a_number_gets_none_of_its_arcs(store, seed):
    rng = np.random.default_rng(seed)
    age = rng.integers(18, 90, 3_000)
    group = np.array(list("abcd"))[np.digitize(age, [30, 45, 65])]
    is_ill = age + 20 * rng.logistic(size=3_000) > 55
    store.load(pd.DataFrame({"age": age, "group": group, "ill": is_ill}), "d")
    assert pairs(store.learn("d")) == {frozenset(("age", "group")), frozenset(("age", "ill"))}


@pytest.mark.parametrize("method", ["network", "stable"])
@pytest.mark.parametrize("rows_a_code", [1, 10], ids=["in doubt", "fitted"])
def test_a_code_with_a_trend_leaves_its_two_effects_apart(store, rows_a_code, method):
    frame = pd.DataFrame(samples.coded(rows_a_code)(np.random.default_rng(0), 2_000))
    frame[["x", "y"]] = frame[["x", "y"]].add(frame["code"] / frame["code"].std(), axis=0)
    frame["k"] = frame.pop("code").astype(int)
    store.load(frame, "d")
    assert {*map(frozenset, store.learn("d", method=method).graph.edges)} == {
        frozenset("kx"),
        frozenset("ky"),
    }


def test_repeated_rows_make_no_number_a_code(store):
    rng = np.random.default_rng(0)
    a, b, noise = rng.exponential(size=(3, 2_000))
    store.load(pd.DataFrame({"a": a, "b": b, "c": a + b * b + noise}), "d")
    arcs = store.learn("d", bootstrap=4).arcs
    assert [(arc.child, arc.confidence) for arc in arcs] == [("c", 1), ("c", 1)]
