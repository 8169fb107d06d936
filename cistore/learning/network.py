"""A Bayesian network learned from a data set."""

import numpy as np

from cistore.data.counts import Counts
from cistore.errors import InputError
from cistore.learning.pooling import estimate_cpt
from cistore.learning.refinement import with_rejected_arcs, with_switched_colliders
from cistore.learning.structure_search import find_parents
from cistore.model.cpt import Network
from cistore.model.dataset import MISSING, Dataset
from cistore.model.spelling import counted, label
from cistore.usage import option

FEWEST_CASES = 20


def complete_rows(dataset: Dataset) -> Dataset:
    complete = np.ones(len(dataset), bool)
    for codes in dataset.codes.values():
        complete &= codes != MISSING
    return dataset if complete.all() else dataset.take(complete)


def most_often_missing(dataset: Dataset) -> str:
    return max(dataset.codes, key=lambda name: int((dataset.codes[name] == MISSING).sum()))


def learn_network(dataset: Dataset) -> tuple[Network, float]:
    """The network, and the number of complete cases.

    Scores can be compared only on the same rows, so the search takes the complete ones. Each test
    and each table then takes all the rows that have its variables.
    """
    complete = complete_rows(dataset)
    if complete.cases < FEWEST_CASES:
        hint = ""
        if complete is not dataset:
            worst = label(most_often_missing(dataset))
            hint = f" Load it with {option('columns')}, without {worst}."
        raise InputError(
            f"learning needs at least {FEWEST_CASES} cases with no missing value, and this data "
            f"has {counted(complete.cases, 'case')}.{hint}"
        )
    counts = Counts(dataset)
    parents = find_parents(counts if complete is dataset else Counts(complete))
    parents = with_switched_colliders(counts, with_rejected_arcs(counts, parents))
    cpts = {name: estimate_cpt(counts, name, parents[name]) for name in parents}
    return Network(dataset.states, cpts), complete.cases
