"""The rows in which two networks' tables differ most."""

import heapq
from collections.abc import Iterator

import numpy as np

from cistore.model.cpt import Cpt, Network
from cistore.model.results import RowDifference

MOST_ROWS = 10
# Files print probabilities to a few places, so a smaller difference is one of rounding.
_LEAST_DIFFERENCE = 1e-6


def comparable_tables(first: Network, second: Network) -> list[str]:
    """The variables that have the same parents and states in both, in whatever order."""
    return [
        name
        for name, cpt in first.cpts.items()
        if name in second.cpts
        and set(cpt.parents) == set(second.cpts[name].parents)
        and all(set(first.states[v]) == set(second.states[v]) for v in (name, *cpt.parents))
    ]


def most_different_rows(first: Network, second: Network) -> list[RowDifference]:
    """By their total variation distance, the largest first."""
    tables = (first.cpts[name] for name in comparable_tables(first, second))
    rows = (row for cpt in tables for row in _differences(cpt, first, second))
    return heapq.nlargest(MOST_ROWS, rows, key=lambda row: row.difference)


def _differences(cpt: Cpt, first: Network, second: Network) -> Iterator[RowDifference]:
    other, family = second.cpts[cpt.variable], (*cpt.parents, cpt.variable)
    table = other.table.transpose([(*other.parents, other.variable).index(v) for v in family])
    table = table[np.ix_(*([*map(second.states[v].index, first.states[v])] for v in family))]
    rows, states = table.reshape(cpt.rows.shape), first.states[cpt.variable]
    distances = np.abs(cpt.rows - rows).sum(axis=1) / 2
    for row in np.argsort(-distances, kind="stable")[:MOST_ROWS].tolist():
        if distances[row] >= _LEAST_DIFFERENCE:
            places = zip(cpt.parents, np.unravel_index(row, cpt.shape), strict=True)
            yield RowDifference(
                cpt.variable,
                {parent: first.states[parent][place] for parent, place in places},
                dict(zip(states, cpt.rows[row].tolist(), strict=True)),
                dict(zip(states, rows[row].tolist(), strict=True)),
                float(distances[row]),
            )
