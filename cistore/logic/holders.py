"""A structure's statements and its data's tests, as weighted claims beside other structures'."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from cistore.errors import InputError
from cistore.logic.claims import Holder
from cistore.model.findings import (
    LEAST_WEIGHT,
    MARGIN,
    Finding,
    RecordedTest,
    weight_of_dependence,
    weight_of_independence,
)
from cistore.model.names import in_order
from cistore.model.spelling import label, p_in_words
from cistore.model.statement import Claim, Statement, StoredClaim
from cistore.model.structure import Structure

# It is below 1, the weight of what a person states.
_LEARNED = 0.5


def holder_of(
    structure: Structure,
    stored: Sequence[StoredClaim],
    tests: Sequence[RecordedTest],
    chosen: Sequence[Structure],
) -> Holder:
    """What the structure claims, where it is weighed among all those `chosen`."""
    respell = _Respelling(structure, chosen)
    prefix = f"{label(structure.name)}: " if len(chosen) > 1 else ""
    is_learned = structure.learned in ("network", "stable", "exhaustive")
    claims, own = [], set()
    for claim, of_graph, is_stated in stored:
        if not is_stated and is_learned:
            # Exhaustive learning stores what its tests found, which must not count twice.
            if tests and claim.source == "test":
                continue
            claim = replace(claim, weight=_LEARNED, source=f"learned {claim.source}")
        claims.append(Claim(respell(claim.statement), claim.weight, prefix + claim.source))
        if of_graph:
            own.add(claims[-1].statement)
    vacuous = [Claim(statement, source="vacuous arc") for statement in structure.vacuous_statements]
    for claim in (*vacuous, *_claims_of_tests(tests)):
        claims.append(Claim(respell(claim.statement), claim.weight, prefix + claim.source))
    names = [respell.name(name) for name in structure.variables]
    latent = frozenset(map(respell.name, structure.latent))
    observable = None if structure.is_open else frozenset(names) - latent
    graph = structure.graph if structure.graph_in_force and not respell.is_needed else None
    return Holder(claims, [*names, *respell.selection], latent, observable, graph, frozenset(own))


class _Respelling:
    """Two graphs' latent variables are not the same one, though they share a name. And where one
    structure has selected variables, the others are taken to be about the selected cases."""

    def __init__(self, structure: Structure, chosen: Sequence[Structure]) -> None:
        if len({other.selected for other in chosen if other.selected}) > 1:
            raise InputError("these graphs select their cases differently. Check each by itself.")
        selected = frozenset().union(*(other.selected for other in chosen))
        self.selection = in_order(selected - structure.states.keys())
        uses = Counter(name for other in chosen for name in other.variables)
        measured = {name for other in chosen for name in other.states.keys() - other.latent}
        self._private = {
            name: f"{name} of {structure.name}"
            for name in structure.latent - measured
            if uses[name] > 1
        }
        self.is_needed = bool(self._private or self.selection)

    def name(self, name: str) -> str:
        return self._private.get(name, name)

    def __call__(self, statement: Statement) -> Statement:
        if not self.is_needed:
            return statement
        a, b, given = (map(self.name, part) for part in (statement.a, statement.b, statement.given))
        respelled = Statement.of(a, b, [*given, *self.selection], stable=statement.stable)
        return replace(respelled, dependent=statement.dependent)


def _claims_of_tests(tests: Sequence[RecordedTest]) -> Iterable[Claim]:
    """Where several methods found the same, the surest counts."""
    surest: dict[Statement, Claim] = {}
    for test in tests:
        if test.statement.has_states and test.verdict != Finding.DEPENDENT:
            continue
        # Dependence in one context is dependence given the context's variables.
        statement = test.statement.in_every_context()
        if test.verdict == Finding.DEPENDENT:
            statement = statement.negated()
            shown, weight = p_in_words(test.p), weight_of_dependence(test.p)
        elif test.effect_at_most is None:
            shown, weight = p_in_words(test.p), LEAST_WEIGHT
        else:
            shown = f"effect at most {test.effect_at_most:.2f}"
            weight = weight_of_independence(1 - test.effect_at_most / MARGIN)
        claim = Claim(statement, weight, f"test, {shown}")
        if statement not in surest or claim.weight > surest[statement].weight:
            surest[statement] = claim
    return surest.values()
