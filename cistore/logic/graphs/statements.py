"""The statements that a graph makes."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from cistore.logic.graphs.separation import Neighbours, border, component, moral_neighbours
from cistore.model import limits
from cistore.model.graph import Graph
from cistore.model.names import in_order
from cistore.model.statement import Statement
from cistore.model.table import Sets, StatementTable


def own_statements(graph: Graph, names: Sequence[str]) -> StatementTable:
    """A DAG's ordered Markov statements, or a Markov network's local ones, which are stable."""
    number = {name: i for i, name in enumerate(names)}
    adjacent = graph.parents if graph.directed else moral_neighbours(graph)
    order = graph.topological_order() if graph.directed else in_order(graph.nodes)
    # Each node's statement names the earlier nodes of a DAG, or all nodes of a Markov network.
    kind, share = ("DAG", 2) if graph.directed else ("Markov network", 1)
    most = math.isqrt(share * limits.STATEMENT_MEMBERS)
    limits.require_at_most(len(order), most, f"nodes in a {kind}")
    earlier = np.full(len(names), not graph.directed)
    nodes, rests, conditions = [], [], []
    for node in order:
        given = [number[other] for other in adjacent[node]]
        rest = earlier.copy()
        rest[[number[node], *given]] = False
        earlier[number[node]] = True
        if rest.any():
            nodes.append([number[node]])
            rests.append(np.flatnonzero(rest).astype(np.int32))
            conditions.append(given)
    sizes = np.array([len(rest) for rest in rests], np.int32)
    others = Sets(np.concatenate([np.zeros(0, np.int32), *rests]), sizes)
    stable = np.full(len(nodes), not graph.directed)
    return StatementTable(tuple(names), Sets.of(nodes), others, Sets.of(conditions), stable)


def testable_statements(graph: Graph) -> Iterator[Statement]:
    """For each pair of measured variables that can be separated, one minimal separation. The
    selected variables are given too, and not listed."""
    whole = moral_neighbours(graph)
    for a, b in combinations(in_order(graph.measured), 2):
        neighbours = whole
        if graph.directed:
            neighbours = moral_neighbours(graph, graph.ancestors([a, b, *graph.selected]))
        blocked = neighbours.keys() - graph.latent - {a, b}
        near_a = component(neighbours, [a], blocked)
        if b not in near_a:
            near_b = component(neighbours, [b], border(neighbours, near_a) | graph.selected)
            given = border(neighbours, near_b) - graph.selected
            yield Statement.of([a], [b], given, stable=not graph.directed)


def ancestral_pair_statements(dag: Graph) -> Iterator[Statement]:
    """Each separable observed pair given all its observed ancestors. In another graph these imply
    all of the DAG's separations (Lauritzen and Sadeghi's pairwise Markov property)."""
    for pair in testable_statements(dag):
        ends = {*pair.a, *pair.b}
        above = dag.ancestors(ends | dag.selected)
        yield Statement.of(pair.a, pair.b, above.intersection(dag.measured) - ends)


def separator_statements(network: Graph) -> Iterator[Statement]:
    """Statements whose lattices together are a Markov network's: each minimal separator splits
    each of its components from the rest. There can be exponentially many.

    The separators are enumerated as by Berry, Bordat and Cogis.
    """
    neighbours = moral_neighbours(network)
    removals = [{node, *neighbours[node]} for node in in_order(neighbours)]
    seen: set[frozenset[str]] = set()
    for removed in removals:
        for part in _components(neighbours, removed):
            separator = frozenset(border(neighbours, part))
            if separator in seen:
                continue
            seen.add(separator)
            removals += [{*separator, *neighbours[node]} for node in in_order(separator)]
            for side in _components(neighbours, set(separator))[1:]:
                rest = neighbours.keys() - side - separator
                yield Statement.of(side, rest, separator, stable=True)


def _components(neighbours: Neighbours, removed: set[str]) -> list[set[str]]:
    parts, placed = [], set(removed)
    for node in in_order(neighbours):
        if node not in placed:
            parts.append(component(neighbours, [node], removed))
            placed |= parts[-1]
    return parts
