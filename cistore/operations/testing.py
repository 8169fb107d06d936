"""`test`."""

from collections.abc import Sequence
from dataclasses import replace

from cistore.logic.testable_claims import claims_of
from cistore.model.findings import CiTest, CiTests, Finding
from cistore.model.spelling import counted
from cistore.model.statement import Statement
from cistore.operations import lookup
from cistore.operations.snapshot import Snapshot
from cistore.options import TestingOptions
from cistore.stats.testing import Rules, run_tests, with_subgroup
from cistore.storage.cpts import read_csis
from cistore.storage.tests import record_tests
from cistore.usage import option

# Finding a subgroup takes a test's time again, and no one reads of more rejections.
_MOST_SUBGROUPS = 200


def test(
    snapshot: Snapshot, typed: Sequence[str], model: Snapshot | None, options: TestingOptions
) -> CiTests:
    """Test the statements, and all that any `model` claims, and record the results."""
    structure, rules = (
        snapshot.structure,
        Rules(options["method"], options["alpha"], options["margin"]),
    )
    file = lookup.question_file(snapshot.database, options)
    lookup.require_data(structure, f" The data comes first, and the model is {option('against')}.")
    # A dependence has the same test as the independence that it denies.
    asked = [replace(q, dependent=False) for q in lookup.questions_for(structure, typed, file)]
    notes: list[str] = []
    if model is None:
        lookup.require_some(asked)
        tests = run(snapshot, asked, rules)
    else:
        with model.reading() as connection:
            csis = read_csis(connection, model.structure.name)
        claims, notes = claims_of(model.structure, model.logic.premises, csis, structure)
        if not model.structure.is_open:
            shared = structure.states.keys() & model.structure.states.keys()
            rules = rules._replace(variables=shared)
        tests = run_family(snapshot, list(dict.fromkeys(asked + claims)), rules)
        tests[:_MOST_SUBGROUPS] = [
            with_subgroup(snapshot.data.source_of([worst.statement]), worst)
            for worst in tests[:_MOST_SUBGROUPS]
        ]
    if snapshot.database.is_writable:
        record(snapshot, tests, rules, overwrite=True)
    else:
        notes.append("The store is read-only, so these results were not recorded.")
    return CiTests(tests, notes)


def run(snapshot: Snapshot, asked: Sequence[Statement], rules: Rules) -> list[CiTest]:
    """The tests of the statements, in their order."""
    return run_tests(snapshot.data.source_of(asked), asked, rules) if asked else []


def run_family(snapshot: Snapshot, asked: Sequence[Statement], rules: Rules) -> list[CiTest]:
    """The tests with Holm's correction, worst first."""
    tests = run(snapshot, asked, rules._replace(as_family=True))
    return sorted(
        tests, key=lambda t: (t.verdict == Finding.CANNOT_TEST, t.p or 0, -(t.effect or 0))
    )


def record(snapshot: Snapshot, tests: Sequence[CiTest], rules: Rules, overwrite: bool) -> None:
    """Keep the tests. Where one was run before, `overwrite` says which result stays."""
    what = str(tests[0].statement) if len(tests) == 1 else counted(len(tests), "statement")
    with snapshot.changing("test", f"tested {what}") as connection:
        record_tests(
            connection, snapshot.structure.name, tests, rules.alpha, rules.margin, overwrite
        )
        snapshot.data.save_counts(connection)
