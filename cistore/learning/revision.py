"""A network that was learned from a sample, checked on all rows in one pass."""

import math

from cistore.data.counting.source import DataSource
from cistore.learning.support import Parents, descendants
from cistore.model.findings import TRIVIAL_EFFECT
from cistore.model.graph import Edge
from cistore.model.knowledge import Knowledge
from cistore.model.names import in_order
from cistore.model.statement import Statement
from cistore.stats.scores import MOST_CPT_ROWS
from cistore.stats.testing import Rules, run_tests

# Of the absent arcs, those that look likeliest in the sample are counted on all rows.
_MOST_ABSENT = 200
_MOST_TRIED = 5_000


def revised(source: DataSource, parents: Parents, knowledge: Knowledge, alpha: float) -> Parents:
    """Each family gains the strongest arc that all rows insist on, or else loses its weakest if
    they do not. So every new family is among the tables of that pass."""
    sample = source.source_for((), needs_rows=True)

    def statement(arc: Edge) -> Statement:
        return Statement.of([arc[0]], [arc[1]], parents[arc[1]] - {arc[0]})

    def is_counted(arc: Edge) -> bool:
        family = {*arc, *parents[arc[1]]}
        rows = math.prod(len(source.states[name]) for name in family - {arc[1]})
        return rows <= MOST_CPT_ROWS and not any(source.measure(v).has_values for v in family)

    absent = [
        (other, child)
        for child in in_order(parents)
        for other in in_order(parents.keys() - parents[child] - descendants(parents, child))
        if knowledge.allows(other, child) and is_counted((other, child))
    ][:_MOST_TRIED]
    hints = dict(zip(absent, run_tests(sample, [*map(statement, absent)], Rules()), strict=True))
    absent = sorted(absent, key=lambda arc: hints[arc].p or 0)[:_MOST_ABSENT]
    present = [(p, child) for child in in_order(parents) for p in in_order(parents[child])]
    arcs = [*absent, *(arc for arc in present if is_counted(arc) and arc not in knowledge.required)]
    source.prepare(
        [*({v, *own} for v, own in parents.items()), *(statement(arc).variables for arc in arcs)]
    )
    results = run_tests(source, [*map(statement, arcs)], Rules(alpha=alpha, as_family=True))
    tests = dict(zip(arcs, results, strict=True))
    changed = dict(parents)
    for other, child in sorted(absent, key=lambda arc: -(tests[arc].effect or 0)):
        test = tests[other, child]
        is_needed = test.verdict == "dependent" and (test.effect or 0) >= TRIVIAL_EFFECT
        if (
            is_needed
            and changed[child] == parents[child]
            and other not in descendants(changed, child)
        ):
            changed[child] |= {other}
    for parent, child in sorted(
        set(arcs) - set(absent), key=lambda arc: (tests[arc].effect or 0, arc)
    ):
        test = tests[parent, child]
        is_needed = test.p is not None and test.p < alpha and not test.is_trivial
        if not is_needed and changed[child] == parents[child]:
            changed[child] -= {parent}
    return changed
