"""The search beside FLOP, stable structures beside IAMB, and whole analyses of real surveys."""

import time
from pathlib import Path

import networks
import numpy as np
import samples
from measure import CISTORE, DATASETS, Skipped, command, duration, header, in_r, on_all_cores, row

from cistore.data.counting.memory import Counts
from cistore.data.sampling import sample_spins
from cistore.learning.markov import learn_stable
from cistore.learning.network import find_parents
from cistore.model.graph import Graph
from cistore.model.knowledge import Knowledge

SEEDS = 10
IAMB = """
data <- read.csv(arguments[1], stringsAsFactors = TRUE)
start <- proc.time()[["elapsed"]]
blankets <- lapply(names(data), function(v) learn.mb(data, v, "iamb", alpha = 0.01 / ncol(data)))
cat(proc.time()[["elapsed"]] - start, "\\n")
for (i in seq_along(blankets)) for (u in blankets[[i]]) cat(names(data)[i], u, "\\n")
"""


def _seconds(function, *arguments, **options):
    """Of this process, as another runs beside it."""
    start = time.process_time()
    return function(*arguments, **options), time.process_time() - start


def _both_searches(size: int, degree: int, rows: int, noise: str, seed: int):
    import flopsearch
    import scipy.special  # noqa: F401  Both sides are timed warm.

    dag, columns = networks.linear_network(seed, size, degree, rows, noise)
    names, data = list(columns), Counts(samples.dataset_of(columns))
    parents, ours = _seconds(find_parents, data, Knowledge(), 0, 0.01)
    graph = Graph(tuple(names), tuple((p, child) for child in names for p in parents[child]))
    matrix, theirs = _seconds(flopsearch.flop, np.column_stack([*columns.values()]), 2, restarts=20)
    found = networks.cpdag(graph), {(names[i], names[j]) for i, j in np.argwhere(matrix)}
    edges, true = networks.skeleton(dag.edges), networks.cpdag(dag)
    return [
        (networks.f1(edges, networks.skeleton(own)), networks.distance(true, own), seconds)
        for own, seconds in zip(found, (ours, theirs), strict=True)
    ]


def linear():
    """Means of ten seeds, with FLOP's in brackets: a penalty of 2, and 20 restarts. Our time is
    that of finding and testing the arcs, as FLOP fits no tables."""
    settings = [
        (50, 8, 1_000, "normal"),
        (100, 4, 5_000, "normal"),
        *((20, 4, n, noise) for noise in list(networks.NOISES)[1:] for n in (2_000, 20_000)),
    ]
    header("Variables", "Degree", "Rows", "Noise", "Skeleton F1", "CPDAG distance", "Seconds")
    for size, degree, rows, noise in settings:
        jobs = [(size, degree, rows, noise, seed) for seed in range(SEEDS)]
        ours, theirs = np.mean(on_all_cores(_both_searches, jobs), axis=0)
        cells = (f"{a:.{d}f} ({b:.{d}f})" for a, b, d in zip(ours, theirs, (3, 1, 2), strict=True))
        row(size, degree, f"{rows:,}", noise, *cells)


def markov_network(kind: str, size: int, seed: int) -> Graph:
    """A grid of width 10, or random edges with at most five at a node."""
    rng, names = np.random.default_rng(seed), [f"v{i}" for i in range(size)]
    pairs = [(i, i + 10) for i in range(size - 10)] + [
        (i, i + 1) for i in range(size) if i % 10 < 9
    ]
    if kind != "grid":
        pairs, degrees = [], np.zeros(size)
        for pair in dict.fromkeys(map(tuple, np.sort(rng.integers(size, size=(size * 3 // 2, 2))))):
            if pair[0] != pair[1] and degrees[list(pair)].max() < 5:
                pairs.append(pair)
                degrees[list(pair)] += 1
    return Graph(tuple(names), tuple((names[a], names[b]) for a, b in pairs), directed=False)


def _gaussian_columns(graph: Graph, rows: int, seed: int):
    rng, number = np.random.default_rng([seed, 1]), {v: i for i, v in enumerate(graph.nodes)}
    precision = np.eye(len(number))
    for a, b in graph.edges:
        weight = rng.choice([-1, 1]) * rng.uniform(0.1, 0.19)
        precision[number[a], number[b]] = precision[number[b], number[a]] = weight
    draws = rng.multivariate_normal(np.zeros(len(number)), np.linalg.inv(precision), rows)
    return dict(zip(number, draws.T, strict=True))


def _both_markov(kind: str, size: int, rows: int, seed: int):
    import pandas as pd

    graph = markov_network(kind, size, seed)
    if kind == "normal":
        columns = _gaussian_columns(graph, rows, seed)
        data = samples.dataset_of(columns)
    else:
        data = sample_spins(graph, rows, seed)
        columns = {name: np.array(["H", "T"])[codes] for name, codes in data.codes.items()}
    learned, seconds = _seconds(learn_stable, Counts(data), 0, 0.01)
    edges = networks.skeleton(graph.edges)
    ours = networks.f1(edges, networks.skeleton(learned.graph.edges))
    pd.DataFrame(columns).to_csv(f"{seed}.csv", index=False)
    if (run := in_r(IAMB, f"{seed}.csv")) is None:
        return ours, np.nan, seconds, np.nan, len(learned.statements)
    elapsed, *lines = run.result.splitlines()
    pairs = {tuple(line.split()) for line in lines}
    both_ways = {(a, b) for a, b in pairs if (b, a) in pairs}
    theirs = max(networks.f1(edges, networks.skeleton(own)) for own in (pairs, both_ways))
    return ours, theirs, seconds, float(elapsed), len(learned.statements)


def markov():
    """5,000 rows, and means of ten seeds. In brackets is bnlearn's IAMB at our level, with the
    better of the two ways to join its blankets. Any further statement is false here."""
    header("Network", "Variables", "Edge F1", "Seconds", "Further statements")
    for kind, size in (("grid", 60), ("grid", 200), ("random", 100), ("normal", 100)):
        jobs = [(kind, size, 5_000, seed) for seed in range(SEEDS)]
        ours, theirs, *times, further = np.mean(on_all_cores(_both_markov, jobs), axis=0)
        row(kind, size, f"{ours:.3f} ({theirs:.3f})", "{:.1f} ({:.1f})".format(*times), further)


def surveys():
    """The whole `analyze` of real surveys."""
    header("File", "Time")
    for name in ("gss_spending", "ResumeNames", "bfi", "NMES1988"):
        if not (file := Path(DATASETS, f"{name}.csv")).exists():
            raise Skipped(f"{name} is not in CISTORE_DATASETS")
        row(name, duration(command(CISTORE, "analyze", file).seconds))
