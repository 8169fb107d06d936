"""Which rows of a variable's table its CSIs make equal. Equal rows get the same number.

Two equal rows of a CPT that differ in one parent are a CSI. A stated CSI is weaker, as it says
nothing of a row that cannot occur. So `y _||_ x | z, c=1` and `y _||_ z | x, c=1` do not make all
rows with c=1 equal: they hold too where z copies x. Stated CSIs are therefore joined only where
one's rows lie inside the other's, or apart from them, unless no probability is zero.
"""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from cistore.logic.contexts.alphabet import Alphabet, Narrowed
from cistore.model.arrays import Ints
from cistore.model.cpt import Cpt
from cistore.model.graph import Graph


class TableCsi(NamedTuple):
    """A CSI that is about one table: within its claim's region, `child` ignores some parents."""

    child: str
    ignored: tuple[str, ...]
    claim: Narrowed


def as_table_csi(claim: Narrowed, dags: Sequence[Graph]) -> TableCsi | None:
    """It must name one variable and just its parents, in one of the DAGs."""
    statement = claim.statement
    for side, other in ((statement.a, statement.b), (statement.b, statement.a)):
        child, named = side[0], {*other, *statement.given}
        is_family = any(named == set(dag.parents.get(child, ())) for dag in dags)
        if len(side) == 1 and is_family and child not in claim.region:
            return TableCsi(child, other, claim)
    return None


def joined(groupings: Sequence[Ints]) -> Ints:
    """For each row, the first that it is linked to by sharing groups. Groups are numbered."""
    labels = np.arange(len(groupings[0]))
    while True:
        before = labels
        for groups in groupings:
            least = np.full(groups.max() + 1, len(labels))
            np.minimum.at(least, groups, labels)
            labels = least[groups]
        labels = labels[labels]
        if (labels == before).all():
            return labels


def classes_of_table(cpt: Cpt) -> Ints | None:
    """None if it has no CSI. Equal rows that differ in several parents are none by themselves."""
    equal = cpt.row_classes.ravel()
    distinct = int(equal.max()) + 1
    if distinct == len(equal):
        return None
    groupings = []
    for parent in range(len(cpt.parents)):
        lines = cpt.lines_along(parent)
        line = np.empty_like(equal, np.int64)
        line[lines] = np.arange(len(lines))[:, None]
        groupings.append(np.unique(line * distinct + equal, return_inverse=True)[1])
    classes = joined(groupings)
    return classes.reshape(cpt.shape) if (classes != np.arange(len(classes))).any() else None


def cells_of(csi: TableCsi, parents: Sequence[str], alphabet: Alphabet) -> Ints:
    """The numbers of the rows in its region, with a line for each set that it calls equal."""
    shape = [alphabet.size(parent) for parent in parents]
    inside = np.ix_(*(alphabet.allowed(parent, csi.claim.region) for parent in parents))
    rows = np.arange(math.prod(shape)).reshape(shape)[inside]
    named = csi.claim.statement.given
    # A parent that it does not name is one whose arc is vacuous everywhere.
    ignored = [axis for axis, parent in enumerate(parents) if parent not in named]
    rows = np.moveaxis(rows, ignored, range(-len(ignored), 0))
    return rows.reshape(-1, math.prod(rows.shape[-len(ignored) :]))


def join_all(classes: Ints, all_cells: Collection[Ints]) -> Ints:
    """The classes where no probability is zero."""
    groupings = [classes.ravel()]
    for cells in all_cells:
        groups = np.arange(classes.size)
        groups[cells] = cells[:, :1]
        groupings.append(groups)
    return joined(groupings).reshape(classes.shape)


def join_nested(classes: Ints, all_cells: Sequence[Ints]) -> Ints:
    """The classes in any distribution. A cell that cuts across an earlier class is passed over."""
    labels = classes.ravel().copy()
    for cells in all_cells:
        inside = np.sort(labels[cells], axis=1)
        is_first = np.diff(inside, axis=1, prepend=-1) > 0
        reach = (np.bincount(labels)[inside] * is_first).sum(axis=1)
        is_whole = reach == cells.shape[1]
        labels[cells[is_whole]] = inside[is_whole, :1]
    return labels.reshape(classes.shape)
