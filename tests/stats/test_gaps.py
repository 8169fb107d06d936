"""Tests on the complete rows, where the gaps follow another variable."""

import numpy as np
import pandas as pd
import pytest
import samples


def collider(seed, slope=0.0, log_odds=lambda c: 1.5 * c - 2):
    """a and b cause c, which makes a go missing."""
    rng = np.random.default_rng(seed)
    a, b, c = rng.normal(size=(3, 3_000))
    b += slope * a
    c = a + b + 0.7 * c
    return pd.DataFrame({"a": np.where(samples.coin(rng, log_odds(c)), np.nan, a), "b": b, "c": c})


def result(store, frame, statement="a _||_ b"):
    store.load(frame, "d", replace=True)
    return store.test("d", statement)[0]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "log_odds", [lambda c: 1.5 * c - 2, lambda c: abs(c) - 2], ids=["high", "ends"]
)
def test_gaps_that_follow_a_common_effect_make_no_dependence(store, seed, log_odds):
    test = result(store, collider(seed, log_odds=log_odds))
    assert (test.p < 1e-4, test.verdict) == (True, "inconclusive")
    assert "differ in c" in test.reason
    assert set(store.learn("d").graph.edges) == {("a", "c"), ("b", "c")}


@pytest.mark.parametrize("seed", range(3))
def test_gaps_that_cancel_a_dependence_make_no_independence(store, seed):
    test = result(store, collider(seed, slope=0.17))
    assert test.verdict != "independent"
    assert test.effect_at_most > 0.17 / np.hypot(1, 0.17) - 0.02
    assert len(store.learn("d").graph.edges) == 3


@pytest.mark.parametrize("slope", [-0.4, 0.6])
def test_a_dependence_beyond_what_the_gaps_explain_stands(store, slope):
    assert result(store, collider(0, slope)).verdict == "dependent"


def test_gaps_that_follow_only_what_is_given_change_no_verdict(store):
    verdicts = []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        z, a, b, near = rng.normal(size=(4, 5_000))
        frame = pd.DataFrame({"a": a + z, "b": b + z, "z": z, "near": near + z})
        frame.loc[samples.coin(rng, 2 * z - 1), "a"] = np.nan
        verdicts.append(result(store, frame, "a _||_ b | z").verdict)
    assert verdicts.count("independent") >= 8


def test_a_question_that_some_were_not_asked_is_tested_among_the_others(store):
    rng = np.random.default_rng(0)
    dose = rng.choice(["none", "low", "high"], 3_000, p=[0.86, 0.07, 0.07])
    relief = 0.5 * (dose == "high") - 6 * (dose == "none") + rng.normal(size=3_000)
    is_high = np.where(dose == "none", None, np.where(dose == "high", "yes", "no"))
    frame = pd.DataFrame({"dose": dose, "is_high": is_high, "relief": relief})
    store.load(frame, "d", columns=list(frame))
    assert store.test("d", "is_high _||_ relief")[0].verdict == "dependent"
