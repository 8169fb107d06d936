"""`test`."""

from collections.abc import Sequence
from dataclasses import replace

from cistore.logic.testable_claims import claims_of
from cistore.model.findings import CiTest, CiTests, Finding
from cistore.model.statement import Statement
from cistore.operations import lookup
from cistore.operations.snapshot import Snapshot
from cistore.options import ALPHA, TestingOptions
from cistore.stats.testing import AUTO, run_tests, with_subgroup
from cistore.storage.cpts import read_csis
from cistore.storage.tests import record_tests
from cistore.usage import option

# Finding a subgroup takes a test's time again, and no one reads of more rejections.
_MOST_SUBGROUPS = 200


def test(
    snapshot: Snapshot, typed: Sequence[str], model: Snapshot | None, options: TestingOptions
) -> CiTests:
    """Test the statements, and all that any `model` claims, and record the results."""
    structure, method, alpha = snapshot.structure, options["method"], options["alpha"]
    file = lookup.question_file(snapshot.database, options)
    lookup.require_data(structure, f" The data comes first, and the model is {option('against')}.")
    # A dependence has the same test as the independence that it denies.
    asked = [replace(q, dependent=False) for q in lookup.questions_for(structure, typed, file)]
    notes = []
    if any(statement.stable for statement in asked):
        notes.append("A stable statement is tested under its own conditioning set only.")
    if model is None:
        lookup.require_some(asked)
        tests = run(snapshot, asked, method, alpha)
    else:
        with model.reading() as connection:
            csis = read_csis(connection, model.structure.name)
        claims, remarks = claims_of(model.structure, model.logic.premises, csis, structure)
        tests = run_family(snapshot, list(dict.fromkeys(asked + claims)), method, alpha)
        tests[:_MOST_SUBGROUPS] = [
            with_subgroup(snapshot.data.source(worst.statement.variables), worst)
            for worst in tests[:_MOST_SUBGROUPS]
        ]
        notes += remarks
    if snapshot.database.is_writable:
        record(snapshot, tests, alpha, overwrite=True)
    else:
        notes.append("The store is read-only, so these results were not recorded.")
    return CiTests(tests, notes)


def run(
    snapshot: Snapshot,
    asked: Sequence[Statement],
    method: str = AUTO,
    alpha: float = ALPHA,
    as_family: bool = False,
) -> list[CiTest]:
    """The tests of the statements, in their order."""
    if not asked:
        return []
    source = snapshot.data.source({name for statement in asked for name in statement.variables})
    return run_tests(source, asked, method, alpha, as_family=as_family)


def run_family(
    snapshot: Snapshot, asked: Sequence[Statement], method: str, alpha: float
) -> list[CiTest]:
    """The tests with Holm's correction, worst first."""
    tests = run(snapshot, asked, method, alpha, as_family=True)
    return sorted(
        tests, key=lambda t: (t.verdict == Finding.CANNOT_TEST, t.p or 0, -(t.effect or 0))
    )


def record(snapshot: Snapshot, tests: Sequence[CiTest], alpha: float, overwrite: bool) -> None:
    """Keep the tests. Where one was run before, `overwrite` says which result stays."""
    with snapshot.writing() as connection:
        record_tests(connection, snapshot.structure.name, tests, alpha, overwrite)
        snapshot.data.save_counts(connection)
