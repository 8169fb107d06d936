"""The pages that can be shared: of a structure, of conflicts, and of an audit."""

from collections.abc import Iterator, Sequence

from cistore.model.graph import Graph
from cistore.model.results import Audit, CiTest, Conflicts, Profile
from cistore.model.spelling import label, labels
from cistore.report import (
    analysis,
    audit,
    conflicts,
    contexts,
    data_findings,
    reasoning,
    structures,
)
from cistore.report.document import (
    Block,
    EffectRow,
    Effects,
    Explorer,
    Items,
    Panel,
    Section,
    TreeDrawing,
)
from cistore.report.html import MOST_PLOTTED, page
from cistore.report.statistics import arc_text, test_table

_NOTATION = "a _||_ b | c says that a and b are independent once c is known."


def of_structure(profile: Profile) -> str:
    """The HTML page of all that is known of a structure."""
    return page(profile.overview.summary.structure, _structure(profile))


def of_conflicts(result: Conflicts, names: Sequence[str]) -> str:
    """The HTML page of every conflict among the structures `names`."""
    key = Section("", [f'{_NOTATION} "not:" denies it. A weight is the cost of giving one up.'])
    return page(
        f"Conflicts in {labels(names)}", [*conflicts.blocks(result, None), *result.notes, key]
    )


def of_audit(result: Audit, name: str, picture: str | None) -> str:
    """The HTML page of an audit. `picture` is the graph as SVG, if it was drawn."""
    blocks = [*audit.blocks(result, picture), Section("Notes", [*result.notes, _NOTATION])]
    return page(f"Audit of {label(name)}", blocks)


def _structure(profile: Profile) -> Iterator[Block]:
    findings, overview = profile.analysis, profile.overview
    yield from analysis.summary(findings)
    if findings.conflicts:
        yield from conflicts.blocks(findings.conflicts, None)
    if overview.graph:
        panels = [_panel(profile, overview.graph, name) for name in overview.states]
        large = (
            [] if profile.picture else ["It is too large to draw whole. Follow the links instead."]
        )
        yield Section("The graph", [*large, Explorer(profile.picture, panels)])
    if findings.learned and findings.graph:
        yield Section("The strongest arcs", [Effects(_arc_effects(profile)[:MOST_PLOTTED])])
        yield from data_findings.arcs_section(findings, findings.learned)
    yield data_findings.determined_section(findings.determined)
    if profile.csi:
        yield from analysis.csi_sections(profile.csi, whole=True)
    yield analysis.hidden_section(findings)
    if findings.tests:
        title = "The claims that fit the data least" if findings.graph else "Tests"
        yield Section(title, [Effects(_effects(findings.tests))])
        yield Section("Every test", [test_table(findings.tests)])
    elif findings.statements and overview.graph:
        yield Section("Some of its testable statements", [Items(findings.statements)])
    yield Section(
        "Why statements are redundant", list(map(reasoning.verdict_block, profile.proofs))
    )
    yield Section("Statements", list(structures.statement_table(overview.statements, whole=True)))
    if findings.loaded.columns:
        yield Section(
            "What was done to the data", [structures.column_table(findings.loaded.columns)]
        )
    yield Section("Notes", [_NOTATION])


def _effects(tests: Sequence[CiTest]) -> list[EffectRow]:
    return [
        EffectRow(str(test.statement), test.effect or 0, test.effect_at_most, test.verdict)
        for test in tests
        if test.effect_at_most is not None
    ]


def _arc_effects(profile: Profile) -> list[EffectRow]:
    findings = profile.analysis
    tests = dict(zip(findings.graph.edges if findings.graph else (), findings.links, strict=True))
    arcs = findings.learned.arcs if findings.learned else ()
    rows = []
    for arc in arcs:
        test = tests[arc.parent, arc.child]
        rows.append(EffectRow(arc_text(arc), test.effect or 0, test.effect_at_most or 0, ""))
    return sorted(rows, key=lambda row: -row.effect)


def _panel(profile: Profile, graph: Graph, name: str) -> Panel:
    undirected = {parent for parent in graph.parents[name] if graph.mark(parent, name) == "--"}
    undirected |= {child for child in graph.children[name] if graph.mark(name, child) == "--"}
    related = {
        "Parents": [other for other in graph.parents[name] if other not in undirected],
        "Children": [other for other in graph.children[name] if other not in undirected],
        "Joined to": sorted(undirected),
    }
    facts = {
        "States": labels(profile.overview.states[name]),
        "Role": ", ".join(graph.roles_of(name)),
    }
    blocks: list[Block] = [f"{what}: {text}" for what, text in facts.items() if text]
    if report := profile.csi:
        if tree := report.grouped_trees.get(name):
            blocks.append(Section("Its table, as a tree", [TreeDrawing(tree)]))
        blocks.append(
            Section("Independence in a context", [Items(contexts.csi_texts(report, name, None))])
        )
    return Panel(name, related, blocks)
