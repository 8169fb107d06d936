"""Copies and formulas, kept from standing in for the variables that they were computed from.

With weight and body mass index as its parents, sex would need no arc from height, and no test could
miss it. So a derived variable gets its sources as its parents, and no other arc.
"""

from dataclasses import replace

from cistore.model.dataset import Dataset
from cistore.model.findings import Determination
from cistore.model.knowledge import Knowledge
from cistore.stats.determined import find_determined


def with_derived(knowledge: Knowledge, dataset: Dataset) -> Knowledge:
    """What the user said of a variable's arcs comes first."""
    required, forbidden = set(knowledge.required), set(knowledge.forbidden)
    for derived in find_determined(dataset):
        name, arcs = derived.variable, {(source, derived.variable) for source in derived.by}
        if (
            derived.kind in (Determination.COPY, Determination.FORMULA)
            and all(name not in arc for arc in knowledge.required)
            and all(knowledge.allows(*arc) for arc in arcs)
        ):
            forbidden |= {(name, other) for other in dataset.states}
            forbidden |= {(other, name) for other in dataset.states} - arcs
            required |= arcs
    return replace(
        knowledge, required=frozenset(required), forbidden=frozenset(forbidden - required)
    )
