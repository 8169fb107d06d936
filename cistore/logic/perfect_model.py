"""The distribution that satisfies a stable structure's consequences and nothing else.

Proposition 17 of Niepert, Van Gucht and Gyssens: toss a coin for each uncovered set that leaves
out two variables or more, and give each variable the coins whose set leaves it out.
Some of those coins by themselves satisfy the structure too, and so do independent models of its
unrelated parts.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np

from cistore.errors import InputError
from cistore.logic.graphs.separation import component, find_undirected_path, moral_neighbours
from cistore.logic.premises import Premises
from cistore.model.graph import Graph
from cistore.model.names import in_order
from cistore.progress import Deadline

# Each coin doubles a variable's states, so this allows 512.
MOST_COINS_A_VARIABLE = 9
_COINS_OF_A_SIMPLER_MODEL = 4


class SamplingModel(NamedTuple):
    """Some variables show `coins`, by number. The others are the nodes of a Markov network."""

    coins: Mapping[str, Sequence[int]]
    graph: Graph
    is_perfect: bool


def model_for(premises: Premises) -> SamplingModel:
    """The perfect model if it is small enough, and otherwise one that satisfies the premises."""
    if not premises.all_stable or premises.hidden or premises.selected:
        raise InputError(
            "only a network with CPTs or a structure of stable statements can be sampled, and "
            "this one has ordinary statements and no CPTs."
        )
    if coins := perfect_model(premises):
        return SamplingModel(coins, Graph((), (), directed=False), is_perfect=True)
    coins, nodes, edges = {}, list[str](), list[tuple[str, str]]()
    for part in _parts(premises):
        shown = None if part is premises else perfect_model(part)
        if shown is None and _separates_all(graph := _pairs_that_may_depend(part), part):
            nodes += graph.nodes
            edges += graph.edges
            continue
        first = 1 + max((coin for own in coins.values() for coin in own), default=-1)
        coins |= {
            v: [first + k for k in own] for v, own in _varying(shown or _coins_on(graph)).items()
        }
    return SamplingModel(coins, Graph(tuple(nodes), tuple(edges), directed=False), is_perfect=False)


def _parts(premises: Premises) -> Iterator[Premises]:
    """Those of sets of variables that no statement joins."""
    table, together = premises.table, {name: set[str]() for name in premises.names}
    for statement in () if premises.graph else table:
        first, *others = statement.variables
        together[first].update(others)
        for other in others:
            together[other].add(first)
    waiting = dict.fromkeys(premises.names)
    while waiting:
        names = waiting.keys() if premises.graph else component(together, islice(waiting, 1), ())
        if len(names) == len(premises.names):
            yield premises
            return
        chosen = np.array([name in names for name in table.names])
        yield Premises(table.where(table.a.count_in(chosen) > 0).within(np.flatnonzero(chosen)))
        waiting = {name: None for name in waiting if name not in names}


def _pairs_that_may_depend(premises: Premises) -> Graph:
    """Given all the other variables."""
    apart = {
        frozenset((x, y)) for statement in premises.table for x in statement.a for y in statement.b
    }
    pairs = premises.graph.edges if premises.graph else combinations(premises.names, 2)
    edges = tuple(pair for pair in pairs if frozenset(pair) not in apart)
    return Graph(premises.names, edges, directed=False)


def _separates_all(graph: Graph, premises: Premises) -> bool:
    neighbours = moral_neighbours(graph)
    return all(find_undirected_path(neighbours, own) is None for own in premises.table)


def _coins_on(graph: Graph) -> dict[str, list[int]]:
    """One for each edge, while both of its ends have room."""
    shown: dict[str, list[int]] = {node: [] for node in graph.nodes}
    for coin, edge in enumerate(graph.edges):
        if all(len(shown[end]) < _COINS_OF_A_SIMPLER_MODEL for end in edge):
            for end in edge:
                shown[end].append(coin)
    return shown


def _varying(shown: Mapping[str, list[int]]) -> dict[str, list[int]]:
    """A variable with no coin gets one of its own."""
    spare = 1 + max((coin for own in shown.values() for coin in own), default=-1)
    return {name: own or [spare + place] for place, (name, own) in enumerate(shown.items())}


def perfect_model(premises: Premises) -> dict[str, list[int]] | None:
    """The numbers of the coins that each variable shows, or None if one would show too many."""
    size = len(premises.names)
    shown: dict[str, list[frozenset[str]]] = {}
    for variable, name in enumerate(premises.names):
        others = [other for other in range(size) if other != variable]
        uncovered = premises.stable_solver.all_uncovered(([variable], others, []), Deadline())
        sets = list(islice(uncovered, MOST_COINS_A_VARIABLE + 1))
        if len(sets) > MOST_COINS_A_VARIABLE:
            return None
        shown[name] = [frozenset(premises.named(outside)) for outside in sets]
    coins = sorted({coin for sets in shown.values() for coin in sets}, key=in_order)
    return {name: sorted(map(coins.index, sets)) for name, sets in shown.items()}
