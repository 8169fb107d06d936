"""The CPT tree with the fewest leaves, when each node may test any parent.

A context in which all rows are equal needs one leaf. Any other needs the least, over its free
parents, of the sum of what it needs under each state of that parent.
"""

import math
from collections import defaultdict

import numpy as np

from cistore.context.extended import ANY, as_contexts, extend, on_axis
from cistore.model.arrays import Floats, Ints
from cistore.model.cpt import Contexts
from cistore.progress import report


def smallest_leaves(classes: Ints) -> Contexts:
    """The contexts of that tree's leaves, by dynamic programming over all contexts."""
    constant = extend(classes, np.min) == extend(classes, np.max)
    # The others start with more leaves than any tree has.
    leaves = np.where(constant, 1, classes.size + 1)
    for _ in range(classes.ndim):
        for axis in range(classes.ndim):
            free = leaves[on_axis(axis, slice(ANY, None))]
            split = leaves[on_axis(axis, slice(ANY))].sum(axis=axis, keepdims=True)
            np.minimum(free, split, out=free)

    leaf_contexts = []
    waiting = [(ANY,) * classes.ndim]
    while waiting:
        context = waiting.pop()
        if constant[context]:
            leaf_contexts.append(context)
            continue
        splits = (
            [(*context[:axis], state, *context[axis + 1 :]) for state in range(size)]
            for axis, size in enumerate(classes.shape)
            if context[axis] == ANY and size > 1
        )
        for branches in splits:
            if sum(leaves[branch] for branch in branches) == leaves[context]:
                waiting += branches
                break
    places = np.array(leaf_contexts, np.int64).reshape(len(leaf_contexts), classes.ndim)
    return as_contexts(places, classes.shape)


def greedy_leaves(classes: Ints) -> Contexts:
    """Each node passes over a parent that changes nothing, or tests the one that changes most.

    All nodes whose remaining tables have one shape are handled together.
    """
    shape = classes.shape
    strides = np.array([math.prod(shape[axis + 1 :]) for axis in range(len(shape))])
    root = np.zeros(1, np.int64)
    # Each batch: the nodes' tables, their remaining parents, and their contexts so far.
    everyone = np.arange(len(shape), dtype=np.int8)
    batches: list[list[Ints]] = [[classes[None], everyone[None], root, root]]
    for depth in range(len(shape)):
        report("Growing a tree", depth, len(shape))
        by_shape = defaultdict(list)
        for tables, parents, fixed, rows in batches:
            sameness = np.stack([_sameness(tables, axis) for axis in range(1, tables.ndim)], axis=1)
            passed = sameness.max(axis=1) == 1
            chosen = np.where(passed, sameness.argmax(axis=1), sameness.argmin(axis=1))
            for axis, passing in sorted({*zip(chosen.tolist(), passed.tolist(), strict=True)}):
                nodes = (chosen == axis) & (passed == passing)
                parent = parents[nodes, axis].astype(np.int64)
                rest = np.delete(parents[nodes], axis, axis=1)
                tested = fixed[nodes] if passing else fixed[nodes] | 1 << parent
                for state in range(1 if passing else tables.shape[axis + 1]):
                    branch = tables[on_axis(axis + 1, state)][nodes]
                    row = rows[nodes] + state * strides[parent]
                    by_shape[branch.shape[1:]].append((branch, rest, tested, row))
        batches = [
            [np.concatenate(column) for column in zip(*parts, strict=True)]
            for parts in by_shape.values()
        ]
    # No parent remains, so all the nodes are in one batch.
    _, _, fixed, rows = batches[0]
    return Contexts(fixed, rows)


def _sameness(tables: Ints, axis: int) -> Floats:
    """For each table, the share of its lines along the axis that are constant."""
    lines = tables.reshape(len(tables), math.prod(tables.shape[1:axis]), tables.shape[axis], -1)
    same = np.ones_like(lines[:, :, 0], bool)
    for state in range(1, lines.shape[2]):
        same &= lines[:, :, state] == lines[:, :, 0]
    share: Floats = same.reshape(len(tables), -1).mean(axis=1)
    return share
