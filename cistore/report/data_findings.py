"""What `analyze` found in a data set."""

import math
from collections.abc import Iterator, Sequence

from cistore.model.findings import REJECTION_LEVEL, TRIVIAL_EFFECT, Determination, Determined
from cistore.model.results import Analysis, Arc, CiTest, Finding, Learned
from cistore.model.spelling import counted, label, labels
from cistore.report.document import Block, Items, Section, Table
from cistore.report.statistics import (
    arc_text,
    bound_text,
    confidence_cells,
    direction_note,
    effect_text,
    findings_line,
    network_line,
    p_text,
)

# The report is a first look, so its tables are cut short, but for the rejected claims.
_MOST_ROWS = 10
_MOST_MINOR_ROWS = 5
_DETERMINED = {
    Determination.COPY: "{name} is {by}, copied or recoded",
    Determination.FUNCTION: "{name} is a function of {by}",
    Determination.FORMULA: "{name} is computed from {by}",
    Determination.DUMMIES: "{name} is a dummy that follows from {by}",
}


def summary(analysis: Analysis, learned: Learned) -> Iterator[str]:
    """Sentences on what was learned, and on how its claims stood up to testing."""
    if learned.graph is None:
        count = counted(len(learned.statements), "statement")
        yield f"It holds {count} from {learned.method} learning, and no network."
        return
    yield " ".join([network_line(learned), *direction_note(learned)])
    if analysis.tests:
        yield findings_line(analysis.tests)
        tiny = sum(test.verdict == Finding.DEPENDENT and test.is_trivial for test in analysis.tests)
        if tiny:
            yield f"{tiny:,} of those rejected have an effect below {TRIVIAL_EFFECT}."
    elif len(learned.graph.edges) == math.comb(len(learned.graph.nodes), 2):
        yield "It makes no variable independent of another."
    yield from learned.notes
    yield "All this rests on statistical tests, and the arcs need not be causes."


def arcs_section(analysis: Analysis, learned: Learned) -> Iterator[Block]:
    """The learned arcs, each with its test given the child's other parents."""
    edges = analysis.graph.edges if analysis.graph else ()
    tests = dict(zip(edges, analysis.links, strict=True))

    def strongest_first(arc: Arc) -> tuple[bool, float]:
        test = tests[arc.parent, arc.child]
        return test.verdict != Finding.DEPENDENT, -(test.effect or 0)

    rows = []
    for arc in sorted(learned.arcs, key=strongest_first):
        test = tests[arc.parent, arc.child]
        figures = [effect_text(test.effect), p_text(test.p), *confidence_cells(arc)]
        rows.append([*figures, arc_text(arc)])
    if rows:
        resampled = learned.arcs[0].confidence is not None
        header = ["effect", "p", "confidence", "arc"] if resampled else ["effect", "p", "arc"]
        title = "Direct dependence, strongest first (effects run from 0 to 1)"
        yield Section(title, [Table(header, rows, _MOST_ROWS)])


def determined_section(determined: Sequence[Determined]) -> Section:
    """The variables that others determine."""
    lines = [
        _DETERMINED[own.kind].format(name=label(own.variable), by=labels(own.by))
        for own in determined
    ]
    title = "Determined by others: given those, an independence of theirs says nothing"
    return Section(title, [Items(lines)])


def claim_sections(tests: Sequence[CiTest]) -> Iterator[Block]:
    """The network's claims that the data supports, and then those that it speaks against."""
    supported = [test for test in tests if test.verdict == Finding.INDEPENDENT and not test.rejects]
    supported.sort(key=lambda test: (len(test.statement.given), test.effect_at_most))
    if rows := [[bound_text(test.effect_at_most), test.statement] for test in supported]:
        table = Table(["effect at most", "statement"], rows, _MOST_MINOR_ROWS)
        yield Section("Independence that the data supports", [table])
    missed = [test for test in tests if test.rejects or test.verdict == Finding.DEPENDENT]
    missed.sort(key=lambda test: -(test.effect or 0))
    if sure := [test for test in missed if test.verdict == Finding.DEPENDENT]:
        title = "Dependence that the network misses: do not rely on these claims"
        yield Section(title, [_missed_table(sure, None)])
    if doubtful := [test for test in missed if test.verdict != Finding.DEPENDENT]:
        title = (
            f"Dependence that it may miss: p is below {REJECTION_LEVEL}, "
            "but some of so many will be"
        )
        yield Section(title, [_missed_table(doubtful, _MOST_MINOR_ROWS)])


def _missed_table(tests: Sequence[CiTest], most: int | None) -> Table:
    rows = [[effect_text(test.effect), p_text(test.p), test.statement] for test in tests]
    return Table(["effect", "p", "claim"], rows, most)
