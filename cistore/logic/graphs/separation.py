"""Separation in DAGs and Markov networks.

A set separates two others in a Markov network if every path between them passes through it. In a
DAG it d-separates them if no path between them is open. A path is open if each of its colliders is
given or lies above a given node, and none of its other nodes is given.

A DAG's statements imply exactly its d-separations. One is stable exactly when it is a separation
in the moral graph, and every separation of a Markov network is stable (Theorem 19 of Niepert, Van
Gucht and Gyssens).
"""

from collections import deque
from collections.abc import Collection, Iterable, Mapping
from typing import TypeVar

from cistore.model.graph import Graph
from cistore.model.names import in_order
from cistore.model.statement import Statement

Neighbours = Mapping[str, Collection[str]]
Node = TypeVar("Node")


def moral_neighbours(graph: Graph, nodes: Collection[str] | None = None) -> Neighbours:
    """The moral graph of an ancestral set. By default, of all that is or causes an observed node:
    parents are married only through a child that can be observed."""
    if not graph.directed:
        return {node: {*graph.parents[node], *graph.children[node]} for node in graph.nodes}
    ancestral = graph.ancestors(graph.observed) if nodes is None else nodes
    neighbours: dict[str, set[str]] = {node: set() for node in ancestral}
    for child in ancestral:
        family = {child, *graph.parents[child]}
        for member in family:
            neighbours[member] |= family
    return {node: adjacent - {node} for node, adjacent in neighbours.items()}


def component(neighbours: Neighbours, start: Iterable[str], blocked: Collection[str]) -> set[str]:
    """The nodes that `start` reaches without entering `blocked`."""
    reached = set(start)
    waiting = list(reached)
    while waiting:
        for other in neighbours[waiting.pop()]:
            if other not in reached and other not in blocked:
                reached.add(other)
                waiting.append(other)
    return reached


def border(neighbours: Neighbours, nodes: set[str]) -> set[str]:
    """The nodes outside the set that have a neighbour in it."""
    return {other for node in nodes for other in neighbours[node]} - nodes


def find_undirected_path(neighbours: Neighbours, statement: Statement) -> list[str] | None:
    """A shortest path between the sides that avoids the conditioning set."""
    previous: dict[str, str | None] = dict.fromkeys([*statement.a, *statement.given])
    targets = set(statement.b)
    waiting = deque(statement.a)
    while waiting:
        node = waiting.popleft()
        if node in targets:
            return _trail(previous, node)
        for other in in_order(set(neighbours[node]) - previous.keys()):
            previous[other] = node
            waiting.append(other)
    return None


def find_open_path(dag: Graph, statement: Statement) -> list[str] | None:
    """A shortest d-connecting path between the sides, or None if they are d-separated."""
    given = set(statement.given)
    targets = set(statement.b)
    opening = dag.ancestors(given)
    # A visit is a node, and whether the path came down an arc into it.
    previous: dict[tuple[str, bool], tuple[str, bool] | None]
    previous = {(node, False): None for node in statement.a}
    waiting = deque(previous)
    while waiting:
        visit = waiting.popleft()
        node, came_down = visit
        if node in targets:
            return [name for name, _ in _trail(previous, visit)]
        onward = [] if node in given else [(child, True) for child in dag.children[node]]
        # To come down and go up again makes the node a collider.
        may_go_up = (node in opening) if came_down else (node not in given)
        if may_go_up:
            onward += [(parent, False) for parent in dag.parents[node]]
        for step in onward:
            if step not in previous:
                previous[step] = visit
                waiting.append(step)
    return None


def connected_to(dag: Graph, sources: Iterable[str], given: Collection[str]) -> set[str]:
    """The nodes that some d-connecting path reaches, by Shachter's (1998) Bayes ball."""
    parents, children = dag.parents, dag.children
    up, down = set(sources), set[str]()
    rising, falling = set(up), set[str]()
    while rising or falling:
        turning = [*rising.difference(given), *falling.intersection(given)]
        passing = (rising | falling).difference(given)
        rising = {parent for node in turning for parent in parents[node]} - up
        falling = {child for node in passing for child in children[node]} - down
        up |= rising
        down |= falling
    return up | down


def find_stable_failure(dag: Graph, statement: Statement) -> tuple[Statement, list[str]] | None:
    """The statement with enough more observed that a path opens, and that path."""
    mentioned = dag.ancestors([*dag.observed, *statement.variables])
    moral_path = find_undirected_path(moral_neighbours(dag, mentioned), statement)
    if moral_path is None:
        return None
    if path := find_open_path(dag, statement):
        return statement.as_ordinary(), path
    # Observing all that is off a shortest moral path opens it, and little of that is needed.
    spare = set(dag.observed) - {*moral_path, *statement.a, *statement.b}
    everything = Statement.of(statement.a, statement.b, spare.union(statement.given))
    path = find_open_path(dag, everything)
    assert path is not None
    openers = [descent(dag, node, everything.given)[-1] for node in colliders(dag, path)]
    return Statement.of(statement.a, statement.b, [*statement.given, *openers]), path


def colliders(dag: Graph, path: list[str]) -> list[str]:
    """The nodes of the path at which two of its arcs meet head to head."""
    return [
        node
        for before, node, after in zip(path, path[1:], path[2:], strict=False)
        if before in dag.parents[node] and after in dag.parents[node]
    ]


def descent(dag: Graph, node: str, targets: Collection[str]) -> list[str]:
    """A shortest directed path from a node to one of the targets, which must lie below it."""
    previous: dict[str, str | None] = {node: None}
    waiting = deque([node])
    while (node := waiting.popleft()) not in targets:
        for child in dag.children[node]:
            if child not in previous:
                previous[child] = node
                waiting.append(child)
    return _trail(previous, node)


def _trail(previous: Mapping[Node, Node | None], end: Node) -> list[Node]:
    trail = [end]
    while (before := previous[trail[-1]]) is not None:
        trail.append(before)
    return trail[::-1]


def as_markov_network(graph: Graph) -> Graph:
    """The graph of the stable separations among the observed nodes."""
    neighbours = moral_neighbours(graph)
    observed = set(graph.observed)
    edges = []
    for node in graph.measured:
        adjacent = border(neighbours, component(neighbours, [node], observed)) - graph.selected
        edges += [(node, other) for other in in_order(adjacent) if node < other]
    return Graph(graph.measured, tuple(edges), directed=False)


def neighbourhood(graph: Graph, node: str) -> Graph:
    """A node's Markov blanket, with the edges among its members."""
    return graph.among({node, *moral_neighbours(graph, graph.nodes)[node]})
