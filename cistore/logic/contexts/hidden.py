"""Independences that a network's CSIs give, and that its graph does not show.

They arise where arcs that share a switch vanish in turn. So the ends of two such arcs are tried,
given their switches, and given their parents.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import combinations, islice, product

from cistore.logic.contexts.carriers import find_walk
from cistore.logic.contexts.labelled import LabelledDag
from cistore.model.graph import Edge
from cistore.model.names import in_order
from cistore.model.statement import Statement
from cistore.progress import report

# Each takes about a millisecond.
_MOST_TRIED = 500


def hidden_independences(
    dag: LabelledDag, is_implied: Callable[[Statement], bool]
) -> Iterator[Statement]:
    """At most one for each pair of observed variables, given no more than it needs."""
    graph, found = dag.graph, set()

    def is_hidden(statement: Statement) -> bool:
        given = (*statement.given, *graph.selected)
        is_open = find_walk(graph, Statement(statement.a, statement.b, given), ())
        return bool(is_open) and is_implied(statement)

    for tried, statement in enumerate(islice(_candidates(dag), _MOST_TRIED)):
        report("Looking for independence by cases", tried)
        if (statement.a, statement.b) not in found and is_hidden(statement):
            found.add((statement.a, statement.b))
            for name in statement.given:
                fewer = Statement.of(statement.a, statement.b, set(statement.given) - {name})
                statement = fewer if is_hidden(fewer) else statement
            yield statement


def _candidates(dag: LabelledDag) -> Iterator[Statement]:
    graph, seen = dag.graph, set()
    measured = set(graph.measured)
    for first, second in _arcs_with_one_switch(dag):
        shared = {first[1]} & {second[1]}
        beside = {parent for _, child in (first, second) for parent in graph.parents[child]}
        for x, y in product(first, second):
            is_joined = x == y or x in graph.parents[y] or y in graph.parents[x]
            if is_joined or not measured >= {x, y}:
                continue
            switches = beside - {*first, *second} | shared
            for given in (switches, switches.union(graph.parents[x], graph.parents[y])):
                between = {*first, *second} - shared
                statement = Statement.of([x], [y], (given & measured) - between - {x, y})
                if statement not in seen:
                    seen.add(statement)
                    yield statement


def _arcs_with_one_switch(dag: LabelledDag) -> Iterator[tuple[Edge, Edge]]:
    """The switches of the fewest arcs come first."""
    switched: defaultdict[str, list[Edge]] = defaultdict(list)
    for parent, child in dag.labelled_arcs:
        for switch in in_order(set(dag.graph.parents[child]) - {parent}):
            switched[switch].append((parent, child))
    for arcs in sorted(switched.values(), key=len):
        yield from combinations(arcs, 2)
