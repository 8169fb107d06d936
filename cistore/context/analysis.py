"""A CPT's minimal contexts and smallest tree, exactly where its size allows."""

from dataclasses import replace
from operator import itemgetter

import numpy as np

from cistore.context.extended import as_contexts, is_small, unchanged_along
from cistore.context.grouping import grouped_leaves
from cistore.context.minimal_contexts import all_minimal_contexts, some_minimal_contexts
from cistore.context.possibility import Possibility
from cistore.context.smallest_tree import greedy_leaves, smallest_leaves
from cistore.model.cpt import Contexts, Cpt, CptAnalysis, GroupedLeaf, Network, Vacancy
from cistore.progress import tracked


def analyse_network(network: Network) -> dict[str, CptAnalysis]:
    """Each CPT's analysis, with the contexts that are possible and any smaller grouped tree."""
    possibility = Possibility(network)
    analyses = {}
    has_zeros = not all(cpt.table.all() for cpt in network.cpts.values())
    for cpt in tracked("Finding CSIs", network.cpts.values()):
        analysis = analyse(cpt)
        grouped = grouped_leaves(cpt)
        possible = [
            not has_zeros or possibility.allows(_context(cpt, vacancy))
            for vacancy in analysis.vacancies
        ]
        smaller = grouped if len(grouped) < len(analysis.leaves.fixed) else ()
        analyses[cpt.variable] = replace(analysis, possible=possible, grouped=smaller)
    return analyses


def fewest_leaves(cpt: Cpt) -> list[GroupedLeaf]:
    """Those of its smallest tree, or of a tree over sets of states if that is smaller."""
    plain, grouped = analyse(cpt).leaves, grouped_leaves(cpt)
    if 0 < len(grouped) < len(plain.fixed):
        return grouped
    leaves = []
    for fixed, row in sorted(zip(*map(np.ndarray.tolist, plain), strict=True), key=itemgetter(1)):
        states = enumerate(np.unravel_index(row, cpt.shape))
        leaves.append(
            GroupedLeaf(tuple((int(k),) * (fixed >> axis & 1) for axis, k in states), row)
        )
    return leaves


def _context(cpt: Cpt, vacancy: Vacancy) -> dict[str, int]:
    states = enumerate(np.unravel_index(vacancy.configuration, cpt.shape))
    return {cpt.parents[axis]: int(state) for axis, state in states if vacancy.fixed >> axis & 1}


def analyse(cpt: Cpt) -> CptAnalysis:
    """The table's minimal contexts and smallest tree, which are greedy if it is too large."""
    classes = cpt.row_classes
    axes = range(len(cpt.parents))
    if not any(unchanged_along(classes, axis).any() for axis in axes):
        empty = np.zeros(0, np.int64)
        every_row = Contexts(np.full(classes.size, 2 ** len(axes) - 1), np.arange(classes.size))
        return CptAnalysis(every_row, Contexts(empty, empty), empty, exact=True)
    exact = is_small(cpt.shape)
    find = all_minimal_contexts if exact else some_minimal_contexts
    contexts = [find(classes, axis) for axis in axes]
    return CptAnalysis(
        smallest_leaves(classes) if exact else greedy_leaves(classes),
        as_contexts(np.concatenate(contexts), cpt.shape),
        np.repeat(axes, [len(of_parent) for of_parent in contexts]),
        exact,
    )
