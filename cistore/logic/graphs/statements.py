"""The statements that a graph makes.

A DAG's ordered Markov statements imply exactly its d-separations. A Markov network's separations
are stable (Theorem 19 of Niepert, Van Gucht and Gyssens). Its minimal separators generate them, and
its pairwise statements do not (Proposition 21).
"""

import math
from collections.abc import Collection, Iterator, Sequence
from itertools import combinations

import numpy as np

from cistore.logic.graphs.equivalence import reversible_arcs
from cistore.logic.graphs.separation import (
    Neighbours,
    border,
    component,
    moral_neighbours,
)
from cistore.model import limits
from cistore.model.graph import Edge, Graph
from cistore.model.names import in_order
from cistore.model.statement import Statement
from cistore.model.table import Sets, StatementTable


def own_statements(graph: Graph, names: Sequence[str]) -> StatementTable:
    """A DAG's ordered Markov statements, or a Markov network's local ones, which are stable."""
    number = {name: i for i, name in enumerate(names)}
    adjacent = graph.parents if graph.directed else moral_neighbours(graph)
    order = graph.topological_order() if graph.directed else in_order(graph.nodes)
    # Each node's statement names the earlier nodes of a DAG, or all nodes of a Markov network.
    if graph.directed:
        most = math.isqrt(2 * limits.STATEMENT_MEMBERS)
        limits.require_at_most(len(order), most, "nodes in a DAG")
    else:
        most = math.isqrt(limits.STATEMENT_MEMBERS)
        limits.require_at_most(len(order), most, "nodes in a Markov network")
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


def statements_in_doubt(dag: Graph, known: Graph | None) -> Iterator[Statement]:
    """A DAG's own statements, less those that the `known` graph plainly implies. Each is as long as
    the graph, so asking all of them takes quadratic time."""
    order = dag.topological_order()
    settled: Collection[str] = ()
    if known and known.directed and set(known.nodes) == set(dag.nodes):
        place = {node: i for i, node in enumerate(order)}
        if all(place[a] < place[b] for a, b in known.edges):
            settled = {node for node in order if set(known.parents[node]) <= set(dag.parents[node])}
        elif _pattern(known) == _pattern(dag):
            return
    for end, node in enumerate(order):
        if node not in settled and (rest := set(order[:end]).difference(dag.parents[node])):
            yield Statement.of([node], rest, dag.parents[node])


def _pattern(dag: Graph) -> tuple[set[frozenset[str]], set[Edge]]:
    """The skeleton and the compelled arcs, which equivalent DAGs share."""
    return set(map(frozenset, dag.edges)), set(dag.edges) - reversible_arcs(dag)


def margin_statements(dag: Graph, nodes: Collection[str]) -> Iterator[Statement]:
    """Each of these nodes is independent of the earlier ones, given the few that separate it."""
    earlier: set[str] = set()
    for node in (node for node in dag.topological_order() if node in nodes):
        neighbours = moral_neighbours(dag, dag.ancestors([node, *earlier]))
        given = border(neighbours, component(neighbours, [node], earlier))
        if earlier - given:
            yield Statement.of([node], earlier - given, given)
        earlier.add(node)


def testable_statements(graph: Graph) -> Iterator[Statement]:
    """For each pair of measured variables that can be separated, one minimal separation. The
    selected variables are given too, and not listed."""
    whole = None if graph.directed else moral_neighbours(graph)
    for a, b in combinations(in_order(graph.measured), 2):
        if statement := minimal_separation(graph, a, b, whole):
            yield statement


def minimal_separation(
    graph: Graph, a: str, b: str, neighbours: Neighbours | None = None
) -> Statement | None:
    """That next to a, or that next to b if it is smaller. None if the two cannot be separated. A
    Markov network needs its `neighbours`."""
    neighbours = neighbours or moral_neighbours(graph, graph.ancestors([a, b, *graph.selected]))
    blocked = neighbours.keys() - graph.latent - {a, b}
    near_a = component(neighbours, [a], blocked)
    if b in near_a:
        return None
    # The smaller set makes the quicker and the stronger test.
    sets = (
        border(neighbours, component(neighbours, [end], border(neighbours, near) | graph.selected))
        for end, near in ((b, near_a), (a, component(neighbours, [b], blocked)))
    )
    given = min((own - graph.selected for own in sets), key=len)
    return Statement.of([a], [b], given, stable=not graph.directed)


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
            # The statement of the first component follows from those of the others.
            for side in _components(neighbours, set(separator))[1:]:
                rest = neighbours.keys() - side - separator
                yield Statement.of(side, rest, separator, stable=True)


def _components(neighbours: Neighbours, removed: set[str]) -> list[set[str]]:
    parts = []
    placed = set(removed)
    for node in in_order(neighbours):
        if node not in placed:
            parts.append(component(neighbours, [node], removed))
            placed |= parts[-1]
    return parts
