"""A CPT estimated from counts, with equal rows exactly where the data cannot tell them apart."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from cistore.data.counts import Counts
from cistore.model.arrays import Floats, Ints
from cistore.model.cpt import Cpt
from cistore.model.names import in_order

# A network has many sets of rows to test, and each false rejection costs a true CSI.
ALPHA = 0.001
# With few cases a test has little power, so the level rises as they get fewer, up to this.
_HIGHEST_ALPHA = 0.05
_CASES_AT_ALPHA = 3_000
FEWEST_TO_POOL = 10
_PRIOR_COUNT = 0.5
_NUDGE = 1e-12


def estimate_cpt(counts: Counts, variable: str, parents: Sequence[str]) -> Cpt:
    """The parents are put in the order of their names, so their given order cannot matter."""
    ordered = tuple(in_order(parents))
    raw = Cpt(variable, ordered, counts.table([*ordered, variable]).copy())
    observations = raw.rows.sum(axis=1)
    groups = _pool(raw, observations)
    pooled = np.zeros_like(raw.rows)
    np.add.at(pooled, groups, raw.rows)
    # A configuration that was never seen gets the variable's overall distribution.
    pooled[observations == 0] = raw.rows.sum(axis=0)
    pooled += _PRIOR_COUNT
    rows = pooled / pooled.sum(axis=1, keepdims=True)
    _keep_apart(rows, np.unique(groups))
    return Cpt(variable, ordered, rows[groups].reshape(raw.table.shape), observations)


def _pool(raw: Cpt, observations: Floats) -> Ints:
    """For each row, the first row of its group. Rows that differ in one parent only are pooled if
    a G-test accepts them, and the groups that they already belong to, as one."""
    lines = [
        line
        for parent in range(len(raw.parents))
        for line in _even_lines(raw, parent, observations)
    ]
    groups = np.arange(len(raw.rows))
    for _, line in sorted(lines):
        joining = np.unique(groups[line])
        totals = np.array([raw.rows[groups == group].sum(axis=0) for group in joining])
        if _p(*_g_statistic(totals)) > _alpha(totals.sum()):
            groups[np.isin(groups, joining)] = joining[0]
    return groups


def _even_lines(raw: Cpt, parent: int, observations: Floats) -> list[tuple[float, list[int]]]:
    """The lines of rows along a parent that a G-test accepts as equal, each after minus its p.

    A weak effect in many lines passes in each, so they must also pass together.
    """
    tested = sorted(
        (-_p(*statistic), line.tolist(), statistic)
        for line in raw.lines_along(parent)
        if observations[line].min() >= FEWEST_TO_POOL
        if _p(*(statistic := _g_statistic(raw.rows[line]))) > _alpha(observations[line].sum())
    )
    while tested and _p(*np.sum([statistic for *_, statistic in tested], axis=0)) <= ALPHA:
        tested.pop()
    return [(order, line) for order, line, _ in tested]


def _g_statistic(counts: Floats) -> tuple[float, int]:
    """G for the claim that the rows have one distribution, and its degrees of freedom."""
    df = (len(counts) - 1) * (np.count_nonzero(counts.sum(axis=0)) - 1)
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    seen = counts > 0
    return max(2 * float(counts[seen] @ np.log(counts[seen] / expected[seen])), 0.0), int(df)


def _alpha(cases: float) -> float:
    return min(max(ALPHA, ALPHA * _CASES_AT_ALPHA / cases), _HIGHEST_ALPHA)


def _p(statistic: float, df: int) -> float:
    from scipy.special import chdtrc

    return float(chdtrc(df, statistic)) if df else 1.0


def _keep_apart(rows: Floats, leaders: Ints) -> None:
    """Equal rows are CSIs, so rows that agree by chance or by default get a tiny difference."""
    if rows.shape[1] < 2:
        return
    repeats: Counter[bytes] = Counter()
    for leader in leaders:
        key = rows[leader].tobytes()
        shift = rows[leader, 1] * _NUDGE * repeats[key]
        rows[leader, :2] += (shift, -shift)
        repeats[key] += 1
