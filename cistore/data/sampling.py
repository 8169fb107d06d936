"""Seeded rows from a network, from the coins of a perfect model, or from a Markov network."""

from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np

from cistore.errors import InputError
from cistore.model import limits
from cistore.model.arrays import Ints
from cistore.model.cpt import Network
from cistore.model.dataset import Dataset, code_type
from cistore.model.graph import Graph
from cistore.model.spelling import label
from cistore.progress import tracked

# All of a node's neighbours together sway it at most this much. So each sweep leaves at most this
# share of a chain's distance from its target (Dobrushin's condition), and 60 leave 2 in a million.
_MOST_INFLUENCE, _SWEEPS = 0.8, 60


def _generator(rows: int, columns: int, seed: int | list[int]) -> np.random.Generator:
    limits.require_at_most(rows, limits.DATA_ROWS, "rows")
    limits.require_at_most(rows * columns, limits.DATA_CELLS, "cells")
    return np.random.default_rng(seed)


def sample_network(network: Network, rows: int, seed: int) -> Dataset:
    """Independent rows from the network's joint distribution. Each variable is drawn after its
    parents, so each needs a CPT."""
    if network.without_table:
        raise InputError(f"{label(network.without_table[0])} has no table to sample from.")
    generator = _generator(rows, len(network.states), seed)
    codes: dict[str, Ints] = {}
    for name in tracked("Sampling", network.graph.topological_order()):
        cpt = network.cpts[name]
        configuration = np.zeros(rows, np.int64)
        for parent, size in zip(cpt.parents, cpt.shape, strict=True):
            configuration = configuration * size + codes[parent]
        bounds = cpt.rows.cumsum(axis=1)
        bounds /= bounds[:, -1:]
        draws = generator.random(rows)
        codes[name] = np.zeros(rows, code_type(bounds.shape[1]))
        for bound in bounds.T[:-1]:
            codes[name] += draws >= bound[configuration]
    return Dataset(network.states, codes)


def sample_coins(shown: Mapping[str, Sequence[int]], rows: int, seed: int) -> Dataset:
    """Each variable spells out its coins, as in HTH. One with no coin is constant."""
    generator = _generator(rows, len(shown), seed)
    codes: dict[str, Ints] = {name: np.zeros(rows, np.int16) for name in shown}
    for coin in sorted({coin for coins in shown.values() for coin in coins}):
        tosses = generator.integers(2, size=rows, dtype=np.int16)
        for name in (name for name, coins in shown.items() if coin in coins):
            codes[name] = 2 * codes[name] + tosses
    states = {
        name: tuple("".join(faces) or "none" for faces in product("HT", repeat=len(coins)))
        for name, coins in shown.items()
    }
    return Dataset(states, codes)


def sample_spins(graph: Graph, rows: int, seed: int) -> Dataset:
    """Binary variables of which neighbours tend to agree or to differ: an Ising model. Each row is
    a chain of Gibbs sampling of its own."""
    generator = _generator(rows, len(graph.nodes), [seed, 1])
    number = {name: v for v, name in enumerate(graph.nodes)}
    degrees = {name: len(graph.parents[name] + graph.children[name]) for name in graph.nodes}
    pulls: list[dict[int, float]] = [{} for _ in number]
    for a, b in graph.edges:
        strength = generator.choice([-1, 1]) * _MOST_INFLUENCE / max(degrees[a], degrees[b])
        pulls[number[a]][number[b]] = pulls[number[b]][number[a]] = float(strength)
    spins = generator.choice(np.array([-1, 1], np.int8), (len(number), rows))
    for _ in tracked("Sampling", range(_SWEEPS if graph.edges else 0)):
        for v, own in enumerate(pulls):
            mean = np.tanh(np.array([*own.values()], np.float32) @ spins[[*own]])
            spins[v] = 2 * (2 * generator.random(rows, np.float32) - 1 < mean) - 1
    codes: dict[str, Ints] = {name: (spins[v] < 0).astype(np.int8) for name, v in number.items()}
    return Dataset(dict.fromkeys(graph.nodes, ("H", "T")), codes)
