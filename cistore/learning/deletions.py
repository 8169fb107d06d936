"""Arcs that only seem needed, because the DAG has the wrong ones of its open directions.

Where a -> b -> c is true, the order a, c, b needs an arc from a to c too. In an equivalent DAG that
arc is tested given b, and goes. This is the backward phase of Chickering's (2002) greedy search.
"""

from collections.abc import Iterator
from itertools import combinations, islice
from typing import NamedTuple

from cistore.logic.graphs.equivalence import oriented, reversible_arcs
from cistore.logic.graphs.separation import component
from cistore.model.graph import Edge, Graph
from cistore.model.knowledge import Knowledge
from cistore.model.names import in_order

# That is every set of four common neighbours, and of more the smallest sets.
_MOST_SETS_AN_ARC = 16


class Deletion(NamedTuple):
    """Of an arc, from an equivalent DAG in which the child has these `others` as its parents."""

    parent: str
    child: str
    others: frozenset[str]


class Deletions:
    """Those that a DAG's equivalents offer, of the arcs in a triangle. Any other arc has the same
    test in all of them."""

    def __init__(self, dag: Graph, knowledge: Knowledge) -> None:
        self._dag, self._knowledge = dag, knowledge
        self._open = reversible_arcs(dag, knowledge.settles)
        self._joined = {v: {*dag.parents[v], *dag.children[v]} for v in dag.nodes}
        self._loose = {
            v: [u for u in in_order(joined) if (u, v) in self._open or (v, u) in self._open]
            for v, joined in self._joined.items()
        }

    def __iter__(self) -> Iterator[Deletion]:
        for child, loose in self._loose.items():
            sure = frozenset(self._dag.parents[child]).difference(loose)
            for parent in [*in_order(sure), *loose]:
                common = [v for v in loose if v in self._joined[parent]]
                if common and (parent, child) not in self._knowledge.required:
                    sizes = range(len(common) + 1)
                    sets = (own for size in sizes for own in combinations(common, size))
                    for own in filter(self._is_clique, islice(sets, _MOST_SETS_AN_ARC)):
                        yield Deletion(parent, child, sure.union(own) - {parent})

    def _is_clique(self, nodes: tuple[str, ...]) -> bool:
        return all(b in self._joined[a] for a, b in combinations(nodes, 2))

    def after(self, deletion: Deletion) -> Graph | None:
        """The DAG that is left, or None if known directions allow no such equivalent. Open arcs
        that are not connected with the child keep their direction."""
        parent, child, others = deletion
        near = component(self._loose, [child], set())
        turned = [(a, b) for a, b in self._dag.edges if (a, b) in self._open and a in near]
        arcs = [arc for arc in self._dag.edges if arc not in turned]
        arcs += [(v, child) if v in {parent, *others} else (child, v) for v in self._loose[child]]
        new, stuck = oriented(arcs, [arc for arc in turned if child not in arc])
        equivalent = Graph(self._dag.nodes, (*arcs, *new))
        if stuck or _colliders(equivalent) != _colliders(self._dag) or equivalent.has_cycle:
            return None
        return equivalent.without([(parent, child)])


def _colliders(dag: Graph) -> set[tuple[Edge, str]]:
    return {
        ((a, b), child)
        for child, parents in dag.parents.items()
        for a, b in combinations(in_order(parents), 2)
        if a not in dag.parents[b] and b not in dag.parents[a]
    }
