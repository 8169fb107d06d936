"""Assembles a graph from what a reader finds, and refuses what is no DAG or Markov network."""

from collections import defaultdict

from cistore.errors import InputError
from cistore.model import limits
from cistore.model.graph import Edge, Graph
from cistore.model.names import clean, in_order
from cistore.model.spelling import label

_HIDDEN_CAUSE = "<->"


class GraphBuilder:
    def __init__(self) -> None:
        self._nodes: dict[str, None] = {}
        self._roles: defaultdict[str, set[str]] = defaultdict(set)
        self._arcs: dict[Edge, int] = {}
        self._undirected: dict[Edge, int] = {}

    def add_node(self, name: str, *roles: str) -> str:
        name = clean(name)
        self._nodes[name] = None
        self._roles[name].update(roles)
        if self._roles[name] >= {"latent", "selected"}:
            # The cases were selected on it, whether or not it was written down.
            self._roles[name].remove("latent")
        limits.require_at_most(len(self._nodes), limits.VARIABLES, "variables")
        return name

    def add_edge(self, left: str, mark: str, right: str, line: int) -> None:
        """`mark` is "->", "<-", "<->" or "--", or has an "o" for a circle at either end."""
        left, right = self.add_node(left), self.add_node(right)
        shown = f"{label(left)} {mark} {label(right)}"
        if left == right:
            raise InputError(f"the edge {shown} joins a node to itself. Remove it.", line)
        first, second = in_order([left, right])
        if mark == "--":
            self._undirected.setdefault((first, second), line)
        elif mark in ("->", "<-"):
            self._arcs.setdefault((left, right) if mark == "->" else (right, left), line)
        elif mark == _HIDDEN_CAUSE:
            cause = self.add_node(f"{label(first)}{_HIDDEN_CAUSE}{label(second)}", "latent")
            self._arcs.update({(cause, first): line, (cause, second): line})
        else:
            raise InputError(f"the edge {shown} belongs to a PAG, which is not read.", line)
        limits.require_at_most(len(self._arcs) + len(self._undirected), limits.GRAPH_EDGES, "edges")

    def graph(self, *, directed_if_empty: bool = True) -> Graph:
        dag = Graph(tuple(self._nodes), tuple(self._arcs)).with_roles(self._roles)
        if not dag.measured:
            raise InputError("the graph has no observed nodes.")
        needs_arcs = bool(dag.edges or dag.latent or dag.selected)
        if self._undirected and needs_arcs:
            (left, right), line = next(iter(self._undirected.items()))
            raise InputError(
                f"the edge {label(left)} -- {label(right)} is undirected, in a graph with arcs or "
                "with latent or selected nodes, such as a CPDAG. Orient the undirected edges.",
                line,
            )
        if self._undirected or not (needs_arcs or directed_if_empty):
            return Graph(dag.nodes, tuple(self._undirected), False).with_roles(self._roles)
        dag.topological_order(self._arcs)
        return dag


def hidden_causes(graph: Graph) -> dict[str, list[str]]:
    """The latent nodes that stand for a `<->` edge, each with the ends of its edge."""
    return {
        node: ends
        for node in graph.nodes
        if node in graph.latent and not graph.parents[node]
        if len(ends := in_order(graph.children[node])) == 2
        if node == _HIDDEN_CAUSE.join(map(label, ends))
    }
