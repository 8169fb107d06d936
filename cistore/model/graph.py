"""A DAG or a Markov network."""

import heapq
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from cistore.errors import InputError
from cistore.model.names import label, natural_key

Edge = tuple[str, str]


@dataclass(frozen=True)
class Graph:
    """Edges run from parent to child if `directed`. Only a DAG has latent nodes."""

    nodes: tuple[str, ...]
    edges: tuple[Edge, ...]
    directed: bool = True
    latent: frozenset[str] = frozenset()

    @cached_property
    def parents(self) -> dict[str, list[str]]:
        return self._adjacency((child, parent) for parent, child in self.edges)

    @cached_property
    def children(self) -> dict[str, list[str]]:
        return self._adjacency(self.edges)

    @cached_property
    def observed(self) -> tuple[str, ...]:
        return tuple(node for node in self.nodes if node not in self.latent)

    def _adjacency(self, pairs: Iterable[Edge]) -> dict[str, list[str]]:
        adjacent: dict[str, list[str]] = {node: [] for node in self.nodes}
        for node, other in pairs:
            adjacent[node].append(other)
        return adjacent

    def ancestors(self, nodes: Iterable[str]) -> set[str]:
        """The nodes and all that lie above them."""
        found = set(nodes)
        waiting = list(found)
        while waiting:
            above = set(self.parents[waiting.pop()]) - found
            found |= above
            waiting += above
        return found

    def topological_order(self, lines: Mapping[Edge, int | None] | None = None) -> list[str]:
        """Parents before children, and otherwise by name. `lines` places the error for a cycle."""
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
        if unplaced:
            raise self._cycle_error(unplaced, lines or {})
        return order

    def _cycle_error(
        self, unplaced: Mapping[str, int], lines: Mapping[Edge, int | None]
    ) -> InputError:
        node = next(iter(unplaced))
        trail: dict[str, int] = {}
        while node not in trail:
            trail[node] = len(trail)
            node = next(parent for parent in self.parents[node] if parent in unplaced)
        cycle = [node, *reversed(list(trail)[trail[node] :])]
        closing = max(pairwise(cycle), key=lambda edge: lines.get(edge) or 0)
        return InputError(
            f"the arc {label(closing[0])} -> {label(closing[1])} closes a cycle: "
            f"{' -> '.join(map(label, cycle))}. Remove or reverse one of these arcs.",
            lines.get(closing),
        )
