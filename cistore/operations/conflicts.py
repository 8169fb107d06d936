"""`conflicts`: the statements of several structures, and their data's tests, weighed together."""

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
from cistore.storage import statements, structures
from cistore.storage.database import Connection, Database
from cistore.storage.tests import read_decisive_tests
from cistore.usage import command

SECONDS = 60.0


def conflicts(
    database: Database, names: Sequence[str], positive: bool = False, timeout: float | None = None
) -> Conflicts:
    if not names:
        raise InputError("name at least one structure.")
    with database.reading() as connection:
        chosen = [structures.read_structure(connection, name) for name in dict.fromkeys(names)]
        tests = {one.name: _decisive_tests(connection, one.name) for one in chosen}
        notes = _notes(chosen, tests)
        verdicts = {test.verdict for own in tests.values() for test in own}
        if Finding.DEPENDENT not in verdicts and not any(one.has_dependences for one in chosen):
            notes.append("No dependence is stated or tested, and independences never conflict.")
            return Conflicts(Consistency.CONSISTENT, notes=notes)
        holders = [
            holder_of(one, statements.read_claims(connection, one.name), tests[one.name], chosen)
            for one in chosen
        ]
    found = find_conflicts(Claims(holders), positive, timeout or SECONDS)
    return replace(found, notes=[*found.notes, *notes])


def of_own_statements(database: Database, name: str, timeout: float) -> Conflicts:
    """Without its tests, as questions see it."""
    with database.reading() as connection:
        structure = structures.read_structure(connection, name)
        holder = holder_of(structure, statements.read_claims(connection, name), [], [structure])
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


def _decisive_tests(connection: Connection, name: str) -> list[RecordedTest]:
    return [
        RecordedTest(statement, *result)
        for text, *result in read_decisive_tests(connection, name)
        if (statement := parse_statement(text))
    ]
