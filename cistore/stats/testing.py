"""Running tests: which method each statement gets, and the verdict on its evidence."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from cistore.data.counting.memory import Counts
from cistore.data.counting.source import DataSource
from cistore.model.dataset import WeightKind
from cistore.model.findings import NEGLIGIBLE_EFFECT, SMALL_EFFECT, CiTest, Finding
from cistore.model.spelling import label
from cistore.model.statement import Among, Statement
from cistore.model.suggestions import unknown_name
from cistore.options import ALPHA
from cistore.progress import report
from cistore.stats.counts import CountTest
from cistore.stats.method import Assessment, Method, context_of
from cistore.stats.residual import ResidualTest
from cistore.stats.survey import SurveyTest
from cistore.stats.trend import TrendTest

AUTO = "auto"
# By default, a statement gets the first that suits it.
METHODS: dict[str, Method] = {
    "residual": ResidualTest(),
    "rao-scott": SurveyTest(),
    "trend": TrendTest(),
    "g": CountTest("g"),
    "chi2": CountTest("chi2"),
}
CHOICES = (AUTO, "g", "chi2")
# Tables are stacked by the thousand, and a test on rows is slow enough to report by the few.
_AT_ONCE = defaultdict(lambda: 1_000, residual=20)
# A test keeps about twenty arrays the size of its table, so this many cells take 160 MB.
_CELLS_AT_ONCE = 2**20
# A learner runs small batches under a progress report of its own.
_FEW_TESTS = 100


def run_tests(
    source: DataSource,
    statements: Sequence[Statement],
    method: str = AUTO,
    alpha: float = ALPHA,
    *,
    as_family: bool = False,
) -> list[CiTest]:
    """In their order. With `as_family`, the chance of any false rejection is `alpha`."""
    groups: defaultdict[tuple[DataSource, tuple[Among, ...]], list[int]] = defaultdict(list)
    for place, one in enumerate(statements):
        groups[_source_for(source, one, method), one.within].append(place)
    source.prepare(statements[place].variables for place in groups.get((source, ()), ()))
    found: dict[int, tuple[DataSource | None, Assessment, bool]] = {}
    for (whole, within), own in groups.items():
        part, asked = _part_of(whole, within), [statements[place] for place in own]
        none = [Assessment("g", "G test", 0)] * len(own)
        for place, seen in zip(
            own, gather_evidence(part, asked, method) if part else none, strict=True
        ):
            found[place] = part, seen, whole is not source
    evidence = [found[place][1] for place in range(len(statements))]
    adjusted = _holm(evidence, alpha) if as_family else [None] * len(evidence)
    return [
        _judged(one, *found[place], alpha, holm)
        for place, (one, holm) in enumerate(zip(statements, adjusted, strict=True))
    ]


def _source_for(source: DataSource, statement: Statement, method: str) -> DataSource:
    needs_rows = bool(statement.within) or _method_for(source, statement, method) == "residual"
    return source.source_for(statement.variables, needs_rows)


def _part_of(source: DataSource, within: Sequence[Among]) -> DataSource | None:
    """The cases in those states, or None if there are none."""
    if not within:
        return source
    rows = source.sample()
    masks = [
        np.isin(rows.codes[one.variable], one.numbers(rows.states[one.variable])) for one in within
    ]
    chosen = np.all(masks, axis=0)
    return Counts(rows.take(chosen)) if chosen.any() else None


def gather_evidence(
    source: DataSource, statements: Sequence[Statement], method: str = AUTO
) -> list[Assessment]:
    if method not in CHOICES:
        raise unknown_name(method, "a method of testing", CHOICES)
    places = defaultdict(list)
    for place, one in enumerate(statements):
        places[_method_for(source, one, method)].append(place)
    found: dict[int, Assessment] = {}
    for name, own in places.items():
        for batch in _batches(source, statements, own, _AT_ONCE[name]):
            if len(statements) > _FEW_TESTS:
                report("Testing", len(found), len(statements))
            evidence = METHODS[name].run(source, [statements[place] for place in batch])
            found.update(zip(batch, evidence, strict=True))
    return [found[place] for place in range(len(statements))]


def _batches(
    source: DataSource, statements: Sequence[Statement], places: Sequence[int], most: int
) -> Iterator[list[int]]:
    """Runs of at most so many statements, whose tables fit in memory together."""
    sizes = {name: len(states) for name, states in source.states.items()}
    batch: list[int] = []
    cells = 0
    for place in places:
        statement = statements[place]
        own = math.prod([sizes[name] for name in (*statement.a, *statement.b, *statement.given)])
        if batch and (len(batch) == most or cells + own > _CELLS_AT_ONCE):
            yield batch
            batch, cells = [], 0
        batch.append(place)
        cells += own
    yield batch


def with_subgroup(source: DataSource, test: CiTest) -> CiTest:
    statement = test.statement
    if test.verdict != Finding.DEPENDENT or not statement.given:
        return test
    part = (
        _part_of(
            _source_for(source, statement, AUTO if test.method == "residual" else "g"),
            statement.within,
        )
        or source
    )
    return replace(test, strongest_in=METHODS[test.method].strongest(part, statement))


def _method_for(source: DataSource, statement: Statement, method: str) -> str:
    if method == AUTO:
        return next(name for name, one in METHODS.items() if one.suits(source, statement))
    return "rao-scott" if source.weight_kind == WeightKind.SAMPLING else method


def _is_testable(evidence: Assessment, alpha: float) -> bool:
    return evidence.p is not None and min(evidence.p, evidence.least_p) < alpha


def _holm(evidence: Sequence[Assessment], alpha: float) -> list[float | None]:
    testable = sorted(
        (one.p or 0.0, i) for i, one in enumerate(evidence) if _is_testable(one, alpha)
    )
    adjusted: list[float | None] = [None] * len(evidence)
    running = 0.0
    for rank, (p, place) in enumerate(testable):
        adjusted[place] = running = min(max(running, (len(testable) - rank) * p), 1.0)
    return adjusted


def _judged(
    asked: Statement,
    source: DataSource | None,
    found: Assessment,
    sampled: bool,
    alpha: float,
    adjusted: float | None,
) -> CiTest:
    verdict, reason = _verdict(found, alpha, adjusted)
    if (
        source
        and verdict == Finding.DEPENDENT
        and (coarse := _given_in_bins(source, asked, found.method))
    ):
        kept = source.measure(coarse).has_values
        fix = "The default method uses its values" if kept else "Load the file again to restore it"
        verdict = Finding.INCONCLUSIVE
        reason = f"{label(coarse)} is given only in bins, which can cause this dependence. {fix}"
    return CiTest(
        asked.as_ordinary() if asked.stable else asked,
        found.method,
        found.statistic,
        found.df,
        found.p,
        round(found.rows),
        round(source.rows_in(context_of(source, asked)) - found.rows) if source else 0,
        found.effect,
        verdict,
        adjusted,
        found.effect_at_most,
        found.how + (", on the sample" if sampled else ""),
        reason,
        from_sample=sampled,
    )


def _verdict(found: Assessment, alpha: float, adjusted: float | None) -> tuple[Finding, str | None]:
    if found.p is None or found.effect_at_most is None:
        return Finding.CANNOT_TEST, "once the conditions are fixed, the sides never both vary"
    if not _is_testable(found, alpha):
        return Finding.CANNOT_TEST, "no arrangement of so few cases could have been rejected"
    if (found.p if adjusted is None else adjusted) < alpha:
        return Finding.DEPENDENT, None
    # A correction for many tests guards against false rejections, and is no reason to accept.
    if found.p < alpha and found.effect_at_most >= NEGLIGIBLE_EFFECT:
        return Finding.INCONCLUSIVE, "the data hints at a dependence"
    if found.effect_at_most >= SMALL_EFFECT:
        return Finding.INCONCLUSIVE, "the data cannot exclude a large dependence"
    return Finding.INDEPENDENT, None


def _given_in_bins(source: DataSource, statement: Statement, method: str) -> str | None:
    for name in (*statement.given, *(name for name, _ in statement.context)):
        measure = source.measure(name)
        if measure.binned and not (method == "residual" and measure.has_values):
            return name
    return None
