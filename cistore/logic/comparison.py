"""Whether one structure says all that another does."""

from cistore.logic.closure import elementary_statements
from cistore.logic.elementary import MOST_VARIABLES
from cistore.logic.graph_statements import ancestral_pair_statements, own_statements
from cistore.logic.premises import Premises
from cistore.logic.reasoner import decide
from cistore.logic.separation import find_open_path
from cistore.model.progress import tracked
from cistore.model.results import Entailment
from cistore.model.statement import Statement
from cistore.model.verdict import Answer


def entailment(holder: Premises, other: Premises, timeout: float | None) -> Entailment:
    """Which claims of `other` do not follow from `holder`.

    Statements extend to the other's variables. A graph says nothing of variables that it lacks.
    """
    if holder.graph is None:
        theirs = [name for name in other.names if name not in other.hidden]
        holder = Premises(holder.table.with_names(theirs), hidden=holder.hidden)
    claims, complete = _claims(other, holder.graph is not None and not len(holder.table))
    missing, undecided = [], []
    for claim in tracked("Comparing", claims):
        answer = Answer.NOT_IMPLIED
        if all(name in holder.table.number for name in claim.variables):
            answer = decide(holder, claim, timeout=timeout).answer
        if answer == Answer.NOT_IMPLIED:
            missing.append(claim)
        elif answer == Answer.UNKNOWN:
            undecided.append(claim)
    if missing:
        return Entailment(Answer.NOT_IMPLIED, missing, undecided)
    return Entailment(
        Answer.IMPLIED if complete and not undecided else Answer.UNKNOWN, [], undecided
    )


def _claims(premises: Premises, for_graph: bool) -> tuple[list[Statement], bool]:
    """Statements about observed variables, and whether they amount to the whole structure.
    Separation in a graph obeys more rules than CI does, so fewer are needed `for_graph`."""
    graph = premises.graph
    added = [one for one in premises.table if premises.hidden.isdisjoint(one.variables)]
    whole = len(added) == len(premises.table)
    if graph is None:
        return added, whole
    if not graph.latent:
        if graph.directed or for_graph:
            return [*own_statements(graph, premises.names), *added], True
        return [*premises.graph_statements, *added], premises.fully_listed
    if for_graph or len(graph.observed) > MOST_VARIABLES:
        return [*ancestral_pair_statements(graph), *added], for_graph and not added
    every = elementary_statements(list(graph.observed))
    return [*(one for one in every if find_open_path(graph, one) is None), *added], not added
