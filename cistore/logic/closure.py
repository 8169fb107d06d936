"""Everything that a small structure implies, and whether it is a Markov network."""

from collections.abc import Iterator
from itertools import combinations

from cistore.errors import LimitError
from cistore.logic.graphs.separation import find_undirected_path, moral_neighbours
from cistore.logic.ordinary.elementary import MOST_VARIABLES, elementary
from cistore.logic.premises import Premises
from cistore.logic.reasoner import ask
from cistore.model.graph import Graph
from cistore.model.names import in_order
from cistore.model.results import Closure
from cistore.model.statement import Statement, with_stable_marked
from cistore.model.verdict import Answer
from cistore.progress import tracked


def elementary_statements(names: list[str]) -> Iterator[Statement]:
    return (triple.statement(names) for triple in elementary(len(names)).triples)


def find_closure(premises: Premises) -> Closure:
    names = in_order(premises.observable)
    if len(names) > MOST_VARIABLES:
        raise LimitError(
            f"a closure is listed for at most {MOST_VARIABLES} variables, and this structure has "
            f"{len(names):,}. Ask `implies` about the statements that you need."
        )
    answers = {
        statement: ask(premises, statement).answer
        for statement in tracked("Deciding", elementary_statements(names))
    }
    implied = [one for one, answer in answers.items() if answer == Answer.IMPLIED]
    undecided = [one for one, answer in answers.items() if answer == Answer.UNKNOWN]
    listed = sorted(with_stable_marked(implied, names), key=lambda one: len(one.given))
    if undecided:
        return Closure(listed, undecided, None, None)
    # A Markov network can only be the graph that lacks the edges between separable pairs.
    separable = {(*one.a, *one.b) for one in implied}
    edges = tuple(pair for pair in combinations(names, 2) if pair not in separable)
    graph = Graph(tuple(names), edges, directed=False)
    neighbours = moral_neighbours(graph)
    obstacles = [
        one
        for one, answer in answers.items()
        if answer != Answer.IMPLIED and find_undirected_path(neighbours, one) is None
    ]
    # In a Markov network, a statement also holds with more observed.
    obstacles += [
        larger
        for one in implied
        for name in names
        if name not in one.variables
        if answers[larger := Statement.of(one.a, one.b, [*one.given, name])] != Answer.IMPLIED
    ]
    if obstacles:
        return Closure(listed, [], None, min(obstacles, key=lambda one: len(one.given)))
    # An implied statement that the graph does not separate breaks transitivity.
    extra = next((one for one in listed if find_undirected_path(neighbours, one)), None)
    return Closure(listed, [], None if extra else graph, extra)
