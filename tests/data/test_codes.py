"""Whole numbers that are labels, under a name that does not say so."""

import numpy as np
import pandas as pd
import pytest


def districts(seed, count=100, size=1.0, trend=0.0):
    rng = np.random.default_rng(seed)
    k, (x, z, first, second) = rng.integers(count, size=2_000), rng.normal(size=(4, 2_000))
    effect = size * rng.normal(size=count)[k] + trend * k / k.std()
    return pd.DataFrame(
        {"k": k + 100, "a": effect + x + first, "b": effect + z + second, "x": x, "z": z}
    )


def scale_of(loaded):
    return next(column.scale for column in loaded.columns if column.column == "k")


@pytest.mark.parametrize("seed", range(3))
def test_a_code_is_a_category_and_leaves_its_effects_apart(store, seed):
    frame = districts(seed, size=1.3)
    loaded = store.load(frame, "d")
    assert (scale_of(loaded), "taken for a code" in loaded.notes[-1]) == ("categorical", True)
    assert set(store.learn("d").graph.edges) == {("k", "a"), ("k", "b"), ("x", "a"), ("z", "b")}
    assert not store.load(frame.rename(columns={"k": "age"}), "ages").notes
    assert scale_of(store.load(frame, "e", scale={"k": "continuous"})) == "continuous"


def test_a_weak_code_keeps_its_bins_and_is_pointed_out(store):
    loaded = store.load(districts(0, size=0.6), "d")
    assert (scale_of(loaded), "may be a code" in loaded.notes[-1]) == ("continuous", True)


@pytest.mark.parametrize(("size", "trend"), [(0, 0), (0, 1), (1, 1)])
def test_a_number_with_no_effect_or_with_an_order_is_a_measurement(store, size, trend):
    loaded = store.load(districts(0, size=size, trend=trend), "d")
    assert (scale_of(loaded), list(loaded.notes)) == ("continuous", [])


@pytest.mark.parametrize("seed", range(3))
def test_a_category_of_many_states_is_found_as_a_neighbour(store, seed):
    store.load(districts(seed, count=200).drop(columns=["x", "z"]), "d", scale={"k": "categorical"})
    edges = store.learn("d", method="stable").graph.edges
    assert {*map(frozenset, edges)} == {frozenset("ka"), frozenset("kb")}
