"""A Bayesian network learned from the complete rows of a data set."""

import math

import numpy as np

from cistore.errors import InputError
from cistore.learning.counts import Counts
from cistore.learning.independence import run_test
from cistore.learning.pooling import estimate_cpt
from cistore.learning.structure_search import MOST_CPT_ROWS, find_parents
from cistore.model.cpt import Network
from cistore.model.dataset import MISSING, Dataset
from cistore.model.names import counted, label
from cistore.model.progress import tracked
from cistore.model.results import Finding
from cistore.model.statement import Statement

FEWEST_CASES = 20
ALPHA = 0.01


def complete_rows(dataset: Dataset) -> Dataset:
    complete = np.ones(len(dataset), bool)
    for codes in dataset.codes.values():
        complete &= codes != MISSING
    if complete.all():
        return dataset
    weights = None if dataset.weights is None else dataset.weights[complete]
    kept = {name: codes[complete] for name, codes in dataset.codes.items()}
    return Dataset(dataset.states, kept, weights, dataset.weight_name)


def most_often_missing(dataset: Dataset) -> str:
    return max(dataset.codes, key=lambda name: int((dataset.codes[name] == MISSING).sum()))


def learn_network(dataset: Dataset) -> tuple[Network, float]:
    """The network, and the number of cases that it rests on."""
    complete = complete_rows(dataset)
    if complete.cases < FEWEST_CASES:
        hint = ""
        if complete is not dataset:
            hint = f" Load it with --columns, without {label(most_often_missing(dataset))}."
        raise InputError(
            f"learning needs at least {FEWEST_CASES} cases with no missing value, and this data "
            f"has {counted(complete.cases, 'case')}.{hint}"
        )
    counts = Counts(complete)
    parents = _with_rejected_claims_repaired(counts, find_parents(counts))
    cpts = {name: estimate_cpt(counts, name, parents[name]) for name in parents}
    return Network(dataset.states, cpts), complete.cases


def _with_rejected_claims_repaired(
    counts: Counts, parents: dict[str, list[str]]
) -> dict[str, list[str]]:
    """A score leaves out an arc that costs many parameters, however sure the data is of it. But every
    missing arc is a claim, so those that a test rejects (Bonferroni-corrected) are put in."""
    order = list(parents)
    alpha = ALPHA / max(math.comb(len(order), 2), 1)
    repaired = {}
    for place, child in enumerate(tracked("Testing the network", order)):
        family = repaired[child] = list(parents[child])
        while True:
            rows = math.prod(counts.sizes[parent] for parent in family)
            tests = {
                other: run_test(counts, Statement.of([child], [other], family), "g", alpha)
                for other in order[:place]
                if other not in family and rows * counts.sizes[other] <= MOST_CPT_ROWS
            }
            rejected = [
                (test.p, -test.statistic, other)
                for other, test in tests.items()
                if test.verdict == Finding.DEPENDENT
            ]
            if not rejected:
                break
            family.append(min(rejected)[-1])
    return repaired
