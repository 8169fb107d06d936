"""Assembles a graph from what a reader finds. A CPDAG, MAG or PAG gets a DAG to stand for it."""

from collections import defaultdict
from dataclasses import replace

from cistore.errors import InputError
from cistore.logic.graphs.equivalence import oriented, reversible_arcs
from cistore.model import limits
from cistore.model.graph import Edge, Graph, Link, link_text, stand_in
from cistore.model.names import clean, in_order

_HIDDEN_CAUSE = "<->"
# In an ancestral graph, this edge stands for a common effect on which the cases were selected.
_HIDDEN_EFFECT = "--"
_MIRRORED = {"<-": "->", "<-o": "o->", "o--": "--o"}
# In one member of a PAG's class, each of these is an arc (Zhang 2008).
_ARCS = ("->", "o->", "--o")


class GraphBuilder:
    """Collects nodes and marked edges in any order. Each `line` is an edge's place, for errors."""

    def __init__(self) -> None:
        self._nodes: dict[str, None] = {}
        self._roles: defaultdict[str, set[str]] = defaultdict(set)
        self._links: dict[Link, int] = {}

    def add_node(self, name: str, *roles: str) -> str:
        """Add the node, or more roles to it, and give its name as it is kept."""
        name = clean(name)
        self._nodes[name] = None
        self._roles[name].update(roles)
        if self._roles[name] >= {"latent", "selected"}:
            # The cases were selected on it, whether or not it was written down.
            self._roles[name].remove("latent")
        limits.require_at_most(len(self._nodes), limits.VARIABLES, "variables")
        return name

    def add_edge(self, left: str, mark: str, right: str, line: int) -> None:
        """Add the edge and its ends. `mark` is "->", "<-", "<->" or "--", or has an "o" for a
        circle at either end."""
        left, right = self.add_node(left), self.add_node(right)
        if left == right:
            shown = link_text((left, mark, right))
            raise InputError(f"the edge {shown} joins a node to itself. Remove it.", line)
        if mark in _MIRRORED:
            left, mark, right = right, _MIRRORED[mark], left
        elif mark not in _ARCS:
            left, right = in_order([left, right])
        if mark == _HIDDEN_CAUSE:
            self.add_node(stand_in(left, mark, right), "latent")
        self._links.setdefault((left, mark, right), line)
        limits.require_at_most(len(self._links), limits.GRAPH_EDGES, "edges")

    def graph(self, *, directed_if_empty: bool = True, ancestral: bool = False) -> Graph:
        """A Markov network if no edge has a direction and all nodes are measured, and otherwise a
        DAG. In an `ancestral` graph, as in any with a circle, `--` is a sign of selection."""
        nodes = Graph(tuple(self._nodes), ()).with_roles(self._roles)
        if not nodes.measured:
            raise InputError("the graph has no observed nodes.")
        marks = {mark for _, mark, _ in self._links}
        is_undirected = marks == {"--"} if marks else not directed_if_empty
        if is_undirected and not ancestral and nodes.measured == nodes.nodes:
            # Where some DAG extends these edges, it has the same independences.
            return replace(nodes, edges=tuple(self._edges("--")), directed=False)
        return self.dag(is_pag=ancestral or any("o" in mark for mark in marks))

    def _edges(self, *marks: str) -> dict[Edge, int]:
        return {(a, b): line for (a, mark, b), line in self._links.items() if mark in marks}

    def dag(self, is_pag: bool = False) -> Graph:
        """One that has the edges, even if none has a direction."""
        arcs = self._edges(*_ARCS)
        spouses = self._edges(_HIDDEN_CAUSE)
        loose_mark = "o-o" if is_pag else "--"
        loose = self._edges(loose_mark)
        Graph(tuple(self._nodes), tuple(arcs)).topological_order(arcs)  # Refuses a cycle.
        clashing = [(a, b) for a, b in loose if (a, b) in arcs or (b, a) in arcs]
        chosen, stuck = oriented(arcs, loose, spouses) if loose else ([], [])
        if clashing or stuck:
            if clashing:
                a, b = clashing[0]
                why = "is an arc too"
            else:
                a, b = stuck[0]
                why = "cannot be oriented without a new collider or a cycle"
            raise InputError(
                f"the edge {link_text((a, loose_mark, b))} {why}, so no DAG fits this "
                f"{'PAG' if is_pag else 'CPDAG'}. Orient it.",
                loose[a, b],
            )
        edges = [*arcs, *chosen]
        for a, b in spouses:
            edges += [(stand_in(a, _HIDDEN_CAUSE, b), end) for end in (a, b)]
        if is_pag:
            for a, b in self._edges(_HIDDEN_EFFECT):
                effect = self.add_node(stand_in(a, _HIDDEN_EFFECT, b), "selected")
                edges += [(a, effect), (b, effect)]
        dag = Graph(tuple(self._nodes), tuple(edges)).with_roles(self._roles)
        if is_pag:
            reversible = frozenset([*chosen, *self._edges("o->")])
            return replace(dag, reversible=reversible, pag=tuple(self._links))
        if not loose:
            return dag
        reversible = reversible_arcs(dag, is_known=lambda parent, child: (parent, child) in arcs)
        return replace(dag, reversible=reversible & set(chosen))
