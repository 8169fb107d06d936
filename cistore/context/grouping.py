"""Trees and CSIs over sets of states.

A branch of such a tree takes all the states of a parent that lead to the same rows, where a plain
CPT tree has a branch for each state.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from cistore.model.arrays import Ints
from cistore.model.cpt import Cpt, Csi, GroupedLeaf, GroupedSplit, GroupedTree, Leaf
from cistore.model.statement import Among, Statement

# The tree is grown a node at a time in Python, so a larger table keeps its plain tree.
_MOST_ROWS_TO_GROUP = 2**16

States = Mapping[str, Sequence[str]]


def grouped_leaves(cpt: Cpt) -> list[GroupedLeaf]:
    """The leaves of a greedy tree, or none where sets of states cannot help."""
    classes = cpt.row_classes
    if max(cpt.shape, default=0) < 3 or classes.size > _MOST_ROWS_TO_GROUP:
        return []
    has_equal_rows = classes.max() + 1 < classes.size
    if not has_equal_rows:
        return []
    free: list[tuple[int, ...]] = [()] * classes.ndim
    return list(_leaves(classes, list(range(classes.ndim)), free, cpt.shape))


def _leaves(
    classes: Ints, axes: list[int], chosen: list[tuple[int, ...]], shape: Sequence[int]
) -> Iterator[GroupedLeaf]:
    """Each node tests the parent whose branches have the fewest distinct rows between them."""
    if classes.min() == classes.max():
        row = 0
        for states, size in zip(chosen, shape, strict=True):
            row = row * size + (states[0] if states else 0)
        yield GroupedLeaf(tuple(chosen), row)
        return
    options = []
    for place in range(classes.ndim):
        groups = alike(classes, place)
        if len(groups) > 1:
            rows = sum(len(set(classes.take(group[0], place).flat)) for group in groups)
            options.append((rows, len(groups), place, groups))
    _, _, place, groups = min(options)
    rest = axes[:place] + axes[place + 1 :]
    for group in groups:
        chosen[axes[place]] = tuple(group)
        yield from _leaves(np.asarray(classes.take(group[0], place)), rest, list(chosen), shape)


def alike(classes: Ints, axis: int) -> list[list[int]]:
    """The states along the axis, in groups that have the same rows."""
    groups = defaultdict(list)
    for state, rows in enumerate(classes.swapaxes(0, axis).reshape(classes.shape[axis], -1)):
        groups[rows.tobytes()].append(state)
    return list(groups.values())


def build_grouped_tree(
    leaves: Sequence[tuple[Mapping[str, Sequence[str]], Leaf]], parents: States
) -> GroupedTree:
    """From each leaf with its sets of states. A node tests a parent whose sets do not overlap."""
    if len(leaves) == 1:
        _, leaf = leaves[0]
        return leaf
    for parent, states in parents.items():
        branches = defaultdict(list)
        for sets, leaf in leaves:
            branches[tuple(sets.get(parent, states))].append((sets, leaf))
        if len(branches) > 1 and sum(map(len, branches)) == len(states):
            break
    order = sorted(branches, key=lambda group: states.index(group[0]))
    largest = max(order, key=len)
    if len(largest) > 1:
        # It goes last, where it can be shown as "otherwise".
        order.remove(largest)
        order.append(largest)
    rest = {other: its_states for other, its_states in parents.items() if other != parent}
    return GroupedSplit(
        parent, {group: build_grouped_tree(branches[group], rest) for group in order}
    )


def merged_csis(csis: Sequence[Csi], states: States) -> list[Statement]:
    """One table's CSIs, with those that differ only in the state of one variable made one."""
    # A box has a set of states for each variable of a context.
    boxes_by_key = defaultdict(list)
    for csi in csis:
        key = csi.variable, csi.independent_of, tuple(csi.given), tuple(csi.context)
        boxes_by_key[key].append(tuple(frozenset([state]) for state in csi.context.values()))
    statements = []
    for (variable, parent, given, names), boxes in boxes_by_key.items():
        for place in sorted(range(len(names)), key=lambda i: -len(states[names[i]])):
            joined: defaultdict[tuple[frozenset[str], ...], frozenset[str]] = defaultdict(frozenset)
            for box in boxes:
                joined[box[:place] + box[place + 1 :]] |= box[place]
            boxes = [(*rest[:place], union, *rest[place:]) for rest, union in joined.items()]
        for box in boxes:
            sets = list(zip(names, box, strict=True))
            context = [(name, min(chosen)) for name, chosen in sets if len(chosen) == 1]
            within = [Among.shortest(v, chosen, states[v]) for v, chosen in sets if len(chosen) > 1]
            statements.append(
                Statement.of([variable], [parent], given, context=context, within=within)
            )
    return statements


def alike_states(cpt: Cpt, states: States) -> Iterator[Statement]:
    """For each parent, the sets of its states that the variable does not tell apart."""
    for axis, parent in enumerate(cpt.parents):
        if cpt.shape[axis] <= 2:
            continue
        for group in alike(cpt.row_classes, axis):
            if 1 < len(group) < cpt.shape[axis]:
                among = Among.shortest(parent, {states[parent][k] for k in group}, states[parent])
                others = set(cpt.parents) - {parent}
                yield Statement.of([cpt.variable], [parent], others, within=[among])
