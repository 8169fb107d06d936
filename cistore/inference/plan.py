"""Variable elimination as a list of steps, which can be run on many tables of the same shapes.

Run backwards, it gives the derivative of the result by each table, and with that every marginal
at about twice the cost of one (Darwiche 2003).
"""

import math
from collections.abc import Collection, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from cistore.inference.contraction import SMALL, Contraction, Scope, of_logarithms, of_probabilities
from cistore.inference.order import Sizes
from cistore.model.arrays import Floats

_MOST_OPERANDS = 8


class _Step(NamedTuple):
    """Tables are numbered: first those given, then the result of each step."""

    inputs: tuple[int, ...]
    removes: int | None


class Plan:
    def __init__(
        self, scopes: Sequence[Scope], order: Sequence[int], kept: Scope, sizes: Sizes
    ) -> None:
        self._scopes, self._sizes, self._given = list(scopes), sizes, len(scopes)
        self._steps: list[_Step] = []
        self._contraction = cache(self._prepare)
        self._way_back = cache(self._prepare_way_back)
        turn, last = {v: place for place, v in enumerate(order)}, len(order)
        buckets: list[list[int]] = [[] for _ in range(last + 1)]

        def put(table: int) -> None:
            buckets[min([turn.get(v, last) for v in self._scopes[table]], default=last)].append(
                table
            )

        for table in range(len(scopes)):
            put(table)
        for v, bucket in zip(order, buckets, strict=False):
            put(self._join(bucket, v))
        self._join(buckets[last], None, kept)

    def _cells(self, tables: Collection[int]) -> int:
        return math.prod([self._sizes[v] for v in {v for t in tables for v in self._scopes[t]}])

    def _join(self, tables: list[int], removes: int | None, result: Scope | None = None) -> int:
        """Where the product is large, the smallest are multiplied first, two at a time."""
        most = _MOST_OPERANDS if self._cells(tables) <= SMALL else 2
        if len(tables) > most:
            tables = sorted(tables, key=lambda table: -self._cells([table]))
        while len(tables) > most:
            tables[-most:] = [self._add(tables[-most:], None)]
            if most == 2 and len(tables) <= _MOST_OPERANDS:
                tables.sort(key=lambda table: -self._cells([table]))
        return self._add(tables, removes, result)

    def _add(self, tables: list[int], removes: int | None, result: Scope | None = None) -> int:
        scope = dict.fromkeys([v for t in tables for v in self._scopes[t] if v != removes])
        self._steps.append(_Step(tuple(tables), removes))
        self._scopes.append(tuple(scope) if result is None else result)
        return len(self._scopes) - 1

    def _prepare(self, in_logs: bool, maximised: frozenset[int] = frozenset()) -> list[Contraction]:
        made = []
        for result, (inputs, removes) in zip(self._scopes[self._given :], self._steps, strict=True):
            shapes = [self._scopes[table] for table in inputs], result, self._sizes
            maximise = removes in maximised
            made.append(
                of_logarithms(*shapes, maximise=maximise) if in_logs else of_probabilities(*shapes)
            )
        return made

    def result(self, tables: Sequence[Floats], in_logs: bool) -> Floats:
        """The table over the kept variables."""
        live = dict(enumerate(tables))
        for number, (step, contract) in enumerate(
            zip(self._steps, self._contraction(in_logs), strict=True), self._given
        ):
            live[number] = contract(*map(live.pop, step.inputs))
        return live[len(self._scopes) - 1]

    def _all_tables(
        self, tables: Sequence[Floats], contractions: list[Contraction]
    ) -> list[Floats]:
        found = list(tables)
        for step, contract in zip(self._steps, contractions, strict=True):
            found.append(contract(*[found[table] for table in step.inputs]))
        return found

    def _prepare_way_back(self, in_logs: bool) -> list[tuple[int | None, Contraction, list[int]]]:
        """Each step back adds an array to the tables: a derivative, or else a variable's margin."""
        of = of_logarithms if in_logs else of_probabilities
        scopes, way = [*self._scopes, ()], list[tuple[int | None, Contraction, list[int]]]()
        derivative = {len(self._scopes) - 1: len(self._scopes)}

        def add(variable: int | None, operands: list[int], result: Scope) -> int:
            way.append((variable, of([scopes[t] for t in operands], result, self._sizes), operands))
            scopes.append(result)
            return len(scopes) - 1

        for number, (inputs, removes) in reversed(list(enumerate(self._steps, self._given))):
            wanted = [table for table in inputs if table >= self._given]
            if removes is not None and not wanted and self._cells(inputs) > SMALL:
                wanted = [min(inputs, key=lambda table: self._cells([table]))]
            for table in wanted:
                operands = [derivative[number], *(other for other in inputs if other != table)]
                # It is the same for all states of a variable that only this table has.
                varying = {v for one in operands for v in scopes[one]}
                derivative[table] = add(
                    None, operands, tuple(v for v in scopes[table] if v in varying)
                )
            if removes is not None and wanted:
                least = min(wanted, key=lambda table: self._cells([table]))
                add(removes, [least, derivative[least]], (removes,))
            elif removes is not None:
                add(removes, [derivative[number], *inputs], (removes,))
        return way

    def margins(self, tables: Sequence[Floats], in_logs: bool) -> tuple[float, dict[int, Floats]]:
        """The sum of the product, and its margin on each variable. None may be kept."""
        found = self._all_tables(tables, self._contraction(in_logs))
        total, margins = float(found[-1]), {}
        found.append(np.array(0.0 if in_logs else 1.0))
        for variable, contract, operands in self._way_back(in_logs):
            found.append(contract(*[found[table] for table in operands]))
            if variable is not None:
                margins[variable] = found[-1]
        return total, margins

    def best(
        self, logarithms: Sequence[Floats], chosen: frozenset[int]
    ) -> tuple[float, dict[int, int]]:
        """The greatest log-probability of the chosen variables, which must be eliminated last, and
        their states there."""
        found = self._all_tables(logarithms, self._contraction(True, chosen))
        states: dict[int, int] = {}
        for inputs, removes in reversed(self._steps):
            if removes is not None and removes in chosen:
                lines = (
                    found[t][tuple(states.get(v, slice(None)) for v in self._scopes[t])]
                    for t in inputs
                )
                states[removes] = int(np.argmax(sum(lines)))
        return float(found[-1]), states
