"""What a page draws of a graph, and which edges come first."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from cistore.formats.graphs.layout import arrange
from cistore.model.audit import Audit, Standing
from cistore.model.cpt import Csi
from cistore.model.diagram import Diagram, DrawnEdge, EdgeKind
from cistore.model.findings import CiTest, Finding
from cistore.model.graph import Edge, Graph, Link, canonical_link
from cistore.model.results import Analysis

# With more nodes, a picture cannot be read, and a page draws one variable's neighbours at a time.
_MOST_DRAWN = 150
# More edges than this for each node, or than this in a small graph, cannot be followed by eye.
_EDGES_A_NODE, _FEW_EDGES = 1.3, 20


def of_structure(graph: Graph, analysis: Analysis, csis: Sequence[Csi]) -> Diagram:
    """With the tests of a learned graph, and the contexts in which its arcs vanish."""
    tests = analysis.tests_by_edge()
    contexts: defaultdict[Edge, list[Mapping[str, str]]] = defaultdict(list)
    for csi in csis:
        if csi.possible:
            contexts[csi.independent_of, csi.variable].append(csi.context)
    edges = [
        _drawn((a, mark, b), tests.get((a, b)), contexts[a, b])
        for a, mark, b in graph.as_drawn()[1]
    ]
    missing = [
        DrawnEdge((test.statement.a[0], "--", test.statement.b[0]), EdgeKind.MISSING, test)
        for test in analysis.tests
        if test.verdict == Finding.DEPENDENT
    ]
    if not tests:
        return _diagram(graph, edges, len(edges), missing)
    most = max(round(_EDGES_A_NODE * len(graph.nodes)), _FEW_EDGES)
    return _diagram(graph, _by_importance(edges, analysis), min(most, len(edges)), missing)


def of_audit(audit: Audit) -> Diagram:
    """With the edges whose absence is refuted."""
    joined = {frozenset(edge) for edge in audit.graph.edges}
    refuted = {}
    for absence in audit.assumptions:
        if absence.verdict == Standing.REFUTED:
            left, _, right = absence.edge
            # Beside an arc, it matters which further edge is meant.
            is_second = frozenset((left, right)) in joined
            link = absence.edge if is_second else canonical_link((left, "--", right))
            refuted[link] = absence.test
    missing = [DrawnEdge(link, EdgeKind.MISSING, test) for link, test in refuted.items()]
    graph = replace(audit.graph, adjusted=frozenset(audit.adjusted_for or ()))
    edges = [*map(DrawnEdge, graph.as_drawn()[1])]
    return _diagram(graph, edges, len(edges), missing)


def _drawn(link: Link, test: CiTest | None, contexts: Sequence[Mapping[str, str]]) -> DrawnEdge:
    kind = EdgeKind.VANISHING if contexts else EdgeKind.PLAIN
    if not all(contexts):
        kind = EdgeKind.VACUOUS
    elif test and test.verdict != Finding.DEPENDENT:
        kind = EdgeKind.UNSUPPORTED
    return DrawnEdge(link, kind, test, contexts)


def _by_importance(edges: Sequence[DrawnEdge], analysis: Analysis) -> list[DrawnEdge]:
    """Each variable's strongest edge, so that none seems alone, and then the strongest others."""

    def strength(edge: DrawnEdge) -> float:
        if edge.test is None or edge.kind == EdgeKind.UNSUPPORTED:
            return -1
        return 0 if analysis.is_by_definition(edge.link[0], edge.link[2]) else edge.test.strength

    first, rest, reached = list[DrawnEdge](), list[DrawnEdge](), set[str]()
    for edge in sorted(edges, key=strength, reverse=True):
        left, _, right = edge.link
        (rest if {left, right} <= reached else first).append(edge)
        reached |= {left, right}
    return first + rest


def _diagram(
    graph: Graph, edges: Sequence[DrawnEdge], shown: int, missing: Sequence[DrawnEdge]
) -> Diagram:
    nodes = graph.as_drawn()[0]
    is_drawn = 0 < len(nodes) <= _MOST_DRAWN
    rows = arrange(nodes, [edge.link for edge in edges[:shown]]) if is_drawn else []
    return Diagram({node: graph.roles_of(node) for node in nodes}, edges, shown, missing, rows)
