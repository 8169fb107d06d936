"""The order in which to sum variables out. Variables are numbers."""

import heapq
import math
import random
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

from cistore.errors import LimitError

# 512 MB of probabilities. A product needs its operands beside it.
MOST_CELLS = 2**26
_MOST_AXES = 50
# Trying one more order takes about as long, for each variable, as so many multiplications.
_CELLS_A_TRY = 80_000
_MOST_TRIES = 12

Sizes = Sequence[int] | Mapping[int, int]
Neighbours = Mapping[int, set[int]]
Heuristic = Callable[[set[int], Neighbours, Sizes], float]


class EliminationOrder(NamedTuple):
    """`cells` is the size of all its products together, and `largest` that of the largest."""

    variables: list[int]
    cells: int
    largest: int
    widest: int

    def within_limits(self) -> "EliminationOrder":
        if self.largest > MOST_CELLS or self.widest > _MOST_AXES:
            raise LimitError(
                f"this query needs a table over {self.widest} variables, with about "
                f"10^{math.log10(self.largest):.0f} probabilities, and the limit is "
                f"{MOST_CELLS:,}. Ask for fewer variables, or give less evidence."
            )
        return self


def by_size(around: set[int], neighbours: Neighbours, sizes: Sizes) -> float:
    return 0


def by_fill(around: set[int], neighbours: Neighbours, sizes: Sizes) -> float:
    return sum([len(around - neighbours[x]) for x in around]) - len(around)


def by_weighted_fill(around: set[int], neighbours: Neighbours, sizes: Sizes) -> float:
    return sum([sizes[x] * sizes[y] for x, y in combinations(around, 2) if y not in neighbours[x]])


def greedy_order(
    scopes: Iterable[Collection[int]],
    kept: Collection[int],
    sizes: Sizes,
    heuristic: Heuristic,
    late: Collection[int] = (),
    noise: random.Random | None = None,
) -> EliminationOrder:
    """Each time the variable that the heuristic likes best, and then that with the least product.
    The `late` ones come after all others. It stops once a product is far past the limit."""
    neighbours: dict[int, set[int]] = {}
    for scope in scopes:
        for v in scope:
            neighbours.setdefault(v, set()).update(scope)
    for v, around in neighbours.items():
        around.discard(v)

    def cost(v: int) -> tuple[bool, float, int, int]:
        cells = sizes[v] * math.prod([sizes[other] for other in neighbours[v]])
        score = math.inf if cells > MOST_CELLS else heuristic(neighbours[v], neighbours, sizes)
        return v in late, score * noise.uniform(1, 2) if noise else score, cells, v

    costs = {v: cost(v) for v in neighbours if v not in kept}
    heap = sorted(costs.values())
    largest = total = math.prod([sizes[v] for v in kept])
    order, widest = [], len(kept)
    while costs and largest <= MOST_CELLS:
        *_, cells, v = entry = heapq.heappop(heap)
        if costs.get(v) != entry:
            continue
        del costs[v]
        around = neighbours.pop(v)
        order.append(v)
        total, largest, widest = total + cells, max(largest, cells), max(widest, len(around) + 1)
        affected = set(around)
        for other in around:
            own = neighbours[other]
            before = len(own)
            own |= around
            own -= {v, other}
            if len(own) >= before and heuristic is not by_size:
                affected |= own
        for other in affected & costs.keys():
            if (new := cost(other)) != costs[other]:
                costs[other] = new
                heapq.heappush(heap, new)
    return EliminationOrder(order, total if not costs else total * MOST_CELLS, largest, widest)


def in_turn(
    scopes: Sequence[Collection[int]], kept: Collection[int], sizes: Sizes, turn: Sequence[int]
) -> EliminationOrder:
    """The order in which each variable has its given `turn`."""
    order = sorted({v for scope in scopes for v in scope}.difference(kept), key=turn.__getitem__)
    place, last = {v: i for i, v in enumerate(order)}, len(order)
    buckets: list[set[int]] = [*(set() for _ in order), set(kept)]
    for scope in scopes:
        buckets[min([place.get(v, last) for v in scope], default=last)].update(scope)
    for v, bucket in zip(order, buckets, strict=False):
        rest = bucket - {v}
        buckets[min([place.get(u, last) for u in rest], default=last)] |= rest
    cells = [math.prod([sizes[v] for v in bucket]) for bucket in buckets]
    return EliminationOrder(order, sum(cells), max(cells), max(map(len, buckets)))


def good_order(
    scopes: Sequence[Collection[int]],
    kept: Collection[int],
    sizes: Sizes,
    late: Collection[int] = (),
    uses: int = 1,
    turn: Sequence[int] = (),
) -> EliminationOrder:
    """Heuristics differ a hundredfold, so more are tried in proportion to the work at stake."""
    known = [in_turn(scopes, kept, sizes, turn)] if turn and not late else []
    if known and known[0].cells < _CELLS_A_TRY // 4 * len(scopes):
        return known[0]
    known.append(greedy_order(scopes, kept, sizes, by_size, late))
    best, noise = min(known, key=lambda order: order.cells), random.Random(0)
    for attempt in range(1, _MOST_TRIES):
        if best.cells * uses < _CELLS_A_TRY * len(scopes) * attempt:
            break
        heuristic = by_weighted_fill if attempt % 2 else by_fill
        other = greedy_order(scopes, kept, sizes, heuristic, late, noise if attempt > 2 else None)
        best = min(best, other, key=lambda order: order.cells)
    return best
