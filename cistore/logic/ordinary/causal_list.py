"""A DAG whose ordered Markov statements follow from the premises, so that its d-separations do.

Those statements say that each node is independent of the earlier nodes, given its parents.
"""

from collections.abc import Sequence

from cistore.logic.ordinary.triples import Premise, Triple
from cistore.model.bits import members
from cistore.model.graph import Graph


def find_implied_dag(
    premises: Sequence[Premise], names: Sequence[str]
) -> tuple[Graph, dict[str, int]]:
    """The DAG, and the row of the premise that vouches for each node with a missing arc.

    Nodes are placed last to first. A node gets all earlier ones as parents, unless a premise
    screens it off from some of them. Any choice is sound, and this one recovers a typed DAG.
    """
    candidates = [
        (triple, premise.row)
        for premise in premises
        for triple in (premise.triple, premise.triple.mirrored())
    ]
    remaining = (1 << len(names)) - 1
    arcs: list[tuple[str, str]] = []
    vouchers: dict[str, int] = {}
    while remaining:
        candidates = [
            (triple, row)
            for triple, row in candidates
            if not triple.given & ~remaining and triple.a & remaining and triple.b & remaining
        ]
        node = remaining.bit_length() - 1
        parents = remaining
        if candidates:
            best, row = min(candidates, key=lambda candidate: _misfit(candidate[0], remaining))
            if unmentioned := remaining & ~best.scope:
                node = unmentioned.bit_length() - 1
            else:
                node = (best.a & remaining).bit_length() - 1
                parents = remaining & ~best.b
                vouchers[names[node]] = row
        remaining ^= 1 << node
        arcs += [(names[parent], names[node]) for parent in members(parents & remaining)]
    return Graph(tuple(names), tuple(arcs)), vouchers


def _misfit(triple: Triple, remaining: int) -> tuple[int, int]:
    """The last node's Markov statement mentions all that remain, and has it alone on a side."""
    return (remaining & ~triple.scope).bit_count(), (triple.a & remaining).bit_count()
