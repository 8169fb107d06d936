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

# A stable statement that holds for only some variables is listed given each subset of them.
_MOST_FREE_VARIABLES = 8


@dataclass(frozen=True)
class Holder:
    """One structure's claims. `own` are its graph's own statements. Its stable statements hold
    with any of `observable` observed, or with any variable at all if that is None."""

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
        self.names = tuple(dict.fromkeys(name for holder in holders for name in holder.names))
        self._observable = {
            name for holder in holders for name in holder.names if name not in holder.latent
        }
        self.hidden = frozenset(self.names) - self._observable
        self.is_whole = True
        self.rows: list[Claim] = []
        self._meanings: list[tuple[Statement, ...]] = []
        self._row_of: dict[tuple[Statement, ...], int] = {}
        self._graphs: list[tuple[Graph, frozenset[int]]] = []
        for holder in holders:
            rows = {claim.statement: self._add(claim, holder) for claim in holder.claims}
            if holder.graph:
                graph_rows = frozenset(rows[statement] for statement in holder.own)
                self._graphs.append((holder.graph, graph_rows))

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

    def _meaning(
        self, statement: Statement, observable: frozenset[str] | None
    ) -> tuple[Statement, ...]:
        if (
            not statement.stable
            or observable is None
            or self._observable <= {*observable, *statement.given}
        ):
            return (statement,)
        free = sorted(observable.difference(statement.variables))
        self.is_whole &= len(free) <= _MOST_FREE_VARIABLES
        return tuple(
            Statement.of(
                statement.a, statement.b, [*statement.given, *(free[i] for i in members(bits))]
            )
            for bits in range(2 ** min(len(free), _MOST_FREE_VARIABLES))
        )

    def meaning(self, row: int) -> tuple[Statement, ...]:
        """What the row says, in statements that can be read over all the structures' variables."""
        return self._meanings[row]

    def premises(self, rows: Collection[int]) -> Premises:
        """What these rows say together. A graph says all that it does only while every one of its
        own statements is there."""
        listed_rows = set(rows)
        answering = None
        of_other_graphs: list[Statement] = []
        for graph, graph_rows in self._graphs:
            if not graph_rows or not graph_rows <= set(rows):
                continue
            spans = len(graph.nodes) == len(self.names) and graph.latent == self.hidden
            if spans and answering is None:
                answering = replace(graph, selected=frozenset())
                listed_rows -= graph_rows
            elif not graph.directed:
                separations = list(islice(separator_statements(graph), MOST_SEPARATORS + 1))
                self.is_whole &= len(separations) <= MOST_SEPARATORS
                of_other_graphs += (separation.as_ordinary() for separation in separations)
        listed = [statement for row in sorted(listed_rows) for statement in self._meanings[row]]
        table = StatementTable.of([*listed, *of_other_graphs], self.names)
        return Premises(table, answering, self.hidden)

    @cached_property
    def _rows_meaning(self) -> dict[Statement, list[int]]:
        rows: dict[Statement, list[int]] = {}
        for row, meaning in enumerate(self._meanings):
            for statement in meaning:
                rows.setdefault(statement, []).append(row)
        return rows

    def behind(self, support: Sequence[Statement], rows: Collection[int]) -> set[int]:
        """Those of the rows that a proof's support may rest on."""
        used: set[int] = set()
        for premise in support:
            stating = [row for row in self._rows_meaning.get(premise, ()) if row in rows]
            if stating:
                used.add(stating[0])
            else:
                # No row states it, so it came from a graph.
                for _, graph_rows in self._graphs:
                    used.update(row for row in graph_rows if row in rows)
        return used
