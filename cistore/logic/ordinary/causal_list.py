"""A DAG whose ordered Markov statements follow from the premises, so that its d-separations do."""

from collections.abc import Sequence

from cistore.logic.ordinary.triples import Premise
from cistore.model.bits import members
from cistore.model.graph import Graph


def find_implied_dag(
    premises: Sequence[Premise], names: Sequence[str]
) -> tuple[Graph, dict[str, int]]:
    """The DAG, and the row of the premise that vouches for each node with a missing arc.

    Nodes are placed last to first. A node gets all earlier ones as parents, unless a premise
    screens it off from some of them. Any choice is sound, and this one recovers a typed DAG.
    """
    sides = [
        (triple, premise.row)
        for premise in premises
        for triple in (premise.triple, premise.triple.mirrored())
    ]
    remaining = (1 << len(names)) - 1
    arcs: list[tuple[str, str]] = []
    vouchers: dict[str, int] = {}
    while remaining:
        sides = [
            (triple, row)
            for triple, row in sides
            if not triple.given & ~remaining and triple.a & remaining and triple.b & remaining
        ]
        node, parents = remaining.bit_length() - 1, remaining
        if sides:
            best, row = min(
                sides,
                key=lambda side: (
                    (remaining & ~side[0].scope).bit_count(),
                    (side[0].a & remaining).bit_count(),
                ),
            )
            if unmentioned := remaining & ~best.scope:
                node = unmentioned.bit_length() - 1
            else:
                node, parents = (best.a & remaining).bit_length() - 1, remaining & ~best.b
                vouchers[names[node]] = row
        remaining ^= 1 << node
        arcs += [(names[parent], names[node]) for parent in members(parents & remaining)]
    return Graph(tuple(names), tuple(arcs)), vouchers
