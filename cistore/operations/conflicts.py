"""`conflicts`: the statements of several structures, and their data's tests, weighed together."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from cistore.errors import InputError
from cistore.formats.statements.syntax import parse_statement
from cistore.logic.claims import Claims
from cistore.logic.conflicts import find_conflicts
from cistore.logic.holders import holder_of
from cistore.model.conflicts import Conflicts, Consistency
from cistore.model.findings import Finding, RecordedTest
from cistore.model.spelling import label
from cistore.model.structure import Kind, Structure
from cistore.options import SECONDS, ConflictsOptions
from cistore.storage import statements, structures
from cistore.storage.database import Connection, Database
from cistore.storage.origins import read_origins
from cistore.storage.tests import read_decisive_tests
from cistore.usage import command


def conflicts(database: Database, names: Sequence[str], options: ConflictsOptions) -> Conflicts:
    """Among all that the structures state, and that their recorded tests found."""
    if not names:
        raise InputError("name at least one structure.")
    with database.reading() as connection:
        chosen = [structures.read_structure(connection, name) for name in dict.fromkeys(names)]
        tests = {name: _decisive_tests(connection, name) for name in dict.fromkeys(names)}
        notes = _notes(chosen, tests)
        verdicts = {test.verdict for recorded in tests.values() for test in recorded}
        is_stated = any(structure.has_dependences for structure in chosen)
        if Finding.DEPENDENT not in verdicts and not is_stated:
            notes.append("No dependence is stated or tested, and independences never conflict.")
            return Conflicts(Consistency.CONSISTENT, notes=notes)
        holders = []
        for structure in chosen:
            claims = statements.read_claims(connection, structure.name)
            holders.append(holder_of(structure, claims, tests[structure.name], chosen))
    result = find_conflicts(Claims(holders), options["positive"], options["timeout"] or SECONDS)
    if result.answer == Consistency.CONSISTENT and any(own.csis for own in chosen):
        result = replace(result, answer=Consistency.UNKNOWN)
    return _with_origins(database, chosen, replace(result, notes=[*result.notes, *notes]))


def _with_origins(database: Database, chosen: Sequence[Structure], result: Conflicts) -> Conflicts:
    origins = defaultdict(list)
    with database.reading() as connection:
        for structure in chosen:
            for statement, origin in read_origins(connection, structure, result.sources).items():
                origins[statement].append(origin)
    return replace(result, origins=dict(origins))


def of_own_statements(database: Database, name: str, timeout: float) -> Conflicts:
    """Without its tests, as questions see it."""
    with database.reading() as connection:
        structure = structures.read_structure(connection, name)
        holder = holder_of(structure, statements.read_claims(connection, name), [], [structure])
    return _with_origins(database, [structure], find_conflicts(Claims([holder]), False, timeout))


def _notes(chosen: Sequence[Structure], tests: Mapping[str, Sequence[RecordedTest]]) -> list[str]:
    notes = []
    for structure in chosen:
        others = [other for other in chosen if other is not structure]
        if others and not any(structure.states.keys() & other.states.keys() for other in others):
            notes.append(
                f"{label(structure.name)} shares no variable with the others. Case counts."
            )
        if structure.has_cpts:
            notes.append(
                f"Only the graph and the statements of {label(structure.name)} are weighed. Its "
                "CPTs are not, so a statement may still contradict their probabilities or CSIs."
            )
        if structure.csis:
            notes.append(
                f"The stated CSIs of {label(structure.name)} are left out, so a dependence may "
                "still contradict them. Ask implies for its opposite."
            )
        if structure.kind == Kind.DATA and not tests[structure.name]:
            example = command("test", structure.name, against=(others or [structure])[0].name)
            notes.append(
                f"{label(structure.name)} has no recorded test that decides. Run: {example}"
            )
    return notes


def _decisive_tests(connection: Connection, name: str) -> list[RecordedTest]:
    return [
        RecordedTest(statement, *result)
        for text, *result in read_decisive_tests(connection, name)
        if (statement := parse_statement(text))
    ]
