"""Variable elimination as a list of steps, which can be run on many tables of the same shapes.

Run backwards, it gives the derivative of the result by each table, and with that every marginal
at about twice the cost of one (Darwiche 2003).
"""

import math
from collections.abc import Collection, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from cistore.inference.contraction import (
    EINSUM_CELLS,
    Contraction,
    Scope,
    of_logarithms,
    of_probabilities,
)
from cistore.inference.order import Sizes
from cistore.model.arrays import Floats

# Small tables go to one einsum in groups of up to so many: fewer calls, but each does more work.
_MOST_OPERANDS = 8


class _Step(NamedTuple):
    """Tables are numbered: first those given, then the result of each step."""

    inputs: tuple[int, ...]
    removes: int | None


class _StepBack(NamedTuple):
    """It gives the margin of `variable`, or if that is None, a derivative."""

    variable: int | None
    contract: Contraction
    operands: list[int]


class Plan:
    """The steps that sum the variables of `order` out of tables over `scopes`, and leave `kept`.

    Where a method takes `in_logs`, it says that the tables and the answers are logarithms.
    """

    def __init__(
        self, scopes: Sequence[Scope], order: Sequence[int], kept: Scope, sizes: Sizes
    ) -> None:
        self._scopes = list(scopes)
        self._sizes = sizes
        self._first_derived = len(scopes)
        self._steps: list[_Step] = []
        self._contraction = cache(self._prepare)
        self._way_back = cache(self._prepare_way_back)
        turn = {v: place for place, v in enumerate(order)}
        last = len(order)
        buckets: list[list[int]] = [[] for _ in range(last + 1)]

        def put(table: int) -> None:
            first = min([turn.get(v, last) for v in self._scopes[table]], default=last)
            buckets[first].append(table)

        for table in range(len(scopes)):
            put(table)
        for v, bucket in zip(order, buckets, strict=False):
            put(self._join(bucket, v))
        self._join(buckets[last], None, kept)

    def _cells(self, tables: Collection[int]) -> int:
        return math.prod([self._sizes[v] for v in {v for t in tables for v in self._scopes[t]}])

    def _join(self, tables: list[int], removes: int | None, output: Scope | None = None) -> int:
        """Where the product is large, the smallest are multiplied first, two at a time."""
        most = _MOST_OPERANDS if self._cells(tables) <= EINSUM_CELLS else 2
        if len(tables) > most:
            tables = sorted(tables, key=lambda table: -self._cells([table]))
        while len(tables) > most:
            tables[-most:] = [self._add(tables[-most:], None)]
            if most == 2 and len(tables) <= _MOST_OPERANDS:
                tables.sort(key=lambda table: -self._cells([table]))
        return self._add(tables, removes, output)

    def _add(self, tables: list[int], removes: int | None, output: Scope | None = None) -> int:
        scope = dict.fromkeys([v for t in tables for v in self._scopes[t] if v != removes])
        self._steps.append(_Step(tuple(tables), removes))
        self._scopes.append(tuple(scope) if output is None else output)
        return len(self._scopes) - 1

    def _prepare(self, in_logs: bool, maximised: frozenset[int] = frozenset()) -> list[Contraction]:
        contractions = []
        outputs = self._scopes[self._first_derived :]
        for output, (inputs, removes) in zip(outputs, self._steps, strict=True):
            scopes = [self._scopes[table] for table in inputs]
            if in_logs:
                contract = of_logarithms(scopes, output, self._sizes, maximise=removes in maximised)
            else:
                contract = of_probabilities(scopes, output, self._sizes)
            contractions.append(contract)
        return contractions

    def result(self, tables: Sequence[Floats], in_logs: bool) -> Floats:
        """The table over the kept variables."""
        live = dict(enumerate(tables))
        steps = zip(self._steps, self._contraction(in_logs), strict=True)
        for number, (step, contract) in enumerate(steps, self._first_derived):
            live[number] = contract(*map(live.pop, step.inputs))
        return live[len(self._scopes) - 1]

    def _all_tables(
        self, tables: Sequence[Floats], contractions: list[Contraction]
    ) -> list[Floats]:
        computed = list(tables)
        for step, contract in zip(self._steps, contractions, strict=True):
            computed.append(contract(*[computed[table] for table in step.inputs]))
        return computed

    def _prepare_way_back(self, in_logs: bool) -> list[_StepBack]:
        """Each step back adds an array to the tables: a derivative, or else a variable's margin."""
        contraction_of = of_logarithms if in_logs else of_probabilities
        way: list[_StepBack] = []
        # After the last table comes its derivative by itself, which is the number 1.
        scopes = [*self._scopes, ()]
        derivative = {len(self._scopes) - 1: len(self._scopes)}

        def add(variable: int | None, operands: list[int], output: Scope) -> int:
            contract = contraction_of([scopes[t] for t in operands], output, self._sizes)
            way.append(_StepBack(variable, contract, operands))
            scopes.append(output)
            return len(scopes) - 1

        steps = list(enumerate(self._steps, self._first_derived))
        for number, (inputs, removes) in reversed(steps):
            wanted = [table for table in inputs if table >= self._first_derived]
            if removes is not None and not wanted and self._cells(inputs) > EINSUM_CELLS:
                wanted = [min(inputs, key=lambda table: self._cells([table]))]
            for table in wanted:
                operands = [derivative[number], *(other for other in inputs if other != table)]
                # It is the same for all states of a variable that only this table has.
                varying = {v for operand in operands for v in scopes[operand]}
                output = tuple(v for v in scopes[table] if v in varying)
                derivative[table] = add(None, operands, output)
            if removes is not None and wanted:
                least = min(wanted, key=lambda table: self._cells([table]))
                add(removes, [least, derivative[least]], (removes,))
            elif removes is not None:
                add(removes, [derivative[number], *inputs], (removes,))
        return way

    def margins(self, tables: Sequence[Floats], in_logs: bool) -> tuple[float, dict[int, Floats]]:
        """The sum of the product, and its margin on each variable. None may be kept."""
        computed = self._all_tables(tables, self._contraction(in_logs))
        total = float(computed[-1])
        margins = {}
        computed.append(np.array(0.0 if in_logs else 1.0))
        for variable, contract, operands in self._way_back(in_logs):
            computed.append(contract(*[computed[table] for table in operands]))
            if variable is not None:
                margins[variable] = computed[-1]
        return total, margins

    def best(
        self, logarithms: Sequence[Floats], chosen: frozenset[int]
    ) -> tuple[float, dict[int, int]]:
        """The greatest log-probability of the chosen variables, which must be eliminated last, and
        their states there."""
        computed = self._all_tables(logarithms, self._contraction(True, chosen))
        states: dict[int, int] = {}
        for inputs, removes in reversed(self._steps):
            if removes is not None and removes in chosen:
                lines = (
                    computed[t][tuple(states.get(v, slice(None)) for v in self._scopes[t])]
                    for t in inputs
                )
                states[removes] = int(np.argmax(sum(lines)))
        return float(computed[-1]), states
