"""Tests on the rows are slow, and a part of many rows settles most of them."""

import math
from collections.abc import Sequence

import numpy as np

from cistore.data.counting.memory import Counts
from cistore.data.counting.source import DataSource
from cistore.model.statement import Statement
from cistore.stats.choosing import AUTO, ON_ROWS, gather_evidence, method_for
from cistore.stats.method import Assessment
from cistore.stats.verdicts import shows_dependence

# Each part has so many times fewer rows than the next, so all of them add a fifth to the work.
_THINNING = 6
# In fewer rows, a test takes hardly less time.
_FEWEST_ROWS = 2_000
# More rows would not overturn a p this small, and it takes nothing to speak of from any level.
_SETTLED = 1e-12


def thinned(source: DataSource, step: int) -> DataSource:
    """Every so many of its rows."""
    rows = source.sample()
    return Counts(rows.take(np.arange(0, len(rows), step))) if step > 1 else source


def parts_of(source: DataSource) -> list[DataSource]:
    """Ever larger ones, if its rows are many."""
    powers = range(int(math.log(max(len(source.sample()) / _FEWEST_ROWS, 1), _THINNING)), 0, -1)
    return [thinned(source, _THINNING**power) for power in powers]


def screened_evidence(
    source: DataSource, parts: Sequence[DataSource], statements: Sequence[Statement]
) -> list[Assessment]:
    """That of the first of the `parts` to reject beyond doubt, and otherwise that of all rows."""
    evidence: dict[Statement, Assessment] = {}
    for part in parts:
        left = (own for own in statements if own not in evidence)
        slow = [own for own in left if method_for(source, own, AUTO) in ON_ROWS]
        tested = zip(slow, gather_evidence(part, slow), strict=True)
        evidence |= {own: test for own, test in tested if shows_dependence(test, _SETTLED)}
    rest = [own for own in statements if own not in evidence]
    evidence.update(zip(rest, gather_evidence(source, rest), strict=True))
    return [evidence[own] for own in statements]
