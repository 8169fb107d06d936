"""Seeded rows from a network, or from the coins of a perfect model."""

from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np

from cistore.errors import InputError
from cistore.model import limits
from cistore.model.arrays import Ints
from cistore.model.cpt import Network
from cistore.model.dataset import Dataset, code_type
from cistore.model.spelling import label
from cistore.progress import tracked


def _generator(rows: int, columns: int, seed: int) -> np.random.Generator:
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
