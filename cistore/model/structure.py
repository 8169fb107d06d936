"""A named structure: what is known about it, and what is written when one is loaded."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

from cistore.model.cpt import CptAnalysis, Network
from cistore.model.dataset import Dataset, Design, Measure, WeightKind
from cistore.model.graph import Edge, Graph
from cistore.model.remote import CountedTables, Remote
from cistore.model.statement import Statement
from cistore.model.table import StatementList


class Kind(StrEnum):
    """What a structure was loaded from. A NETWORK has a graph and its CPTs."""

    STATEMENTS = "statements"
    NETWORK = "network"
    GRAPH = "graph"
    CPT = "cpt"
    DATA = "data"


@dataclass(frozen=True)
class Structure:
    """`graph` is in force while all its own statements are stored. Only then does it answer.

    `revision` changes with every edit, and `fingerprint` identifies what was loaded. `vacuous`
    are the arcs that change no probability of its CPTs. If `is_class`, its DAG claims only the
    directions that are compelled. It has `source_rows` if its data stays where it is. Statements
    are `closed` if their variables were declared as the only ones. The `former_variables` went with
    their last statement. Data has a `design` unless its rows are independent. It is `reshaped`
    once its edges or its variables were edited. Its `csis` are those that were stated.
    """

    name: str
    kind: Kind
    states: Mapping[str, tuple[str, ...]]
    latent: frozenset[str]
    declared: bool
    closed: bool
    former_variables: Sequence[str]
    graph: Graph | None
    graph_in_force: bool
    has_cpts: bool
    has_dependences: bool
    learned: str | None
    weight: str | None
    weight_kind: WeightKind
    fingerprint: str | None
    revision: str
    pruned: bool
    is_class: bool
    source_rows: int | None
    vacuous: frozenset[Edge]
    measures: Mapping[str, Measure]
    design: Design | None
    reshaped: bool
    csis: Sequence[Statement] = ()

    @property
    def variables(self) -> tuple[str, ...]:
        """The names, in the order in which the store numbers them."""
        return tuple(self.states)

    @property
    def is_open(self) -> bool:
        """Whether it can gain variables, so that its stable statements are about any variable."""
        return self.kind == Kind.STATEMENTS and not self.closed

    @property
    def declares_states(self) -> bool:
        """Whether its variables have only the states that are declared, and no tables or data."""
        return self.kind in (Kind.STATEMENTS, Kind.GRAPH)

    @property
    def states_to_declare(self) -> dict[str, tuple[str, ...]]:
        """Those that go with its statements: any that were declared, or that a stated CSI names."""
        switches = {among.variable for csi in self.csis for among in csi.sets_of_states}
        return {
            name: states
            for name, states in self.states.items()
            if len(states) > 1
            and name not in self.latent
            and (self.declares_states or name in switches)
        }

    @property
    def has_learned_graph(self) -> bool:
        """Whether a search found its arcs, so that no person stands behind them."""
        return self.learned == "network"

    @cached_property
    def binned(self) -> frozenset[str]:
        """The variables whose states are bins that were made from their data."""
        return frozenset(name for name, measure in self.measures.items() if measure.binned)

    @property
    def selected(self) -> frozenset[str]:
        """The variables by which the cases were selected, and which are therefore always given."""
        return self.graph.selected if self.graph else frozenset()

    @property
    def vacuous_statements(self) -> list[Statement]:
        """Each variable is independent of its vacuous parents, given the others."""
        if self.graph is None:
            return []
        statements = []
        for child, parents in self.graph.parents.items():
            if vacuous := {parent for parent in parents if (parent, child) in self.vacuous}:
                statements.append(Statement.of([child], vacuous, set(parents) - vacuous))
        return statements

    def arcs_beyond(self, families: Mapping[str, Sequence[str]]) -> list[Edge]:
        """The arcs for which tables with these parents had no room."""
        arcs = self.graph.edges if self.graph else ()
        return [(a, b) for a, b in arcs if b in families and a not in families[b]]

    @cached_property
    def active_graph(self) -> Graph | None:
        """The graph that answers questions."""
        return self.graph.without(self.vacuous) if self.graph and self.graph_in_force else None


@dataclass(frozen=True, eq=False)
class Model:
    """A graph over all the variables in their order, with any CPTs. Unless it `claims_graph`, it
    only shows the tables."""

    graph: Graph
    claims_graph: bool
    network: Network | None = None
    analyses: Mapping[str, CptAnalysis] = field(default_factory=dict)
    is_class: bool = False


@dataclass(frozen=True, eq=False)
class Contents:
    """All that a load gives. `source` names where it came from, and `fingerprint` is equal for
    equal contents. Data in place has its sample as its `dataset`, and its first `counts`."""

    kind: Kind
    states: Mapping[str, tuple[str, ...]]
    source: str
    fingerprint: str | None = None
    statements: StatementList | None = None
    model: Model | None = None
    dataset: Dataset | None = None
    remote: Remote | None = None
    counts: CountedTables = field(default_factory=dict)
