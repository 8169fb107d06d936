"""The pages that can be shared: of a structure, of conflicts, and of an audit."""

from collections.abc import Iterator, Sequence

from cistore.model.diagram import Diagram
from cistore.model.results import Audit, Conflicts, Profile
from cistore.model.spelling import counted, first_labels, label, labels
from cistore.report import (
    analysis,
    audit,
    conflicts,
    data_findings,
    reasoning,
    structures,
)
from cistore.report.document import Block, Caution, Items, Page, Section
from cistore.report.page_html import html_of
from cistore.report.panels import panels
from cistore.report.statistics import test_table

_COLUMNS = "What was done to the data"
_NOTATION = "a _||_ b | c says that a and b are independent once c is known."
_OF_CONTEXTS = "With c=1 after the bar, that is claimed only for the cases in which c is 1."
_OF_TESTS = (
    "An effect runs from 0 to 1, like the size of a correlation. A claim is supported if the data "
    "excludes all but a small effect, and open if the data can neither reject nor support it."
)
_OF_WEIGHTS = '"not:" denies a statement. A weight is the cost of giving one up.'


def of_structure(profile: Profile) -> str:
    """The HTML page of all that is known of a structure."""
    overview, diagram = profile.overview, profile.diagram
    chosen = panels(diagram, overview.states, profile.csi) if diagram else {}
    lead, body = list(_lead(profile)), list(_body(profile))
    return html_of(Page(overview.summary.structure, lead, body, diagram, chosen))


def of_conflicts(result: Conflicts, names: Sequence[str]) -> str:
    """The HTML page of every conflict among the structures `names`."""
    answer, *sections = conflicts.blocks(result, None)
    lead = [answer, *map(Caution, result.notes)]
    body = [*sections, _key(_NOTATION, _OF_WEIGHTS)]
    return html_of(Page(f"Conflicts in {labels(names)}", lead, body))


def of_audit(result: Audit, name: str, diagram: Diagram) -> str:
    """The HTML page of an audit."""
    lead = [*audit.findings(result), *audit.cautions(result), *map(Caution, result.notes)]
    body = [
        *audit.sections(result),
        Section("The tests that the set rests on", [audit.effects(result)]),
        _key(_NOTATION, audit.NOTATION, _OF_TESTS),
    ]
    return html_of(Page(f"Audit of {label(name)}", lead, body, diagram, panels(diagram, {}, None)))


def _key(*sentences: str) -> Section:
    return Section("How to read this", [" ".join(sentences)])


def _lead(profile: Profile) -> Iterator[Block]:
    findings = profile.analysis
    if findings.conflicts:
        yield Caution("Its statements cannot all hold.").told_in("Conflict 1")
    yield from data_findings.cautions(findings)
    yield from analysis.summary(findings)
    if findings.learned and findings.graph:
        yield from data_findings.highlights(findings, findings.learned)
    if left_out := [column.column for column in findings.loaded.columns if not column.states]:
        columns = counted(len(left_out), "column is", "columns are")
        yield Caution(f"{columns} left out: {first_labels(left_out)}").told_in(_COLUMNS)


def _body(profile: Profile) -> Iterator[Block]:
    findings, overview = profile.analysis, profile.overview
    if findings.conflicts:
        yield from conflicts.blocks(findings.conflicts, None)
    yield from data_findings.missed_sections(findings.tests)
    if findings.learned and findings.graph:
        yield from data_findings.arcs_sections(findings, findings.learned, with_given=True)
    yield data_findings.determined_section(findings.determined)
    if profile.csi:
        yield from analysis.csi_sections(profile.csi, whole=True)
    yield analysis.hidden_section(findings)
    yield from data_findings.supported_section(findings.tests)
    if not findings.tests and overview.graph:
        yield Section("Some of its testable statements", [Items(findings.statements)])
    proofs = list(map(reasoning.verdict_block, profile.proofs))
    yield Section("Why statements are redundant", proofs)
    yield Section("Statements", list(structures.statement_table(overview.statements, whole=True)))
    if findings.loaded.columns:
        yield Section(_COLUMNS, [structures.column_table(findings.loaded.columns)])
    if findings.tests:
        yield Section("Every test of a claim", [test_table(findings.tests)], is_folded=True)
    of_tests = [_OF_TESTS] if findings.learned else []
    yield _key(_NOTATION, _OF_CONTEXTS, *of_tests)
