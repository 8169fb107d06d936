"""One question for each of many cases at once. The cases are one more variable, which is kept."""

from collections.abc import Mapping

import numpy as np

from cistore.inference.calculator import TINY, Elimination
from cistore.inference.compiled import CompiledNetwork, Evidence
from cistore.inference.contraction import Factor, Scope, log, log_sum
from cistore.model.arrays import Floats, Ints
from cistore.model.dataset import MISSING
from cistore.progress import report

_CASE = -1
_CASES_AT_ONCE = 4_096
# Tables up to this size stay in the processor's cache or near it.
_BEST_CELLS = 2**22


def for_each_case(
    compiled: CompiledNetwork, asked: Scope, columns: Mapping[int, Ints], evidence: Evidence
) -> tuple[Floats, Floats]:
    """For each case, its distribution as a row, which is NaN if the case is impossible, and the
    log-probability of its evidence. `columns` have states by number, or MISSING."""
    codes = np.stack(list(columns.values()), axis=1).astype(np.int16)
    keys = codes.view(np.dtype((np.void, codes.itemsize * codes.shape[1]))).ravel()
    _, first, places = np.unique(keys, return_index=True, return_inverse=True)
    distinct, seen = codes[first], list(columns)
    always = [v for v, column in columns.items() if column.min() != MISSING]
    factors = compiled.factors([*asked, *seen], evidence, observed=always)
    found, done, size = [], 0, _CASES_AT_ONCE
    while done < len(distinct):
        report("Answering the cases", done, len(distinct))
        part = dict(zip(seen, distinct[done : done + size].T, strict=True))
        elimination = Elimination(
            compiled, _with_cases(factors, part, compiled.sizes), (_CASE, *asked)
        )
        count = min(size, len(distinct) - done)
        if count > 1 and elimination.order.largest > _BEST_CELLS * (1 + 15 * (count < 64)):
            size = max(count // 4, 1)
            continue
        found.append(_answers(elimination, count))
        done += count
    rows, totals = map(np.concatenate, zip(*found, strict=True))
    return rows[places], totals[places]


def _with_cases(
    factors: list[Factor], columns: Mapping[int, Ints], sizes: list[int]
) -> list[Factor]:
    """A variable that every case has is looked up in each table. Another gets a likelihood."""
    always = {v for v, codes in columns.items() if codes.min() != MISSING}
    found: list[Factor] = [((_CASE,), np.ones(len(next(iter(columns.values())))))]
    for scope, table in factors:
        if known := [v for v in scope if v in always]:
            rest = [v for v in scope if v not in always]
            table = table.transpose([scope.index(v) for v in (*known, *rest)])
            scope, table = (_CASE, *rest), table[tuple(columns[v] for v in known)]
        found.append((scope, table))
    for v in sorted(columns.keys() - always):
        codes = columns[v][:, None]
        found.append(((_CASE, v), 1.0 * ((codes == np.arange(sizes[v])) | (codes == MISSING))))
    return found


def _answers(elimination: Elimination, count: int) -> tuple[Floats, Floats]:
    rows = elimination.plan.result(elimination.tables, in_logs=False).reshape(count, -1)
    totals = rows.sum(axis=1)
    with np.errstate(invalid="ignore"):
        if totals.min() > TINY or elimination.cannot_underflow:
            return rows / totals[:, None], log(totals)
        rows = elimination.plan.result([*map(log, elimination.tables)], in_logs=True).reshape(
            count, -1
        )
        totals = log_sum(rows, (1,))
        return np.exp(rows - totals[:, None]), totals
