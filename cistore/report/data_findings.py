"""What `analyze` found in a data set."""

import math
from collections.abc import Iterator, Sequence

from cistore.model.findings import TRIVIAL_EFFECT
from cistore.model.results import Analysis, CiTest, Finding, Learned
from cistore.model.spelling import counted
from cistore.report.document import Block, Section, Table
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

_MOST_ROWS = 10
_MOST_INDEPENDENT = 5


def summary(analysis: Analysis, learned: Learned) -> Iterator[str]:
    if learned.graph is None:
        count = counted(len(learned.statements), "statement")
        yield f"It holds {count} from {learned.method} learning, and no network."
        return
    yield " ".join([network_line(learned), *direction_note(learned)])
    if analysis.tests:
        yield findings_line(analysis.tests)
        if tiny := sum(t.verdict == Finding.DEPENDENT and t.is_trivial for t in analysis.tests):
            yield f"{tiny:,} of those rejected have an effect below {TRIVIAL_EFFECT}, and stand."
    elif len(learned.graph.edges) == math.comb(len(learned.graph.nodes), 2):
        yield "It makes no variable independent of another."
    yield from learned.notes
    yield "All this rests on statistical tests, and the arcs need not be causes."


def arcs_section(analysis: Analysis, learned: Learned) -> Iterator[Block]:
    edges = analysis.graph.edges if analysis.graph else ()
    tests = dict(zip(edges, analysis.links, strict=True))
    pairs = [(arc, tests[arc.parent, arc.child]) for arc in learned.arcs]
    pairs.sort(key=lambda pair: (pair[1].verdict != Finding.DEPENDENT, -(pair[1].effect or 0)))
    rows = [
        [effect_text(test.effect), p_text(test.p), *confidence_cells(arc), arc_text(arc)]
        for arc, test in pairs
    ]
    if rows:
        resampled = learned.arcs[0].confidence is not None
        header = ["effect", "p", "confidence", "arc"] if resampled else ["effect", "p", "arc"]
        title = "Direct dependence, strongest first (effects run from 0 to 1)"
        yield Section(title, [Table(header, rows, _MOST_ROWS)])


def claim_sections(tests: Sequence[CiTest]) -> Iterator[Block]:
    supported = [test for test in tests if test.verdict == Finding.INDEPENDENT and not test.rejects]
    supported.sort(key=lambda test: (len(test.statement.given), test.effect_at_most))
    if rows := [[bound_text(test.effect_at_most), test.statement] for test in supported]:
        table = Table(["effect at most", "statement"], rows, _MOST_INDEPENDENT)
        yield Section("Independence that the data supports", [table])
    missed = sorted((t for t in tests if t.rejects), key=lambda test: -(test.effect or 0))
    for title, is_sure in (
        ("Dependence that the network misses: do not rely on these claims", True),
        ("Dependence that it may miss: p is below 0.01, but some of so many will be", False),
    ):
        own = (test for test in missed if (test.verdict == Finding.DEPENDENT) == is_sure)
        if found := [[effect_text(t.effect), p_text(t.p), t.statement] for t in own]:
            most = _MOST_ROWS if is_sure else _MOST_INDEPENDENT
            yield Section(title, [Table(["effect", "p", "claim"], found, most)])
