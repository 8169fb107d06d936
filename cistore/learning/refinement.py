"""Two corrections, by tests, to the DAG that a score chose."""

import math

import numpy as np

from cistore.data.counts import Counts
from cistore.learning import pooling
from cistore.learning.structure_search import MOST_CPT_ROWS
from cistore.model.names import in_order
from cistore.model.progress import tracked
from cistore.model.results import Finding
from cistore.model.statement import Statement
from cistore.stats.testing import run_tests

ALPHA = 0.01
_MOST_PASSES = 4


def with_rejected_arcs(counts: Counts, parents: dict[str, list[str]]) -> dict[str, list[str]]:
    """A score leaves out an arc that costs many parameters, however sure the data is of it. But
    each missing arc is a claim, so those that a test rejects (after Bonferroni) are put in."""
    order = list(parents)
    alpha = ALPHA / max(math.comb(len(order), 2), 1)
    repaired = {}
    for place, child in enumerate(tracked("Testing the network", order)):
        family = repaired[child] = list(parents[child])
        while True:
            rows = math.prod(counts.sizes[parent] for parent in family)
            others = [
                other
                for other in order[:place]
                if other not in family and rows * counts.sizes[other] <= MOST_CPT_ROWS
            ]
            claims = [Statement.of([child], [other], family) for other in others]
            rejected = [
                (test.p, -test.statistic, other)
                for other, test in zip(others, run_tests(counts, claims, alpha=alpha), strict=True)
                if test.verdict == Finding.DEPENDENT
            ]
            if not rejected:
                break
            family.append(min(rejected)[-1])
    return repaired


def with_switched_colliders(counts: Counts, given: dict[str, list[str]]) -> dict[str, list[str]]:
    """Where a context switches a variable between two causes, the causes are independent both
    with and without it observed. A chain through it then fits as well as the collider, and has
    fewer rows, so a score takes the chain. This turns such arcs back."""
    parents = dict(given)
    for _ in range(_MOST_PASSES):
        before = dict(parents)
        for end in in_order(before):
            for middle in in_order(before[end]):
                parents |= _turned(counts, parents, middle, end)
        if parents == before:
            break
    return parents


def _turned(
    counts: Counts, parents: dict[str, list[str]], middle: str, end: str
) -> dict[str, list[str]]:
    """The two families with their arc reversed, if tests accept the independence that this
    claims and, with equal rows counted once, it takes fewer parameters. Otherwise none."""

    def passes(others: set[str], observed: set[str]) -> bool:
        (test,) = run_tests(counts, [Statement.of([end], others, observed)], alpha=pooling.ALPHA)
        return test.verdict == Finding.INDEPENDENT

    def rows(variable: str) -> int:
        return math.prod(counts.sizes[parent] for parent in parents[variable])

    above, shared = set(parents[middle]), set(parents[end]) - {middle}
    # With no parents but the middle's, the end can move above it without a cycle.
    if middle not in parents[end] or not shared or not shared <= above:
        return {}
    if rows(middle) * counts.sizes[end] > MOST_CPT_ROWS:
        return {}
    if shared != above and not passes(above - shared, shared):
        return {}
    for parent in in_order(shared):
        if passes({parent}, shared - {parent}):
            shared = shared - {parent}
    if shared == above:
        return {}
    turned = {middle: [*parents[middle], end], end: in_order(shared)}
    saved = sum(
        (rows(v) - len(np.unique(pooling.estimate_cpt(counts, v, family).row_classes)))
        * (counts.sizes[v] - 1)
        for v, family in turned.items()
    )
    return turned if saved > 0 else {}
