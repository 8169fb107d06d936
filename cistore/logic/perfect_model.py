"""The distribution that satisfies a stable structure's consequences and nothing else.

Proposition 17 of Niepert, Van Gucht and Gyssens: toss a coin for each uncovered set that leaves
out two variables or more, and give each variable the coins whose set leaves it out.
"""

from itertools import islice

from cistore.errors import InputError, LimitError
from cistore.logic.premises import Premises
from cistore.model.names import in_order
from cistore.model.spelling import label
from cistore.progress import Deadline

# Each coin doubles a variable's states, so this allows 512.
MOST_COINS_A_VARIABLE = 9


def perfect_model(premises: Premises) -> dict[str, list[int]]:
    """The numbers of the coins that each variable shows."""
    if not premises.all_stable or premises.hidden or premises.selected:
        raise InputError(
            "only a network with CPTs or a structure of stable statements can be sampled, and "
            "this one has ordinary statements and no CPTs."
        )
    size = len(premises.names)
    shown: dict[str, list[frozenset[str]]] = {}
    for variable, name in enumerate(premises.names):
        others = [other for other in range(size) if other != variable]
        uncovered = premises.stable_solver.all_uncovered(([variable], others, []), Deadline())
        sets = list(islice(uncovered, MOST_COINS_A_VARIABLE + 1))
        if len(sets) > MOST_COINS_A_VARIABLE:
            raise LimitError(
                f"the perfect model is too large: {label(name)} would have more than "
                f"{2**MOST_COINS_A_VARIABLE} states. It needs fewer variables or more statements."
            )
        shown[name] = [frozenset(premises.named(outside)) for outside in sets]
    coins = sorted({coin for sets in shown.values() for coin in sets}, key=in_order)
    return {name: sorted(map(coins.index, sets)) for name, sets in shown.items()}
