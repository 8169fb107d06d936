"""Whether one structure says all that another does."""

from dataclasses import replace

from cistore.logic.beliefs import Beliefs
from cistore.logic.closure import elementary_statements
from cistore.logic.graphs.statements import (
    ancestral_pair_statements,
    own_statements,
    statements_in_doubt,
)
from cistore.logic.ordinary.elementary import MOST_VARIABLES
from cistore.logic.premises import Premises
from cistore.logic.reasoner import ask
from cistore.model.bits import members
from cistore.model.names import in_order
from cistore.model.results import Entailment
from cistore.model.statement import Statement
from cistore.model.verdict import Answer
from cistore.progress import tracked

# A stable claim may be asked given each subset of the variables that it does not mention.
_MOST_FREE_VARIABLES = 8


def widened(premises: Premises, other: Premises) -> Premises:
    """Typed statements, read over the observable variables of the other structure too."""
    return Premises(premises.table.with_names(in_order(other.observable)))


def entailment(holder: Beliefs, other: Beliefs, timeout: float | None) -> Entailment:
    """Which claims of `other` do not follow from `holder`."""
    answers, complete = _independences(holder.premises, other.premises, timeout)
    for dependence in tracked("Comparing", other.dependences):
        plain = Statement.of(
            dependence.a, dependence.b, set(dependence.given) - other.premises.selected
        ).negated()
        is_known = (holder.premises.observable | holder.premises.hidden) >= set(plain.variables)
        verdict = holder.ask(plain, timeout=timeout) if is_known else None
        answers[plain] = Answer.NOT_IMPLIED if verdict is None else verdict.answer
    # If the holder may be in conflict, anything may follow from it.
    if holder.with_answer(Answer.UNKNOWN, timeout):
        answers = {
            claim: answer if answer == Answer.IMPLIED else Answer.UNKNOWN
            for claim, answer in answers.items()
        }
    missing = [claim for claim, answer in answers.items() if answer == Answer.NOT_IMPLIED]
    undecided = [claim for claim, answer in answers.items() if answer == Answer.UNKNOWN]
    if missing:
        return Entailment(Answer.NOT_IMPLIED, missing, undecided)
    settled = complete and not undecided
    return Entailment(Answer.IMPLIED if settled else Answer.UNKNOWN, [], undecided)


def _independences(
    holder: Premises, other: Premises, timeout: float | None
) -> tuple[dict[Statement, Answer], bool]:
    claims, complete = _claims(other, holder, timeout)
    by_graph = holder.graph is not None and not len(holder.table)
    scope = other.observable
    varying = frozenset(holder.names) - holder.selected
    if by_graph and holder.graph and holder.graph.directed and scope <= varying:
        # What a DAG implies does not depend on which of its nodes are observed.
        holder = Premises(holder.table, replace(holder.graph, latent=varying - scope))
    answers = {
        claim: _answer(holder, claim, scope, timeout)
        for claim in tracked("Comparing", dict.fromkeys(claims))
    }
    return answers, complete


def _answer(
    holder: Premises, claim: Statement, scope: frozenset[str], timeout: float | None
) -> Answer:
    """A stable claim holds with any of `scope` observed, which the holder may read otherwise."""
    # The holder says nothing of a variable that it lacks, so that one can break any claim.
    named = scope if claim.stable else frozenset(claim.variables)
    if not holder.table.number.keys() >= named or named & holder.selected:
        return Answer.NOT_IMPLIED
    if not claim.stable or scope <= holder.observable:
        answer = ask(holder, claim, timeout=timeout).answer
        if not claim.stable or scope == holder.observable or answer == Answer.IMPLIED:
            return answer
    free = in_order(scope.difference(claim.variables))
    doubtful = len(free) > _MOST_FREE_VARIABLES
    for bits in range(2 ** min(len(free), _MOST_FREE_VARIABLES)):
        case = Statement.of(claim.a, claim.b, [*claim.given, *(free[i] for i in members(bits))])
        answer = ask(holder, case, timeout=timeout).answer
        if answer == Answer.NOT_IMPLIED:
            return answer
        doubtful |= answer == Answer.UNKNOWN
    return Answer.UNKNOWN if doubtful else Answer.IMPLIED


def _claims(
    premises: Premises, holder: Premises, timeout: float | None
) -> tuple[list[Statement], bool]:
    """Statements about observable variables, and whether they amount to the whole structure.
    Separation in a graph obeys more rules than CI does, so fewer are needed of one."""
    graph = premises.graph
    holder_is_graph = holder.graph is not None and not len(holder.table)
    added = [
        Statement.of(claim.a, claim.b, set(claim.given) - premises.selected, stable=claim.stable)
        for claim in premises.table
        if premises.hidden.isdisjoint(claim.variables) and premises.selected.issubset(claim.given)
    ]
    if not premises.hidden and not premises.selected:
        if graph is None:
            return added, True
        if graph.directed:
            known = None if holder.selected else holder.graph
            return [*statements_in_doubt(graph, known), *added], True
        if holder_is_graph:
            return [*own_statements(graph, premises.names), *added], True
        return [*premises.graph_statements, *added], premises.fully_listed
    enough = holder_is_graph and graph is not None and not len(premises.table)
    if enough or len(premises.observable) > MOST_VARIABLES:
        return [*(ancestral_pair_statements(graph) if graph else ()), *added], enough
    every = elementary_statements(in_order(premises.observable))
    answers = {claim: ask(premises, claim, timeout=timeout).answer for claim in every}
    implied = [claim for claim, answer in answers.items() if answer == Answer.IMPLIED]
    return implied, Answer.UNKNOWN not in answers.values()
