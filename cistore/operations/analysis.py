"""`analyze`: load a file, then do what fits its kind."""

from dataclasses import replace
from itertools import islice

from cistore.logic.closure import find_closure
from cistore.logic.graph_statements import testable_statements
from cistore.logic.premises import Premises
from cistore.model.graph import Graph
from cistore.model.results import Analysis, Loaded
from cistore.model.statement import Statement
from cistore.model.structure import Kind, Structure
from cistore.operations import contexts, data, loading
from cistore.operations.pruning import prune_and_keep
from cistore.operations.viewing import first_testable
from cistore.storage import structures
from cistore.storage.database import Database

ALPHA = 0.05
_EXAMPLES = 12
# Beyond this, a closure takes more than a moment.
_MOST_FOR_CLOSURE = 6


def analyze(database: Database, request: loading.Request) -> Analysis:
    loaded = loading.load(database, request)
    name, kind = loaded.summary.structure, loaded.summary.kind
    structure = _current(database, name)
    if kind == Kind.STATEMENTS:
        return _of_statements(database, loaded, structure)
    # What was learned may have been edited or chosen since, so it is reported and not replaced.
    is_first = kind == Kind.DATA and not structure.learned
    learned = None
    if is_first:
        learned = data.learn(database, name, "network", ALPHA)
        structure = _current(database, name)
    elif kind == Kind.DATA:
        learned = data.learned_before(database, structure)
    analysis = Analysis(loaded, structure.graph, learned=learned)
    if structure.has_cpts:
        found = contexts.csi(database, name, contexts.Request(trees=False))
        if worthwhile := [
            t for t in found.tables if t.parameters_saved and 1 < t.smallest_leaves <= 12
        ]:
            example = contexts.csi(database, name, contexts.Request(worthwhile[0].variable))
            found = replace(found, trees=example.trees)
        analysis = replace(analysis, csi=found)
    graph = structure.active_graph
    if learned is None:
        examples = islice(testable_statements(graph), _EXAMPLES) if graph else ()
        return replace(analysis, statements=list(examples))
    if structure.graph is None:
        return replace(analysis, statements=learned.statements[:_EXAMPLES])
    links = data.run(database, structure, _links(structure.graph), "g", ALPHA, corrected=False)
    claims = first_testable(graph)[0] if graph else []
    tests = data.run(database, structure, claims, "g", ALPHA, corrected=True)
    if is_first:
        data.record(database, structure, [*links, *tests], ALPHA, overwrite=False)
    if graph is None:
        edited = "One of its statements was removed, so the network's claims are not tested."
        analysis = replace(analysis, learned=replace(learned, notes=[*learned.notes, edited]))
    return replace(analysis, links=links, tests=tests)


def _current(database: Database, name: str) -> Structure:
    with database.reading() as connection:
        return structures.read_structure(connection, name)


def _links(graph: Graph) -> list[Statement]:
    return [
        Statement.of([parent], [child], set(graph.parents[child]) - {parent})
        for parent, child in graph.edges
    ]


def _of_statements(database: Database, loaded: Loaded, structure: Structure) -> Analysis:
    settled = structure.pruned or loaded.summary.redundant > 0 or not database.is_writable
    pruned, kept = prune_and_keep(database, structure.name, settled, purge=False, timeout=None)
    closure = None
    if loaded.summary.variables <= _MOST_FOR_CLOSURE:
        closure = find_closure(Premises(kept))
    return Analysis(
        loaded, statements=list(islice(kept, _EXAMPLES)), pruned=pruned, closure=closure
    )
