"""`learn`."""

import numpy as np

from cistore.learning.exhaustive import learn_statements
from cistore.learning.network import complete_rows, learn_network, most_often_missing
from cistore.logic.premises import Premises
from cistore.logic.pruning import find_redundant
from cistore.model.dataset import Dataset
from cistore.model.graph import Graph
from cistore.model.progress import Deadline
from cistore.model.results import Learned
from cistore.model.spelling import counted, label
from cistore.model.suggestions import unknown_name
from cistore.model.table import StatementTable
from cistore.operations.cache import Ready
from cistore.operations.loading import model_of
from cistore.storage import contents, statements, structures
from cistore.storage.tests import record_tests

METHODS = ("network", "exhaustive")


def learn(ready: Ready, method: str, alpha: float) -> Learned:
    if method not in METHODS:
        raise unknown_name(method, "a method of learning", METHODS)
    dataset = ready.source().dataset
    if method == "network":
        return _learn_network(ready, dataset)
    return _learn_exhaustively(ready, dataset, alpha)


def _learn_network(ready: Ready, dataset: Dataset) -> Learned:
    network, cases = learn_network(dataset)
    model = model_of(network)
    with ready.writing() as connection:
        contents.delete_learned(connection, ready.structure.name)
        contents.write_model(connection, ready.structure.name, model)
        structures.update_structure(connection, ready.structure.name, learned="network")
    return _learned_network(dataset, network.graph, cases)


def learned_before(ready: Ready) -> Learned:
    """What the store holds of an earlier `learn`."""
    dataset = ready.source().dataset
    with ready.reading() as connection:
        stored = statements.read_statements(connection, ready.structure)
    if ready.structure.graph:
        return _learned_network(dataset, ready.structure.graph, complete_rows(dataset).cases)
    kept = list(stored.table.where(~stored.redundant))
    return Learned(ready.structure.learned or "", dataset.cases, 0, statements=kept)


def _learned_network(dataset: Dataset, graph: Graph, cases: float) -> Learned:
    notes = []
    if dropped := dataset.cases - cases:
        notes.append(
            f"The search for arcs left out {counted(dropped, 'case')} with a missing value, most "
            f"often in {label(most_often_missing(dataset))}. That can bias it."
        )
    return Learned("network", cases, dropped, graph=graph, notes=notes)


def _learn_exhaustively(ready: Ready, dataset: Dataset, alpha: float) -> Learned:
    passed, tests = learn_statements(ready.source(), alpha)
    table = StatementTable.of(passed, ready.structure.variables)
    redundant, undecided = find_redundant(Premises(table), Deadline())
    with ready.writing() as connection:
        contents.delete_learned(connection, ready.structure.name)
        first = statements.next_number(connection, ready.structure.name)
        statements.add_statements(connection, ready.structure.name, table, "test")
        statements.mark_redundant(
            connection, ready.structure.name, first + np.flatnonzero(redundant)
        )
        record_tests(connection, ready.structure.name, tests, alpha, overwrite=True)
        structures.update_structure(connection, ready.structure.name, learned="exhaustive")
    notes = [f"Pruning could not decide {counted(undecided, 'statement')}."] if undecided else []
    if ready.structure.graph:
        notes.append("This replaced the network that was learned before.")
    kept = list(table.where(~redundant))
    return Learned("exhaustive", dataset.cases, 0, statements=kept, tests=tests, notes=notes)
