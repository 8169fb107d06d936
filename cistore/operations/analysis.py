"""`analyze`: load a file, then do what fits its kind."""

from dataclasses import replace
from itertools import islice

from cistore.logic.closure import find_closure
from cistore.logic.graph_statements import testable_statements
from cistore.logic.premises import Premises
from cistore.model.graph import Graph
from cistore.model.results import Analysis, Loaded
from cistore.model.statement import Statement
from cistore.model.structure import Kind
from cistore.operations import contexts, data, loading
from cistore.operations.pruning import prune
from cistore.operations.viewing import first_testable
from cistore.storage import structures
from cistore.storage.database import Database
from cistore.storage.statements import read_statements

ALPHA = 0.05
_EXAMPLES = 12
# Beyond this, a closure takes more than a moment.
_MOST_FOR_CLOSURE = 6


def analyze(database: Database, request: loading.Request) -> Analysis:
    loaded = loading.load(database, request)
    name, kind = loaded.summary.structure, loaded.summary.kind
    if kind == Kind.STATEMENTS:
        return _of_statements(database, loaded)
    learned = data.learn(database, name, "network", ALPHA) if kind == Kind.DATA else None
    with database.reading() as connection:
        structure = structures.read_structure(connection, name)
    analysis = Analysis(loaded, structure.graph, learned=learned)
    if structure.has_cpts:
        found = contexts.csi(database, name, contexts.Request(trees=False))
        if worthwhile := [
            t for t in found.tables if t.parameters_saved and 1 < t.smallest_leaves <= 12
        ]:
            example = contexts.csi(database, name, contexts.Request(worthwhile[0].variable))
            found = replace(found, trees=example.trees)
        analysis = replace(analysis, csi=found)
    if (graph := structure.active_graph) is None:
        return analysis
    if learned is None:
        return replace(analysis, statements=list(islice(testable_statements(graph), _EXAMPLES)))
    claims, _ = first_testable(graph)
    return replace(
        analysis,
        links=data.run_and_record(database, structure, _links(graph), "g", ALPHA, corrected=False),
        tests=data.run_and_record(database, structure, claims, "g", ALPHA, corrected=True),
    )


def _links(graph: Graph) -> list[Statement]:
    return [
        Statement.of([parent], [child], set(graph.parents[child]) - {parent})
        for parent, child in graph.edges
    ]


def _of_statements(database: Database, loaded: Loaded) -> Analysis:
    name = loaded.summary.structure
    pruned = prune(database, name, dry_run=False, purge=False, timeout=None)
    with database.reading() as connection:
        stored = read_statements(connection, structures.read_structure(connection, name))
    kept = list(stored.table.take((~stored.redundant).nonzero()[0][:_EXAMPLES]))
    closure = None
    if loaded.summary.variables <= _MOST_FOR_CLOSURE:
        closure = find_closure(Premises(stored.table))
    return Analysis(loaded, statements=kept, pruned=pruned, closure=closure)
