"""Adjustment sets for the total effect of exposures on outcomes.

A set is valid if it holds nothing at or below a proper causal path, and blocks every other path
(Perković, Textor, Kalisch and Maathuis 2018). The minimal ones are minimal separators in a moral
graph (van der Zander, Liśkiewicz and Textor 2019).
"""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cached_property

from cistore.logic.graphs.separation import border, component, find_open_path, moral_neighbours
from cistore.model.graph import Graph, stand_in
from cistore.model.names import in_order
from cistore.model.statement import Statement


class Effect:
    """That of the DAG's exposures on its outcomes. Its selected variables are always given."""

    def __init__(self, dag: Graph) -> None:
        self.dag, self._causes, self._effects = dag, dag.exposure, dag.outcome
        self._uncaused = dag.without([arc for arc in dag.edges if arc[1] in self._causes])
        below = component(self._uncaused.children, self._causes, ())
        on_paths = (below & self._uncaused.ancestors(self._effects)) - self._causes
        self.forbidden = component(dag.children, on_paths, ()) | self._causes
        first = [(a, b) for a, b in dag.edges if a in self._causes and b in on_paths]
        self._back_doors = dag.without(first)

    def open_path(self, adjusted: Collection[str]) -> list[str] | None:
        """One from an exposure to an outcome that is not causal."""
        given = {*adjusted, *self.dag.selected}
        return self._path(self._back_doors, self._causes, given)

    @cached_property
    def selection_path(self) -> list[str] | None:
        """One by which the selection bears on an outcome, once the exposures are set. The selected
        cases then have an effect of their own (Correa and Bareinboim 2017)."""
        selected = self.dag.selected
        return self._path(self._uncaused, selected, self._causes) if selected else None

    def _path(
        self, dag: Graph, starts: Collection[str], given: Collection[str]
    ) -> list[str] | None:
        return find_open_path(
            dag, Statement(tuple(in_order(starts)), tuple(self._effects), tuple(given))
        )

    def is_valid(self, adjusted: Collection[str]) -> bool:
        is_allowed = self.forbidden.isdisjoint([*adjusted, *self.dag.selected])
        return is_allowed and not self.selection_path and not self.open_path(adjusted)

    def best_try(self) -> set[str]:
        """The set that is valid if any is."""
        dag = self.dag
        above = dag.ancestors([*self._causes, *self._effects, *dag.selected, *dag.adjusted])
        return above.intersection(dag.measured) - self.forbidden - self._effects | dag.adjusted

    def minimal_sets(self) -> Iterator[list[str]]:
        """Each holds the variables that the DAG marks as adjusted."""
        dag, free = self.dag, self.best_try()
        if not self.is_valid(free):
            return
        fixed = dag.selected | dag.adjusted
        nodes = self._back_doors.ancestors([*self._causes, *self._effects, *fixed])
        moral = moral_neighbours(self._back_doors, nodes)
        neighbours = {node: set(around) - fixed for node, around in moral.items()}
        starts, seen = [set(self._causes)], set()
        for start in starts:
            near = component(neighbours, start, free)
            if near.isdisjoint(self._effects):
                far = component(neighbours, self._effects, border(neighbours, near))
                if (separator := frozenset(border(neighbours, far))) not in seen:
                    seen.add(separator)
                    yield in_order(separator | dag.adjusted)
                    side = component(neighbours, self._causes, separator)
                    starts += [side | {node} for node in in_order(separator)]


def with_edge(dag: Graph, a: str, mark: str, b: str) -> Graph:
    """`mark` is "->", or "<->" for a hidden cause of both."""
    if mark == "->":
        return replace(dag, edges=(*dag.edges, (a, b)))
    cause = stand_in(a, mark, b)
    edges = (*dag.edges, (cause, a), (cause, b))
    return replace(dag, nodes=(*dag.nodes, cause), edges=edges, latent=dag.latent | {cause})
