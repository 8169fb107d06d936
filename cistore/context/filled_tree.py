"""A learned table as a tree that stops where its data does."""

from collections.abc import Mapping, Sequence

import numpy as np

from cistore.context.grouping import alike
from cistore.model.cpt import Cpt, GroupedSplit, GroupedTree, Leaf

# A branch with fewer cases says little more than the node above it.
FEWEST_IN_A_BRANCH = 20

_Box = Sequence[Sequence[int]]


def filled_tree(cpt: Cpt, states: Mapping[str, Sequence[str]]) -> GroupedTree:
    """Each node tests the parent that leaves the fewest distinct rows, or else that changes the
    distribution most. Its thin branches are one leaf. A node needs two branches that are not."""
    assert cpt.observations is not None
    cases = cpt.observations.reshape(cpt.shape)
    expected = cpt.table * (cases[..., None] + 1e-9)

    def leaf(box: _Box) -> Leaf:
        inside = np.ix_(*box)
        sums, classes = (
            expected[inside].reshape(-1, expected.shape[-1]).sum(axis=0),
            cpt.row_classes[inside],
        )
        fixed = {
            p: states[p][own[0]] for p, own in zip(cpt.parents, box, strict=True) if len(own) == 1
        }
        distribution = dict(zip(states[cpt.variable], (sums / sums.sum()).tolist(), strict=True))
        return Leaf(fixed, distribution, float(cases[inside].sum()), bool(np.ptp(classes)))

    def grown(box: _Box) -> GroupedTree:
        inside, options = np.ix_(*box), []
        if cases[inside].sum() < 2 * FEWEST_IN_A_BRANCH:
            return leaf(box)
        classes, sums = cpt.row_classes[inside], expected[inside]
        for axis in range(len(box)):
            by_state = (
                np.moveaxis(sums, axis, 0).reshape(len(box[axis]), -1, sums.shape[-1]).sum(axis=1)
            )
            groups = alike(classes, axis)
            full = [own for own in groups if by_state[own].sum() >= FEWEST_IN_A_BRANCH]
            if len(full) > 1:
                # A row that lies in two branches is shown twice.
                shown = sum(len(np.unique(classes.take(own[0], axis))) for own in groups)
                fit = (by_state * np.log(by_state / by_state.sum(axis=1, keepdims=True))).sum()
                options.append((shown, -fit, axis, full))
        if not options:
            return leaf(box)
        *_, axis, full = min(options)
        thin = sorted(set(range(len(box[axis]))).difference(*full))
        branches: dict[tuple[str, ...], GroupedTree] = {}
        for group in filter(None, (*full, thin)):
            chosen = [box[axis][k] for k in group]
            part = [*box[:axis], chosen, *box[axis + 1 :]]
            names = tuple(states[cpt.parents[axis]][k] for k in chosen)
            branches[names] = leaf(part) if group is thin else grown(part)
        return GroupedSplit(cpt.parents[axis], branches)

    return grown([range(size) for size in cpt.shape])
