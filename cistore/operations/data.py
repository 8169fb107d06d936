"""`test` and `learn`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from cistore.errors import InputError
from cistore.learning.counts import Counts
from cistore.learning.exhaustive import learn_statements
from cistore.learning.independence import holm_corrected, run_tests
from cistore.learning.network import complete_rows, learn_network, most_often_missing
from cistore.logic.premises import Premises
from cistore.logic.pruning import find_redundant
from cistore.model.dataset import Dataset
from cistore.model.graph import Graph
from cistore.model.names import counted, first_labels, label, unknown_name
from cistore.model.progress import Deadline
from cistore.model.results import CiTest, CiTests, Learned
from cistore.model.statement import Statement
from cistore.model.structure import Structure
from cistore.model.table import StatementTable
from cistore.operations import lookup
from cistore.operations.loading import model_of
from cistore.operations.viewing import MOST_TESTABLE, first_testable
from cistore.storage import contents, statements, structures
from cistore.storage.database import Database
from cistore.storage.datasets import read_dataset, record_tests

METHODS = ("network", "exhaustive")


def test(
    database: Database,
    name: str,
    typed: Sequence[str],
    file: Path | None,
    encoding: str | None,
    against: str | None,
    method: str,
    alpha: float,
) -> CiTests:
    if file:
        database.refuse_own_file(file)
    with database.reading() as connection:
        structure = structures.read_structure(connection, name)
        lookup.require_data(structure, " The data comes first, and the model after --against.")
    asked, notes = lookup.questions_for(structure, typed, file, encoding), []
    if any(one.stable for one in asked):
        notes.append("A stable statement is tested under its own conditioning set only.")
    if against is None:
        lookup.require_some(asked)
    else:
        claims, remarks = _claims(database, against, structure)
        asked, notes = list(dict.fromkeys(asked + claims)), notes + remarks
    tests = run(database, structure, asked, method, alpha, against is not None)
    if database.is_writable:
        record(database, structure, tests, alpha, overwrite=True)
    else:
        notes.append("The store is read-only, so these results were not recorded.")
    return CiTests(tests, notes)


def run(
    database: Database,
    structure: Structure,
    asked: Sequence[Statement],
    method: str,
    alpha: float,
    corrected: bool,
) -> CiTests:
    if not asked:
        return CiTests([])
    with database.reading() as connection:
        structures.require_unchanged(connection, structure)
        dataset = read_dataset(connection, structure, {v for one in asked for v in one.variables})
    tests = run_tests(Counts(dataset), asked, method, alpha)
    return CiTests(holm_corrected(tests, alpha) if corrected else tests)


def record(
    database: Database, structure: Structure, tests: Sequence[CiTest], alpha: float, overwrite: bool
) -> None:
    with database.writing() as connection:
        structures.require_unchanged(connection, structure)
        record_tests(connection, structure.name, tests, alpha, overwrite)


def _claims(database: Database, name: str, data: Structure) -> tuple[list[Statement], list[str]]:
    """What a model says of the data's variables. The others are treated as latent."""
    model, premises = lookup.structure_and_premises(database, name)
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


def learn(database: Database, name: str, method: str, alpha: float) -> Learned:
    if method not in METHODS:
        raise unknown_name(method, "a method of learning", METHODS)
    with database.reading() as connection:
        structure = structures.read_structure(connection, name)
        lookup.require_data(structure)
        dataset = read_dataset(connection, structure)
    if method == "network":
        return _learn_network(database, structure, dataset)
    return _learn_exhaustively(database, structure, dataset, alpha)


def _learn_network(database: Database, structure: Structure, dataset: Dataset) -> Learned:
    network, cases = learn_network(dataset)
    model = model_of(network)
    with database.writing() as connection:
        structures.require_unchanged(connection, structure)
        contents.delete_learned(connection, structure.name)
        contents.write_model(connection, structure.name, model)
        structures.update_structure(connection, structure.name, learned="network")
    return _learned_network(dataset, network.graph, cases)


def learned_before(database: Database, structure: Structure) -> Learned:
    """What the store holds of an earlier `learn`."""
    with database.reading() as connection:
        structures.require_unchanged(connection, structure)
        dataset = read_dataset(connection, structure)
        stored = statements.read_statements(connection, structure)
    if structure.graph:
        return _learned_network(dataset, structure.graph, complete_rows(dataset).cases)
    kept = list(stored.table.where(~stored.redundant))
    return Learned(structure.learned or "", dataset.cases, 0, statements=kept)


def _learned_network(dataset: Dataset, graph: Graph, cases: float) -> Learned:
    notes = []
    if dropped := dataset.cases - cases:
        notes.append(
            f"The search for arcs left out {counted(dropped, 'case')} with a missing value, most "
            f"often in {label(most_often_missing(dataset))}. That can bias it."
        )
    return Learned("network", cases, dropped, graph=graph, notes=notes)


def _learn_exhaustively(
    database: Database, structure: Structure, dataset: Dataset, alpha: float
) -> Learned:
    passed, tests = learn_statements(dataset, alpha)
    table = StatementTable.of(passed, structure.variables)
    redundant, undecided = find_redundant(Premises(table), Deadline())
    with database.writing() as connection:
        structures.require_unchanged(connection, structure)
        contents.delete_learned(connection, structure.name)
        first = statements.next_number(connection, structure.name)
        statements.add_statements(connection, structure.name, table, "test")
        statements.mark_redundant(connection, structure.name, first + np.flatnonzero(redundant))
        record_tests(connection, structure.name, tests, alpha, overwrite=True)
        structures.update_structure(connection, structure.name, learned="exhaustive")
    notes = [f"Pruning could not decide {counted(undecided, 'statement')}."] if undecided else []
    if structure.graph:
        notes.append("This replaced the network that was learned before.")
    kept = list(table.where(~redundant))
    return Learned("exhaustive", dataset.cases, 0, statements=kept, tests=tests, notes=notes)
