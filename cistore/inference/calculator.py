"""Exact answers from a compiled network. Each comes with the log-probability of the evidence.

No table exceeds 1, so a number that underflows cannot matter unless the whole sum is tiny. Only
then is the work done again, in logarithms.
"""

import math
from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np

from cistore.errors import LimitError
from cistore.inference.compiled import CompiledNetwork, Evidence
from cistore.inference.contraction import Factor, Scope, log, log_sum
from cistore.inference.order import EliminationOrder, good_order
from cistore.inference.plan import Plan
from cistore.inference.shrinking import without_impossible
from cistore.model.arrays import Floats, Ints
from cistore.progress import report

TINY = 1e-250
# Up to this many cells, one call of einsum is faster than making a plan.
_EASY = 6_000
_MOST_OPERANDS = 16
# Looking for impossible states takes about as long, for each table, as so many multiplications.
_CELLS_TO_SHRINK = 60_000
# The plan for all marginals is kept, so it is worth a search as if it ran so many times.
_USES_OF_A_PLAN = 20
_MOST_CELLS_KEPT = 2**26


class Impossible(Exception):
    """The evidence has probability zero."""


class Elimination:
    """Tables with a plan for them. `left` has the states of those variables that lost some."""

    def __init__(
        self,
        compiled: CompiledNetwork,
        factors: Sequence[Factor],
        kept: Scope,
        late: Collection[int] = (),
    ) -> None:
        def ordered(uses: int) -> EliminationOrder:
            self._sizes = {v: n for s, t in factors for v, n in zip(s, t.shape, strict=True)}
            return good_order([s for s, _ in factors], kept, self._sizes, late, uses, compiled.turn)

        self.left: dict[int, Ints] = {}
        self.order = ordered(uses=0)
        if self.order.cells > _CELLS_TO_SHRINK * len(factors):
            factors, self.left = without_impossible(factors, kept, compiled.use_csi)
            self.order = ordered(uses=1)
        self._factors, self._kept = [*factors] or [((), np.ones(()))], kept
        self.tables = [table for _, table in self._factors]

    @property
    def cannot_underflow(self) -> bool:
        """Then a zero is truly one."""
        least = (np.min(table, where=table > 0, initial=1) for table in self.tables)
        return sum(map(math.log, least)) > math.log(TINY)

    @cached_property
    def plan(self) -> Plan:
        order = self.order.within_limits().variables
        return Plan([scope for scope, _ in self._factors], order, self._kept, self._sizes)


class Calculator:
    def __init__(self, compiled: CompiledNetwork) -> None:
        self.compiled = compiled

    def joint(self, asked: Scope, evidence: Evidence) -> tuple[Floats, float]:
        factors = self.compiled.factors(asked, evidence)
        rest = self._without_easy(factors, asked)
        if len(rest) == 1 and rest[0][0] == asked:
            table = rest[0][1]
        else:
            elimination = Elimination(self.compiled, rest, asked)
            # What the easy steps joined can stand in the way of a good order.
            if elimination.order.cells > 10 * _CELLS_TO_SHRINK * len(factors):
                elimination = min(
                    elimination,
                    Elimination(self.compiled, factors, asked),
                    key=lambda one: one.order.cells,
                )
            table = elimination.plan.result(elimination.tables, in_logs=False)
        if (total := float(table.sum())) > TINY:
            return table / total, math.log(total)
        elimination = Elimination(self.compiled, factors, asked)
        logarithms = elimination.plan.result([*map(log, elimination.tables)], in_logs=True)
        return _normalised(logarithms), float(log_sum(logarithms))

    def _without_easy(self, factors: list[Factor], kept: Scope) -> list[Factor]:
        """Sum out each variable whose product is small, with no plan. Often none is left."""
        turn, sizes = self.compiled.turn, self.compiled.sizes
        holders: dict[int, list[int]] = {}
        for number, (scope, _) in enumerate(factors):
            for u in scope:
                holders.setdefault(u, []).append(number)
        live = dict(enumerate(factors))
        variables = sorted([v for v in holders if v not in kept], key=turn.__getitem__)
        for number, v in enumerate([*variables, None], len(factors)):
            chosen = list(live) if v is None else [n for n in holders[v] if n in live]
            axes: dict[int, int] = {}
            operands: list[object] = []
            for n in chosen:
                scope, table = live[n]
                operands += table, [axes.setdefault(u, len(axes)) for u in scope]
            is_small = math.prod([sizes[u] for u in axes]) <= _EASY and len(axes) <= _MOST_OPERANDS
            if not is_small or not 0 < len(chosen) <= _MOST_OPERANDS:
                continue
            result = kept if v is None else tuple([u for u in axes if u != v])
            for n in chosen:
                del live[n]
            live[number] = result, np.einsum(*operands, [axes[u] for u in result])  # type: ignore[call-overload]
            for u in result:
                holders[u].append(number)
        return list(live.values())

    def marginals(
        self, asked: Sequence[int], evidence: Evidence
    ) -> tuple[dict[int, Floats], float]:
        """Those asked for, which are not fixed, and perhaps others."""
        compiled = self.compiled
        if len(asked) > 2 and not evidence.done and (whole := self._whole):
            tables = list(whole[1])
            for v, state in evidence.fixed.items():
                tables[v] = tables[v] * (np.arange(compiled.sizes[v]) == state)
            for v, likelihood in evidence.likelihoods.items():
                tables[v] = tables[v] * likelihood
            return _margins(whole[0], tables)
        found: dict[int, Floats] = {}
        parts = [asked] if asked else []
        total = 0.0 if asked else self.joint((), evidence)[1]
        while parts:
            report("Computing marginals", len(found), len(asked))
            if not (part := [v for v in parts.pop() if v not in found]):
                continue
            elimination = Elimination(self.compiled, compiled.factors(part, evidence), ())
            if len(part) > 1 and elimination.order.cells > _MOST_CELLS_KEPT:
                # Each half needs only its own ancestors, which may be far easier.
                parts += [part[: len(part) // 2], part[len(part) // 2 :]]
                continue
            margins, total = _margins(elimination.plan, elimination.tables)
            for v, states in elimination.left.items():
                margins[v] = np.asarray(np.bincount(states, margins[v], compiled.sizes[v]), float)
            found |= margins
        return found, total

    @cached_property
    def _whole(self) -> tuple[Plan, list[Floats]] | None:
        """One plan for any evidence, if the network is small enough. Table v is that of v."""
        compiled = self.compiled
        if compiled.network.without_table:
            return None
        factors = compiled.factors(range(len(compiled.names)), Evidence())
        scopes = [scope for scope, _ in factors]
        order = good_order(scopes, (), compiled.sizes, uses=_USES_OF_A_PLAN)
        try:
            plan = Plan(scopes, order.within_limits().variables, (), compiled.sizes)
        except LimitError:
            return None
        return (plan, [table for _, table in factors]) if order.cells <= _MOST_CELLS_KEPT else None

    def most_probable(
        self, asked: Sequence[int], evidence: Evidence
    ) -> tuple[list[int], float, float]:
        """The states, and their probability given the evidence."""
        total = self.joint((), evidence)[1]
        elimination = Elimination(
            self.compiled, self.compiled.factors(asked, evidence), (), late=set(asked)
        )
        best, states = elimination.plan.best([*map(log, elimination.tables)], frozenset(asked))
        chosen = [
            int(elimination.left[v][states[v]]) if v in elimination.left else states[v]
            for v in asked
        ]
        return chosen, min(math.exp(best - total), 1), total


def _margins(plan: Plan, tables: Sequence[Floats]) -> tuple[dict[int, Floats], float]:
    total, margins = plan.margins(tables, in_logs=False)
    if total > TINY:
        return {v: margin / total for v, margin in margins.items()}, math.log(total)
    total, margins = plan.margins([*map(log, tables)], in_logs=True)
    return {v: _normalised(margin) for v, margin in margins.items()}, total


def _normalised(logarithms: Floats) -> Floats:
    if (total := log_sum(logarithms)) == -math.inf:
        raise Impossible
    return np.asarray(np.exp(logarithms - total))
