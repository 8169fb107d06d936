"""A CPT's minimal contexts and smallest tree, exactly where its size allows."""

from dataclasses import replace

import numpy as np

from cistore.context.extended import as_contexts, is_small, unchanged_along
from cistore.context.grouping import grouped_leaves
from cistore.context.minimal_contexts import all_minimal_contexts, some_minimal_contexts
from cistore.context.possibility import Possibility
from cistore.context.smallest_tree import greedy_leaves, smallest_leaves
from cistore.model.cpt import Contexts, Cpt, CptAnalysis, Network, Vacancy
from cistore.progress import tracked


def analyse_network(network: Network) -> dict[str, CptAnalysis]:
    possibility, analyses = Possibility(network), {}
    has_zeros = not all(cpt.table.all() for cpt in network.cpts.values())
    for cpt in tracked("Finding CSIs", network.cpts.values()):
        found, grouped = analyse(cpt), grouped_leaves(cpt)
        possible = [
            not has_zeros or possibility.allows(_context(cpt, one)) for one in found.vacancies
        ]
        smaller = grouped if len(grouped) < len(found.leaves.fixed) else ()
        analyses[cpt.variable] = replace(found, possible=possible, grouped=smaller)
    return analyses


def _context(cpt: Cpt, vacancy: Vacancy) -> dict[str, int]:
    states = enumerate(np.unravel_index(vacancy.configuration, cpt.shape))
    return {cpt.parents[axis]: int(state) for axis, state in states if vacancy.fixed >> axis & 1}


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
