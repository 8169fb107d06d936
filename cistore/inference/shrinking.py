"""Smaller tables with the same product: this is where CSI and zeros save work."""

from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from cistore.context.extended import on_axis
from cistore.inference.contraction import Factor
from cistore.model.arrays import Ints


def may_be_vacuous(factor: Factor) -> list[int]:
    """The variables that change nothing for some states of the others."""
    scope, table = factor
    return [v for axis, v in enumerate(scope) if (np.ptp(table, axis) == 0).any()]


def without_vacuous(factor: Factor, suspects: Collection[int]) -> Factor:
    """The factor without those of the `suspects` that change none of its numbers."""
    scope, table = factor
    for axis in reversed(range(len(scope))):
        if scope[axis] in suspects:
            first = table[on_axis(axis, slice(1))]
            if (table == first).all():
                scope, table = scope[:axis] + scope[axis + 1 :], first.squeeze(axis)
    return scope, table


def without_impossible(
    factors: Sequence[Factor], kept: Collection[int], use_csi: bool
) -> tuple[list[Factor], dict[int, Ints]]:
    """Delete each state that some table gives only zeros, until there is none (arc consistency).
    Returns the tables, and the states that are left of the variables that lost some.

    The `kept` variables lose none. If `use_csi`, a table also drops what has become vacuous in it.
    """
    shrunk = list(factors)
    states_left: dict[int, Ints] = {}
    holders = defaultdict(list)
    for number, (scope, _) in enumerate(factors):
        for v in scope:
            holders[v].append(number)
    waiting = {number for number, (scope, table) in enumerate(factors) if scope and not table.all()}
    changed = set()
    while waiting:
        scope, table = shrunk[waiting.pop()]
        nonzero = table != 0
        for axis, v in enumerate(scope):
            possible = nonzero.any(axis=tuple(i for i in range(len(scope)) if i != axis))
            if v in kept or possible.all() or not possible.any():
                continue
            states = np.flatnonzero(possible)
            states_left[v] = states_left[v][states] if v in states_left else states
            for number in holders[v]:
                its_scope, its_table = shrunk[number]
                shrunk[number] = its_scope, its_table.take(states, its_scope.index(v))
            waiting.update(holders[v])
            changed.update(holders[v])
            break
    for number in sorted(changed):
        scope, _ = shrunk[number]
        shrunk[number] = without_vacuous(shrunk[number], scope if use_csi else ())
        new_scope, _ = shrunk[number]
        _, original = factors[number]
        # A variable that no table tells apart any more must still be summed over.
        for v, size in zip(scope, original.shape, strict=True):
            if v not in new_scope:
                holders[v].remove(number)
                if not holders[v]:
                    shrunk.append(
                        ((v,), np.ones(len(states_left[v]) if v in states_left else size))
                    )
    return shrunk, states_left
