"""What goes on a page. Gathering it changes nothing in the store."""

from collections.abc import Iterator, Sequence

from cistore.formats.graphs import pictures
from cistore.logic.premises import Premises
from cistore.logic.reasoner import decide
from cistore.model.audit import Audit, Standing
from cistore.model.cpt import Csi
from cistore.model.graph import Graph
from cistore.model.results import Analysis, ColumnReport, Loaded, Profile
from cistore.model.statement import Statement
from cistore.model.structure import Kind
from cistore.model.table import StatementTable
from cistore.model.verdict import Answer, Verdict
from cistore.operations import analysis, contexts, viewing
from cistore.operations.cache import Cache
from cistore.operations.snapshot import Snapshot
from cistore.storage import structures

# With more nodes, or more contexts on its arcs, a picture cannot be read.
MOST_DRAWN, _MOST_LABELLED = 150, 25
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
    picture = None
    if structure.graph and len(structure.graph.nodes) <= MOST_DRAWN:
        csis = [csi for csi in report.csis if csi.possible] if report else []
        picture = _picture(structure.graph, structure.variables, csis)
    examples = analysed.pruned.examples if analysed.pruned else ()
    return Profile(analysed, overview, picture, report, list(_proofs(snapshot, examples)))


def audit_picture(audit: Audit) -> str | None:
    """The graph as SVG, with the edges whose absence is refuted. None if it is too large."""
    if len(audit.graph.nodes) > MOST_DRAWN:
        return None
    edges = [absence.edge for absence in audit.assumptions if absence.verdict == Standing.REFUTED]
    refuted = [(a, "--", b) for a, b in sorted({tuple(sorted([a, b])) for a, _, b in edges})]
    drawing = pictures.draw_graph(audit.graph, for_image=True, refuted=refuted)
    return pictures.render(drawing, "svg").decode()


def _picture(graph: Graph, names: Sequence[str], csis: Sequence[Csi]) -> str:
    links = {name: f"#v{number}" for number, name in enumerate(names)}
    shown = csis if len(csis) <= _MOST_LABELLED else ()
    drawing = pictures.draw_graph(graph, shown, for_image=True, links_to=links)
    return pictures.render(drawing, "svg").decode()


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
