"""`conflicts`: the statements of several structures, and their data's tests, weighed together."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from cistore.errors import InputError
from cistore.formats.statements.syntax import parse_statement
from cistore.logic.claims import Claims, Holder
from cistore.logic.conflicts import find_conflicts
from cistore.model.conflicts import Conflicts, Consistency
from cistore.model.findings import SMALL_EFFECT, Finding
from cistore.model.names import in_order
from cistore.model.spelling import label
from cistore.model.statement import Claim, Statement
from cistore.model.structure import Kind, Structure
from cistore.storage import statements, structures
from cistore.storage.database import Connection, Database
from cistore.storage.tests import RecordedTest, read_decisive_tests
from cistore.usage import command

SECONDS = 60.0
# All are below 1, the weight of what a person states.
_LEARNED, _SUREST_DEPENDENT, _SUREST_INDEPENDENT, _LEAST = 0.5, 0.9, 0.5, 0.01
# A dependence has its full weight from this many zeros in p.
_DECISIVE_DIGITS = 10


def conflicts(
    database: Database, names: Sequence[str], positive: bool = False, timeout: float | None = None
) -> Conflicts:
    if not names:
        raise InputError("name at least one structure.")
    with database.reading() as connection:
        chosen = [structures.read_structure(connection, name) for name in dict.fromkeys(names)]
        tests = {one.name: read_decisive_tests(connection, one.name) for one in chosen}
        notes = _notes(chosen, tests)
        verdicts = {test.verdict for own in tests.values() for test in own}
        if Finding.DEPENDENT not in verdicts and not any(one.has_dependences for one in chosen):
            notes.append("No dependence is stated or tested, and independences never conflict.")
            return Conflicts(Consistency.CONSISTENT, notes=notes)
        holders = [_holder(connection, one, tests[one.name], chosen) for one in chosen]
    found = find_conflicts(Claims(holders), positive, timeout or SECONDS)
    return replace(found, notes=[*found.notes, *notes])


def of_own_statements(database: Database, name: str, timeout: float) -> Conflicts:
    """Without its tests, as questions see it."""
    with database.reading() as connection:
        structure = structures.read_structure(connection, name)
        holder = _holder(connection, structure, [], [structure])
    return find_conflicts(Claims([holder]), False, timeout)


def _notes(chosen: Sequence[Structure], tests: Mapping[str, Sequence[RecordedTest]]) -> list[str]:
    notes = []
    for one in chosen:
        others = [other for other in chosen if other is not one]
        if others and not any(one.states.keys() & other.states.keys() for other in others):
            notes.append(f"{label(one.name)} shares no variable with the others. Case counts.")
        if one.has_cpts:
            notes.append(
                f"Only the graph and the statements of {label(one.name)} are weighed. Its CPTs are "
                "not, so a statement may still contradict their probabilities or CSIs."
            )
        if one.kind == Kind.DATA and not tests[one.name]:
            example = command("test", one.name, against=(others or [one])[0].name)
            notes.append(f"{label(one.name)} has no recorded test that decides. Run: {example}")
    return notes


def _holder(
    connection: Connection,
    structure: Structure,
    tests: Sequence[RecordedTest],
    chosen: Sequence[Structure],
) -> Holder:
    respell = _Respelling(structure, chosen)
    prefix = f"{label(structure.name)}: " if len(chosen) > 1 else ""
    is_learned = structure.learned in ("network", "exhaustive")
    claims, own = [], set()
    for claim, of_graph, is_stated, _ in statements.read_claims(connection, structure.name):
        if not is_stated and is_learned:
            # Exhaustive learning stores what its tests found, which must not count twice.
            if tests and claim.source == "test":
                continue
            claim = replace(claim, weight=_LEARNED, source=f"learned {claim.source}")
        claims.append(Claim(respell(claim.statement), claim.weight, prefix + claim.source))
        if of_graph:
            own.add(claims[-1].statement)
    more = [Claim(one, source="vacuous arc") for one in structure.vacuous_statements]
    for claim in (*more, *_tested(tests)):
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
        if len({one.selected for one in chosen if one.selected}) > 1:
            raise InputError("these graphs select their cases differently. Check each by itself.")
        selected = frozenset().union(*(one.selected for one in chosen))
        self.selection = in_order(selected - structure.states.keys())
        uses = Counter(name for one in chosen for name in one.variables)
        measured = {name for one in chosen for name in one.variables if name not in one.latent}
        self._private = {
            name: f"{name} of {structure.name}"
            for name in structure.latent - measured
            if uses[name] > 1
        }
        self.is_needed = bool(self._private or self.selection)

    def name(self, name: str) -> str:
        return self._private.get(name, name)

    def __call__(self, one: Statement) -> Statement:
        if not self.is_needed:
            return one
        a, b, given = (map(self.name, part) for part in (one.a, one.b, one.given))
        found = Statement.of(a, b, [*given, *self.selection], stable=one.stable)
        return replace(found, dependent=one.dependent)


def _tested(tests: Sequence[RecordedTest]) -> Iterator[Claim]:
    """Where several methods found the same, the surest counts."""
    found: dict[Statement, Claim] = {}
    for test in tests:
        asked = parse_statement(test.statement)
        if asked is None or (asked.has_states and test.verdict != Finding.DEPENDENT):
            continue
        # Dependence in one context is dependence given the context's variables.
        statement = asked.in_every_context()
        if test.verdict == Finding.DEPENDENT:
            digits = -math.log10(max(test.p, 10.0**-_DECISIVE_DIGITS))
            shown = f"p = {test.p:.2g}" if test.p > 1e-300 else "p < 1e-300"
            statement, weight = statement.negated(), _SUREST_DEPENDENT * digits / _DECISIVE_DIGITS
        elif test.effect_at_most is None:
            shown, weight = f"p = {test.p:.2g}", _LEAST
        else:
            shown = f"effect at most {test.effect_at_most:.2f}"
            weight = _SUREST_INDEPENDENT * (1 - test.effect_at_most / SMALL_EFFECT)
        claim = Claim(statement, round(max(weight, _LEAST), 2), f"test, {shown}")
        if statement not in found or claim.weight > found[statement].weight:
            found[statement] = claim
    return iter(found.values())
