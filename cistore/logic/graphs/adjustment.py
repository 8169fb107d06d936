"""Adjustment sets for the total effect of exposures on outcomes, in a DAG, a CPDAG or a MAG.

A set is valid if every causal path starts with an arc that is surely a plain cause, and the set
holds nothing at or below such a path, and blocks every other path (Perković, Textor, Kalisch and
Maathuis 2018). The minimal ones are minimal separators in a moral graph (van der Zander,
Liśkiewicz and Textor 2019).

Where cases were selected, the covariates are known only among those cases. Adjustment then gives
the effect in everyone only if the selection is also independent of the outcomes, once the causal
paths are cut (Correa, Tian and Bareinboim 2018).
"""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import combinations

from cistore.logic.graphs.equivalence import undirected_start
from cistore.logic.graphs.separation import border, component, find_open_path, moral_neighbours
from cistore.model.graph import Edge, Graph, stand_in
from cistore.model.names import in_order
from cistore.model.spelling import label
from cistore.model.statement import Statement


class Effect:
    """The total effect of the graph's exposures on its outcomes. Its selected variables are always
    given, and no valid set holds a node that is `forbidden`."""

    def __init__(self, dag: Graph) -> None:
        self.dag = dag
        self._causes = dag.exposure
        self._effects = dag.outcome
        uncaused = dag.without([(a, b) for a, b in dag.edges if b in self._causes])
        below = component(uncaused.children, self._causes, ())
        self.on_causal_paths = (below & uncaused.ancestors(self._effects)) - self._causes
        self.forbidden = component(dag.children, self.on_causal_paths, ()) | self._causes
        self.first_arcs = [
            (a, b) for a, b in dag.edges if a in self._causes and b in self.on_causal_paths
        ]
        self._back_doors = dag.without(self.first_arcs)

    @cached_property
    def undirected_start(self) -> Edge | None:
        """An edge with no direction, at the start of what may be a causal path."""
        return undirected_start(self.dag, self._causes, self._effects)

    @cached_property
    def invisible_start(self) -> Edge | None:
        """In a MAG, an arc at the start of a causal path that may hide a common cause."""
        doubtful = self.first_arcs if self.dag.is_mag else []
        return next((arc for arc in doubtful if not _is_visible(self.dag, *arc)), None)

    @cached_property
    def selection_path(self) -> list[str] | None:
        """A path by which the selected cases differ from the others in what bears on an outcome."""
        return self._path(self.dag.selected, ()) if self.dag.selected else None

    def open_path(self, adjusted: Collection[str]) -> list[str] | None:
        """A path from an exposure to an outcome that is not causal, and that the set leaves
        open."""
        return self._path(self._causes, {*adjusted, *self.dag.selected})

    def _path(self, starts: Collection[str], given: Collection[str]) -> list[str] | None:
        separation = Statement(tuple(in_order(starts)), tuple(self._effects), tuple(given))
        return find_open_path(self._back_doors, separation)

    def is_valid(self, adjusted: Collection[str]) -> bool:
        """Whether adjusting for the set gives the total effect."""
        if self.undirected_start or self.invisible_start or self.selection_path:
            return False
        is_allowed = self.forbidden.isdisjoint([*adjusted, *self.dag.selected])
        return is_allowed and not self.open_path(adjusted)

    def best_try(self) -> set[str]:
        """The set that is valid if any is."""
        dag = self.dag
        above = dag.ancestors([*self._causes, *self._effects, *dag.selected, *dag.adjusted])
        return above.intersection(dag.measured) - self.forbidden - self._effects | dag.adjusted

    def minimal_sets(self) -> Iterator[list[str]]:
        """The valid sets that hold the variables marked as adjusted, and can spare no other."""
        dag = self.dag
        candidates = self.best_try()
        if not self.is_valid(candidates):
            return
        fixed = dag.selected | dag.adjusted
        nodes = self._back_doors.ancestors([*self._causes, *self._effects, *fixed])
        moral = moral_neighbours(self._back_doors, nodes)
        neighbours = {node: set(around) - fixed for node, around in moral.items()}
        seen = set()
        # The list grows as it is walked: each separator leads to those just beyond it.
        starts = [set(self._causes)]
        for start in starts:
            near = component(neighbours, start, candidates)
            if near.isdisjoint(self._effects):
                far = component(neighbours, self._effects, border(neighbours, near))
                if (separator := frozenset(border(neighbours, far))) not in seen:
                    seen.add(separator)
                    yield in_order(separator | dag.adjusted)
                    side = component(neighbours, self._causes, separator)
                    starts += [side | {node} for node in in_order(separator)]


def _is_visible(mag: Graph, tail: str, head: str) -> bool:
    """Whether no DAG with this MAG has a hidden cause of both ends (Zhang 2008). That needs a
    node that is not joined to the head, and points at the tail, directly or through colliders that
    are all parents of the head."""
    pointing_at: dict[str, set[str]] = {node: set() for node in mag.nodes}
    spouses: dict[str, set[str]] = {node: set() for node in mag.nodes}
    for a, mark, b in mag.pag:
        pointing_at[b].add(a)
        if mark == "<->":
            pointing_at[a].add(b)
            spouses[a].add(b)
            spouses[b].add(a)
    joined_to_head = {head, *pointing_at[head], *mag.children[head]}
    colliders = component(spouses, [tail], set(mag.nodes).difference(mag.parents[head]))
    return any(pointing_at[node] - joined_to_head for node in colliders)


def flaw_of_mag(mag: Graph) -> str | None:
    """What keeps a graph of arcs and <-> from being ancestral and maximal, if anything does."""
    for a, mark, b in mag.pag:
        if mark == "<->" and (a in mag.ancestors([b]) or b in mag.ancestors([a])):
            return f"one end of {label(a)} <-> {label(b)} lies above the other"
    stand_ins = frozenset(stand_in(*link) for link in mag.pag)
    joined = {frozenset([a, b]) for a, _, b in mag.pag}
    for a, b in combinations([node for node in mag.nodes if node not in stand_ins], 2):
        above = mag.ancestors([a, b]) - stand_ins - {a, b}
        if {a, b} not in joined and find_open_path(mag, Statement((a,), (b,), tuple(above))):
            return f"{label(a)} and {label(b)} are not joined, and no set separates them"
    return None


def with_edge(dag: Graph, a: str, mark: str, b: str) -> Graph:
    """The DAG with one more edge. `mark` is "->", or "<->" for a hidden cause of both."""
    if mark == "->":
        return replace(dag, edges=(*dag.edges, (a, b)))
    cause = stand_in(a, mark, b)
    edges = (*dag.edges, (cause, a), (cause, b))
    return replace(dag, nodes=(*dag.nodes, cause), edges=edges, latent=dag.latent | {cause})
