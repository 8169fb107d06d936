"""How often each pair of variables is joined when the network is learned again on resamples."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np

from cistore.data.counting.memory import Counts
from cistore.learning.derived import with_derived
from cistore.learning.network import find_parents
from cistore.model.dataset import Dataset, Design, Units, WeightKind
from cistore.model.knowledge import Knowledge
from cistore.progress import report
from cistore.stats.worth import is_series, starts_of

Pair = frozenset[str]


def confidences(
    dataset: Dataset, knowledge: Knowledge, resamples: int, seed: int, alpha: float
) -> dict[Pair, float]:
    """Each resample has a seed of its own, so the number of cores cannot matter."""
    from joblib import Parallel, delayed

    knowledge = with_derived(knowledge, dataset)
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
    generator = np.random.default_rng([seed, number])
    resample = resampled(dataset, generator)
    parents = find_parents(Counts(resample), knowledge, int(generator.integers(2**32)), alpha)
    return {frozenset([parent, child]) for child, own in parents.items() for parent in own}


def resampled(dataset: Dataset, generator: np.random.Generator) -> Dataset:
    """As many cases, clusters or blocks of a series, drawn with replacement."""
    weights, units = dataset.weights, dataset.units
    if units is not None:
        return (
            _of_blocks(dataset, units, generator)
            if is_series(units)
            else _of_clusters(dataset, units, generator)
        )
    if weights is not None and dataset.weight_kind == WeightKind.COUNT:
        counts = generator.multinomial(round(dataset.cases), weights / weights.sum())
        return replace(dataset, weights=counts.astype(float))
    return dataset.take(generator.integers(len(dataset), size=len(dataset)))


def _of_clusters(dataset: Dataset, units: Units, generator: np.random.Generator) -> Dataset:
    order = np.argsort(units.clusters, kind="stable")
    clusters = np.split(order, starts_of(units.clusters[order])[1:])
    drawn = [clusters[number] for number in generator.integers(len(clusters), size=len(clusters))]
    rows, numbers = np.concatenate(drawn), np.repeat(np.arange(len(drawn)), [*map(len, drawn)])
    return replace(dataset.take(rows), units=Units(units.design, numbers, units.places[rows]))


def _of_blocks(dataset: Dataset, units: Units, generator: np.random.Generator) -> Dataset:
    """The circular bootstrap of Politis and Romano (1992). Its blocks are long, as short ones would
    make a slow series look like more evidence than it is."""
    order, rows = np.lexsort([units.places, units.clusters]), len(dataset)
    length = math.ceil(rows ** (2 / 3))
    starts = generator.integers(rows, size=(math.ceil(rows / length), 1))
    drawn = order[(starts + np.arange(length)).ravel()[:rows] % rows]
    series = Units(Design(is_series=True), np.zeros(rows, np.int64), np.arange(rows))
    return replace(dataset.take(drawn), units=series)
