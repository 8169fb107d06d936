"""Why adjustment does not give an effect, in words that are true of the path that is shown."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from cistore.logic.graphs.adjustment import Effect
from cistore.logic.graphs.separation import colliders, descent
from cistore.logic.reasoner import drawn_path
from cistore.model.names import in_order
from cistore.model.spelling import label, labels


class Obstacle(NamedTuple):
    reason: str
    path: Sequence[str] | None = None


def find_obstacle(effect: Effect, adjusted: Collection[str] | None) -> Obstacle:
    """To this set, or with None to every set. It must not be valid."""
    dag = effect.dag
    if edge := effect.undirected_start:
        return Obstacle(f"it depends on the direction of {label(edge[0])} -- {label(edge[1])}")
    if edge := effect.invisible_start:
        arc = f"{label(edge[0])} -> {label(edge[1])}"
        return Obstacle(f"in a MAG the edge {arc} may hide a common cause")
    tried = effect.best_try() if adjusted is None else adjusted
    if forbidden := in_order(effect.forbidden.intersection([*tried, *dag.selected])):
        return Obstacle(f"{label(forbidden[0])} is given, and {_place(effect, forbidden[0])}")
    if path := effect.selection_path:
        return Obstacle(f"the selection bears on the outcome: {drawn_path(dag, path)}", path)
    path = effect.open_path(tried) or []
    why = _why_no_set_blocks(effect, path, tried) if adjusted is None else "it leaves open"
    return Obstacle(f"{why} this path: {drawn_path(dag, path)}", path)


def _why_no_set_blocks(effect: Effect, path: list[str], tried: Collection[str]) -> str:
    dag = effect.dag
    on_path = colliders(dag, path)
    always_open = dag.ancestors(dag.selected | dag.adjusted)
    openers = {descent(dag, node, tried)[-1] for node in on_path if node not in always_open}
    if openers:
        return f"each set leaves some path open. Adjusting for {labels(in_order(openers))} opens"
    blockers = [node for node in path[1:-1] if node in dag.measured and node not in on_path]
    if not blockers:
        return "nothing that is measured can block"
    places = " and ".join(f"{label(node)} {_place(effect, node)}" for node in blockers)
    return f"{places}, and nothing else can block"


def _place(effect: Effect, node: str) -> str:
    """Of a node that must not be adjusted for."""
    above = effect.dag.ancestors([node])
    causes = labels(in_order({cause for cause, child in effect.first_arcs if child in above}))
    where = "on" if node in effect.on_causal_paths else "below"
    return f"lies {where} a causal path from {causes}"
