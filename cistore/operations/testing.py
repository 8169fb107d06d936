"""`test`, and the test that a learned structure's answers must pass."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product

from cistore.errors import LimitError
from cistore.files import Source
from cistore.logic.testable_claims import claims_of
from cistore.model.findings import REJECTION_LEVEL, CiTest, CiTests, Finding
from cistore.model.statement import Statement
from cistore.operations import lookup
from cistore.operations.cache import Ready
from cistore.stats.testing import AUTO, run_tests, with_subgroup
from cistore.storage.cpts import read_csis
from cistore.storage.tests import record_tests
from cistore.usage import option

_MOST_SUBGROUPS = 200
_MOST_PAIRS = 100


def test(
    ready: Ready,
    typed: Sequence[str],
    file: Source | None,
    against: Ready | None,
    method: str,
    alpha: float,
) -> CiTests:
    structure = ready.structure
    lookup.require_data(structure, f" The data comes first, and the model is {option('against')}.")
    # A dependence has the same test as the independence that it denies.
    asked = [replace(one, dependent=False) for one in lookup.questions_for(structure, typed, file)]
    notes = []
    if any(one.stable for one in asked):
        notes.append("A stable statement is tested under its own conditioning set only.")
    if against is None:
        lookup.require_some(asked)
        tests = run(ready, asked, method, alpha)
    else:
        with against.reading() as connection:
            csis = read_csis(connection, against.structure.name)
        claims, remarks = claims_of(against.structure, against.premises, csis, structure)
        tests = run_family(ready, list(dict.fromkeys(asked + claims)), method, alpha)
        tests[:_MOST_SUBGROUPS] = [
            with_subgroup(ready.source(one.statement.variables), one)
            for one in tests[:_MOST_SUBGROUPS]
        ]
        notes += remarks
    if ready.database.is_writable:
        record(ready, tests, alpha, overwrite=True)
    else:
        notes.append("The store is read-only, so these results were not recorded.")
    return CiTests(tests, notes)


def run(
    ready: Ready,
    asked: Sequence[Statement],
    method: str = AUTO,
    alpha: float = 0.05,
    as_family: bool = False,
) -> list[CiTest]:
    if not asked:
        return []
    source = ready.source({name for one in asked for name in one.variables})
    return run_tests(source, asked, method, alpha, as_family=as_family)


def run_family(ready: Ready, asked: Sequence[Statement], method: str, alpha: float) -> list[CiTest]:
    """The tests with Holm's correction, worst first."""
    tests = run(ready, asked, method, alpha, as_family=True)
    return sorted(
        tests, key=lambda t: (t.verdict == Finding.CANNOT_TEST, t.p or 0, -(t.effect or 0))
    )


def record(ready: Ready, tests: Sequence[CiTest], alpha: float, overwrite: bool) -> None:
    with ready.writing() as connection:
        record_tests(connection, ready.structure.name, tests, alpha, overwrite)


def rejection_of(ready: Ready, question: Statement) -> CiTest | None:
    """The test by which the data rejects the question, or a pair of variables that it includes:
    a test of large sets can miss what one pair shows plainly."""
    with suppress(LimitError):
        (whole,) = run(ready, [question], alpha=REJECTION_LEVEL)
        if whole.rejects:
            return whole
    pairs = list(product(question.a, question.b))[:_MOST_PAIRS]
    if len(pairs) == 1 or question.within:
        return None
    parts = [Statement.of([a], [b], question.given, context=question.context) for a, b in pairs]
    worst = run_family(ready, parts, AUTO, REJECTION_LEVEL)[0]
    return worst if worst.adjusted_p is not None and worst.adjusted_p < REJECTION_LEVEL else None
