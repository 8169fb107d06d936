"""The variables that are worth trying as each one's parents. Sets are bit masks."""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from cistore.model.arrays import Floats
from cistore.model.bits import members
from cistore.stats.scores import Scores

# Few variables have more neighbours than this, and later rounds add those that were missed.
_MOST_ALIKE = 8
_MOST_HINTED = 3


def most_alike(associations: Floats, allowed: Sequence[int]) -> list[int]:
    """Of those that may be joined to it."""
    pools = [0] * len(allowed)
    for v, others in enumerate(np.argsort(-associations, axis=1, kind="stable").tolist()):
        possible = (u for u in others if allowed[v] >> u & 1 or allowed[u] >> v & 1)
        for other in islice(possible, _MOST_ALIKE):
            pools[v] |= 1 << other
            pools[other] |= 1 << v
    return pools


def blankets(parents: Sequence[int]) -> list[int]:
    """Each variable's parents, children and its children's other parents."""
    near = [0] * len(parents)
    for v, own in enumerate(parents):
        for member in members(family := own | 1 << v):
            near[member] |= family ^ 1 << member
    return near


def widened(pools: Sequence[int], parents: Sequence[int], scores: Scores) -> list[int]:
    """With each variable's Markov blanket, and those that seem to add most to that or to its
    parents."""
    near = blankets(parents)
    wider = [pool | blanket for pool, blanket in zip(pools, near, strict=True)]
    for v, blanket in enumerate(near):
        for given in {blanket, parents[v]}:
            for other in scores.likeliest(v, given)[:_MOST_HINTED]:
                wider[v] |= 1 << other
                wider[other] |= 1 << v
    return wider
