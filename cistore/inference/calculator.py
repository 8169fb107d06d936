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

# Far enough above the least float, about 1e-308, that what underflowed is no part of a larger sum.
TINY = 1e-250
# Up to this many cells, one call of einsum is faster than making a plan.
_MOST_CELLS_UNPLANNED = 6_000
# The tables, and also the axes, of one such call. einsum takes only so many of each.
_MOST_OPERANDS = 16
# Looking for impossible states takes about as long, for each table, as so many multiplications.
_CELLS_TO_SHRINK = 60_000
# The plan for all marginals is kept, so it is worth a search as if it ran so many times.
_USES_OF_A_PLAN = 20
# The pass backwards keeps every table of a plan, so this bounds them together (512 MB).
_MOST_CELLS_FOR_MARGINALS = 2**26


class Impossible(Exception):
    """The evidence has probability zero."""


class Elimination:
    """Tables with a plan that sums out all but the `kept` variables, and the `late` ones last.
    `states_left` has the states of those variables that lost some."""

    def __init__(
        self,
        compiled: CompiledNetwork,
        factors: Sequence[Factor],
        kept: Scope,
        late: Collection[int] = (),
    ) -> None:
        def ordered(uses: int) -> EliminationOrder:
            self._sizes = {
                v: size
                for scope, table in factors
                for v, size in zip(scope, table.shape, strict=True)
            }
            scopes = [scope for scope, _ in factors]
            return good_order(scopes, kept, self._sizes, late, uses, compiled.turn)

        self.states_left: dict[int, Ints] = {}
        self.order = ordered(uses=0)
        if self.order.cells > _CELLS_TO_SHRINK * len(factors):
            factors, self.states_left = without_impossible(factors, kept, compiled.use_csi)
            self.order = ordered(uses=1)
        self._kept = kept
        # The product of no tables is 1.
        self._factors = list(factors) if factors else [((), np.ones(()))]
        self.tables = [table for _, table in self._factors]

    @property
    def cannot_underflow(self) -> bool:
        """Whether even the least entries have a product above TINY, so that a zero is exact."""
        least = (np.min(table, where=table > 0, initial=1) for table in self.tables)
        return sum(map(math.log, least)) > math.log(TINY)

    @cached_property
    def plan(self) -> Plan:
        """The steps to run on `tables`. Raises LimitError if a product is too large."""
        order = self.order.within_limits().variables
        return Plan([scope for scope, _ in self._factors], order, self._kept, self._sizes)


class Calculator:
    """Answers questions on one network. Each raises Impossible if the evidence is."""

    def __init__(self, compiled: CompiledNetwork) -> None:
        self.compiled = compiled

    def joint(self, asked: Scope, evidence: Evidence) -> tuple[Floats, float]:
        """The distribution of the variables, with an axis for each, and log p(evidence)."""
        factors = self.compiled.factors(asked, evidence)
        rest = self._without_easy(factors, asked)
        if len(rest) == 1 and rest[0][0] == asked:
            table = rest[0][1]
        else:
            elimination = Elimination(self.compiled, rest, asked)
            # What the easy steps joined can stand in the way of a good order.
            if elimination.order.cells > 10 * _CELLS_TO_SHRINK * len(factors):
                from_scratch = Elimination(self.compiled, factors, asked)
                if from_scratch.order.cells < elimination.order.cells:
                    elimination = from_scratch
            table = elimination.plan.result(elimination.tables, in_logs=False)
        total = float(table.sum())
        if total > TINY:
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
        # The last round, with no variable, multiplies all the tables that remain.
        for number, v in enumerate([*variables, None], len(factors)):
            chosen = list(live) if v is None else [n for n in holders[v] if n in live]
            axes: dict[int, int] = {}
            operands: list[object] = []
            for n in chosen:
                scope, table = live[n]
                operands += table, [axes.setdefault(u, len(axes)) for u in scope]
            cells = math.prod([sizes[u] for u in axes])
            is_small = cells <= _MOST_CELLS_UNPLANNED and len(axes) <= _MOST_OPERANDS
            if not is_small or not 0 < len(chosen) <= _MOST_OPERANDS:
                continue
            output = kept if v is None else tuple([u for u in axes if u != v])
            for n in chosen:
                del live[n]
            operands.append([axes[u] for u in output])
            live[number] = output, np.einsum(*operands)  # type: ignore[call-overload]
            for u in output:
                holders[u].append(number)
        return list(live.values())

    def marginals(
        self, asked: Sequence[int], evidence: Evidence
    ) -> tuple[dict[int, Floats], float]:
        """The distribution of each variable asked for, and perhaps of others, and log p(evidence).
        None that is asked for may be fixed."""
        compiled = self.compiled
        if len(asked) > 2 and not evidence.done and self._whole:
            plan, without_evidence = self._whole
            tables = list(without_evidence)
            for v, state in evidence.fixed.items():
                tables[v] = tables[v] * (np.arange(compiled.sizes[v]) == state)
            for v, likelihood in evidence.likelihoods.items():
                tables[v] = tables[v] * likelihood
            return _margins(plan, tables)
        if not asked:
            _, log_evidence = self.joint((), evidence)
            return {}, log_evidence
        marginals: dict[int, Floats] = {}
        parts = [asked]
        log_evidence = 0.0
        while parts:
            report("Computing marginals", len(marginals), len(asked))
            part = [v for v in parts.pop() if v not in marginals]
            if not part:
                continue
            elimination = Elimination(self.compiled, compiled.factors(part, evidence), ())
            if len(part) > 1 and elimination.order.cells > _MOST_CELLS_FOR_MARGINALS:
                # Each half needs only its own ancestors, which may be far easier.
                parts += [part[: len(part) // 2], part[len(part) // 2 :]]
                continue
            margins, log_evidence = _margins(elimination.plan, elimination.tables)
            for v, states in elimination.states_left.items():
                margins[v] = np.asarray(np.bincount(states, margins[v], compiled.sizes[v]), float)
            marginals |= margins
        return marginals, log_evidence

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
        if order.cells > _MOST_CELLS_FOR_MARGINALS:
            return None
        return plan, [table for _, table in factors]

    def most_probable(
        self, asked: Sequence[int], evidence: Evidence
    ) -> tuple[list[int], float, float]:
        """The likeliest joint states, their probability given the evidence, and log p(evidence)."""
        _, log_evidence = self.joint((), evidence)
        elimination = Elimination(
            self.compiled, self.compiled.factors(asked, evidence), (), late=set(asked)
        )
        best, states = elimination.plan.best([*map(log, elimination.tables)], frozenset(asked))
        # Where states were deleted, the plan's numbers count only those that are left.
        states_left = elimination.states_left
        chosen = [int(states_left[v][states[v]]) if v in states_left else states[v] for v in asked]
        return chosen, min(math.exp(best - log_evidence), 1), log_evidence


def _margins(plan: Plan, tables: Sequence[Floats]) -> tuple[dict[int, Floats], float]:
    total, margins = plan.margins(tables, in_logs=False)
    if total > TINY:
        return {v: margin / total for v, margin in margins.items()}, math.log(total)
    total, margins = plan.margins([*map(log, tables)], in_logs=True)
    return {v: _normalised(margin) for v, margin in margins.items()}, total


def _normalised(logarithms: Floats) -> Floats:
    total = log_sum(logarithms)
    if total == -math.inf:
        raise Impossible
    return np.asarray(np.exp(logarithms - total))
