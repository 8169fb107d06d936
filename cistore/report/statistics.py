"""Tests, and what was learned."""

from collections import Counter
from collections.abc import Iterator, Sequence

from cistore.model.results import CiTest, CiTests, Finding, Learned
from cistore.model.spelling import counted, label, labels
from cistore.report.document import Block, Group, Items, Number, Record, Report, Table
from cistore.report.records import plain

_MOST_LISTED = 60


def tested(tests: CiTests, against: bool) -> Report:
    blocks: list[Block] = [findings_line(tests), ""] if against and tests else []
    if tests:
        blocks.append(_test_table(tests))
    return Report(blocks, lambda: plain(tests), notes=tests.notes)


def learned(result: Learned) -> Report:
    return Report(_learned(result), lambda: _records(result), lambda: result, notes=result.notes)


def p_text(p: float | None) -> Number:
    return Number("" if p is None else "<1e-300" if p < 1e-300 else f"{p:.3g}")


def effect_text(test: CiTest) -> Number:
    return Number("" if test.effect is None else f"{test.effect:.2f}")


def findings_line(tests: Sequence[CiTest]) -> str:
    counts = Counter(test.verdict for test in tests)
    return (
        f"Of {counted(len(tests), 'claim')} of independence, the data rejects "
        f"{counts[Finding.DEPENDENT]:,} (with Holm's correction), agrees with "
        f"{counts[Finding.INDEPENDENT]:,}, and cannot test {counts[Finding.CANNOT_TEST]:,}."
    )


def _test_table(tests: Sequence[CiTest]) -> Table:
    columns: dict[str, Sequence[object]] = {
        "verdict": [test.verdict for test in tests],
        "G" if tests[0].method == "g" else "chi2": [Number(f"{t.statistic:.3f}") for t in tests],
        "df": [test.df for test in tests],
        "p": [p_text(test.p) for test in tests],
    }
    if any(test.adjusted_p is not None for test in tests):
        columns["Holm p"] = [p_text(test.adjusted_p) for test in tests]
    columns["Cramér's V"] = [effect_text(test) for test in tests]
    columns["rows"] = [test.rows for test in tests]
    if any(test.dropped for test in tests):
        columns["dropped"] = [test.dropped for test in tests]
    columns["statement"] = [test.statement for test in tests]
    return Table(list(columns), list(zip(*columns.values(), strict=True)))


def _learned(learned: Learned) -> Iterator[Block]:
    cases = counted(learned.cases, "case")
    if graph := learned.graph:
        lead = f"Learned a network of {counted(len(graph.edges), 'arc')} from {cases}."
        families = [f"{label(v)} <- {labels(p)}" for v, p in graph.parents.items() if p]
        yield Group(lead, [Items(families, _MOST_LISTED)])
        return
    untestable = sum(test.verdict == Finding.CANNOT_TEST for test in learned.tests)
    yield (
        f"Tested {counted(len(learned.tests), 'statement')} on {cases}; {untestable:,} had too "
        "little data or variation."
    )
    if learned.statements:
        lead = "All that passed, after Holm's correction, follows from:"
        yield Group(lead, [Items(learned.statements, _MOST_LISTED)])
    else:
        yield "None passed."


def _records(learned: Learned) -> list[Record]:
    if learned.graph:
        return [{"parent": parent, "child": child} for parent, child in learned.graph.edges]
    return [{"statement": statement} for statement in learned.statements]
