"""G and chi-square tests of conditional independence, with no continuity correction."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cistore.errors import InputError
from cistore.learning.counts import Counts, tally
from cistore.model.arrays import Bools, Floats, Ints
from cistore.model.names import label, unknown_name
from cistore.model.progress import tracked
from cistore.model.results import CiTest, Finding
from cistore.model.statement import Statement

METHODS = ("g", "chi2")
# With fewer cases than this a cell, on average, the chi-square distribution is no guide.
CASES_A_CELL = 5


def chi_square_p(statistic: float, df: int) -> float:
    from scipy.special import chdtrc

    return float(chdtrc(df, statistic))


def run_tests(
    counts: Counts, statements: Sequence[Statement], method: str, alpha: float
) -> list[CiTest]:
    if method not in METHODS:
        raise unknown_name(method, "a method of testing", METHODS)
    if not 0 < alpha < 1:
        raise InputError("--alpha is a significance level, between 0 and 1.")
    return [run_test(counts, one, method, alpha) for one in tracked("Testing", statements)]


def run_test(counts: Counts, statement: Statement, method: str, alpha: float) -> CiTest:
    chosen = _in_context(counts, statement)
    groups = (statement.given, statement.a, statement.b)
    cells, observed, (strata, height, width) = counts.cells(groups, chosen)
    in_row, y = np.divmod(cells, width)
    stratum = in_row // height
    present, cases = tally(stratum, strata, observed)
    stratum = np.searchsorted(present, stratum)
    row_totals, rows, rare_rows = _margin(stratum, in_row % height, height, observed, cases)
    column_totals, columns, rare_columns = _margin(stratum, y, width, observed, cases)

    ratio = observed * cases[stratum] / (row_totals * column_totals)
    total = float(cases.sum())
    chi_square = max(float(observed @ (ratio - 1)), 0.0)
    statistic = max(2 * float(observed @ np.log(ratio)), 0.0) if method == "g" else chi_square
    freedom = (rows - 1) * (columns - 1)
    df = int(freedom.sum())
    p = chi_square_p(statistic, df) if df else None
    effect = math.sqrt(chi_square / (cases @ (np.minimum(rows, columns) - 1))) if df else None

    spare, varies = cases - CASES_A_CELL * rows * columns, freedom > 0
    well_filled = total > 0 and spare.sum() >= 0
    testable = (
        spare @ varies >= 0 and min(rare_rows @ varies, rare_columns @ varies) >= CASES_A_CELL
    )
    verdict = Finding.CANNOT_TEST
    if p is not None and well_filled and testable:
        verdict = Finding.DEPENDENT if p < alpha else Finding.INDEPENDENT
    return CiTest(
        statement.as_ordinary() if statement.stable else statement,
        method,
        statistic,
        df,
        p,
        round(total),
        round(_candidates(counts, statement) - total),
        effect,
        verdict,
        well_filled=bool(well_filled),
    )


def _margin(
    stratum: Ints, states: Ints, size: int, observed: Floats, cases: Floats
) -> tuple[Floats, Ints, Floats]:
    """Each cell's marginal total. And for each stratum, its non-empty states, and its cases
    outside the most common one."""
    keys = stratum * size + states
    present, totals = tally(keys, len(cases) * size, observed)
    commonest = np.zeros(len(cases))
    np.maximum.at(commonest, present // size, totals)
    return totals[np.searchsorted(present, keys)], np.bincount(present // size), cases - commonest


def _in_context(counts: Counts, statement: Statement, or_missing: bool = False) -> Bools | None:
    chosen = None
    for name, state in statement.context:
        states, codes = counts.dataset.states[name], counts.dataset.codes[name]
        if state not in states:
            raise unknown_name(state, f"a state of {label(name)}", states)
        matches = (codes == states.index(state)) | (or_missing & (codes < 0))
        chosen = matches if chosen is None else chosen & matches
    return chosen


def _candidates(counts: Counts, statement: Statement) -> float:
    """The cases that the test would use if no value were missing."""
    chosen = _in_context(counts, statement, or_missing=True)
    return counts.dataset.cases if chosen is None else float(counts.cells([], chosen)[1].sum())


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
