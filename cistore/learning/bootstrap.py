"""How often each pair of variables is joined when the network is learned again on resamples."""

from collections import Counter
from dataclasses import replace

import numpy as np

from cistore.data.counting.memory import Counts
from cistore.learning.network import find_parents
from cistore.model.dataset import Dataset, WeightKind
from cistore.model.knowledge import Knowledge
from cistore.progress import report

Pair = frozenset[str]


def confidences(
    dataset: Dataset, knowledge: Knowledge, resamples: int, seed: int, alpha: float
) -> dict[Pair, float]:
    """Each resample has a seed of its own, so the number of cores cannot matter."""
    from joblib import Parallel, delayed

    jobs = (delayed(_joined_pairs)(dataset, knowledge, alpha, seed, n) for n in range(resamples))
    joined: Counter[Pair] = Counter()
    report("Learning from resamples", 0, resamples)
    for done, pairs in enumerate(Parallel(n_jobs=-1, return_as="generator_unordered")(jobs), 1):
        joined.update(pairs)
        report("Learning from resamples", done, resamples)
    return {pair: count / resamples for pair, count in joined.items()}


def _joined_pairs(
    dataset: Dataset, knowledge: Knowledge, alpha: float, seed: int, number: int
) -> set[Pair]:
    generator, weights = np.random.default_rng([seed, number]), dataset.weights
    if weights is not None and dataset.weight_kind == WeightKind.COUNT:
        counts = generator.multinomial(round(dataset.cases), weights / weights.sum())
        resample = replace(dataset, weights=counts.astype(float))
    else:
        resample = dataset.take(generator.integers(len(dataset), size=len(dataset)))
    parents = find_parents(Counts(resample), knowledge, int(generator.integers(2**32)), alpha)
    return {frozenset([parent, child]) for child, own in parents.items() for parent in own}
