"""The order in which to sum variables out."""

import math
from collections.abc import Collection, Iterable, Mapping
from itertools import combinations

from cistore.errors import LimitError
from cistore.model.names import in_order

# 512 MB of probabilities. A product needs its operands beside it.
MOST_CELLS = 2**26
_MOST_AXES = 60


def elimination_order(
    scopes: Iterable[Collection[str]], kept: Collection[str], sizes: Mapping[str, int]
) -> list[str]:
    """Greedily, the variable whose elimination joins the fewest states of unjoined neighbours.
    Refuses, before any arithmetic, a query that would need too large a table."""
    neighbours: dict[str, set[str]] = {}
    for scope in scopes:
        for name in scope:
            neighbours.setdefault(name, set()).update(set(scope) - {name})

    def cost(name: str) -> tuple[float, int]:
        cells = sizes[name] * math.prod(sizes[other] for other in neighbours[name])
        if cells > MOST_CELLS:
            return math.inf, cells
        pairs = combinations(neighbours[name], 2)
        return sum(sizes[x] * sizes[y] for x, y in pairs if y not in neighbours[x]), cells

    _require_room(kept, sizes)
    costs = {name: cost(name) for name in in_order(neighbours) if name not in kept}
    order = []
    while costs:
        name = min(costs, key=costs.__getitem__)
        del costs[name]
        around = neighbours.pop(name)
        _require_room([name, *around], sizes)
        order.append(name)
        affected = set(around)
        for other in around:
            if not around - {other} <= neighbours[other]:
                affected |= neighbours[other]
            neighbours[other] = (neighbours[other] | around) - {name, other}
        costs.update({other: cost(other) for other in affected & costs.keys()})
    return order


def _require_room(variables: Collection[str], sizes: Mapping[str, int]) -> None:
    cells = math.prod(sizes[name] for name in variables)
    if cells > MOST_CELLS or len(variables) > _MOST_AXES:
        raise LimitError(
            f"this query needs a table over {len(variables)} variables, with about "
            f"10^{math.log10(cells):.0f} probabilities, and the limit is {MOST_CELLS:,}. Ask for "
            "fewer variables, or give less evidence."
        )
