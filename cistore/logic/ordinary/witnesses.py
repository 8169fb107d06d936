"""Distributions that refute a statement, and their check in exact arithmetic."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain, combinations, pairwise

import numpy as np

from cistore.logic.graphs.separation import colliders, descent
from cistore.logic.ordinary.sample_spaces import Column
from cistore.model.graph import Graph
from cistore.model.statement import Statement
from cistore.model.table import StatementTable
from cistore.model.verdict import Counterexample

# A distribution of more coins has too many rows to show or to check.
MOST_COINS = 10
# A stable premise is checked given every subset of its free columns. With more, the check fails.
_MOST_FREE_COLUMNS = 10


def from_columns(
    names: Sequence[str], columns: Mapping[str, Sequence[int]], weights: Sequence[int]
) -> Counterexample:
    """The distribution in which the variables that have no column are constant."""
    constant = [0] * len(weights)
    merged: Counter[Column] = Counter()
    rows = zip(*(columns.get(name, constant) for name in names), strict=True)
    for row, weight in zip(rows, weights, strict=True):
        merged[row] += weight
    ordered = sorted(merged)
    return Counterexample(tuple(names), tuple(ordered), tuple(merged[row] for row in ordered))


def from_coins(names: Sequence[str], sums: Mapping[str, int]) -> Counterexample | None:
    """Each variable is the sum, modulo 2, of the fair coins in its bit mask."""
    coins = max(sums.values()).bit_length()
    if coins > MOST_COINS:
        return None
    tosses = range(2**coins)
    columns = {name: [(mask & t).bit_count() % 2 for t in tosses] for name, mask in sums.items()}
    return from_columns(names, columns, [1] * len(tosses))


def shared_coin(names: Sequence[str], copies: Iterable[str]) -> Counterexample:
    """The `copies` all show one fair coin, and the other variables are constant."""
    return from_columns(names, dict.fromkeys(copies, (0, 1)), (1, 1))


def even_parity(names: Sequence[str], bits: Sequence[str]) -> Counterexample | None:
    """The `bits` are fair and have an even sum, and the rest are constant. None if too large."""
    parity_bit, *free_bits = bits
    sums = {name: 1 << i for i, name in enumerate(free_bits)}
    sums[parity_bit] = sum(sums.values())
    return from_coins(names, sums)


def along_path(
    names: Sequence[str], dag: Graph, path: list[str], given: Collection[str]
) -> Counterexample | None:
    """A distribution of the DAG that carries dependence along an open path: the path's sources
    are coins, and each other node on it or under a collider is the sum of its parents there."""
    used = path_dag(dag, path, given)
    sums: dict[str, int] = {}
    coins = 0
    for node in used.topological_order():
        if used.parents[node]:
            sums[node] = 0
            for parent in used.parents[node]:
                sums[node] ^= sums[parent]
        else:
            sums[node] = 1 << coins
            coins += 1
    return from_coins(names, sums)


def path_dag(dag: Graph, path: list[str], given: Collection[str]) -> Graph:
    """The arcs of an open path, and those from its colliders down to what is given."""
    arcs = {(x, y) if x in dag.parents[y] else (y, x) for x, y in pairwise(path)}
    for collider in colliders(dag, path):
        arcs.update(pairwise(descent(dag, collider, given)))
    return Graph(tuple({node for arc in arcs for node in arc}), tuple(arcs))


def noisy_sums(names: Sequence[str], dag: Graph) -> Counterexample | None:
    """Sources are fair bits, and each other node is the sum of its parents three times in four."""
    if len(dag.nodes) > MOST_COINS:
        return None
    tosses = np.arange(2 ** len(dag.nodes))
    columns = {node: tosses >> i & 1 for i, node in enumerate(dag.nodes)}
    weights = np.ones_like(tosses)
    for node, parents in dag.parents.items():
        if parents:
            differs_from_sum = sum(columns[member] for member in (node, *parents)) % 2
            weights *= np.where(differs_from_sum, 1, 3)
    listed = {node: column.tolist() for node, column in columns.items()}
    return from_columns(names, listed, weights.tolist())


def product(first: Counterexample, second: Counterexample) -> Counterexample | None:
    """Both at once, independently: exactly the statements that hold in both hold in it."""
    if len(first.rows) * len(second.rows) > 2**MOST_COINS:
        return None
    sizes = [max(column) + 1 for column in zip(*second.rows, strict=True)]
    rows = (
        tuple(x * size + y for x, y, size in zip(first_row, second_row, sizes, strict=True))
        for first_row in first.rows
        for second_row in second.rows
    )
    weights = tuple(x * y for x in first.weights for y in second.weights)
    return Counterexample(first.variables, tuple(rows), weights)


class Checker:
    """Checks statements against the definition, p(abc) p(c) = p(ac) p(bc), in integers.

    Variables with the same column are interchangeable and constant ones do not matter, so each
    distinct case is checked once, however many premises there are.
    """

    def __init__(self, distribution: Counterexample) -> None:
        self._weights = distribution.weights
        columns = list(zip(*distribution.rows, strict=True))
        self._column_of = dict(zip(distribution.variables, columns, strict=True))
        self._varying = [column for column in dict.fromkeys(columns) if len(set(column)) > 1]

    def refutes(self, premises: StatementTable, question: Statement) -> bool:
        """Whether every premise holds and the question, read as ordinary, fails."""
        return not self.holds(question) and self.satisfies(premises)

    def holds(self, statement: Statement) -> bool:
        """Whether the statement, read as an ordinary independence, is true of the distribution."""
        parts = (statement.a, statement.b, statement.given)
        return self._holds(*([self._column_of[name] for name in part] for part in parts))

    def satisfies(self, premises: StatementTable) -> bool:
        """Whether every one holds, and a stable one with anything more observed."""
        # For each premise and column: whether it is in a, in b, given, or free to be observed.
        roles = np.zeros((len(premises), 4, len(self._varying)), bool)
        in_a, in_b, is_given, is_free = roles.swapaxes(0, 1)  # Views, which write to `roles`.
        for k, column in enumerate(self._varying):
            has_it = np.array([self._column_of[name] == column for name in premises.names])
            counts = np.stack([part.count_in(has_it) for part in premises.parts], axis=1)
            roles[:, :3, k] = counts > 0
            is_free[:, k] = premises.stable & (counts.sum(axis=1) < has_it.sum())
        is_free &= ~is_given
        at_stake = in_a.any(axis=1) & in_b.any(axis=1)
        for case in np.unique(roles[at_stake], axis=0):
            a, b, given, free = ([self._varying[k] for k in np.flatnonzero(role)] for role in case)
            if len(free) > _MOST_FREE_COLUMNS:
                return False
            extras = chain.from_iterable(combinations(free, k) for k in range(len(free) + 1))
            if not all(self._holds(a, b, [*given, *extra]) for extra in extras):
                return False
        return True

    def _holds(self, a: list[Column], b: list[Column], given: list[Column]) -> bool:
        # Equality on the rows present is enough: both sides sum to the same total.
        margins = map(self._margin, (a + b + given, given, a + given, b + given))
        return all(abc * c == ac * bc for abc, c, ac, bc in zip(*margins, strict=True))

    def _margin(self, columns: list[Column]) -> list[int]:
        """For each row, the weight of the rows that agree with it on the columns."""
        keys = list(zip(*set(columns), strict=True)) or [()] * len(self._weights)
        totals: Counter[Column] = Counter()
        for key, weight in zip(keys, self._weights, strict=True):
            totals[key] += weight
        return [totals[key] for key in keys]
