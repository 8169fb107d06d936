"""Weighted statements of several structures, as premises of which any can be given up."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from cistore.logic.graphs.statements import separator_statements
from cistore.logic.premises import MOST_SEPARATORS, Premises
from cistore.model.bits import members
from cistore.model.graph import Graph
from cistore.model.statement import Claim, Statement
from cistore.model.table import StatementTable

_MOST_FREE_VARIABLES = 8


@dataclass(frozen=True)
class Holder:
    """One structure's claims. `own` are those of its graph. Its stable statements hold with any of
    `observable` observed, or with any variable at all if that is None."""

    claims: Sequence[Claim]
    names: Sequence[str]
    latent: frozenset[str] = frozenset()
    observable: frozenset[str] | None = None
    graph: Graph | None = None
    own: frozenset[Statement] = frozenset()


class Claims:
    """A statement that several make is one row, which costs all their weights to give up.

    Unless `is_whole`, the premises say less than the claims do, and so can refute nothing.
    """

    def __init__(self, holders: Sequence[Holder]) -> None:
        self.names = tuple(dict.fromkeys(name for one in holders for name in one.names))
        self._observable = {v for one in holders for v in one.names if v not in one.latent}
        self.hidden = frozenset(self.names) - self._observable
        self.is_whole = True
        self.rows: list[Claim] = []
        self._meanings: list[tuple[Statement, ...]] = []
        self._row_of: dict[tuple[Statement, ...], int] = {}
        self._graphs: list[tuple[Graph, frozenset[int]]] = []
        for holder in holders:
            rows = {claim.statement: self._add(claim, holder) for claim in holder.claims}
            if holder.graph:
                self._graphs.append((holder.graph, frozenset(rows[one] for one in holder.own)))

    def _add(self, claim: Claim, holder: Holder) -> int:
        meaning = self._meaning(claim.statement, holder.observable)
        row = self._row_of.setdefault(meaning, len(self.rows))
        if row == len(self.rows):
            self.rows.append(claim)
            self._meanings.append(meaning)
        else:
            first = self.rows[row]
            source = "; ".join(dict.fromkeys([first.source, claim.source]))
            self.rows[row] = replace(first, weight=first.weight + claim.weight, source=source)
        return row

    def _meaning(self, one: Statement, observable: frozenset[str] | None) -> tuple[Statement, ...]:
        if not one.stable or observable is None or self._observable <= {*observable, *one.given}:
            return (one,)
        free = sorted(observable.difference(one.variables))
        self.is_whole &= len(free) <= _MOST_FREE_VARIABLES
        return tuple(
            Statement.of(one.a, one.b, [*one.given, *(free[i] for i in members(bits))])
            for bits in range(2 ** min(len(free), _MOST_FREE_VARIABLES))
        )

    def meaning(self, row: int) -> tuple[Statement, ...]:
        return self._meanings[row]

    def premises(self, rows: Collection[int]) -> Premises:
        """A graph says all that it does only while every one of its own statements is there."""
        kept, answering, more = set(rows), None, list[Statement]()
        for graph, own in self._graphs:
            if not own or not own <= set(rows):
                continue
            spans = len(graph.nodes) == len(self.names) and graph.latent == self.hidden
            if spans and answering is None:
                answering, kept = replace(graph, selected=frozenset()), kept - own
            elif not graph.directed:
                separations = list(islice(separator_statements(graph), MOST_SEPARATORS + 1))
                self.is_whole &= len(separations) <= MOST_SEPARATORS
                more += (one.as_ordinary() for one in separations)
        listed = [one for row in sorted(kept) for one in self._meanings[row]]
        return Premises(StatementTable.of([*listed, *more], self.names), answering, self.hidden)

    @cached_property
    def _rows_meaning(self) -> dict[Statement, list[int]]:
        found: dict[Statement, list[int]] = {}
        for row, meaning in enumerate(self._meanings):
            for one in meaning:
                found.setdefault(one, []).append(row)
        return found

    def behind(self, support: Sequence[Statement], rows: Collection[int]) -> set[int]:
        """Those of the rows that a proof's support may rest on."""
        found: set[int] = set()
        for one in support:
            own = [row for row in self._rows_meaning.get(one, ()) if row in rows]
            found.update(
                own[:1] or (r for _, all_own in self._graphs for r in all_own if r in rows)
            )
        return found
