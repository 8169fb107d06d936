"""`analyze`: do what fits the kind of file that was loaded."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain, islice

from cistore.declaring import changed, defaults
from cistore.errors import InputError
from cistore.logic.closure import find_closure
from cistore.logic.graphs.separation import moral_neighbours
from cistore.logic.graphs.statements import testable_statements
from cistore.logic.premises import Premises
from cistore.logic.testable_claims import first_testable
from cistore.model.graph import Graph
from cistore.model.results import Analysis, CsiReport, Learned, Loaded
from cistore.model.statement import Statement
from cistore.model.structure import Kind
from cistore.operations import contexts, learning, testing
from cistore.operations.cache import Cache
from cistore.operations.editing import conflict_in
from cistore.operations.pruning import mark_redundant
from cistore.operations.snapshot import Snapshot
from cistore.options import KnowledgeOptions, LearnOptions
from cistore.stats.determined import find_determined
from cistore.stats.testing import Rules
from cistore.storage.database import Database

# What fits on a screen.
_EXAMPLES = 12
# `prune` goes on from there.
_SECONDS_TO_PRUNE = 10.0
# Beyond this, a closure takes more than a moment.
_MOST_FOR_CLOSURE = 6


def require_data_for_knowledge(kind: Kind, told: KnowledgeOptions) -> None:
    """Refuse arcs and tiers for a kind of file from which nothing is learned."""
    if changed(told, KnowledgeOptions) and kind != Kind.DATA:
        raise InputError(f"arcs and tiers apply to learning from data, and this is read as {kind}.")


def analyze(cache: Cache, loaded: Loaded, told: KnowledgeOptions) -> Analysis:
    """Prune or learn, unless that was done before, and describe the structure."""
    name, kind = loaded.summary.structure, loaded.summary.kind
    has_knowledge = bool(changed(told, KnowledgeOptions))
    if kind == Kind.STATEMENTS:
        return _of_statements(cache[name], loaded, may_mark=True)
    options = defaults(LearnOptions)
    options.update({"require": told["require"], "forbid": told["forbid"], "tiers": told["tiers"]})
    # What was learned may have been edited or chosen since, so only new knowledge replaces it.
    must_learn = kind == Kind.DATA and not loaded.summary.learned
    if has_knowledge:
        remembered, knowledge = learning.knowledge_for(cache[name], options)
        must_learn |= remembered != knowledge
    if not must_learn:
        return describe(cache, loaded)
    result = describe(cache, loaded, learning.learn(cache[name], options))
    testing.record(cache[name], [*result.links, *result.tests], Rules(), overwrite=False)
    return result


def describe(cache: Cache, loaded: Loaded, learned: Learned | None = None) -> Analysis:
    """What the store holds, with nothing changed. `learned` is what was learned just now."""
    database, name = cache.database, loaded.summary.structure
    if loaded.summary.kind == Kind.STATEMENTS:
        return _of_statements(cache[name], loaded, may_mark=False)
    if learned is None and loaded.summary.kind == Kind.DATA and loaded.summary.learned:
        learned = learning.learned_before(cache[name])
    # One connection serves all these reads.
    with database.reading():
        snapshot = cache[name]
        structure = snapshot.structure
        csis = _contexts(database, name) if structure.has_cpts else None
    analysis = Analysis(
        loaded, structure.graph, learned=learned, csi=csis, conflicts=conflict_in(snapshot)
    )
    graph = structure.active_graph
    if learned is None:
        examples = islice(testable_statements(graph), _EXAMPLES) if graph else ()
        hidden: Iterable[Statement] = ()
        if (structure.has_cpts or structure.csis) and not analysis.conflicts:
            hidden = snapshot.reasoner(snapshot.logic.beliefs()).hidden_independences()
        return replace(analysis, statements=list(examples), hidden=list(islice(hidden, _EXAMPLES)))
    analysis = replace(analysis, determined=find_determined(snapshot.data.source().sample()))
    if structure.graph is None:
        return replace(analysis, statements=learned.statements[:_EXAMPLES])
    links = testing.run(snapshot, _links(structure.graph), Rules())
    claims, capped = first_testable(graph) if graph else ([], [])
    # A search of larger conditioning sets for each pair would take far too long.
    tests = testing.run_family(snapshot, [own.as_ordinary() for own in claims], Rules())
    notes = list(learned.notes)
    if graph is None:
        notes.append("Not all of the graph's statements are stored, so its claims are not tested.")
    if sampled := sum(test.from_sample for test in (*links, *tests)):
        notes.append(f"{sampled:,} tests need rows and ran on the sample, and the others on all.")
    elif structure.source_rows:
        notes.append("Every test ran on all rows.")
    if capped:
        notes.append(f"Only the first {len(claims):,} of its claims are tested.")
    return replace(analysis, learned=replace(learned, notes=notes), links=links, tests=tests)


def _contexts(database: Database, name: str) -> CsiReport:
    """The CSIs, with one small tree as an example."""
    report = contexts.csi(database, name, contexts.Wanted(trees=False))
    for table in report.tables:
        if 1 < table.grouped_leaves <= min(_EXAMPLES, table.rows - 1):
            example = contexts.csi(database, name, contexts.Wanted(table.variable))
            return replace(report, trees=example.trees, grouped_trees=example.grouped_trees)
    return report


def _links(graph: Graph) -> list[Statement]:
    """An arc is tested given the child's other parents, and an edge of a Markov network given the
    other neighbours of the end that has fewer."""
    if graph.directed:
        return [Statement.of([a], [b], set(graph.parents[b]) - {a}) for a, b in graph.edges]
    beside = moral_neighbours(graph)
    return [
        Statement.of([a], [b], min({*beside[a]}, {*beside[b]}, key=len) - {a, b})
        for a, b in graph.edges
    ]


def _of_statements(snapshot: Snapshot, loaded: Loaded, may_mark: bool) -> Analysis:
    if conflicts := conflict_in(snapshot):
        return Analysis(loaded, conflicts=conflicts)
    marked = snapshot.structure.pruned or loaded.summary.redundant > 0
    dry_run = marked or not may_mark or not snapshot.database.is_writable
    pruned, kept = mark_redundant(snapshot, dry_run, purge=False, timeout=_SECONDS_TO_PRUNE)
    closure = None
    if loaded.summary.variables <= _MOST_FOR_CLOSURE:
        closure = snapshot.closure() if snapshot.structure.csis else find_closure(Premises(kept))
    return Analysis(
        loaded,
        statements=list(islice(chain(snapshot.structure.csis, kept), _EXAMPLES)),
        pruned=pruned,
        closure=closure,
    )
