"""The stable statements that a structure implies, and the statements that are then left over."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from cistore.logic.graphs.separation import as_markov_network
from cistore.logic.graphs.statements import minimal_separation
from cistore.logic.premises import Premises
from cistore.logic.pruning import find_redundant
from cistore.logic.reasoner import decide
from cistore.model.graph import Graph
from cistore.model.names import in_order
from cistore.model.results import Closure
from cistore.model.statement import Statement
from cistore.model.table import StatementTable
from cistore.model.verdict import Answer
from cistore.progress import Deadline, tracked

# Up to so many variables, all that follows is listed, which takes a few seconds.
_MOST_FOR_CLOSURE = 8
_SECONDS_A_STATEMENT = 1


class StablePart(NamedTuple):
    """A Markov network if there was a graph, and further `statements`. If it `is_whole`, they
    imply every stable statement without states that the structure does."""

    graph: Graph | None
    statements: list[Statement]
    left_over: list[Statement]
    is_whole: bool


def stable_part(
    premises: Premises,
    csis: Sequence[Statement],
    has_tables_csis: bool,
    closure: Callable[[], Closure],
) -> StablePart:
    """`closure` gives all that the structure implies, and is called only if that is small."""
    graph, names = premises.graph, in_order(premises.observable)
    markov = as_markov_network(graph) if graph else None
    measured = [
        Statement.of(own.a, own.b, set(own.given) - premises.selected, stable=own.stable)
        for own in premises.table
        if premises.hidden.isdisjoint(own.variables) and premises.selected.issubset(own.given)
    ]
    stable = [own for own in measured if own.stable]
    ordinary = [own for own in measured if not own.stable]
    is_only_graph = graph is not None and not len(premises.table)
    is_whole = (premises.all_stable or is_only_graph) and not (csis or has_tables_csis)
    if not is_whole and len(names) <= _MOST_FOR_CLOSURE:
        listed = closure()
        is_whole = not listed.undecided
        found = [own for own in listed.implied if own.stable]
        table = StatementTable.of(dict.fromkeys([*stable, *found]), names)
        stable = list(table.where(~find_redundant(Premises(table, markov), Deadline())[0]))
    else:
        stable += (own.as_stable() for own in _implied_as_stable(premises, ordinary))
    part = Premises(StatementTable.of(stable, markov.nodes if markov else names), markov)
    claims = [*ordinary, *(_between_married(graph, markov) if graph and markov else ())]
    left_over = [own for own in claims if decide(part, own).answer != Answer.IMPLIED]
    stable += (csi for csi in csis if csi.stable)
    left_over += (csi for csi in csis if not csi.stable)
    return StablePart(markov, stable, left_over, is_whole)


def _implied_as_stable(premises: Premises, ordinary: Sequence[Statement]) -> Iterator[Statement]:
    for statement in tracked("Deciding", ordinary):
        verdict = decide(premises, statement.as_stable(), timeout=_SECONDS_A_STATEMENT, quick=True)
        if verdict.answer == Answer.IMPLIED:
            yield statement


def _between_married(dag: Graph, markov: Graph) -> Iterator[Statement]:
    """A separation of each pair that only the Markov network joins, which observing more undoes."""
    for a, b in markov.edges if dag.directed else ():
        if statement := minimal_separation(dag, a, b):
            yield statement
