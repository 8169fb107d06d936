"""What `analyze` found in a data set."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from cistore.model.findings import REJECTION_LEVEL, TRIVIAL_EFFECT, Determination, Determined
from cistore.model.results import Analysis, Arc, CiTest, Finding, Learned
from cistore.model.spelling import counted, first_labels, label, labels
from cistore.report.document import Block, Caution, Items, Section, Table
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
_MOST_HIGHLIGHTS = 3
_MISSED = "Dependence that the network misses: do not rely on these claims"
_UNSUPPORTED = "Arcs in doubt: their own tests show no dependence"
_DETERMINED_TITLE = "Determined by others: given those, an independence of theirs says nothing"
_DETERMINED = {
    Determination.COPY: "{name} is {by}, copied or recoded",
    Determination.FUNCTION: "{name} is a function of {by}",
    Determination.FORMULA: "{name} is computed from {by}",
    Determination.EQUATION: "{name}, {by}: each follows from the others",
    Determination.DUMMIES: "{name} is a dummy that follows from {by}",
}

_TestedArcs = list[tuple[Arc, CiTest]]


def summary(analysis: Analysis, learned: Learned) -> Iterator[str]:
    """Sentences on what was learned, and on how its claims stood up to testing."""
    if learned.graph is None:
        count = counted(len(learned.statements), "statement")
        yield f"It has no network. All that was learned follows from {count}."
        yield Caution("All this rests on statistical tests, which can err.")
        return
    yield " ".join([network_line(learned), *direction_note(learned)])
    if analysis.tests:
        yield findings_line(analysis.tests)
        tiny = sum(test.verdict == Finding.DEPENDENT and test.is_trivial for test in analysis.tests)
        if tiny:
            yield f"{tiny:,} of those rejected have an effect below {TRIVIAL_EFFECT}."
    elif len(learned.graph.edges) == math.comb(len(learned.graph.nodes), 2):
        yield "It makes no variable independent of another."
    yield from map(Caution, learned.notes)
    yield Caution("All this rests on statistical tests, and the arcs need not be causes.")


def highlights(analysis: Analysis, learned: Learned) -> Iterator[str]:
    """For a page: the strongest arcs, and how many vanish."""
    supported, _ = _tested_arcs(analysis, learned)
    strongest = [
        f"{arc_text(arc)} ({effect_text(test.effect)})"
        for arc, test in supported[:_MOST_HIGHLIGHTS]
    ]
    if strongest:
        yield f"The strongest, with their effects from 0 to 1: {'; '.join(strongest)}."
    csis = analysis.csi.csis if analysis.csi else ()
    if vanishing := {(csi.independent_of, csi.variable) for csi in csis}:
        yield f"{counted(len(vanishing), 'arc vanishes', 'arcs vanish')} in some context."


def cautions(analysis: Analysis) -> Iterator[Caution]:
    """For a page: a sentence for each section that warns."""
    verdicts = Counter(test.verdict for test in analysis.tests)
    if rejected := verdicts[Finding.DEPENDENT]:
        claims = counted(rejected, "claim")
        yield Caution(f"Do not rely on {claims} that the data rejects.").told_in(_MISSED)
    if undecided := verdicts[Finding.INCONCLUSIVE] + verdicts[Finding.CANNOT_TEST]:
        pairs = counted(undecided, "pair")
        yield Caution(f"For {pairs} with no arc, the data neither shows nor excludes a link.")
    if doubtful := sum(test.verdict != Finding.DEPENDENT for test in analysis.links):
        arcs = counted(doubtful, "arc is", "arcs are")
        yield Caution(f"{arcs} not shown by a test.").told_in(_UNSUPPORTED)
    if names := [own.variable for own in analysis.determined]:
        yield Caution(f"Determined by others: {first_labels(names)}").told_in(_DETERMINED_TITLE)


def _tested_arcs(analysis: Analysis, learned: Learned) -> tuple[_TestedArcs, _TestedArcs]:
    """Those that their tests support, strongest first, and the others. An arc of a formula is
    strong, but no finding, and so comes last."""
    tests = analysis.tests_by_edge()
    arcs = [(arc, tests[arc.parent, arc.child]) for arc in learned.arcs]
    arcs.sort(
        key=lambda pair: (
            analysis.is_by_definition(pair[0].parent, pair[0].child),
            -pair[1].strength,
        )
    )
    return (
        [(arc, test) for arc, test in arcs if test.verdict == Finding.DEPENDENT],
        [(arc, test) for arc, test in arcs if test.verdict != Finding.DEPENDENT],
    )


def arcs_sections(
    analysis: Analysis, learned: Learned, with_given: bool = False
) -> Iterator[Block]:
    """The learned arcs, each with its test given the child's other parents."""
    supported, doubtful = _tested_arcs(analysis, learned)
    if supported:
        title = "Direct dependence, strongest first (effects run from 0 to 1)"
        yield Section(title, [_arc_table(supported, with_given)])
    if doubtful:
        why = (
            "Such an arc was required or drawn by you, or the variables that its test is given "
            "leave too little for it to explain."
        )
        yield Section(_UNSUPPORTED, [_arc_table(doubtful, with_given), why])


def _arc_table(arcs: _TestedArcs, with_given: bool) -> Table:
    is_resampled = arcs[0][0].confidence is not None
    header = ["effect", "p", "confidence", "arc"] if is_resampled else ["effect", "p", "arc"]
    rows = []
    for arc, test in arcs:
        figures = [effect_text(test.effect), p_text(test.p), *confidence_cells(arc)]
        given = [labels(test.statement.given)] if with_given else []
        rows.append([*figures, _with_any_warning(arc_text(arc), test), *given])
    return Table([*header, "given"] if with_given else header, rows, _MOST_ROWS)


def _with_any_warning(text: str, test: CiTest) -> str:
    return f"{text}  (rests on few cases)" if test.is_local else text


def determined_section(determined: Sequence[Determined]) -> Section:
    """The variables that others determine."""
    lines = [
        _DETERMINED[own.kind].format(name=label(own.variable), by=labels(own.by))
        for own in determined
    ]
    return Section(_DETERMINED_TITLE, [Items(lines)])


def supported_section(tests: Sequence[CiTest]) -> Iterator[Block]:
    """The network's claims that the data supports."""
    supported = [test for test in tests if test.verdict == Finding.INDEPENDENT and not test.rejects]
    supported.sort(key=lambda test: (len(test.statement.given), test.effect_at_most))
    if rows := [[bound_text(test.effect_at_most), test.statement] for test in supported]:
        table = Table(["effect at most", "statement"], rows, _MOST_MINOR_ROWS)
        yield Section("Independence that the data supports", [table])


def missed_sections(tests: Sequence[CiTest]) -> Iterator[Block]:
    """The network's claims that the data speaks against."""
    missed = [test for test in tests if test.rejects or test.verdict == Finding.DEPENDENT]
    missed.sort(key=lambda test: -test.strength)
    if sure := [test for test in missed if test.verdict == Finding.DEPENDENT]:
        yield Section(_MISSED, [claim_table(sure, None)])
    if doubtful := [test for test in missed if test.verdict != Finding.DEPENDENT]:
        title = (
            f"Dependence that it may miss: p is below {REJECTION_LEVEL}, "
            "as it can be by chance among so many tests"
        )
        yield Section(title, [claim_table(doubtful, _MOST_MINOR_ROWS)])


def claim_table(tests: Sequence[CiTest], most: int | None) -> Table:
    """Of claims that the data speaks against."""
    rows = [
        [effect_text(test.effect), p_text(test.p), _with_any_warning(str(test.statement), test)]
        for test in tests
    ]
    return Table(["effect", "p", "claim"], rows, most)
