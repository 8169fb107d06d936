"""A structure's CSIs, in the forms that the methods of reasoning need."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from cistore.context.possibility import Possibility
from cistore.logic.contexts.alphabet import Alphabet, Narrowed, Region
from cistore.logic.contexts.carriers import Carrier, CarrierSearch, find_walk
from cistore.logic.contexts.labelled import LabelledDag
from cistore.logic.contexts.ties import TableCsi, as_table_csi
from cistore.logic.graphs.separation import find_stable_failure
from cistore.logic.premises import Premises
from cistore.model import limits
from cistore.model.cpt import Network
from cistore.model.graph import Graph
from cistore.model.statement import Statement

# Among more variables, the tables that stand in for missing ones would be too large to use.
_MOST_LOOSENED = 12


class ContextPremises:
    """The CSIs that were `stated`, and those of the `network`, beside the `ordinary` premises."""

    def __init__(
        self,
        ordinary: Premises,
        alphabet: Alphabet,
        stated: Sequence[Statement],
        network: Network | None,
    ) -> None:
        self.ordinary, self.alphabet, self.network = ordinary, alphabet, network
        self.stated = [claim for csi in stated if (claim := alphabet.narrowed(csi))]
        graph = ordinary.graph
        # An ancestral graph stands for more distributions than any one DAG has.
        self.has_dag = bool(graph and graph.directed and not graph.pag)
        # A learned table that leaves out some of its variable's parents has no CSI.
        self._cpts = {
            name: cpt
            for name, cpt in (network.cpts.items() if network else ())
            if not graph or set(graph.parents[name]).issubset(cpt.parents)
        }
        self._table_csis: list[TableCsi] = []
        self.others: list[Narrowed] = []
        for claim in self.stated:
            if csi := self._as_table_csi(claim):
                self._table_csis.append(csi)
            if csi is None or claim.statement.stable:
                self.others.append(claim)

    def _as_table_csi(self, claim: Narrowed) -> TableCsi | None:
        graph = self.ordinary.graph
        if graph is None or not self.has_dag:
            return None
        csi = as_table_csi(claim, [graph, self.network.graph] if self.network else [graph])
        rows = math.prod(map(self.alphabet.size, graph.parents[csi.child])) if csi else 0
        return csi if rows <= limits.CPT_ROWS else None

    @cached_property
    def tables(self) -> LabelledDag:
        """The CPTs alone. Unless their graph is in force, it says more than the structure does."""
        graph = self.network.graph if self.network else Graph((), ())
        return LabelledDag(graph, self.alphabet, self._cpts)

    @cached_property
    def dag(self) -> LabelledDag | None:
        """Its distributions have the graph and all CSIs but the `others`, so they can refute."""
        graph = self.ordinary.graph
        if graph is None or not graph.directed:
            if self.network is None:
                return None
            return LabelledDag(_loosest(self.network), self.alphabet, self._cpts)
        return LabelledDag(graph, self.alphabet, self._cpts, self._table_csis)

    @cached_property
    def carriers(self) -> CarrierSearch:
        """In the `dag`."""
        assert self.dag is not None
        return CarrierSearch(self.dag)

    def is_plainly_open(self, question: Statement) -> bool:
        """Whether one that the DAG leaves open is so along arcs that no CSI touches, and with no
        further premise in its way."""
        if not self.has_dag or self.has_further_premises:
            return False
        return self._plain is self.ordinary or not self._plain.is_d_separated(question)

    @cached_property
    def _plain(self) -> Premises:
        assert self.dag is not None
        graph, arcs = self.dag.graph, tuple(self.dag.plain_arcs)
        if len(arcs) == len(graph.edges):
            return self.ordinary
        return Premises(self.ordinary.table, replace(graph, edges=arcs))

    @cached_property
    def safe_readings(self) -> list[LabelledDag]:
        """Each has all the structure's distributions, so it can prove."""
        return list(self.dag.safe_readings()) if self.dag and self.has_dag else []

    def single_tables(self, statement: Statement) -> Iterator[LabelledDag]:
        """Where no graph is in force, a table that has all the statement's variables can prove it.
        Its parents are all joined, which claims nothing of them."""
        for side in () if self.has_dag or statement.stable else (statement.a, statement.b):
            cpt = self._cpts.get(side[0])
            family = (*cpt.parents, cpt.variable) if cpt else ()
            if cpt and set(family) >= set(statement.variables):
                arcs = tuple((a, b) for place, b in enumerate(family) for a in family[:place])
                yield LabelledDag(Graph(family, arcs), self.alphabet, {cpt.variable: cpt})

    @cached_property
    def _possibility(self) -> Possibility | None:
        has_zeros = not all(cpt.table.all() for cpt in self._cpts.values())
        return Possibility(self.network) if self.network and has_zeros else None

    def is_possible(self, region: Region) -> bool:
        """Unless the tables' zeros are shown to rule it out."""
        return not region or not self._possibility or self._possibility.allows_some(region)

    @cached_property
    def has_further_premises(self) -> bool:
        """Whether a distribution of the `dag` may break some premise."""
        return bool(self.others or len(self.ordinary.table))

    def allows(self, carrier: Carrier, claim: Narrowed) -> bool:
        """Whether the further premises hold where only the carrier's variables vary."""
        assert self.dag is not None
        dag, varying = self.dag, carrier.parents.keys()
        arcs = {(parent, child) for child in varying for parent in carrier.parents[child]}
        for child in varying:
            beside = [parent for parent in dag.graph.parents[child] if parent in varying]
            # The carrier settles a table only for the states in which its given parents are asked.
            if dag.family(child) and not set(beside).isdisjoint(claim.statement.given):
                arcs.update((parent, child) for parent in beside)
        graph = Graph(tuple(varying), tuple(arcs), latent=self.ordinary.hidden & set(varying))
        states = {**claim.region, **carrier.constants}
        constants = {name: own for name, own in states.items() if name not in varying}
        table = self.ordinary.table
        varies = np.array([name in varying for name in table.names])
        at_stake = table.where((table.a.count_in(varies) > 0) & (table.b.count_in(varies) > 0))
        csis = (csi.statement for csi in self.others if csi.meets(constants))
        return all(_is_separated_in(graph, statement) for statement in (*at_stake, *csis))


def _loosest(network: Network) -> Graph:
    """Its graph, in which a variable with no table depends on all that can come before it."""
    graph = network.graph
    if len(graph.nodes) > _MOST_LOOSENED:
        return graph
    order: list[str] = []
    while len(order) < len(graph.nodes):
        ready = [v for v in graph.nodes if v not in order and set(order) >= set(graph.parents[v])]
        order.append(min(ready, key=lambda name: name not in network.cpts))
    arcs = [(a, b) for b in network.without_table for a in order[: order.index(b)]]
    return replace(graph, edges=(*graph.edges, *arcs))


def _is_separated_in(graph: Graph, statement: Statement) -> bool:
    parts = statement.a, statement.b, statement.given
    a, b, given = ([name for name in part if name in graph.parents] for part in parts)
    if not a or not b:
        return True
    if statement.stable:
        return find_stable_failure(graph, Statement.of(a, b, given)) is None
    return find_walk(graph, Statement.of(a, b, given), ()) is None
