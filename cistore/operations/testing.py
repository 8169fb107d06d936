"""`test`."""

from collections.abc import Sequence
from dataclasses import replace

from cistore.errors import InputError
from cistore.formats.files import Source
from cistore.model.results import CiTest, CiTests
from cistore.model.spelling import first_labels, label
from cistore.model.statement import Statement
from cistore.model.structure import Structure
from cistore.operations import lookup
from cistore.operations.cache import Ready
from cistore.operations.testable import MOST_TESTABLE, first_testable
from cistore.stats.independence import holm_corrected, run_tests
from cistore.storage.tests import record_tests
from cistore.usage import option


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
    asked, notes = lookup.questions_for(structure, typed, file), []
    if any(one.stable for one in asked):
        notes.append("A stable statement is tested under its own conditioning set only.")
    if against is None:
        lookup.require_some(asked)
    else:
        claims, remarks = _claims(against, structure)
        asked, notes = list(dict.fromkeys(asked + claims)), notes + remarks
    tests = run(ready, asked, method, alpha, against is not None)
    if ready.database.is_writable:
        record(ready, tests, alpha, overwrite=True)
    else:
        notes.append("The store is read-only, so these results were not recorded.")
    return CiTests(tests, notes)


def run(
    ready: Ready, asked: Sequence[Statement], method: str, alpha: float, corrected: bool
) -> CiTests:
    if not asked:
        return CiTests([])
    tests = run_tests(
        ready.source({v for one in asked for v in one.variables}), asked, method, alpha
    )
    return CiTests(holm_corrected(tests, alpha) if corrected else tests)


def record(ready: Ready, tests: Sequence[CiTest], alpha: float, overwrite: bool) -> None:
    with ready.writing() as connection:
        record_tests(connection, ready.structure.name, tests, alpha, overwrite)


def _claims(ready: Ready, data: Structure) -> tuple[list[Statement], list[str]]:
    """What a model says of the data's variables. The others are treated as latent."""
    model, premises = ready.structure, ready.premises
    name = model.name
    absent = [v for v in model.variables if v not in data.states and v not in model.selected]
    # Where a selected variable varies in the data, the claims are made given it.
    selection = model.selected.intersection(data.states)
    if len(model.variables) - len(absent) - len(model.selected) < 2:
        raise InputError(
            f"{label(name)} and {label(data.name)} have fewer than two variables in common. "
            "Their names must match, in case too."
        )
    claims: list[Statement] = []
    notes = []
    if premises.graph:
        claims, capped = first_testable(
            replace(premises.graph, latent=frozenset(absent) | model.latent)
        )
        if capped:
            notes.append(
                f"Only the graph's first {MOST_TESTABLE:,} testable statements are tested."
            )
    for one in premises.table:
        a, b = ([v for v in side if v in data.states] for side in (one.a, one.b))
        given = set(one.given) - model.selected
        if a and b and given <= data.states.keys() and model.selected.issubset(one.given):
            claims.append(Statement.of(a, b, given))
    if lacking := [v for v in absent if v not in model.latent]:
        notes.append(f"Not in the data, so not tested: {first_labels(lacking)}")
    if model.name == data.name and model.learned:
        notes.append("The model was learned from this same data, so the tests are lenient.")
    if not claims:
        notes.append(f"{label(name)} claims no independence among the data's variables.")
    return [Statement.of(one.a, one.b, selection.union(one.given)) for one in claims], notes
