"""Tests, and what was learned."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from cistore.model.names import in_order
from cistore.model.results import Arc, CiTest, CiTests, Finding, Learned
from cistore.model.spelling import assignments, counted, label
from cistore.report.document import (
    Block,
    Group,
    Items,
    Number,
    Record,
    Report,
    Section,
    Share,
    Table,
)
from cistore.report.records import plain

# This many learned arcs or statements fill a screen. CSV and JSON have them all.
_MOST_LISTED = 60
# Not far below this, a double rounds to 0, which would claim that the result is impossible.
_LEAST_P_SHOWN = 1e-300
# Floating point makes 0.07 * 100 a little more than 7, which must not be rounded up to 8.
_ROUNDING_ERROR = 1e-9


def tested(tests: CiTests, against: bool) -> Report:
    """The report of `test`. If the tests were run `against` a structure's claims, it opens with a
    tally of their verdicts."""
    blocks: list[Block] = [findings_line(tests), ""] if against and tests else []
    if tests:
        blocks += [test_table(tests), Section("", list(_explanations(tests)))]
    if located := [test for test in tests if test.strongest_in]:
        blocks.append(Section("Where each rejected claim fails most", [subgroup_table(located)]))
    return Report(blocks, lambda: plain(tests), notes=tests.notes)


def learned(result: Learned) -> Report:
    """The report of `learn`, with a record for each arc, or for each statement if there is no
    graph."""
    return Report(_learned(result), lambda: _records(result), lambda: result, notes=result.notes)


def p_text(p: float | None) -> Number:
    """A p-value to three significant digits, or an empty cell if there is none."""
    if p is None:
        return Number("")
    return Number(f"<{_LEAST_P_SHOWN}" if p < _LEAST_P_SHOWN else f"{p:.3g}")


def effect_text(effect: float | None) -> Share:
    """An effect to two decimal places, or an empty cell if there is none."""
    return Share("" if effect is None else f"{effect:.2f}")


def bound_text(bound: float | None) -> Number:
    """Rounded up, so that it still holds."""
    return effect_text(None if bound is None else math.ceil(bound * 100 - _ROUNDING_ERROR) / 100)


def size_texts(value: float, low: float, high: float) -> list[str]:
    """An estimate and the ends of its interval, to the decimals that the interval's width needs."""
    width = high - low
    decimals = max(2 - math.floor(math.log10(width)), 0) if 0 < width < math.inf else 2
    return [f"{number:,.{decimals}f}" for number in (value, low, high)]


def estimate_text(test: CiTest) -> str:
    """Such as `OR 3.73 (0.91 to 15.1)`, or nothing if the test has no estimate."""
    if test.estimate is None:
        return ""
    numbers = test.estimate, test.estimate_low, test.estimate_high
    if test.estimate_of == "correlation":
        return "r {:.2f} ({:.2f} to {:.2f})".format(*numbers)
    return "OR {:.3g} ({:.3g} to {:.3g})".format(*numbers)


def findings_line(tests: Sequence[CiTest]) -> str:
    """A sentence that counts the tests of a structure's claims by their verdicts."""
    counts = Counter(test.verdict for test in tests)
    return (
        f"Of {counted(len(tests), 'claim')}, the data rejects {counts[Finding.DEPENDENT]:,} "
        f"(with Holm's correction), supports {counts[Finding.INDEPENDENT]:,}, leaves "
        f"{counts[Finding.INCONCLUSIVE]:,} open and cannot test {counts[Finding.CANNOT_TEST]:,}."
    )


def subgroup_table(tests: Sequence[CiTest], most: int | None = None) -> Table:
    """The subgroup in which the dependence is strongest, for each test that has one."""
    rows = [
        [test.statement, assignments(group.states.items()), effect_text(group.effect), group.rows]
        for test in tests
        if (group := test.strongest_in)
    ]
    return Table(["claim", "subgroup", "effect", "rows"], rows, most)


def test_table(tests: Sequence[CiTest]) -> Table:
    """A row for each test. A column that no test needs is left out."""
    columns: dict[str, Sequence[object]] = {
        "verdict": [test.verdict for test in tests],
        "test": [test.method for test in tests],
        "statistic": [Number(f"{test.statistic:.3f}") for test in tests],
        "df": [test.df for test in tests],
        "p": [p_text(test.p) for test in tests],
    }
    if any(test.p_factor != 1 for test in tests):
        p = columns.pop("p")
        columns |= {"times": [Number(f"{test.p_factor:.3g}") for test in tests], "p": p}
    if any(test.adjusted_p is not None for test in tests):
        columns["Holm p"] = [p_text(test.adjusted_p) for test in tests]
    columns["effect"] = [effect_text(test.effect) for test in tests]
    columns["at most"] = [bound_text(test.effect_at_most) for test in tests]
    if any(test.estimate is not None for test in tests):
        columns["estimate"] = [*map(estimate_text, tests)]
    columns["rows"] = [test.rows for test in tests]
    if any(map(_is_worth_less, tests)):
        columns["worth"] = [round(test.effective_rows or test.rows) for test in tests]
    if any(test.dropped for test in tests):
        columns["dropped"] = [test.dropped for test in tests]
    columns["statement"] = [test.statement for test in tests]
    return Table(list(columns), list(zip(*columns.values(), strict=True)))


def _is_worth_less(test: CiTest) -> bool:
    return round(test.effective_rows or test.rows) < test.rows


def _explanations(tests: Sequence[CiTest]) -> Iterator[str]:
    methods = Counter((test.method, test.how) for test in tests)
    for (method, how), count in sorted(methods.items()):
        yield f"{method}: {how}" + (f" ({count:,})." if count < len(tests) else ".")
    reasons = Counter((test.verdict, test.reason) for test in tests if test.reason)
    for (verdict, reason), count in reasons.items():
        yield f"{verdict}: {reason}" + (f" ({count:,})." if count < len(tests) else ".")
    for test in tests:
        if test.fails_as:
            yield f"{test.statement} fails as {test.fails_as}."
    if any(test.p_factor != 1 for test in tests):
        yield 'Where several tests share the level, p is so many "times" that of the statistic.'
    kinds = {"odds ratio": "OR is the odds ratio", "correlation": "r is the partial correlation"}
    if shown := [text for of, text in kinds.items() if any(t.estimate_of == of for t in tests)]:
        yield f"{', and '.join(shown)}, with a 95% interval."
    if any(map(_is_worth_less, tests)):
        yield 'The rows are "worth" so many independent cases.'
    if len(tests) == 1 and (tests[0].effect_at_most or 1) < 1:
        bound = bound_text(tests[0].effect_at_most)
        yield f"On a scale from 0 to 1, an effect above {bound} is excluded with 95% confidence."
    elif any(test.effect is not None for test in tests):
        yield 'Effects run from 0 to 1. One above "at most" is excluded with 95% confidence.'


def network_line(learned: Learned) -> str:
    """A sentence on how many arcs were learned or fitted, and from how many cases."""
    verb = "Fitted" if learned.method == "graph" else "Learned"
    cases = counted(learned.cases, "case")
    if learned.method == "stable":
        return f"Learned a Markov network of {counted(len(learned.arcs), 'edge')} from {cases}."
    return f"{verb} a network of {counted(len(learned.arcs), 'arc')} from {cases}."


def direction_note(learned: Learned) -> Iterator[str]:
    """A sentence on the arcs whose direction the data cannot tell, if there are any."""
    free = sum(not arc.compelled for arc in learned.arcs)
    if free and learned.method != "stable":
        yield f"The data cannot tell the direction of {free:,} of them, shown as --."


def arc_text(arc: Arc) -> str:
    """`a -> b` if the arc is compelled. Otherwise it is `a -- b`, with the names in order so that
    they hint at no direction."""
    if arc.compelled:
        return f"{label(arc.parent)} -> {label(arc.child)}"
    return " -- ".join(map(label, in_order([arc.parent, arc.child])))


def confidence_cells(arc: Arc) -> list[str]:
    """One cell with the arc's confidence, or no cell if the data was not resampled."""
    return [] if arc.confidence is None else [Number(f"{arc.confidence:.2f}")]


def _learned(learned: Learned) -> Iterator[Block]:
    cases = counted(learned.cases, "case")
    if learned.graph:
        rows = [[arc_text(arc), *confidence_cells(arc)] for arc in learned.arcs]
        listed: Block = Items([row[0] for row in rows], _MOST_LISTED)
        if rows and learned.arcs[0].confidence is not None:
            listed = Table(
                ["arc", "confidence"], sorted(rows, key=lambda row: -float(row[1])), _MOST_LISTED
            )
        yield Group(network_line(learned), [listed])
        yield from direction_note(learned)
        if learned.statements:
            yield Group("The data also supports:", [Items(learned.statements, _MOST_LISTED)])
        return
    counts = Counter(test.verdict for test in learned.tests)
    verdicts = ", ".join(f"{counts[verdict]:,} {verdict}" for verdict in Finding if counts[verdict])
    yield f"Tested {counted(len(learned.tests), 'statement')} on {cases}: {verdicts}."
    if learned.statements:
        lead = "The independent ones follow from:"
        yield Group(lead, [Items(learned.statements, _MOST_LISTED)])


def _records(learned: Learned) -> list[Record]:
    if learned.graph:
        return [plain(arc) for arc in learned.arcs]
    return [{"statement": statement} for statement in learned.statements]
