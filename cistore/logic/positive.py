"""Implication among the distributions that have no zero, where the intersection rule holds too.

It takes a _||_ b | c and a _||_ c | b to a _||_ b, c. A counterexample must have no zero either, so
it is a parity or a path with noise.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, pairwise, permutations

import numpy as np

from cistore.logic.graphs.separation import find_open_path
from cistore.logic.ordinary.causal_list import find_implied_dag
from cistore.logic.ordinary.elementary import MOST_VARIABLES
from cistore.logic.ordinary.parity import find_parity_set
from cistore.logic.ordinary.problem import Implication
from cistore.logic.ordinary.rules import INTERSECTION, Derivation
from cistore.logic.ordinary.witnesses import Checker, noisy_sums, path_dag
from cistore.logic.premises import Premises
from cistore.logic.reasoner import ask, with_selection
from cistore.model.arrays import Bools
from cistore.model.bits import members
from cistore.model.graph import Graph
from cistore.model.statement import Statement
from cistore.model.verdict import Answer, Step, Verdict
from cistore.progress import Deadline, OutOfTime

# A stable question is proved given each subset of the variables that it does not mention.
_MOST_FREE_VARIABLES = 6
# Chains between the sides are blind guesses at a counterexample, and each costs an exact check.
_MOST_CHAINS = 200
# Up to these sizes, a plain question also tries the intersection rule, for a note.
_MOST_PREMISES_FOR_A_NOTE = 2_000
_MOST_VARIABLES_FOR_A_NOTE = 30
_SECONDS_FOR_A_NOTE = 1


def ask_of_positive(
    premises: Premises, question: Statement, *, explain: bool = False, timeout: float | None = None
) -> Verdict:
    """As `ask`, but only distributions with no zero count."""
    deadline = Deadline(timeout)
    plain = ask(premises, question, explain=explain, timeout=timeout)
    # A graph's open paths carry dependence in some distribution with no zero.
    if plain.answer == Answer.IMPLIED or (premises.graph and not len(premises.table)):
        return plain
    among_selected = with_selection(premises, question)
    try:
        verdict = _refutation(premises, among_selected, deadline)
        if verdict is None:
            verdict = _proof(premises, among_selected, deadline)
    except OutOfTime:
        return Verdict(question, Answer.UNKNOWN, "timeout", ("The time ran out.",))
    if verdict is None:
        note = "No method finds a proof, or a counterexample that has no zero."
        if plain.answer == Answer.NOT_IMPLIED:
            note += " It is not implied where zeros are allowed."
        return Verdict(question, Answer.UNKNOWN, "none", (note,))
    verdict = replace(verdict, statement=question)
    if verdict.answer == Answer.IMPLIED and plain.answer == Answer.NOT_IMPLIED:
        verdict = verdict.noting("It is not implied where zeros are allowed.")
    return verdict if explain else replace(verdict, support=None, steps=(), counterexample=None)


def follows_by_intersection(premises: Premises, plain: Verdict) -> bool:
    """A quick look at whether an answer that is not `implied` would be, with no zeros."""
    if not 0 < len(premises.table) <= _MOST_PREMISES_FOR_A_NOTE:
        return False
    if len(premises.names) > _MOST_VARIABLES_FOR_A_NOTE or plain.method == "parity counterexample":
        return False
    question = with_selection(premises, plain.statement)
    deadline = Deadline(_SECONDS_FOR_A_NOTE)
    try:
        is_refuted = _parity_bits(premises, question, deadline)
        return not is_refuted and _proof(premises, question, deadline) is not None
    except OutOfTime:
        return False


def _parity_bits(premises: Premises, question: Statement, deadline: Deadline) -> list[str] | None:
    if not premises.fully_listed:
        return None
    return find_parity_set(premises.full_index, question, premises.may_vary(question), deadline)


def _refutation(premises: Premises, question: Statement, deadline: Deadline) -> Verdict | None:
    if not premises.fully_listed:
        return None
    for dag, opening in _candidates(premises, question, deadline):
        deadline.check()
        more = set(opening).difference(question.a, question.b)
        failing = Statement.of(question.a, question.b, [*question.given, *more])
        distribution = noisy_sums(premises.names, dag)
        if distribution and Checker(distribution).refutes(premises.full_index.table, failing):
            fails_as = None if failing == question.as_ordinary() else failing
            verdict = Verdict(question, Answer.NOT_IMPLIED, "counterexample with no zero")
            return replace(verdict, counterexample=distribution, fails_as=fails_as)
    return None


def _candidates(
    premises: Premises, question: Statement, deadline: Deadline
) -> Iterator[tuple[Graph, Sequence[str]]]:
    """DAGs in which each node is to be the sum of its parents, with noise, and what to observe."""
    if bits := _parity_bits(premises, question, deadline):
        child, *parents = bits
        arcs = tuple((parent, child) for parent in parents)
        yield Graph(tuple(bits), arcs), bits
    implication = Implication.of(premises.full_index, question, premises.hidden, deadline)
    implied, _ = find_implied_dag(implication.premises, implication.names)
    reduced = implication.goal.statement(implication.names)
    for dag, asked in ((premises.graph, question), (implied, reduced)):
        if dag and dag.directed and (path := find_open_path(dag, asked)):
            yield path_dag(dag, path, asked.given), ()
    others = [name for name in premises.names if name not in question.variables]
    middles = chain.from_iterable(permutations(others, size) for size in (1, 2, 3))
    chains = ((x, *middle, y) for middle in middles for x in question.a for y in question.b)
    for nodes in islice(chains, _MOST_CHAINS):
        yield Graph(nodes, tuple(pairwise(nodes))), ()


def _proof(premises: Premises, question: Statement, deadline: Deadline) -> Verdict | None:
    if support := _separating_pairs(premises, question):
        return Verdict(question, Answer.IMPLIED, INTERSECTION, support=support)
    free = sorted(premises.observable.difference(question.variables)) if question.stable else []
    if len(free) > _MOST_FREE_VARIABLES:
        return None
    used: dict[Statement, None] = {}
    steps: list[Step] = []
    for bits in range(2 ** len(free)):
        case = Statement.of(
            question.a, question.b, [*question.given, *(free[i] for i in members(bits))]
        )
        whole = Implication.of(premises.full_index, case, premises.hidden, deadline)
        if (implication := whole.nearest(MOST_VARIABLES)) is None:
            return None
        derivation = Derivation(len(implication.names), implication.premises)
        derivation.close(deadline, positive=True)
        if derivation.unproved(implication.goal):
            return None
        source = premises.full_index.table.statement
        proof = derivation.proof(implication.goal, implication.statement, source)
        used |= dict.fromkeys(map(source, sorted(proof.rows)))
        steps += proof.steps
    verdict = Verdict(question, Answer.IMPLIED, INTERSECTION, support=tuple(used))
    return replace(verdict, steps=tuple(dict.fromkeys(steps)))


def _separating_pairs(premises: Premises, question: Statement) -> tuple[Statement, ...]:
    """With no zeros, the pairs that are independent given all the rest make a Markov network
    (Pearl and Paz 1987). If it separates the question, these are the premises that say so."""
    if premises.hidden or premises.graph:
        return ()
    table = premises.table.where(premises.as_good_as_stable)

    def chosen(names: tuple[str, ...]) -> Bools:
        return np.isin(np.arange(len(table.names)), [table.number[name] for name in names])

    near, blocked = chosen(question.a), chosen(question.given)
    waiting = np.flatnonzero(near).tolist()
    while waiting:
        alone = np.arange(len(near)) == waiting.pop()
        joined = ~near & ~blocked
        for side, other in ((table.a, table.b), (table.b, table.a)):
            joined[other.take(np.flatnonzero(side.count_in(alone))).members] = False
        near |= joined
        waiting += np.flatnonzero(joined).tolist()
    if (near & chosen(question.b)).any():
        return ()
    far = ~near & ~blocked
    near_to_far = (table.a.count_in(near) > 0) & (table.b.count_in(far) > 0)
    far_to_near = (table.b.count_in(near) > 0) & (table.a.count_in(far) > 0)
    return tuple(table.where(near_to_far | far_to_near))
