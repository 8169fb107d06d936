"""Counterexamples that are borrowed from the ordinary reasoner, and checked against the CSIs.

With a CSI's switch held constant outside its context, it holds for nothing. Any other CSI holds
where its statement does in every context, and that is an ordinary premise.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, product

from cistore.logic.beliefs import Beliefs
from cistore.logic.contexts.alphabet import Narrowed, Region
from cistore.logic.contexts.distributions import has_equal_rows, holds_in, relabellings
from cistore.logic.contexts.labelled import LabelledDag
from cistore.logic.contexts.within import without_variables
from cistore.logic.ordinary.witnesses import along_path, from_columns, shared_coin
from cistore.logic.premises import Premises
from cistore.model.names import in_order
from cistore.model.statement import Statement
from cistore.model.table import StatementTable
from cistore.model.verdict import Answer, Counterexample
from cistore.progress import Deadline

# So many ways to hold the switches constant are listed, and of the best so many are tried.
_MOST_LISTED, _MOST_TRIED = 512, 16


def borrowed(
    beliefs: Beliefs,
    csis: Sequence[Narrowed],
    tables: LabelledDag,
    claim: Narrowed,
    deadline: Deadline,
) -> tuple[Counterexample, Statement] | None:
    """A distribution with the `csis` and the equal rows of the `tables`, and the ordinary statement
    that it breaks in the claim's region. If the claim is a dependence, it has the opposite."""
    families = {v: family for v in tables.graph.nodes if (family := tables.family(v))}
    if beliefs.positive and families:
        return None
    named = {name for own in (*csis, claim) for name in own.region}
    switches = in_order(named.union(*(family.parents for family in families.values())))
    for constants, general in _attempts(beliefs, csis, tables, claim):
        deadline.check()
        if (found := _ordinary(beliefs, general, set(constants), claim, deadline)) is None:
            continue
        distribution, failing = found
        region = {**claim.region, **constants}
        for candidate in relabellings(distribution, tables.alphabet, switches, region):
            deadline.check()
            if (
                (failing.dependent or not holds_in(candidate, Narrowed(failing, claim.region)))
                and all(holds_in(candidate, csi) for csi in csis)
                and all(has_equal_rows(candidate, *own) for own in families.items())
            ):
                return candidate, failing
    return None


def _attempts(
    beliefs: Beliefs, csis: Sequence[Narrowed], tables: LabelledDag, claim: Narrowed
) -> Iterator[tuple[Region, list[Statement]]]:
    """Constants, and the CSIs that are then taken to hold in every context."""
    everywhere = [csi.statement for csi in csis]
    if beliefs.positive:
        # With no zeros, every context occurs.
        yield {}, everywhere
        return
    varying = {v for own in (claim.statement, *beliefs.dependences) for v in (*own.a, *own.b)}
    names = in_order({name for own in (*csis, claim) for name in own.region} - varying)
    choices = [tables.alphabet.choices(name, claim.region) for name in names]
    listed = [
        {name: choice[:1] for name, choice in zip(names, chosen, strict=True)}
        for chosen in islice(product(*choices), _MOST_LISTED)
    ]
    attempts = [(own, [csi.statement for csi in csis if csi.meets(own)]) for own in listed]
    yield from sorted(attempts, key=lambda attempt: len(attempt[1]))[:_MOST_TRIED]
    if names:
        yield {}, everywhere
    if csis:
        yield {}, []


def _ordinary(
    beliefs: Beliefs,
    further: Sequence[Statement],
    constants: set[str],
    claim: Narrowed,
    deadline: Deadline,
) -> tuple[Counterexample, Statement] | None:
    old = beliefs.premises
    table, _ = without_variables(old.table + StatementTable.of(further, old.names), constants)
    graph = old.graph and replace(old.graph.among(table.number), selected=frozenset())

    def struck(statement: Statement) -> Statement:
        return replace(statement, given=tuple(v for v in statement.given if v not in constants))

    dependences = [struck(dependence) for dependence in beliefs.dependences]
    fewer = Beliefs(Premises(table, graph, old.hidden), dependences, beliefs.positive)
    seconds = max(deadline.remaining, 0)
    if fewer.with_answer(Answer.IMPLIED, seconds):
        return None
    verdict = fewer.ask(struck(claim.statement), explain=True, timeout=seconds)
    failing, distribution = verdict.fails_as or verdict.statement, verdict.counterexample
    if graph and verdict.path and not dependences:
        path = list(verdict.path)
        distribution = shared_coin(table.names, path)
        if graph.directed:
            distribution = along_path(table.names, graph, path, failing.given)
    if verdict.answer != Answer.NOT_IMPLIED or distribution is None:
        return None
    columns = dict(zip(distribution.variables, zip(*distribution.rows, strict=True), strict=True))
    given = in_order({*failing.given, *claim.statement.given})
    whole = from_columns(old.names, columns, distribution.weights)
    return whole, replace(failing, given=tuple(given), stable=False)
