"""A structure's statements and graph, in the forms that the methods of reasoning need."""

from collections.abc import Collection
from functools import cached_property
from itertools import islice

import numpy as np

from cistore.logic.graphs.separation import (
    Neighbours,
    border,
    component,
    connected_to,
    moral_neighbours,
)
from cistore.logic.graphs.statements import own_statements, separator_statements
from cistore.logic.stable.cover_index import CoverIndex
from cistore.logic.stable.encoding import Sides
from cistore.logic.stable.sat import CoverSolver, Separator, SupportSolver
from cistore.model.arrays import Bools
from cistore.model.graph import Graph
from cistore.model.statement import Statement
from cistore.model.table import StatementTable

# A Markov network can have exponentially many. Past this, its list of statements is incomplete.
MOST_SEPARATORS = 2_000
# They take about 30 MB.
_MOST_NODES_KEPT = 2**20


class Premises:
    """`table` leaves out the graph's own statements. A stable statement says nothing of what
    happens when a `hidden` variable is observed. A `selected` one is given in every question."""

    def __init__(
        self,
        table: StatementTable,
        graph: Graph | None = None,
        hidden: Collection[str] = (),
        selected: Collection[str] = (),
    ) -> None:
        self.table = table
        self.graph = graph
        self.hidden = frozenset(hidden) | (graph.latent if graph else frozenset())
        self.names = table.names
        self.selected = frozenset(selected) | (graph.selected if graph else frozenset())
        self.observable = frozenset(self.names) - self.hidden - self.selected
        self._connected: dict[tuple[tuple[str, ...], tuple[str, ...]], set[str]] = {}

    def is_d_separated(self, question: Statement) -> bool:
        """In the DAG. Questions often come in runs that share a side, so each walk is kept."""
        assert self.graph is not None
        a, b, given = question.a, question.b, question.given
        if (b, given) in self._connected:
            a, b = b, a
        elif (a, given) not in self._connected:
            if len(self._connected) * len(self.names) > _MOST_NODES_KEPT:
                self._connected.clear()
            self._connected[a, given] = connected_to(self.graph, a, set(given))
        return self._connected[a, given].isdisjoint(b)

    def sides(self, statement: Statement) -> Sides:
        """The statement's three parts, as numbers of variables."""
        parts = (statement.a, statement.b, statement.given)
        a, b, given = ([self.table.number[name] for name in part] for part in parts)
        return a, b, given

    def observed_sides(self, statement: Statement) -> Sides:
        """The question for the stable solver, whose lattices are over the observed variables."""
        a, b, given = self.sides(statement)
        return a, b, [*given, *(self.table.number[name] for name in sorted(self.hidden))]

    def may_vary(self, question: Statement) -> Bools:
        """The question's variables, and for a stable one all that can be observed."""
        allowed = np.array([question.stable and name not in self.hidden for name in self.names])
        allowed[[self.table.number[name] for name in question.variables]] = True
        return allowed

    def assuming(self, statement: Statement) -> "Premises":
        """These premises and one more."""
        table = self.table + StatementTable.of([statement], self.names)
        return Premises(table, self.graph, self.hidden, self.selected)

    def named(self, variables: Bools) -> list[str]:
        """The names of the variables that are marked."""
        return [self.names[i] for i in np.flatnonzero(variables)]

    @cached_property
    def as_good_as_stable(self) -> Bools:
        """The rows that are stable, or that mention every variable and so leave nothing more to
        observe."""
        if self.hidden:
            return self.table.stable
        saturated: Bools = self.table.mentions == len(self.names)
        return self.table.stable | saturated

    @cached_property
    def all_stable(self) -> bool:
        """Whether the lattices alone decide every question."""
        return bool(self.as_good_as_stable.all()) and not (self.graph and self.graph.directed)

    @cached_property
    def moral(self) -> Neighbours:
        """The neighbours in the moral graph. It is empty if there is no graph."""
        return moral_neighbours(self.graph) if self.graph else {}

    @cached_property
    def _index(self) -> CoverIndex:
        return CoverIndex(self.table)

    @cached_property
    def stable_solver(self) -> CoverSolver:
        """A solver for the stable premises and separations. What it finds covered is implied."""
        return CoverSolver(self._index, self.as_good_as_stable, self._separator)

    def new_support_solver(self) -> SupportSolver:
        """Like `stable_solver`, but for one question, whose proof it traces."""
        return SupportSolver(self._index, self.as_good_as_stable, self._separator)

    @cached_property
    def _graph_listing(self) -> tuple[StatementTable, bool]:
        assert self.graph is not None
        if self.graph.directed:
            return own_statements(self.graph, self.names), True
        separations = list(islice(separator_statements(self.graph), MOST_SEPARATORS + 1))
        return StatementTable.of(separations, self.names), len(separations) <= MOST_SEPARATORS

    @property
    def graph_statements(self) -> StatementTable:
        """Statements that together say what the graph does, if `fully_listed`."""
        statements, _ = self._graph_listing
        return statements

    @cached_property
    def full_index(self) -> CoverIndex:
        """The table with the graph's statements: all of them, if `fully_listed`."""
        return CoverIndex(self.table + self.graph_statements) if self.graph else self._index

    @property
    def fully_listed(self) -> bool:
        """Whether `full_index` says all that the premises do, so that it can check a
        counterexample."""
        if self.graph is None:
            return True
        _, is_complete = self._graph_listing
        return is_complete

    @cached_property
    def lattice_solver(self) -> CoverSolver:
        """A solver that reads every premise as stable. What it finds uncovered is not implied."""
        if self.graph and self.graph.directed:
            return CoverSolver(self.full_index)
        return CoverSolver(self._index, separator=self._separator)

    @property
    def _separator(self) -> Separator | None:
        return self._moral_separation if self.graph else None

    def _moral_separation(self, outside: Bools) -> Sides | None:
        """A minimal separation of the moral graph whose lattice holds the set, if there is one."""
        remaining = self.named(outside)
        removed = set(self.named(~outside)) - self.hidden
        near = component(self.moral, remaining[:1], removed)
        beyond = next((name for name in remaining if name not in near), None)
        if beyond is None:
            return None
        far = component(self.moral, [beyond], border(self.moral, near))
        separator = border(self.moral, far)
        rest = set(self.names) - far - separator
        return self.sides(Statement.of(far - self.hidden, rest - self.hidden, separator))
