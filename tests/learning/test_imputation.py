"""Missing cells, drawn from the network."""

import networks
import numpy as np
import pandas as pd
import pytest
import samples

from cistore.data.counting.memory import Counts
from cistore.learning.imputation import Imputation
from cistore.learning.network import learn
from cistore.model.graph import Graph

PARENTS = {"a": "", "b": "", "c": "ab", "d": "c", "e": "d", "f": "bd"}


def with_gaps(rows, share, seed):
    rng, columns = np.random.default_rng(seed), {}
    for name, parents in PARENTS.items():
        columns[name] = sum(columns[parent] for parent in parents) + rng.normal(size=rows)
    gappy = {v: np.where(rng.random(rows) < share, np.nan, own) for v, own in columns.items()}
    return columns, samples.dataset_of(gappy)


def test_drawn_numbers_have_the_correlations_of_those_that_were_lost():
    columns, dataset = with_gaps(5_000, 0.3, seed=0)
    imputation = Imputation(dataset, seed=0)
    for _ in range(4):
        imputation.redraw(PARENTS)
    filled = imputation.completed()
    drawn, lost = (np.corrcoef([own[v] for v in PARENTS]) for own in (filled.values, columns))
    assert drawn == pytest.approx(lost, abs=0.04)
    for name in PARENTS:
        seen = dataset.codes[name] >= 0
        assert (filled.values[name][seen] == columns[name][seen]).all()


@pytest.mark.parametrize("seed", range(4))
def test_missing_numbers_reverse_no_arc(seed):
    dag = Graph(tuple(PARENTS), tuple((p, v) for v, own in PARENTS.items() for p in own))
    learned = learn(Counts(with_gaps(2_000, 0.4, seed)[1])).graph
    assert networks.cpdag(learned) == networks.cpdag(dag)


def test_columns_with_one_value_or_one_case_can_be_drawn(store):
    rng = np.random.default_rng(0)
    x = rng.normal(size=200)
    frame = pd.DataFrame({"x": x, "y": x + rng.normal(size=200), "same": "k", "once": np.nan})
    frame.loc[:20, ["x", "same"]], frame.loc[50, "once"] = None, 1.5
    store.load(frame, "d", columns=list(frame))
    learned = store.learn("d", require=["x -> same", "y -> once"])
    assert {"x", "y"} in [{arc.parent, arc.child} for arc in learned.arcs]
