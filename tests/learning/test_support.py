"""Which arcs the tests keep, where a test alone would mislead."""

import numpy as np
import pandas as pd
import pytest
import samples

from cistore.data.counting.memory import Counts
from cistore.learning.markov import learn_stable
from cistore.learning.network import learn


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


@pytest.mark.parametrize("seed", range(3))
def test_a_rejection_that_is_in_doubt_joins_no_pair(seed):
    columns = samples.survey(samples.coded(10))(np.random.default_rng(seed), 2_000)
    for name in "xy":
        columns[name] += columns["code"] / columns["code"].std()
    source = Counts(samples.dataset_of(columns))
    for graph in (learn(source).graph, learn_stable(source, 0, 0.01).graph):
        assert {"x", "y"} not in map(set, graph.edges)
