"""Tests on the rows are slow, and a part of many rows settles most of them."""

import math
from collections.abc import Sequence

import numpy as np

from cistore.data.counting.memory import Counts
from cistore.data.counting.source import DataSource
from cistore.model.statement import Statement
from cistore.stats.choosing import AUTO, ON_ROWS, gather_evidence, method_for
from cistore.stats.method import Assessment

_ROWS_TO_SCREEN = 15_000
# More rows would not overturn a p this small, and it takes nothing to speak of from any level.
_SETTLED = 1e-12


def part_of(source: DataSource) -> DataSource:
    """Every so many of its rows, or itself if they are few."""
    rows = source.sample()
    if len(rows) < 2 * _ROWS_TO_SCREEN:
        return source
    return Counts(rows.take(np.arange(0, len(rows), math.ceil(len(rows) / _ROWS_TO_SCREEN))))


def screened_evidence(
    source: DataSource, part: DataSource, statements: Sequence[Statement]
) -> list[Assessment]:
    """That of the `part` where it rejects beyond doubt, and otherwise that of all the rows."""
    evidence = {}
    if part is not source:
        slow = [own for own in statements if method_for(source, own, AUTO) in ON_ROWS]
        tested = zip(slow, gather_evidence(part, slow), strict=True)
        evidence = {own: test for own, test in tested if test.p is not None and test.p < _SETTLED}
    rest = [own for own in statements if own not in evidence]
    evidence.update(zip(rest, gather_evidence(source, rest), strict=True))
    return [evidence[own] for own in statements]
