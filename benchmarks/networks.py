"""Seeded networks to learn, and how close a learned one comes."""

from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np

from cistore.logic.graphs.equivalence import reversible_arcs
from cistore.model.cpt import Cpt, Network
from cistore.model.dataset import MISSING
from cistore.model.graph import Graph

CURVES = (np.tanh, np.square, np.abs, lambda x: np.sin(1.5 * x), lambda x: np.exp(-x * x))


def random_dag(rng, size: int, least: int = 0, most: int = 3) -> Graph:
    """Each node takes up to `most` earlier ones as parents. The names give away no order."""
    names = [f"v{i}" for i in rng.permutation(size)]
    arcs = [
        (names[parent], child)
        for place, child in enumerate(names)
        for parent in rng.permutation(place)[: rng.integers(least, most + 1)]
    ]
    return Graph(tuple(names), tuple(arcs))


def standard(values):
    return (values - values.mean()) / values.std()


def measurements(kind: str, seed: int, rows: int, size: int = 20):
    """A DAG and columns drawn from it. Each parent's term has a standard deviation of 0.4 to 0.9,
    beside noise of 1. In a mixed network, half the variables are categories of such sums. In a
    skewed one, each column is the exponential of such a sum, times 0.3 to 1."""
    rng, noise = np.random.default_rng(seed), np.random.default_rng([seed, rows])
    dag, columns = random_dag(rng, size), {}
    for name in dag.nodes:
        total = noise.normal(size=rows)
        for parent in dag.parents[name]:
            cause = columns[parent]
            if cause.dtype.kind != "f":
                cause = rng.permutation(3)[cause] * 1.0
            elif kind == "curved":
                cause = CURVES[rng.integers(len(CURVES))](cause)
            total += rng.choice([-1, 1]) * rng.uniform(0.4, 0.9) * standard(cause)
        columns[name] = standard(total)
        if kind == "mixed" and rng.random() < 0.5:
            columns[name] = np.digitize(columns[name], [[0], [-0.5, 0.5]][rng.integers(2)])
    if kind == "skewed":
        columns = {name: np.exp(rng.uniform(0.3, 1) * own) for name, own in columns.items()}
    return dag, columns


def chain(size: int = 35, flipped: float = 0.2) -> Network:
    names, step = (
        [f"v{i}" for i in range(size)],
        np.array([[1 - flipped, flipped], [flipped, 1 - flipped]]),
    )
    cpts = {b: Cpt(b, (a,), step) for a, b in pairwise(names)}
    return Network(
        dict.fromkeys(names, ("0", "1")), {names[0]: Cpt(names[0], (), np.full(2, 0.5)), **cpts}
    )


def with_planted_csis(seed: int, size: int = 12) -> Network:
    """Binary variables. In each table of two or three parents, one state of one parent makes
    another vacuous. Rows that differ in one parent are otherwise at least 0.1 apart."""
    rng = np.random.default_rng(seed)
    dag, cpts = random_dag(rng, size, least=1), {}
    for name, parents in dag.parents.items():
        while True:
            p = rng.uniform(0.1, 0.9, (2,) * len(parents))
            if len(parents) > 1:
                switch, vacuous = rng.permutation(len(parents))[:2]
                inside = np.moveaxis(p, (switch, vacuous), (0, 1))[rng.integers(2)]
                inside[1] = inside[0]
            steps = [abs(np.diff(p, axis=axis)) for axis in range(len(parents))]
            if all(((step == 0) | (step >= 0.1)).all() for step in steps):
                break
        cpts[name] = Cpt(name, tuple(parents), np.stack([p, 1 - p], axis=-1))
    return Network(dict.fromkeys(dag.nodes, ("0", "1")), cpts)


def holds(network: Network, statement) -> bool:
    """By brute force on the joint distribution."""
    names = list(network.states)
    operands = [
        x
        for c in network.cpts.values()
        for x in (c.table, [*map(names.index, (*c.parents, c.variable))])
    ]
    fixed = dict(statement.context)
    kept = [*fixed, *statement.given, *statement.a, *statement.b]
    joint = np.einsum(*operands, [*map(names.index, kept)], optimize=True)
    joint = joint[tuple(network.states[name].index(state) for name, state in fixed.items())]
    margins = joint.sum(axis=-1, keepdims=True) * joint.sum(axis=-2, keepdims=True)
    return bool(abs(joint * joint.sum(axis=(-1, -2), keepdims=True) - margins).max() < 1e-12)


def with_gaps(dataset, share: float, seed: int):
    # A stream of its own, or the gaps would follow the draws that made the data.
    rng = np.random.default_rng([seed, 1])
    gaps = {name: rng.random(len(dataset)) < share for name in dataset.codes}
    codes = {
        name: np.where(gaps[name], MISSING, own).astype(own.dtype)
        for name, own in dataset.codes.items()
    }
    values = {name: np.where(gaps[name], np.nan, own) for name, own in dataset.values.items()}
    return replace(dataset, codes=codes, values=values)


def skeleton(edges) -> set:
    return set(map(frozenset, edges))


def moral(graph: Graph) -> set:
    married = (pair for parents in graph.parents.values() for pair in combinations(parents, 2))
    return skeleton(graph.edges) | skeleton(married)


def f1(true: set, found: set) -> float:
    return 2 * len(true & found) / (len(true) + len(found))


def cpdag(graph: Graph) -> set:
    """Its arcs, with one each way for an undirected edge, as bnlearn lists them."""
    return {*graph.edges, *((b, a) for a, b in reversible_arcs(graph))}


def distance(one: set, other: set) -> int:
    """The pairs that two CPDAGs join differently."""
    return len(skeleton(one ^ other))


NOISES = {
    "normal": lambda rng, rows: rng.normal(size=rows),
    "exponential": lambda rng, rows: rng.exponential(size=rows) - 1,
    "uniform": lambda rng, rows: rng.uniform(-(3**0.5), 3**0.5, rows),
    "heavy-tailed": lambda rng, rows: rng.standard_t(3, rows) / 3**0.5,
}


def linear_network(seed: int, size: int, degree: float, rows: int, noise: str = "normal"):
    """A DAG with random arcs, of weights from 0.25 to 1 either way, and standardised columns."""
    rng, draws = np.random.default_rng(seed), np.random.default_rng([seed, rows])
    names, arcs, columns = [f"v{i}" for i in rng.permutation(size)], [], {}
    for place, name in enumerate(names):
        columns[name] = NOISES[noise](draws, rows)
        for parent in np.flatnonzero(rng.random(place) < degree / (size - 1)):
            arcs.append((names[parent], name))
            columns[name] += rng.choice([-1, 1]) * rng.uniform(0.25, 1) * columns[names[parent]]
    return Graph(tuple(names), tuple(arcs)), {v: standard(columns[v]) for v in sorted(names)}
