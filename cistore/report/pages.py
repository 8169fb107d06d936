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
from cistore.report.html import page
from cistore.report.statistics import arc_text, test_table

_NOTATION = "a _||_ b | c says that a and b are independent once c is known."
_MOST_ARCS_PLOTTED = 20


def of_structure(profile: Profile) -> str:
    return page(profile.overview.summary.structure, _structure(profile))


def of_conflicts(found: Conflicts, names: Sequence[str]) -> str:
    key = Section("", [f'{_NOTATION} "not:" denies it. A weight is the cost of giving one up.'])
    return page(
        f"Conflicts in {labels(names)}", [*conflicts.blocks(found, None), *found.notes, key]
    )


def of_audit(found: Audit, name: str, picture: str | None) -> str:
    blocks = [*audit.blocks(found, picture), Section("Notes", [*found.notes, _NOTATION])]
    return page(f"Audit of {label(name)}", blocks)


def _structure(profile: Profile) -> Iterator[Block]:
    found, overview = profile.analysis, profile.overview
    yield from analysis.summary(found)
    if found.conflicts:
        yield from conflicts.blocks(found.conflicts, None)
    if overview.graph:
        panels = [_panel(profile, overview.graph, name) for name in overview.states]
        large = (
            [] if profile.picture else ["It is too large to draw whole. Follow the links instead."]
        )
        yield Section("The graph", [*large, Explorer(profile.picture, panels)])
    if found.learned and found.graph:
        yield Section("The strongest arcs", [Effects(_arc_effects(profile)[:_MOST_ARCS_PLOTTED])])
        yield from data_findings.arcs_section(found, found.learned)
    if profile.csi:
        yield from analysis.csi_sections(profile.csi, whole=True)
    if found.tests:
        title = "The claims that fit the data least" if found.graph else "Tests"
        yield Section(title, [Effects(_effects(found.tests))])
        yield Section("Every test", [test_table(found.tests)])
    elif found.statements and overview.graph:
        yield Section("Some of its testable statements", [Items(found.statements)])
    yield Section("Why statements are redundant", [*map(reasoning.verdict_block, profile.proofs)])
    yield Section("Statements", list(structures.statement_table(overview.statements, whole=True)))
    if found.loaded.columns:
        yield Section("What was done to the data", [structures.column_table(found.loaded.columns)])
    yield Section("Notes", [_NOTATION])


def _effects(tests: Sequence[CiTest]) -> list[EffectRow]:
    return [
        EffectRow(str(test.statement), test.effect or 0, test.effect_at_most, test.verdict)
        for test in tests
        if test.effect_at_most is not None
    ]


def _arc_effects(profile: Profile) -> list[EffectRow]:
    found = profile.analysis
    tests = dict(zip(found.graph.edges if found.graph else (), found.links, strict=True))
    rows = [
        EffectRow(arc_text(arc), test.effect or 0, test.effect_at_most or 0, "")
        for arc in (found.learned.arcs if found.learned else ())
        for test in [tests[arc.parent, arc.child]]
    ]
    return sorted(rows, key=lambda row: -row.effect)


def _panel(profile: Profile, graph: Graph, name: str) -> Panel:
    around = [(other, name) for other in graph.parents[name]] + [
        (name, c) for c in graph.children[name]
    ]
    loose = {a if b == name else b for a, b in around if graph.mark(a, b) == "--"}
    related = {
        "Parents": [other for other in graph.parents[name] if other not in loose],
        "Children": [other for other in graph.children[name] if other not in loose],
        "Joined to": sorted(loose),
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
