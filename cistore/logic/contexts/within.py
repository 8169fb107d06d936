"""Proofs from CSIs by the rules of ordinary statements, with a graph or without one.

An ordinary statement holds in each context of its variables. Within one context, the rules of
ordinary statements hold. And a statement that holds in all contexts of a variable holds given it.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

import numpy as np

from cistore.logic.beliefs import Beliefs
from cistore.logic.closure import elementary_statements
from cistore.logic.contexts import proofs
from cistore.logic.contexts.alphabet import Alphabet, Narrowed, Region
from cistore.logic.contexts.proofs import Proof
from cistore.logic.premises import Premises
from cistore.model.names import in_order
from cistore.model.statement import Statement
from cistore.model.table import StatementTable
from cistore.model.verdict import Answer
from cistore.progress import Deadline

# Each is an ordinary question.
MOST_CONTEXTS = 500
# What follows outside a context is listed among so many variables: 240 statements.
_MOST_VARIABLES_LISTED = 6
_RULE = "the rules within a context"

_Key = tuple[Statement, frozenset[tuple[str, tuple[int, ...]]]]


class RuleInquiry:
    """If it is given a way to prove what `follows` outside any context, it is more thorough."""

    def __init__(
        self,
        beliefs: Beliefs,
        csis: Sequence[Narrowed],
        alphabet: Alphabet,
        deadline: Deadline,
        follows: Callable[[Narrowed], Proof | None] | None = None,
    ) -> None:
        self._beliefs, self._csis, self._alphabet = beliefs, csis, alphabet
        self._deadline, self._follows = deadline, follows
        self._known: dict[_Key, Proof | None] = {}

    def prove(self, claim: Narrowed) -> Proof | None:
        """None if no proof is found in MOST_CONTEXTS tries."""
        key = claim.statement, frozenset(claim.region.items())
        if key not in self._known and len(self._known) < MOST_CONTEXTS:
            # It must not be used in its own proof.
            self._known[key] = None
            self._known[key] = (
                self._in_one_context(claim, ())
                or self._by_cases(claim)
                or self._in_one_context(claim, list(self._lemmas(claim)))
            )
        return self._known.get(key)

    def _by_cases(self, claim: Narrowed) -> Proof | None:
        alive = [csi for csi in self._csis if csi.meets(claim.region)]
        for name in claim.statement.given:
            choices = self._alphabet.choices(name, claim.region)
            if len(choices) > 1 and any(name in csi.region for csi in alive):
                parts = []
                for choice in choices:
                    if (part := self.prove(claim.within({name: choice}))) is None:
                        return None
                    parts.append(part)
                return Proof(self._alphabet.spelled(claim), proofs.CASES, parts)
        return None

    def _lemmas(self, claim: Narrowed) -> Iterator[tuple[Statement, Proof]]:
        """Statements that hold throughout the claim's region, and need a proof of their own."""
        statement, region = claim
        alive = [csi for csi in self._csis if csi.meets(region)]
        wanted = [csi.statement for csi in alive if not _covers(csi, region)]
        switches = {name for csi in alive for name in csi.region}.difference(statement.variables)
        a, b, given = statement.a, statement.b, statement.given
        wanted += [Statement.of(a, b, [*given, name]) for name in in_order(switches)]
        for lemma in dict.fromkeys(wanted):
            is_new = lemma != statement and region.keys() <= set(lemma.variables)
            inside = Narrowed(lemma, region).with_constants_given() if is_new else None
            if inside and (proof := self.prove(inside)):
                yield lemma, proof
        if self._follows:
            named = dict.fromkeys(v for own in (statement, *wanted) for v in own.variables)
            named |= {v: None for csi in alive for v in csi.statement.variables}
            near = islice((name for name in named if name not in region), _MOST_VARIABLES_LISTED)
            for own in elementary_statements(list(near)):
                lemma = Statement.of(own.a, own.b, [*own.given, *region])
                if proof := self._follows(Narrowed(lemma, region)):
                    yield lemma, proof

    def _in_one_context(
        self, claim: Narrowed, lemmas: Sequence[tuple[Statement, Proof]]
    ) -> Proof | None:
        self._deadline.check()
        premises, (statement, region) = self._beliefs.premises, claim
        if not premises.hidden.isdisjoint(region):
            return None
        csis = [csi for csi in self._csis if _covers(csi, region)]
        if not csis and not lemmas and not self._follows:
            return None
        ordinary = _naming_all(premises.full_index.table, region)
        further = [*(csi.statement for csi in csis), *(lemma for lemma, _ in lemmas)]
        table = ordinary + StatementTable.of(further, premises.names)
        fixed = {name for name, allowed in region.items() if len(allowed) == 1}
        struck, rows = without_variables(_stable_given(table, region.keys() - fixed), fixed)
        beliefs = Beliefs(Premises(struck, hidden=premises.hidden), (), self._beliefs.positive)
        asked = Statement.of(
            statement.a, statement.b, set(statement.given) - fixed, stable=statement.stable
        )
        verdict = beliefs.ask(asked, explain=True, timeout=max(self._deadline.remaining, 0))
        if verdict.answer != Answer.IMPLIED:
            return None
        row_of = dict(zip(struck, rows, strict=True))
        sources = [*ordinary, *(self._alphabet.spelled(csi) for csi in csis)]
        used = sorted({row_of[premise] for premise in verdict.support or () if premise in row_of})
        parts = [lemmas[row - len(sources)][1] for row in used if row >= len(sources)]
        stated = [sources[row] for row in used if row < len(sources)]
        return Proof(self._alphabet.spelled(claim), _RULE, parts, lambda: stated)


def without_variables(
    table: StatementTable, constants: set[str]
) -> tuple[StatementTable, list[int]]:
    """What the statements still say where those variables are constant, and from which rows."""
    rest = table.within(np.flatnonzero([name not in constants for name in table.names]))
    has_sides = (rest.a.sizes > 0) & (rest.b.sizes > 0)
    return rest.where(has_sides), np.flatnonzero(has_sides).tolist()


def _stable_given(table: StatementTable, names: set[str]) -> StatementTable:
    """Among the cases with a variable in some set of states, a stable statement holds only with
    that variable given. Being in the set is not the same as being observed."""
    if not names or not table.stable.any():
        return table
    statements = (
        Statement.of(
            own.a, own.b, {*own.given, *names.difference(own.variables)}, stable=own.stable
        )
        for own in table
    )
    return StatementTable.of(statements, table.names)


def _naming_all(table: StatementTable, region: Region) -> StatementTable:
    """Observing a variable that an ordinary statement does not name may break it."""
    chosen = np.array([name in region for name in table.names])
    named = sum(part.count_in(chosen) for part in table.parts)
    return table.where(table.stable | (named == len(region)))


def _covers(csi: Narrowed, region: Region) -> bool:
    is_inside = all(v in region and set(region[v]) <= set(own) for v, own in csi.region.items())
    return is_inside and (csi.statement.stable or region.keys() <= set(csi.statement.variables))
