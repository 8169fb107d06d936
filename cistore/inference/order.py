"""The order in which to sum variables out. Variables are numbers.

Summing one out takes a product over it and its neighbours, which then all become neighbours. The
order decides how large those products are, and is chosen by greedy heuristics.
"""

import heapq
import math
import random
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

from cistore.errors import LimitError

# 512 MB of probabilities. A product needs its operands beside it.
MOST_PRODUCT_CELLS = 2**26
# einsum names each axis by a letter, and has 52.
_MOST_AXES = 50
# Trying one more order takes about as long, for each variable, as so many multiplications.
_CELLS_A_TRY = 80_000
# Each further order is less likely to beat the best so far, and costs as much to find.
_MOST_ORDERS_TRIED = 12

Sizes = Sequence[int] | Mapping[int, int]
Neighbours = Mapping[int, set[int]]
# Scores a variable by its neighbours. The lowest goes first.
Heuristic = Callable[[set[int], Neighbours, Sizes], float]


class EliminationOrder(NamedTuple):
    """`cells` is the size of all its products together, and `largest` that of the largest. `widest`
    is the most variables in any of them."""

    variables: list[int]
    cells: int
    largest: int
    widest: int

    def within_limits(self) -> "EliminationOrder":
        """This order, or a LimitError if one of its products is too large to compute."""
        if self.largest > MOST_PRODUCT_CELLS or self.widest > _MOST_AXES:
            raise LimitError(
                f"this query needs a table over {self.widest} variables, with about "
                f"10^{math.log10(self.largest):.0f} probabilities, and the limit is "
                f"{MOST_PRODUCT_CELLS:,}. Ask for fewer variables, or give less evidence."
            )
        return self


def by_size(around: set[int], neighbours: Neighbours, sizes: Sizes) -> float:
    """No preference, so that the size of the product decides."""
    return 0


def by_fill(around: set[int], neighbours: Neighbours, sizes: Sizes) -> float:
    """Twice the number of pairs that would become neighbours."""
    return sum([len(around - neighbours[x]) for x in around]) - len(around)


def by_weighted_fill(around: set[int], neighbours: Neighbours, sizes: Sizes) -> float:
    """The pairs that would become neighbours, each counted by its joint states."""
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
    The `late` ones come after all others. It stops once a product is far past the limit.

    The `kept` variables are not summed out. `noise` shakes the scores, to give another order.
    """
    neighbours: dict[int, set[int]] = {}
    for scope in scopes:
        for v in scope:
            neighbours.setdefault(v, set()).update(scope)
    for v, around in neighbours.items():
        around.discard(v)

    def cost(v: int) -> tuple[bool, float, int, int]:
        cells = sizes[v] * math.prod([sizes[other] for other in neighbours[v]])
        score = (
            math.inf if cells > MOST_PRODUCT_CELLS else heuristic(neighbours[v], neighbours, sizes)
        )
        if noise:
            score *= noise.uniform(1, 2)
        return v in late, score, cells, v

    costs = {v: cost(v) for v in neighbours if v not in kept}
    heap = sorted(costs.values())
    largest = total = math.prod([sizes[v] for v in kept])
    widest = len(kept)
    order = []
    while costs and largest <= MOST_PRODUCT_CELLS:
        entry = heapq.heappop(heap)
        _, _, cells, v = entry
        if costs.get(v) != entry:
            continue
        del costs[v]
        around = neighbours.pop(v)
        order.append(v)
        total += cells
        largest = max(largest, cells)
        widest = max(widest, len(around) + 1)
        affected = set(around)
        for other in around:
            adjacent = neighbours[other]
            before = len(adjacent)
            adjacent |= around
            adjacent -= {v, other}
            if len(adjacent) >= before and heuristic is not by_size:
                affected |= adjacent
        for other in affected & costs.keys():
            if (new := cost(other)) != costs[other]:
                costs[other] = new
                heapq.heappush(heap, new)
    if costs:
        # It stopped early, and must not look cheaper than an order that was finished.
        total *= MOST_PRODUCT_CELLS
    return EliminationOrder(order, total, largest, widest)


def in_turn(
    scopes: Sequence[Collection[int]], kept: Collection[int], sizes: Sizes, turn: Sequence[int]
) -> EliminationOrder:
    """The order in which each variable has its given `turn`."""
    order = sorted({v for scope in scopes for v in scope}.difference(kept), key=turn.__getitem__)
    place = {v: i for i, v in enumerate(order)}
    last = len(order)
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
    is_needed: bool = True,
) -> EliminationOrder:
    """The cheapest of several orders. Heuristics differ a hundredfold, so more are tried in
    proportion to the work at stake.

    `uses` is how often the order will be run. `turn` gives one to try first, as for `in_turn`.
    Unless the order `is_needed` whole, the search ends once each heuristic has passed the limit.
    """
    known = [in_turn(scopes, kept, sizes, turn)] if turn and not late else []
    if known and known[0].cells < _CELLS_A_TRY // 4 * len(scopes):
        return known[0]
    known.append(greedy_order(scopes, kept, sizes, by_size, late))
    best = min(known, key=lambda order: order.cells)
    noise = random.Random(0)
    for attempt in range(1, _MOST_ORDERS_TRIED):
        if best.cells * uses < _CELLS_A_TRY * len(scopes) * attempt:
            break
        if attempt > 2 and best.largest > MOST_PRODUCT_CELLS and not is_needed:
            break
        heuristic = by_weighted_fill if attempt % 2 else by_fill
        other = greedy_order(scopes, kept, sizes, heuristic, late, noise if attempt > 2 else None)
        best = min(best, other, key=lambda order: order.cells)
    return best
