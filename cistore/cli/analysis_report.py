"""The report of `analyze`: a summary, the main findings, and how to see the rest."""

import math
import os
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from cistore.cli import csi_report
from cistore.cli.options import DEFAULT_DB
from cistore.cli.output import Record, first_of, table
from cistore.cli.reasoning_report import markov_lines, pruned_lines
from cistore.cli.statistics_report import effect_text, findings_line, p_text
from cistore.cli.structure_report import column_table, summary_text
from cistore.model.names import counted, first_labels, label
from cistore.model.results import Analysis, CiTest, CsiReport, Finding, Learned

_MOST_ROWS = 10
_MOST_COLUMNS = 25


def findings(analysis: Analysis) -> list[Record]:
    csis = analysis.csi.csis if analysis.csi else ()
    return [
        *({"finding": "statement", "statement": one} for one in analysis.statements),
        *({"finding": one.verdict, "statement": one.statement} for one in analysis.tests),
        *({"finding": "csi", "statement": str(one)} for one in csis),
    ]


def analysis_lines(analysis: Analysis, db: Path) -> Iterator[str]:
    yield from _summary(analysis)
    if analysis.learned and not analysis.graph:
        yield from _section("Some of them", first_of(analysis.statements, 12, ""))
    elif analysis.learned:
        yield from _data_sections(analysis)
    elif analysis.pruned:
        yield from _section("Redundant", list(pruned_lines(analysis.pruned))[1:], indent="")
        more = analysis.pruned.kept - len(analysis.statements)
        kept = [*first_of(analysis.statements, len(analysis.statements), "")]
        yield from _section("Kept", kept + [f"... and {more:,} more"] * bool(more))
    elif not (analysis.csi and analysis.csi.csis):
        yield from _section(
            "Some of its testable statements", first_of(analysis.statements, 12, "")
        )
    if analysis.csi and analysis.csi.csis:
        yield from _csi_sections(analysis.csi)
    yield from _column_section(analysis)
    yield from _section("Next", _next_commands(analysis, db))


def _section(title: str, lines: Iterable[str], indent: str = "  ") -> Iterator[str]:
    if listed := list(lines):
        yield from ("", title, *(indent + line for line in listed))


def _summary(analysis: Analysis) -> Iterator[str]:
    loaded = analysis.loaded
    summary = replace(loaded.summary, redundant=0)
    if not analysis.pruned:
        summary = replace(summary, statements=0)
    if analysis.learned:
        summary = replace(summary, graph=None, cpts=0)
    yield f"{label(summary.structure)}: {summary_text(summary, loaded.cases)}."
    if analysis.graph and (latent := analysis.graph.latent):
        yield f"Latent: {first_labels(sorted(latent))}"
    if analysis.pruned:
        yield f"Variables: {first_labels(loaded.variables, 20)}"
        yield next(pruned_lines(analysis.pruned)).rstrip(":.") + "."
    if analysis.closure:
        yield f"They imply {counted(len(analysis.closure.implied), 'elementary statement')}."
        yield from markov_lines(analysis.closure)
    if analysis.learned:
        yield from _learned_summary(analysis, analysis.learned)
    elif analysis.csi:
        yield from csi_report.savings_lines(analysis.csi, with_algorithm_1=False)
        yield from analysis.csi.notes
    elif not analysis.statements and analysis.graph:
        yield "It claims no independence among its observed variables."
    yield from loaded.notes


def _learned_summary(analysis: Analysis, learned: Learned) -> Iterator[str]:
    if learned.graph is None:
        count = counted(len(learned.statements), "statement")
        yield f"It holds {count} from learn --method {learned.method}, and no network."
        return
    arcs = counted(len(analysis.links), "arc")
    yield f"Learned a network of {arcs} from {counted(learned.cases, 'case')}."
    if analysis.tests:
        yield findings_line(analysis.tests)
    elif len(learned.graph.edges) == math.comb(len(learned.graph.nodes), 2):
        yield "It makes no variable independent of another."
    csis = analysis.csi.csis if analysis.csi else ()
    thin = sum(csi.thin for csi in csis)
    yield f"It has {counted(len(csis), 'CSI')}{f', {thin:,} on thin data' if thin else ''}."
    yield from learned.notes
    yield "All this rests on statistical tests, and the arcs need not be causes."


def _data_sections(analysis: Analysis) -> Iterator[str]:
    arcs = zip(analysis.graph.edges if analysis.graph else (), analysis.links, strict=True)
    strongest = sorted(arcs, key=lambda arc: -(arc[1].effect or 0))
    rows = [[effect_text(test), f"{label(a)} -> {label(b)}"] for (a, b), test in strongest]
    title = "Direct dependence, strongest first (given the child's other parents)"
    yield from _section(title, _capped(["Cramér's V", "arc"], rows))
    rejected = [test for test in analysis.tests if test.verdict == Finding.DEPENDENT]
    title = "Dependence that the network misses: do not rely on these claims"
    yield from _section(title, _test_rows(rejected))
    agreed = [test for test in analysis.tests if test.verdict == Finding.INDEPENDENT]
    # A claim that only the correction saved is not one to show off.
    agreed.sort(key=lambda test: ((test.p or 0) < 0.05, len(test.statement.given), test.effect))
    yield from _section("Independence that the data agrees with", _test_rows(agreed))


def _column_section(analysis: Analysis) -> Iterator[str]:
    columns = analysis.loaded.columns
    if len(columns) > _MOST_COLUMNS:
        remarkable = [column for column in columns if column.note or column.missing]
        title = "Columns that were binned, left out or incomplete"
        yield from _section(title, column_table(remarkable) if remarkable else ())
    elif columns:
        yield from _section("Columns", column_table(columns))


def _test_rows(tests: Sequence[CiTest]) -> Iterator[str]:
    rows = [[p_text(test.p), effect_text(test), test.statement] for test in tests]
    return _capped(["p", "Cramér's V", "statement"], rows)


def _capped(header: Sequence[str], rows: Sequence[Sequence[object]]) -> Iterator[str]:
    if rows:
        yield from table(header, rows[:_MOST_ROWS])
    if len(rows) > _MOST_ROWS:
        yield f"... and {len(rows) - _MOST_ROWS:,} more"


def _csi_sections(report: CsiReport) -> Iterator[str]:
    if len({csi.variable for csi in report.csis}) > 2 and report.csis[0].observations is None:
        yield from _section("Tables that shrink most", csi_report.savings_table(report, 8), "")
    vacuous = [csi for csi in report.csis if not csi.context]
    arcs = [f"{label(csi.independent_of)} -> {label(csi.variable)}" for csi in vacuous]
    yield from _section("Vacuous arcs, which change no probability", first_of(arcs, 5, ""))
    simplest = [csi for csi in report.csis if csi.context]
    simplest.sort(key=lambda csi: (csi.thin, len(csi.context), -(csi.observations or 0)))
    lines = [csi_report.csi_text(csi) for csi in simplest[:_MOST_ROWS]]
    if len(simplest) > _MOST_ROWS:
        lines.append(f"... and {len(simplest) - _MOST_ROWS:,} more")
    lines += csi_report.thin_note(simplest[:_MOST_ROWS])
    yield from _section("Independence in a context, simplest first", lines)
    for one in (one for one in report.tables if one.variable in report.trees):
        drawing = list(csi_report.tree_lines(report.trees[one.variable]))
        yield from _section(
            csi_report.table_heading(one, False), first_of(drawing, len(drawing), "")
        )


def _next_commands(analysis: Analysis, db: Path) -> Iterator[str]:
    name = analysis.loaded.summary.structure
    agreed = [test.statement for test in analysis.tests if test.verdict == Finding.INDEPENDENT]
    known = [*analysis.statements, *agreed[::-1]]
    example = next((str(one) for one in known if len(str(one)) < 50), None)
    commands = [["show", name, "--testable" if analysis.tests else "--all"]]
    if analysis.statements and analysis.graph:
        commands = [["show", name, "--testable"]]
    if analysis.csi and not analysis.statements and not analysis.learned:
        commands = [["show", name]]
    if example:
        commands.append(["implies", name, example, "--explain"])
    if analysis.tests:
        commands.append(["test", name, "--against", name])
    if analysis.csi:
        commands.append(
            ["csi", name, *(["--all"] if analysis.csi.csis else ["--tolerance", "0.02"])]
        )
    if analysis.graph and len(analysis.graph.nodes) <= 100:
        commands.append(["export", name, "graph.svg"])
    elsewhere = db != Path(os.environ.get("CISTORE_DB") or DEFAULT_DB)
    for command in commands:
        yield shlex.join(["cistore", *command, *(["--db", str(db)] if elsewhere else [])])
