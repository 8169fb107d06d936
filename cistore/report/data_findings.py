"""What `analyze` found in a data set."""

import math
from collections.abc import Iterator, Sequence

from cistore.model.results import Analysis, CiTest, Finding, Learned
from cistore.model.spelling import counted, label
from cistore.report.document import Block, Section, Table
from cistore.report.statistics import effect_text, findings_line, p_text

_MOST_ROWS = 10


def summary(analysis: Analysis, learned: Learned) -> Iterator[str]:
    if learned.graph is None:
        count = counted(len(learned.statements), "statement")
        yield f"It holds {count} from {learned.method} learning, and no network."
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


def sections(analysis: Analysis) -> Iterator[Block]:
    arcs = zip(analysis.graph.edges if analysis.graph else (), analysis.links, strict=True)
    strongest = sorted(arcs, key=lambda arc: -(arc[1].effect or 0))
    if rows := [
        [effect_text(test.effect), f"{label(a)} -> {label(b)}"] for (a, b), test in strongest
    ]:
        title = "Direct dependence, strongest first (given the child's other parents)"
        yield Section(title, [Table(["effect", "arc"], rows, _MOST_ROWS)])
    rejected = [test for test in analysis.tests if test.verdict == Finding.DEPENDENT]
    yield from _tests("Dependence that the network misses: do not rely on these claims", rejected)
    agreed = [test for test in analysis.tests if test.verdict == Finding.INDEPENDENT]
    agreed.sort(key=lambda test: ((test.p or 0) < 0.05, len(test.statement.given), test.effect))
    yield from _tests("Independence that the data agrees with", agreed)


def _tests(title: str, tests: Sequence[CiTest]) -> Iterator[Block]:
    if rows := [[p_text(test.p), effect_text(test.effect), test.statement] for test in tests]:
        yield Section(title, [Table(["p", "effect", "statement"], rows, _MOST_ROWS)])
