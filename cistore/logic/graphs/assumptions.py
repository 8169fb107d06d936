"""The edges whose absence an adjustment set rests on, and the statement that tests each."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import combinations, permutations

from cistore.logic.graphs.adjustment import Effect, with_edge
from cistore.logic.graphs.separation import find_open_path
from cistore.logic.graphs.statements import ancestral_pair_statements, testable_statements
from cistore.model.graph import Graph, Link, stand_in
from cistore.model.statement import Statement
from cistore.progress import tracked


def edges_that_matter(
    dag: Graph, nodes: Sequence[str], adjusted: Collection[str]
) -> Iterator[Link]:
    """The absent arcs and hidden causes among the nodes that would each make the set invalid."""
    # An arc into any other node can lie on no open path.
    above = dag.ancestors([*dag.exposure, *dag.outcome, *dag.selected, *adjusted])
    ancestors = {node: dag.ancestors([node]) for node in nodes}
    absent = [
        (a, "->", b)
        for a, b in permutations(nodes, 2)
        if b in above and b not in ancestors[a] and a not in dag.parents[b]
    ]
    absent += [
        (a, "<->", b)
        for a, b in combinations(nodes, 2)
        if {a, b} <= above and stand_in(a, "<->", b) not in dag.latent
    ]
    for link in tracked("Trying absent edges", absent):
        if not Effect(with_edge(dag, *link)).is_valid(adjusted):
            yield link


class EdgeWitness:
    """Finds an independence among the measured variables that one more edge would break."""

    def __init__(self, dag: Graph) -> None:
        self._dag = dag
        shortest = sorted(testable_statements(dag), key=lambda statement: len(statement.given))
        self._of_pair = {frozenset(statement.a + statement.b): statement for statement in shortest}
        # If an edge breaks none of those given all ancestors, it breaks none at all.
        self._others = list(dict.fromkeys([*shortest, *ancestral_pair_statements(dag)]))

    def statement_for(self, link: Link) -> Statement | None:
        """One that the edge breaks: if possible, that which separates its two ends."""
        a, _, b = link
        if of_its_ends := self._of_pair.get(frozenset([a, b])):
            return of_its_ends
        larger = with_edge(self._dag, *link)
        selected = tuple(self._dag.selected)
        for statement in self._others:
            if find_open_path(larger, replace(statement, given=statement.given + selected)):
                return statement
        return None
