"""Smaller tables with the same product: this is where CSI and zeros save work."""

from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from cistore.inference.contraction import Factor
from cistore.model.arrays import Ints


def may_be_vacuous(factor: Factor) -> list[int]:
    """The variables that change nothing for some states of the others."""
    scope, table = factor
    return [v for axis, v in enumerate(scope) if (np.ptp(table, axis) == 0).any()]


def without_vacuous(factor: Factor, suspects: Collection[int]) -> Factor:
    scope, table = factor
    for axis in reversed(range(len(scope))):
        if scope[axis] in suspects:
            first = table[(*[slice(None)] * axis, slice(1))]
            if (table == first).all():
                scope, table = scope[:axis] + scope[axis + 1 :], first.squeeze(axis)
    return scope, table


def without_impossible(
    factors: Sequence[Factor], kept: Collection[int], use_csi: bool
) -> tuple[list[Factor], dict[int, Ints]]:
    """Delete each state that some table gives only zeros, until there is none (arc consistency).
    Returns the tables, and the states that are left of the variables that lost some."""
    shrunk, left = list(factors), dict[int, Ints]()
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
            left[v] = left[v][states] if v in left else states
            for number in holders[v]:
                own, whole = shrunk[number]
                shrunk[number] = own, whole.take(states, own.index(v))
            waiting.update(holders[v])
            changed.update(holders[v])
            break
    for number in sorted(changed):
        scope = shrunk[number][0]
        shrunk[number] = without_vacuous(shrunk[number], scope if use_csi else ())
        # A variable that no table tells apart any more must still be summed over.
        for v, size in zip(scope, factors[number][1].shape, strict=True):
            if v not in shrunk[number][0]:
                holders[v].remove(number)
                if not holders[v]:
                    shrunk.append(((v,), np.ones(len(left[v]) if v in left else size)))
    return shrunk, left
