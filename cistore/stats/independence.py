"""G and chi-square tests of conditional independence, with no continuity correction."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cistore.data.counts import Counts
from cistore.data.source import Cells
from cistore.model.arrays import Floats, Ints
from cistore.model.progress import report
from cistore.model.results import CiTest, Finding
from cistore.model.statement import Statement
from cistore.model.suggestions import unknown_name

METHODS = ("g", "chi2")
# With fewer cases than this a cell, on average, the chi-square distribution is no guide.
CASES_A_CELL = 5
_CELLS_AT_ONCE = 2**16
# A learner runs small batches under a progress report of its own.
_FEW_TESTS = 100


def chi_square_p(statistic: float, df: int) -> float:
    from scipy.special import chdtrc

    return float(chdtrc(df, statistic))


def run_tests(
    counts: Counts, statements: Sequence[Statement], method: str, alpha: float
) -> list[CiTest]:
    if method not in METHODS:
        raise unknown_name(method, "a method of testing", METHODS)
    tests: list[CiTest] = []
    tables: list[Cells] = []
    cells = 0
    for done, one in enumerate(statements, 1):
        tables.append(counts.cells((one.given, one.a, one.b), _in_context(counts, one)))
        cells += len(tables[-1].places)
        if cells > _CELLS_AT_ONCE or done == len(statements):
            results = zip(statements[len(tests) : done], _summaries(tables), strict=True)
            tests += (_judged(counts, s, summary, method, alpha) for s, summary in results)
            tables, cells = [], 0
        if len(statements) > _FEW_TESTS:
            report("Testing", done, len(statements))
    return tests


class _Summary(NamedTuple):
    """Sums over a test's strata. Those that are `varied` have degrees of freedom."""

    cases: float
    g: float
    chi_square: float
    df: float
    largest_chi_square: float
    spare_cases: float
    varied_spare_cases: float
    varied_uncommon_rows: float
    varied_uncommon_columns: float


def _summaries(tables: Sequence[Cells]) -> list[_Summary]:
    """The arithmetic for many small tables is done at once, on all their cells end to end."""
    lengths = [len(table.places) for table in tables]
    test = np.repeat(np.arange(len(tables)), lengths)
    _, heights, widths = np.array([table.shape for table in tables])[test].T
    observed = np.concatenate([table.counts for table in tables])
    row, column = np.divmod(np.concatenate([table.places for table in tables]), widths)
    starts = (np.diff(row // heights, prepend=-1) != 0) | (np.diff(test, prepend=-1) != 0)
    stratum = np.cumsum(starts) - 1
    cases = np.bincount(stratum, observed)
    row_totals, rows, uncommon_rows = _margin(stratum, row % heights, observed, cases)
    column_totals, columns, uncommon_columns = _margin(stratum, column, observed, cases)
    ratio = observed * cases[stratum] / (row_totals * column_totals)
    freedom, spare = (rows - 1) * (columns - 1), cases - CASES_A_CELL * rows * columns
    by_stratum = (
        cases,
        np.bincount(stratum, 2 * observed * np.log(ratio)),
        np.bincount(stratum, observed * (ratio - 1)),
        freedom,
        cases * (np.minimum(rows, columns) - 1),
        spare,
        *(values * (freedom > 0) for values in (spare, uncommon_rows, uncommon_columns)),
    )
    sums = (np.bincount(test[starts], values, len(tables)).tolist() for values in by_stratum)
    return [_Summary(*values) for values in zip(*sums, strict=True)]


def _margin(
    stratum: Ints, states: Ints, observed: Floats, cases: NDArray[Any]
) -> tuple[NDArray[Any], Ints, Floats]:
    """Each cell's marginal total. And for each stratum, its non-empty states, and its cases
    outside the most common one."""
    if states.max(initial=0) >= 2**30:
        states = np.unique(states, return_inverse=True)[1]
    keys, numbers = np.unique(stratum << 30 | states, return_inverse=True)
    totals = np.bincount(numbers, observed)
    commonest = np.zeros(len(cases))
    np.maximum.at(commonest, keys >> 30, totals)
    return totals[numbers], np.bincount(keys >> 30), cases - commonest


def _judged(counts: Counts, asked: Statement, sums: _Summary, method: str, alpha: float) -> CiTest:
    df, chi_square = round(sums.df), max(sums.chi_square, 0.0)
    statistic = max(sums.g, 0.0) if method == "g" else chi_square
    p = chi_square_p(statistic, df) if df else None
    well_filled = sums.cases > 0 and sums.spare_cases >= 0
    uncommon = min(sums.varied_uncommon_rows, sums.varied_uncommon_columns)
    verdict = Finding.CANNOT_TEST
    if p is not None and well_filled and sums.varied_spare_cases >= 0 and uncommon >= CASES_A_CELL:
        verdict = Finding.DEPENDENT if p < alpha else Finding.INDEPENDENT
    return CiTest(
        asked.as_ordinary() if asked.stable else asked,
        method,
        float(statistic),
        df,
        p,
        round(sums.cases),
        round(_candidates(counts, asked) - sums.cases),
        math.sqrt(chi_square / sums.largest_chi_square) if df else None,
        verdict,
        well_filled=well_filled,
    )


def _in_context(counts: Counts, statement: Statement) -> list[tuple[str, int]]:
    return [(name, counts.states[name].index(state)) for name, state in statement.context]


def _candidates(counts: Counts, statement: Statement) -> float:
    return float(counts.cells([], _in_context(counts, statement)).counts.sum())


def holm_corrected(tests: Sequence[CiTest], alpha: float) -> list[CiTest]:
    """The tests, worst first, judged so that the chance of any false rejection is `alpha`."""
    testable = [test for test in tests if test.verdict != Finding.CANNOT_TEST]
    testable.sort(key=lambda test: (test.p, -(test.effect or 0)))
    corrected, adjusted = [], 0.0
    for rank, test in enumerate(testable):
        adjusted = min(max(adjusted, (len(testable) - rank) * (test.p or 0)), 1.0)
        verdict = Finding.DEPENDENT if adjusted < alpha else Finding.INDEPENDENT
        corrected.append(replace(test, adjusted_p=adjusted, verdict=verdict))
    return corrected + [test for test in tests if test.verdict == Finding.CANNOT_TEST]
