"""A DAG or a Markov network."""

import heapq
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

from cistore.errors import InputError
from cistore.model.names import in_order, natural_key
from cistore.model.spelling import label

Edge = tuple[str, str]
# An edge as it is drawn, such as ("a", "o->", "b").
Link = tuple[str, str, str]

# The fields of a Graph that mark some of its nodes, named as dagitty names them.
ROLES = ("latent", "selected", "exposure", "outcome", "adjusted")


@dataclass(frozen=True)
class Graph:
    """Edges run from parent to child if `directed`.

    Only a DAG has `latent` nodes, which are never given, and `selected` ones, which always are.
    A DAG may stand for its equivalence class. Then its `reversible` arcs claim no direction, and
    `pag` has the edges as they were drawn, if that was as an ancestral graph: a PAG or a MAG.
    """

    nodes: tuple[str, ...]
    edges: tuple[Edge, ...]
    directed: bool = True
    latent: frozenset[str] = frozenset()
    selected: frozenset[str] = frozenset()
    exposure: frozenset[str] = frozenset()
    outcome: frozenset[str] = frozenset()
    adjusted: frozenset[str] = frozenset()
    reversible: frozenset[Edge] = frozenset()
    pag: tuple[Link, ...] = ()

    @cached_property
    def parents(self) -> dict[str, list[str]]:
        """Each node's parents. In a Markov network, its neighbours are its parents and children
        together."""
        return self._adjacency((child, parent) for parent, child in self.edges)

    @cached_property
    def children(self) -> dict[str, list[str]]:
        return self._adjacency(self.edges)

    @cached_property
    def observed(self) -> tuple[str, ...]:
        """The nodes that are not latent."""
        return tuple(node for node in self.nodes if node not in self.latent)

    @cached_property
    def measured(self) -> tuple[str, ...]:
        """The observed nodes that still vary among the selected cases."""
        return tuple(node for node in self.observed if node not in self.selected)

    @property
    def is_mag(self) -> bool:
        """Whether it was drawn as an ancestral graph with no circle."""
        return bool(self.pag) and not any("o" in mark for _, mark, _ in self.pag)

    def mark(self, parent: str, child: str) -> str:
        """How the edge is written: `->` if it claims a direction, and otherwise `--`."""
        return "->" if self.directed and (parent, child) not in self.reversible else "--"

    def as_drawn(self) -> tuple[list[str], list[Link]]:
        """The nodes and edges of its file, without the nodes that stand in for its edges."""
        causes: dict[str, list[str]] = {}
        for node in self.nodes:
            if node in self.latent and not self.parents[node]:
                ends = in_order(self.children[node])
                if len(ends) == 2 and node == stand_in(ends[0], "<->", ends[1]):
                    causes[node] = ends
        stand_ins = {*causes, *(stand_in(*link) for link in self.pag)}
        links = [(a, self.mark(a, b), b) for a, b in self.edges if a not in causes]
        links += [(a, "<->", b) for a, b in causes.values()]
        return [node for node in self.nodes if node not in stand_ins], list(self.pag) or links

    def roles_of(self, node: str) -> list[str]:
        """Those of the ROLES that the node has."""
        return [role for role in ROLES if node in getattr(self, role)]

    @property
    def roles(self) -> dict[str, list[str]]:
        """The roles of each node that has any."""
        return {node: roles for node in self.nodes if (roles := self.roles_of(node))}

    def with_roles(self, roles: Mapping[str, Collection[str]]) -> "Graph":
        """The graph in which each node has the roles listed for it, and no others."""
        marked: dict[str, Any] = {
            role: frozenset(node for node in self.nodes if role in roles.get(node, ()))
            for role in ROLES
        }
        return replace(self, **marked)

    def without(self, edges: Collection[Edge]) -> "Graph":
        """The graph with these edges removed. Every node stays."""
        cut = set(edges)
        if not cut:
            return self
        return replace(self, edges=tuple(edge for edge in self.edges if edge not in cut))

    def among(self, nodes: Collection[str]) -> "Graph":
        """These nodes, with the edges between them."""
        kept = tuple(node for node in self.nodes if node in nodes)
        edges = tuple((a, b) for a, b in self.edges if a in nodes and b in nodes)
        pag = tuple((a, mark, b) for a, mark, b in self.pag if a in nodes and b in nodes)
        part = replace(self, nodes=kept, edges=edges, pag=pag)
        return part.with_roles(self.roles)

    def _adjacency(self, pairs: Iterable[Edge]) -> dict[str, list[str]]:
        adjacent: dict[str, list[str]] = {node: [] for node in self.nodes}
        for node, other in pairs:
            adjacent[node].append(other)
        return adjacent

    def ancestors(self, nodes: Iterable[str]) -> set[str]:
        """The nodes and all that lie above them."""
        reached = set(nodes)
        waiting = list(reached)
        while waiting:
            above = set(self.parents[waiting.pop()]) - reached
            reached |= above
            waiting += above
        return reached

    def topological_order(self, lines: Mapping[Edge, int | None] | None = None) -> list[str]:
        """Parents before children, and otherwise by name. `lines` places the error for a cycle."""
        order, unplaced = self._placed()
        if unplaced:
            raise self._cycle_error(unplaced, lines or {})
        return order

    @property
    def has_cycle(self) -> bool:
        return bool(self._placed()[1])

    def _placed(self) -> tuple[list[str], dict[str, int]]:
        """The nodes in order, and how many parents each of the others still awaits."""
        unplaced = {node: len(parents) for node, parents in self.parents.items()}
        ready = sorted(natural_key(node) for node, count in unplaced.items() if not count)
        order = []
        while ready:
            _, node = heapq.heappop(ready)
            order.append(node)
            del unplaced[node]
            for child in self.children[node]:
                unplaced[child] -= 1
                if not unplaced[child]:
                    heapq.heappush(ready, natural_key(child))
        return order, unplaced

    def _cycle_error(
        self, unplaced: Mapping[str, int], lines: Mapping[Edge, int | None]
    ) -> InputError:
        node = next(iter(unplaced))
        trail: dict[str, int] = {}
        while node not in trail:
            trail[node] = len(trail)
            node = next(parent for parent in self.parents[node] if parent in unplaced)
        cycle = [node, *reversed(list(trail)[trail[node] :])]
        # The arc that comes last in the file is the one to blame.
        closing = max(pairwise(cycle), key=lambda edge: lines.get(edge) or 0)
        return InputError(
            f"the arc {label(closing[0])} -> {label(closing[1])} closes a cycle: "
            f"{' -> '.join(map(label, cycle))}. Remove or reverse one of these arcs.",
            lines.get(closing),
        )


def stand_in(left: str, mark: str, right: str) -> str:
    """The name of the node that stands in for an edge, such as the hidden cause in a <-> b."""
    return f"{label(left)}{mark}{label(right)}"


def canonical_link(link: Link) -> Link:
    """An edge that reads the same from both ends has them in order."""
    left, mark, right = link
    if mark in ("--", "<->", "o-o"):
        left, right = in_order([left, right])
    return left, mark, right


def link_text(link: Link) -> str:
    """As it is written, such as `a -> b`."""
    left, mark, right = link
    return f"{label(left)} {mark} {label(right)}"
