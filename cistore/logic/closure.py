"""Everything that a small structure implies, and whether it is a Markov network.

The closure is listed as its elementary statements, x _||_ y | K, which determine all the others.
"""

from collections.abc import Callable, Iterator
from functools import partial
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
from cistore.model.verdict import Answer, Verdict
from cistore.progress import tracked


def elementary_statements(names: list[str]) -> Iterator[Statement]:
    """Each pair of the variables, given each subset of the others."""
    return (triple.statement(names) for triple in elementary(len(names)).triples)


def find_closure(
    premises: Premises, answer_to: Callable[[Statement], Verdict] | None = None
) -> Closure:
    """The implied statements and the undecided ones. If all are decided, also the Markov network
    that has exactly these, or a statement which shows that there is none. Answers come from
    the premises, unless there is another `answer_to` a statement."""
    answer_to = answer_to or partial(ask, premises)
    names = in_order(premises.observable)
    if len(names) > MOST_VARIABLES:
        raise LimitError(
            f"a closure is listed for at most {MOST_VARIABLES} variables, and this structure has "
            f"{len(names):,}. Ask `implies` about the statements that you need."
        )
    answers = {
        statement: answer_to(statement).answer
        for statement in tracked("Deciding", elementary_statements(names))
    }
    implied = [statement for statement, answer in answers.items() if answer == Answer.IMPLIED]
    undecided = [statement for statement, answer in answers.items() if answer == Answer.UNKNOWN]
    listed = sorted(with_stable_marked(implied, names), key=lambda statement: len(statement.given))
    if undecided:
        return Closure(listed, undecided, None, None)
    # A Markov network can only be the graph that lacks the edges between separable pairs.
    separable = {(*statement.a, *statement.b) for statement in implied}
    edges = tuple(pair for pair in combinations(names, 2) if pair not in separable)
    graph = Graph(tuple(names), edges, directed=False)
    neighbours = moral_neighbours(graph)
    obstacles = [
        statement
        for statement, answer in answers.items()
        if answer != Answer.IMPLIED and find_undirected_path(neighbours, statement) is None
    ]
    # In a Markov network, a statement also holds with more observed.
    for statement in implied:
        for name in names:
            if name not in statement.variables:
                larger = Statement.of(statement.a, statement.b, [*statement.given, name])
                if answers[larger] != Answer.IMPLIED:
                    obstacles.append(larger)
    if obstacles:
        return Closure(listed, [], None, min(obstacles, key=lambda statement: len(statement.given)))
    # An implied statement that the graph does not separate breaks transitivity.
    extra = next(
        (statement for statement in listed if find_undirected_path(neighbours, statement)), None
    )
    return Closure(listed, [], None if extra else graph, extra)
