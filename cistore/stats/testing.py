"""Running tests: the rows that each statement gets, its evidence, and its result."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cistore.data.counting.memory import Counts
from cistore.data.counting.source import DataSource
from cistore.model.findings import MARGIN, CiTest, Finding
from cistore.model.spelling import label
from cistore.model.statement import Among, Statement
from cistore.options import ALPHA
from cistore.progress import tracked
from cistore.stats import stable
from cistore.stats.choosing import AUTO, METHODS, ON_ROWS, gather_evidence, method_for
from cistore.stats.method import Assessment, context_of
from cistore.stats.verdicts import holm, verdict_on
from cistore.usage import option


class Rules(NamedTuple):
    """How statements are tested and judged. With `as_family`, the chance of any false rejection is
    `alpha`. A stable statement is searched among the `variables`, or else among all."""

    method: str = AUTO
    alpha: float = ALPHA
    margin: float = MARGIN
    as_family: bool = False
    variables: Collection[str] | None = None


class _Tested(NamedTuple):
    """The `evidence` is that of the ordinary statement `at`, in the `rows`, if there are any."""

    evidence: Assessment
    at: Statement
    rows: DataSource | None
    is_sampled: bool


def run_tests(source: DataSource, statements: Sequence[Statement], rules: Rules) -> list[CiTest]:
    """In their order."""
    tested = _gathered(source, statements, rules)
    adjusted: Sequence[float | None] = [None] * len(tested)
    if rules.as_family:
        adjusted = holm([own.evidence for own in tested], rules.alpha)
    tests = [_result(*own, rules) for own in zip(statements, tested, adjusted, strict=True)]
    if source.sample().units and rules.method not in (AUTO, *ON_ROWS):
        checks = run_tests(source, statements, rules._replace(method=AUTO))
        tests = [_if_borne_out(*pair) for pair in zip(tests, checks, strict=True)]
    return tests


def _gathered(source: DataSource, statements: Sequence[Statement], rules: Rules) -> list[_Tested]:
    groups: defaultdict[tuple[DataSource, tuple[Among, ...]], list[int]] = defaultdict(list)
    names = [method_for(source, statement, rules.method) for statement in statements]
    for place, (statement, name) in enumerate(zip(statements, names, strict=True)):
        groups[_source_for(source, statement, name), statement.within].append(place)
    source.prepare(statements[place].variables for place in groups.get((source, ()), ()))
    variables = source.states if rules.variables is None else rules.variables
    tested: dict[int, _Tested] = {}
    for (whole, within), places in groups.items():
        part, is_sampled = _part_of(whole, within), whole is not source
        if part is None:
            for place in places:
                empty = Assessment(names[place], "no rows", 0, obstacle="no row has those states")
                tested[place] = _Tested(empty, statements[place], None, is_sampled)
            continue
        ordinary = [place for place in places if not statements[place].stable]
        asked, methods = [statements[p] for p in ordinary], [names[p] for p in ordinary]
        for place, evidence in zip(
            ordinary, gather_evidence(part, asked, methods, True), strict=True
        ):
            tested[place] = _Tested(evidence, statements[place], part, is_sampled)
        for place in tracked("Searching", [p for p in places if statements[p].stable]):
            evidence, worst = stable.search(part, statements[place], rules.method, variables)
            tested[place] = _Tested(evidence, worst, part, is_sampled)
    return [tested[place] for place in range(len(statements))]


def _source_for(source: DataSource, statement: Statement, method: str) -> DataSource:
    needs_rows = bool(statement.within) or statement.stable or method in ON_ROWS
    return source.source_for(statement.variables, needs_rows)


def _part_of(source: DataSource, within: Sequence[Among]) -> DataSource | None:
    """The cases in those states, or None if there are none."""
    if not within:
        return source
    rows = source.sample()
    masks = [
        np.isin(rows.codes[among.variable], among.numbers(rows.states[among.variable]))
        for among in within
    ]
    chosen = np.all(masks, axis=0)
    return Counts(rows.take(chosen)) if chosen.any() else None


def with_subgroup(source: DataSource, test: CiTest) -> CiTest:
    """A rejection, with where among its conditions the dependence is strongest."""
    statement = test.fails_as or test.statement
    if test.verdict != Finding.DEPENDENT or not statement.given:
        return test
    whole = source.source_for(statement.variables, needs_rows=test.from_sample)
    part = _part_of(whole, statement.within) or whole
    return replace(test, strongest_in=METHODS[test.method].strongest(part, statement))


def _result(asked: Statement, tested: _Tested, adjusted_p: float | None, rules: Rules) -> CiTest:
    evidence, at, source, is_sampled = tested
    verdict, reason = verdict_on(evidence, adjusted_p, rules.alpha, rules.margin)
    if (
        source
        and verdict == Finding.DEPENDENT
        and (why := _doubt_of_bins(source, at, evidence.method))
    ):
        verdict, reason = Finding.INCONCLUSIVE, why
    estimate_of, estimate, low, high = evidence.estimate or (None, None, None, None)
    return CiTest(
        statement=asked,
        method=evidence.method,
        statistic=evidence.statistic,
        df=evidence.df,
        p=evidence.p,
        rows=round(evidence.rows),
        dropped=round(source.rows_in(context_of(source, at)) - evidence.rows) if source else 0,
        effect=evidence.effect,
        verdict=verdict,
        adjusted_p=adjusted_p,
        effect_at_most=None if evidence.p is None else evidence.effect_at_most,
        how=evidence.how + (", on the sample" if is_sampled else ""),
        reason=reason,
        from_sample=is_sampled,
        p_factor=evidence.p_factor,
        effective_rows=evidence.effective_rows or evidence.rows,
        estimate=estimate,
        estimate_low=low,
        estimate_high=high,
        estimate_of=estimate_of,
        fails_as=at if asked.stable and verdict == Finding.DEPENDENT else None,
    )


def _doubt_of_bins(source: DataSource, statement: Statement, method: str) -> str | None:
    for name in (*statement.given, *(name for name, _ in statement.context)):
        measure = source.measure(name)
        if measure.binned and not (method in ON_ROWS and measure.has_values):
            fix = "Load the file again to restore it"
            if measure.has_values:
                fix = "The default method uses its values"
            return f"{label(name)} is given only in bins, which can cause this dependence. {fix}"
    return None


def _if_borne_out(counted: CiTest, check: CiTest) -> CiTest:
    """A test that takes rows for independent decides only what the test that does not decides."""
    counted = replace(counted, effective_rows=check.effective_rows)
    is_decisive = counted.verdict in (Finding.DEPENDENT, Finding.INDEPENDENT)
    if not is_decisive or counted.verdict == check.verdict:
        return counted
    reason = (
        f"this method takes the rows for independent, and the {check.method} test does not bear "
        f"it out. If they are independent, load them with {option('independent_rows', True)}"
    )
    return replace(counted, verdict=Finding.INCONCLUSIVE, reason=reason, fails_as=None)
