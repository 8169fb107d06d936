"""A CPT's minimal contexts and smallest tree, exactly where its size allows."""

import numpy as np

from cistore.context.extended import as_contexts, is_small, unchanged_along
from cistore.context.minimal_contexts import all_minimal_contexts, some_minimal_contexts
from cistore.context.smallest_tree import greedy_leaves, smallest_leaves
from cistore.model.cpt import Contexts, Cpt, CptAnalysis, Network
from cistore.model.progress import tracked


def analyse_network(network: Network) -> dict[str, CptAnalysis]:
    return {cpt.variable: analyse(cpt) for cpt in tracked("Finding CSIs", network.cpts.values())}


def analyse(cpt: Cpt) -> CptAnalysis:
    classes, axes = cpt.row_classes, range(len(cpt.parents))
    if not any(unchanged_along(classes, axis).any() for axis in axes):
        none = np.zeros(0, np.int64)
        every_row = Contexts(np.full(classes.size, 2 ** len(axes) - 1), np.arange(classes.size))
        return CptAnalysis(every_row, Contexts(none, none), none, exact=True)
    exact = is_small(cpt.shape)
    find = all_minimal_contexts if exact else some_minimal_contexts
    contexts = [find(classes, axis) for axis in axes]
    return CptAnalysis(
        smallest_leaves(classes) if exact else greedy_leaves(classes),
        as_contexts(np.concatenate(contexts), cpt.shape),
        np.repeat(axes, [len(found) for found in contexts]),
        exact,
    )
