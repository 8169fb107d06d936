"""The report of `analyze`: a summary, the main findings, and how to see the rest."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from cistore.model.results import Analysis, CsiReport, Finding
from cistore.model.spelling import counted, first_labels, label
from cistore.report import conflicts, contexts, data_findings, reasoning
from cistore.report.document import (
    Block,
    Caution,
    Items,
    Record,
    Report,
    Section,
    Table,
    TreeDrawing,
)
from cistore.report.structures import column_table, discarded_lines, summary_text
from cistore.usage import command

# The report is a first look, so its lists are cut short. The commands at its end give the rest.
_MOST_CSIS = 10
_MOST_STATEMENTS = 12
_MOST_VARIABLES = 20
_MOST_TABLES = 8
_MOST_VACUOUS_ARCS = 5
# With more columns than this, only those that need the reader's attention are listed.
_MOST_COLUMNS = 25
# With fewer tables than this, a ranking of them adds nothing to the list of their CSIs.
_FEWEST_TABLES_RANKED = 3
# A drawing of a larger graph is too crowded to suggest.
_MOST_NODES_DRAWN = 100
# A suggested command should fit on a line, so its statement is shorter than this.
_EXAMPLE_CHARACTERS = 50
# Where no rows are exactly equal, the suggested command merges those that differ only a little.
_SUGGESTED_TOLERANCE = 0.02


def analyzed(analysis: Analysis, common: Mapping[str, str]) -> Report:
    """`common` are the options that each suggested command needs."""
    return Report(_blocks(analysis, common), lambda: _findings(analysis), lambda: analysis)


def _findings(analysis: Analysis) -> list[Record]:
    csis = analysis.csi.csis if analysis.csi else ()
    return [
        *({"finding": "statement", "statement": statement} for statement in analysis.statements),
        *({"finding": test.verdict, "statement": test.statement} for test in analysis.tests),
        *({"finding": "csi", "statement": str(csi)} for csi in csis if csi.possible),
        *({"finding": "hidden", "statement": statement} for statement in analysis.hidden),
    ]


def _blocks(analysis: Analysis, common: Mapping[str, str]) -> Iterator[Block]:
    yield from summary(analysis)
    if analysis.conflicts:
        yield from conflicts.blocks(analysis.conflicts)
        if not analysis.graph:
            return
    statements = Items(analysis.statements, _MOST_STATEMENTS)
    if analysis.learned and analysis.graph:
        yield from data_findings.arcs_sections(analysis, analysis.learned)
    elif analysis.learned:
        yield Section("Some of them", [statements])
    elif pruned := analysis.pruned:
        yield Section(
            "Redundant", [reasoning.redundant_items(pruned), *reasoning.undecided_note(pruned)]
        )
        yield Section("Kept", [replace(statements, total=pruned.kept)])
    elif not (analysis.csi and analysis.csi.grouped_csis):
        yield Section("Some of its testable statements", [statements])
    if analysis.csi and analysis.csi.grouped_csis:
        yield from csi_sections(analysis.csi)
    yield hidden_section(analysis)
    yield from data_findings.supported_section(analysis.tests)
    yield from data_findings.missed_sections(analysis.tests)
    yield data_findings.determined_section(analysis.determined)
    yield from _column_section(analysis)
    yield Section("Next", list(_next_commands(analysis, common)))


def summary(analysis: Analysis) -> Iterator[str]:
    """The sentences that open the report: what was loaded, and the main result."""
    loaded = analysis.loaded
    shown = replace(loaded.summary, redundant=0)
    if not analysis.pruned and not analysis.conflicts:
        shown = replace(shown, statements=0)
    if analysis.learned:
        shown = replace(shown, graph=None, cpts=0)
    yield f"{label(shown.structure)}: {summary_text(shown, loaded.cases)}."
    yield from discarded_lines(loaded)
    if analysis.graph and (latent := analysis.graph.latent):
        yield f"Latent: {first_labels(sorted(latent))}"
    if analysis.graph and (selected := analysis.graph.selected):
        yield f"Selected, and so always given: {first_labels(sorted(selected))}"
    if analysis.pruned:
        yield f"Variables: {first_labels(loaded.variables, _MOST_VARIABLES)}"
        yield reasoning.pruning_summary(analysis.pruned).rstrip(":.") + "."
    if analysis.closure:
        yield f"They imply {counted(len(analysis.closure.implied), 'elementary statement')}."
        yield from reasoning.markov_lines(analysis.closure)
    if analysis.learned:
        yield from data_findings.summary(analysis, analysis.learned)
    elif analysis.csi:
        yield from contexts.savings_lines(analysis.csi, with_algorithm_1=False)
        yield from map(Caution, analysis.csi.notes)
    elif not analysis.statements and analysis.graph:
        yield "It claims no independence among its observed variables."
    yield from map(Caution, loaded.notes)


def hidden_section(analysis: Analysis) -> Section:
    """It is empty if the CSIs add nothing to the graph."""
    return Section("Independence that the CSIs give, and the graph hides", [Items(analysis.hidden)])


def _column_section(analysis: Analysis) -> Iterator[Block]:
    columns, title = analysis.loaded.columns, "Columns"
    if len(columns) > _MOST_COLUMNS:
        columns = [column for column in columns if column.note or column.missing]
        title = "Columns that were binned, left out or incomplete"
    if columns:
        yield Section(title, [column_table(columns)])


def csi_sections(report: CsiReport, whole: bool = False) -> Iterator[Block]:
    """If `whole`, with every CSI in a table and with no tree."""
    is_learned = any(csi.observations is not None for csi in report.csis)
    if len(report.grouped_csis) >= _FEWEST_TABLES_RANKED and not is_learned:
        yield Section("Tables that shrink most", [contexts.savings_table(report, _MOST_TABLES)])
    vacuous = [csi for csi in report.csis if not csi.context]
    arcs = [f"{label(csi.independent_of)} -> {label(csi.variable)}" for csi in vacuous]
    yield Section("Vacuous arcs, which change no probability", [Items(arcs, _MOST_VACUOUS_ARCS)])
    if is_learned:
        simplest = [csi for csi in report.csis if csi.context]
        simplest.sort(key=lambda csi: (csi.thin, len(csi.context), -(csi.observations or 0)))
        shown = simplest[:_MOST_CSIS]
        listed = Items([contexts.csi_text(csi) for csi in shown], total=len(simplest))
        blocks: list[Block] = [listed, *contexts.thin_note(shown)]
    else:
        texts = contexts.simplest_texts(report)
        blocks = [Items(texts[:_MOST_CSIS], total=len(texts))]
    if whole:
        rows = [
            [label(table.variable), text]
            for table in contexts.by_saving(report)
            for text in contexts.csi_texts(report, table.variable, None)
        ]
        listing = [Table(["variable", "statement"], rows, _MOST_CSIS)] if rows else []
        yield Section("Independence in a context", [*listing, *contexts.thin_note(report.csis)])
        return
    yield Section("Independence in a context, simplest first", blocks)
    for table in report.tables:
        if table.variable in report.grouped_trees:
            drawing = TreeDrawing(report.grouped_trees[table.variable], contexts.MOST_STATES)
            yield Section(contexts.table_heading(table, refined=False), [drawing])


def _next_commands(analysis: Analysis, common: Mapping[str, str]) -> Iterator[str]:
    name = analysis.loaded.summary.structure
    if analysis.graph and (analysis.statements or analysis.tests):
        yield command("show", name, testable=True, **common)
    else:
        yield command("show", name, all=True, **common)
    agreed = [test.statement for test in analysis.tests if test.verdict == Finding.INDEPENDENT]
    known = map(str, [*analysis.hidden, *analysis.statements, *reversed(agreed)])
    if example := next((text for text in known if len(text) < _EXAMPLE_CHARACTERS), None):
        yield command("implies", name, example, explain=True, **common)
    if analysis.tests:
        yield command("test", name, against=name, **common)
    if analysis.csi and analysis.csi.grouped_csis:
        yield command("csi", name, all=True, **common)
    elif analysis.csi:
        yield command("csi", name, tolerance=_SUGGESTED_TOLERANCE, **common)
    if analysis.graph and len(analysis.graph.nodes) <= _MOST_NODES_DRAWN:
        yield command("export", name, "graph.svg", **common)
