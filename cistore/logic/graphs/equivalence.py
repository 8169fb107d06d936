"""Equivalence classes of DAGs: the directions that all members share, and a member of a class.

DAGs are equivalent if they have the same d-separations. That is so when they join the same pairs,
and have the same colliders between nodes that are not joined. The shared directions follow by the
rules of Meek (1995), and a member is found as by Dor and Tarsi (1992).
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping

from cistore.model.graph import Edge, Graph
from cistore.model.names import in_order


def reversible_arcs(
    dag: Graph, is_known: Callable[[str, str], bool] | None = None
) -> frozenset[Edge]:
    """The arcs that some equivalent DAG reverses, among those that keep the known directions.

    `is_known(parent, child)` says whether an arc's direction is known.
    Colliders and known arcs are fixed, and Meek's (1995) four rules then fix all that must be.
    """
    parents = {node: set(above) for node, above in dag.parents.items()}
    adjacent = {node: parents[node] | set(dag.children[node]) for node in dag.nodes}
    into: dict[str, set[str]] = {node: set() for node in dag.nodes}
    for a, b in dag.edges:
        if parents[b] - adjacent[a] - {a} or (is_known and is_known(a, b)):
            into[b].add(a)

    def is_forced(a: str, b: str) -> bool:
        """Whether b -> a would make a new collider or a cycle."""
        # Rule 1: c -> a, where c and b are not joined.
        if into[a] - adjacent[b]:
            return True
        # Rule 2: a -> c -> b.
        if any(a in into[c] for c in into[b]):
            return True
        # Rule 3: a -- c -> b and a -- d -> b, where c and d are not joined.
        sides = (into[b] & adjacent[a]) - into[a]
        if any(sides - adjacent[c] - {c} for c in sides):
            return True
        # Rule 4: d -> c -> b, where a is joined to both, and d and b are not joined.
        return any((into[c] & adjacent[a]) - adjacent[b] - {b} for c in into[b] & adjacent[a])

    place = {node: i for i, node in enumerate(dag.topological_order())}
    # In this order a direction passes down a whole chain in one sweep.
    free = [(a, b) for a, b in dag.edges if a not in into[b]]
    free.sort(key=lambda arc: place[arc[1]])
    while True:
        still_free = []
        for a, b in free:
            if is_forced(a, b):
                into[b].add(a)
            else:
                still_free.append((a, b))
        if len(still_free) == len(free):
            return frozenset(free)
        free = still_free


def undirected_start(graph: Graph, done: Collection[str], seen: Collection[str]) -> Edge | None:
    """The first edge of a path from a variable that is set (`done`) to one that is `seen`, if the
    path may be causal and starts with no direction. Unless there is one, every DAG of the class
    gives an intervention the same effect (Perković 2020)."""
    backward = [(b, a) for a, b in graph.reversible]
    onward = _adjacency([*graph.edges, *backward])
    adjacent = _both_ways(graph.edges)

    def leads_to_seen(first: str, avoided: set[str]) -> bool:
        # Only a path with no shortcut is sure to run forward in some DAG of the class.
        steps = {(first, first)}
        waiting = [(first, first)]
        while waiting:
            previous, node = waiting.pop()
            if node in seen:
                return True
            shortcuts = set() if previous == node else adjacent[previous] | {previous}
            new = {(node, other) for other in onward[node] - avoided - shortcuts} - steps
            waiting += new
            steps |= new
        return False

    for start, first in sorted([*graph.reversible, *backward]):
        if start in done and first not in done:
            sure_parents = adjacent[start] - onward[start]
            if leads_to_seen(first, {*done, *sure_parents}):
                return start, first
    return None


def oriented(
    arcs: Collection[Edge], undirected: Collection[Edge], bidirected: Collection[Edge] = ()
) -> tuple[list[Edge], list[Edge]]:
    """The undirected edges as arcs that make no cycle and no new collider (Dor and Tarsi 1992),
    and those that are left over if that is impossible."""
    parents = _adjacency((b, a) for a, b in arcs)
    children = _adjacency(arcs)
    loose = _both_ways(undirected)
    spouses = _both_ways(bidirected)
    adjacent = _both_ways([*arcs, *undirected, *bidirected])
    new_arcs: list[Edge] = []
    waiting = in_order(adjacent)
    placed = set()
    while waiting:
        node = waiting.pop()
        around = parents[node] | spouses[node] | loose[node]
        if node in placed or children[node]:
            continue
        if any(around - adjacent[other] - {other} for other in loose[node]):
            continue
        placed.add(node)
        new_arcs += [(other, node) for other in in_order(loose[node])]
        for other in parents[node] | loose[node]:
            children[other].discard(node)
            loose[other].discard(node)
        waiting += in_order(parents[node] | loose[node])
    stuck = [(a, b) for a, b in undirected if a not in placed and b not in placed]
    # An edge at a node with no child left is one that could not be placed, and not one above it.
    return new_arcs, sorted(stuck, key=lambda edge: all(children[end] for end in edge))


def _adjacency(pairs: Iterable[Edge]) -> Mapping[str, set[str]]:
    adjacent = defaultdict(set)
    for node, other in pairs:
        adjacent[node].add(other)
    return adjacent


def _both_ways(edges: Collection[Edge]) -> Mapping[str, set[str]]:
    return _adjacency([*edges, *((b, a) for a, b in edges)])
