"""Near-CSIs: rows that differ by little are made equal."""

from dataclasses import replace

import numpy as np

from cistore.context.extended import unchanged_along
from cistore.errors import InputError
from cistore.model import limits
from cistore.model.cpt import Cpt, Network
from cistore.model.spelling import label
from cistore.progress import tracked
from cistore.usage import option

# Each is a set of nearly equal rows along one parent, and they are tried one by one in Python.
MOST_CANDIDATE_MERGES = 500_000


def simplify_network(network: Network, tolerance: float) -> tuple[Network, float]:
    """The simplified network, and the furthest that a probability moved: at most `tolerance`."""
    if not 0 <= tolerance < 1:
        raise InputError(f"{option('tolerance')} is a difference of probabilities, from 0 up to 1.")
    originals = network.cpts.values()
    cpts = {cpt.variable: simplify(cpt, tolerance) for cpt in tracked("Simplifying", originals)}
    moved = max(float(abs(cpts[cpt.variable].table - cpt.table).max()) for cpt in originals)
    lean = {cpt.variable: _without_new_vacuous(cpts[cpt.variable], cpt) for cpt in originals}
    return Network(network.states, lean, network.roles), moved


def _without_new_vacuous(cpt: Cpt, original: Cpt) -> Cpt:
    """The table without the parents that only the merging has made vacuous."""

    def is_vacuous(version: Cpt, parent: str) -> bool:
        return bool(unchanged_along(version.row_classes, version.parents.index(parent)).all())

    for parent in original.parents:
        if is_vacuous(cpt, parent) and not is_vacuous(original, parent):
            axis = cpt.parents.index(parent)
            seen, groups = cpt.observations, cpt.groups
            cpt = Cpt(
                cpt.variable,
                cpt.parents[:axis] + cpt.parents[axis + 1 :],
                np.asarray(cpt.table.take(0, axis)),
                None if seen is None else seen.reshape(cpt.shape).sum(axis).ravel(),
                None if groups is None else groups.reshape(cpt.shape).take(0, axis).ravel(),
            )
    return cpt


def simplify(cpt: Cpt, tolerance: float) -> Cpt:
    """Merge the rows along one parent at a time, the closest first.

    Closeness is not transitive, so a merge happens only while the whole group's probabilities
    stay within the tolerance of each other. A group takes its mean, which lies among them.
    Rows merge only if they have the same zeros, so that the same cases stay possible.
    """
    rows = cpt.rows
    seen = np.ones(len(rows), bool) if cpt.observations is None else cpt.observations > 0
    close: list[tuple[float, list[int]]] = []
    for lines in map(cpt.lines_along, range(len(cpt.parents))):
        spreads = np.ptp(rows[lines], axis=1).max(axis=1)
        wanted = (spreads > 0) & (spreads <= tolerance) & seen[lines].all(axis=1)
        wanted &= ((rows[lines] == 0) == (rows[lines[:, :1]] == 0)).all(axis=(1, 2))
        what = f"nearly equal rows in the table of {label(cpt.variable)}"
        limits.require_at_most(len(close) + int(wanted.sum()), MOST_CANDIDATE_MERGES, what)
        close += zip(spreads[wanted].tolist(), lines[wanted].tolist(), strict=True)

    # Equal rows start as one group, so that no exact CSI is lost.
    classes = cpt.row_classes.ravel()
    _, first_rows = np.unique(classes, return_index=True)
    low = rows[first_rows]
    high = low.copy()
    leader = list(range(len(low)))

    def group_of(group: int) -> int:
        while leader[group] != group:
            leader[group] = leader[leader[group]]
            group = leader[group]
        return group

    for _, line in sorted(close):
        groups = list({group_of(group) for group in classes[line].tolist()})
        least, greatest = low[groups].min(axis=0), high[groups].max(axis=0)
        if (greatest - least).max() <= tolerance:
            low[groups[0]], high[groups[0]] = least, greatest
            for group in groups:
                leader[group] = groups[0]

    final = np.array([group_of(group) for group in range(len(leader))])[classes]
    weights = np.ones(len(rows)) if cpt.observations is None else np.maximum(cpt.observations, 1)
    sums = np.zeros_like(low)
    np.add.at(sums, final, rows * weights[:, None])
    means = sums[final] / np.bincount(final, weights)[final, None]
    table = means.clip(low[final], high[final]).reshape(cpt.table.shape)
    return replace(cpt, table=table, groups=None if cpt.groups is None else final)
