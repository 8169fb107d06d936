"""One question for each of many cases at once. The cases are one more variable, which is kept."""

from collections.abc import Mapping

import numpy as np

from cistore.inference.calculator import TINY, Elimination
from cistore.inference.compiled import CompiledNetwork, Evidence
from cistore.inference.contraction import Factor, Scope, log, log_sum
from cistore.model.arrays import Floats, Ints
from cistore.model.dataset import MISSING
from cistore.progress import report

# The number of that variable, which no variable of a network has.
_CASE = -1
# A larger batch shares one plan among more cases, and makes every table larger.
_CASES_AT_ONCE = 4_096
# Tables up to this size stay in the processor's cache or near it.
_CACHED_CELLS = 2**22
# A batch of fewer cases hardly repays its plan, so it may have larger tables before it is split.
_FEW_CASES = 64
_MOST_CELLS_FOR_FEW_CASES = 16 * _CACHED_CELLS


def for_each_case(
    compiled: CompiledNetwork, asked: Scope, columns: Mapping[int, Ints], evidence: Evidence
) -> tuple[Floats, Floats]:
    """For each case, its distribution as a row, which is NaN if the case is impossible, and the
    log-probability of its evidence. `columns` have states by number, or MISSING."""
    codes = np.stack(list(columns.values()), axis=1).astype(np.int16)
    # Each row as one opaque value, so that equal cases are answered once.
    keys = codes.view(np.dtype((np.void, codes.itemsize * codes.shape[1]))).ravel()
    _, first, places = np.unique(keys, return_index=True, return_inverse=True)
    distinct = codes[first]
    seen = list(columns)
    always = [v for v, column in columns.items() if column.min() != MISSING]
    factors = compiled.factors([*asked, *seen], evidence, observed=always)
    answers = []
    done = 0
    batch_size = _CASES_AT_ONCE
    while done < len(distinct):
        report("Answering the cases", done, len(distinct))
        batch = dict(zip(seen, distinct[done : done + batch_size].T, strict=True))
        elimination = Elimination(
            compiled, _with_cases(factors, batch, compiled.sizes), (_CASE, *asked)
        )
        count = min(batch_size, len(distinct) - done)
        most_cells = _MOST_CELLS_FOR_FEW_CASES if count < _FEW_CASES else _CACHED_CELLS
        if count > 1 and elimination.order.largest > most_cells:
            batch_size = max(count // 4, 1)
            continue
        answers.append(_answers(elimination, count))
        done += count
    rows, totals = map(np.concatenate, zip(*answers, strict=True))
    return rows[places], totals[places]


def _with_cases(
    factors: list[Factor], columns: Mapping[int, Ints], sizes: list[int]
) -> list[Factor]:
    """A variable that every case has is looked up in each table. Another gets a likelihood."""
    always = {v for v, codes in columns.items() if codes.min() != MISSING}
    count = len(next(iter(columns.values())))
    by_case: list[Factor] = [((_CASE,), np.ones(count))]
    for scope, table in factors:
        if known := [v for v in scope if v in always]:
            rest = [v for v in scope if v not in always]
            table = table.transpose([scope.index(v) for v in (*known, *rest)])
            table = table[tuple(columns[v] for v in known)]
            scope = (_CASE, *rest)
        by_case.append((scope, table))
    for v in sorted(columns.keys() - always):
        codes = columns[v][:, None]
        is_allowed = (codes == np.arange(sizes[v])) | (codes == MISSING)
        by_case.append(((_CASE, v), is_allowed.astype(float)))
    return by_case


def _answers(elimination: Elimination, count: int) -> tuple[Floats, Floats]:
    rows = elimination.plan.result(elimination.tables, in_logs=False).reshape(count, -1)
    totals = rows.sum(axis=1)
    with np.errstate(invalid="ignore"):
        if totals.min() > TINY or elimination.cannot_underflow:
            return rows / totals[:, None], log(totals)
        logarithms = [log(table) for table in elimination.tables]
        rows = elimination.plan.result(logarithms, in_logs=True).reshape(count, -1)
        totals = log_sum(rows, (1,))
        return np.exp(rows - totals[:, None]), totals
