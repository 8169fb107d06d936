"""What goes on a page. Gathering it changes nothing in the store."""

from collections.abc import Iterator, Sequence

from cistore.logic.premises import Premises
from cistore.logic.reasoner import decide
from cistore.model.results import Analysis, ColumnReport, Loaded, Profile
from cistore.model.statement import Statement
from cistore.model.structure import Kind
from cistore.model.table import StatementTable
from cistore.model.verdict import Answer, Verdict
from cistore.operations import analysis, contexts, diagrams, viewing
from cistore.operations.cache import Cache
from cistore.operations.snapshot import Snapshot
from cistore.storage import structures

# So that a page stays small enough to send.
_MOST_STATEMENTS = 2_000
_SECONDS_FOR_A_PROOF = 1


def profile(cache: Cache, name: str, analysed: Analysis | None = None) -> Profile:
    """All that a structure's page shows. `analysed` is its analysis, if that is at hand."""
    snapshot, database = cache[name], cache.database
    structure = snapshot.structure
    analysed = analysed or analysis.describe(cache, _as_loaded(snapshot))
    # A graph's own statements are long, and say what its picture does.
    overview = viewing.show(database, name, True, False, _MOST_STATEMENTS, of_graph=False)
    report = None
    if structure.has_cpts:
        report = contexts.csi(database, name, contexts.Wanted(every_tree=True))
    diagram = None
    if structure.graph:
        diagram = diagrams.of_structure(structure.graph, analysed, report.csis if report else ())
    examples = analysed.pruned.examples if analysed.pruned else ()
    return Profile(analysed, overview, diagram, report, list(_proofs(snapshot, examples)))


def _as_loaded(snapshot: Snapshot) -> Loaded:
    structure = snapshot.structure
    with snapshot.reading() as connection:
        summary = structures.read_summary(connection, structure.name)
        columns, notes = structures.read_load_report(connection, structure.name)
    if structure.kind == Kind.DATA and not columns:
        scales = {name: measure.scale for name, measure in structure.measures.items()}
        columns = [ColumnReport(v, s, None, scale=scales[v]) for v, s in structure.states.items()]
    return Loaded(summary, True, structure.variables, columns, notes=notes)


def _proofs(snapshot: Snapshot, redundant: Sequence[Statement]) -> Iterator[Verdict]:
    table = snapshot.logic.stored.table
    if not redundant or len(table) > _MOST_STATEMENTS:
        return
    kept = [statement for statement in table if statement not in redundant]
    others = Premises(StatementTable.of(kept, table.names))
    for statement in redundant:
        if not statement.dependent:
            verdict = decide(others, statement, explain=True, timeout=_SECONDS_FOR_A_PROOF)
            if verdict.answer == Answer.IMPLIED:
                yield verdict
