"""The test of a stable statement: a search for the conditioning set that breaks it.

The level is shared out beforehand among all the sets that the statement claims, so p holds however
the search chooses among them. The sets with j more variables share 1 / ((j + 1)(j + 2)) of it, and
the set of all gets the rest.
"""

import math
from collections.abc import Collection, Sequence
from itertools import combinations
from typing import NamedTuple

from cistore.data.counting.source import DataSource
from cistore.errors import LimitError
from cistore.model.names import in_order
from cistore.model.statement import Statement
from cistore.stats.choosing import gather_evidence, method_for
from cistore.stats.method import Assessment

# With up to so many further variables, every set is tried.
_FEW_VARIABLES = 5
# A larger search would keep one question waiting for many seconds.
_MOST_SETS = 200
# Of the sets whose corrected p is below this, the smallest is the best to show, so the search
# stops there.
_CERTAIN = 1e-12

Extra = frozenset[str]


class Search(NamedTuple):
    """The evidence against the stable statement, and the ordinary one that gave it."""

    evidence: Assessment
    worst: Statement


def search(
    source: DataSource, statement: Statement, method: str, variables: Collection[str]
) -> Search:
    """Among the sets that add some of the `variables` to the statement's own."""
    further = in_order(set(variables).difference(statement.variables))
    tried: dict[Extra, Assessment] = {}

    def ordinary(extra: Extra) -> Statement:
        given = [*statement.given, *extra]
        return Statement.of(
            statement.a, statement.b, given, context=statement.context, within=statement.within
        )

    def attempt(extras: Sequence[Extra]) -> None:
        new = [extra for extra in extras if extra not in tried]
        asked = [*map(ordinary, new)]
        names = [method_for(source, own, method) for own in asked]
        tried.update(zip(new, gather_evidence(source, asked, names, True), strict=True))

    def p_of(extra: Extra) -> float:
        p = tried[extra].p if extra in tried else None
        return math.inf if p is None else p

    def is_certain(extra: Extra) -> bool:
        return p_of(extra) * _price(len(extra), len(further)) < _CERTAIN

    attempt([frozenset()])
    if len(further) <= _FEW_VARIABLES:
        for size in range(1, len(further) + 1):
            attempt(sets := [*map(frozenset, combinations(further, size))])
            if any(map(is_certain, sets)):
                break
    else:
        chosen: Extra = frozenset()
        while len(chosen) < len(further) and len(tried) < _MOST_SETS - 1:
            wider = [chosen | {name} for name in further if name not in chosen]
            attempt(wider[: _MOST_SETS - 1 - len(tried)])
            best = min(wider, key=p_of)
            if is_certain(best) or (chosen and p_of(best) >= p_of(chosen)):
                break
            chosen = best
        # The set of all is by far the slowest to test.
        try:
            if not any(map(is_certain, tried)):
                attempt([frozenset(further)])
        except LimitError:
            tried[frozenset(further)] = Assessment(tried[frozenset()].method, "", 0)
    factors = {extra: _price(len(extra), len(further)) for extra in tried}
    corrected = {extra: p_of(extra) * factors[extra] for extra in tried}
    worst = min(tried, key=lambda extra: (max(corrected[extra], _CERTAIN), len(extra), p_of(extra)))
    return Search(_summary(tried, worst, factors[worst], len(further)), ordinary(worst))


def _price(added: int, further: int) -> float:
    """One over the share of the level that a set with so many more variables gets."""
    if added == further:
        return further + 1.0
    return float((added + 1) * (added + 2) * math.comb(further, added))


def _summary(
    tried: dict[Extra, Assessment], worst: Extra, factor: float, further: int
) -> Assessment:
    """The worst set's test, with the widest bounds of any. A set that determines a side makes the
    statement true there, and has no say."""
    own = tried[worst]
    if own.p is None:
        return own
    telling = [test for test in tried.values() if test.p is not None or not test.obstacle]
    if len(tried) == 2**further:
        extent = f"at the worst of all {len(tried):,} conditioning sets" if further else ""
    else:
        extent = f"at the worst of {len(tried):,} of the 2^{further} conditioning sets"
    return own._replace(
        how=", ".join(filter(None, [own.how, extent])),
        p=min(own.p * factor, 1.0),
        p_factor=own.p_factor * factor,
        least_p=own.least_p * factor,
        effect_at_most=max(test.effect_at_most for test in telling),
        balanced_at_most=max(test.balanced_at_most for test in telling),
    )
