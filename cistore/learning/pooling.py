"""A CPT estimated from counts, with equal rows exactly where the data cannot tell them apart."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from cistore.learning.counts import Counts
from cistore.learning.independence import chi_square_p
from cistore.model.arrays import Floats, Ints
from cistore.model.cpt import Cpt
from cistore.model.names import in_order

# A network has many sets of rows to test, and each false rejection costs a true CSI.
ALPHA = 0.001
FEWEST_TO_POOL = 10
_PRIOR_COUNT = 0.5
_NUDGE = 1e-12


def estimate_cpt(counts: Counts, variable: str, parents: Sequence[str]) -> Cpt:
    """The parents are put in the order of their names, so their given order cannot matter."""
    ordered = tuple(in_order(parents))
    raw = Cpt(variable, ordered, counts.table([*ordered, variable]))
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
        (-p, line.tolist())
        for parent in range(len(raw.parents))
        for line in raw.lines_along(parent)
        if observations[line].min() >= FEWEST_TO_POOL
        if (p := _homogeneity(raw.rows[line])) > ALPHA
    ]
    groups = np.arange(len(raw.rows))
    for _, line in sorted(lines):
        joining = np.unique(groups[line])
        totals = np.array([raw.rows[groups == group].sum(axis=0) for group in joining])
        if _homogeneity(totals) > ALPHA:
            groups[np.isin(groups, joining)] = joining[0]
    return groups


def _homogeneity(counts: Floats) -> float:
    """The p-value of a G-test that the rows have one distribution."""
    df = (len(counts) - 1) * (np.count_nonzero(counts.sum(axis=0)) - 1)
    if not df:
        return 1.0
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    seen = counts > 0
    statistic = 2 * float(counts[seen] @ np.log(counts[seen] / expected[seen]))
    return chi_square_p(max(statistic, 0.0), int(df))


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
