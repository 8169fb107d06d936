"""What the Store's methods return."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

from cistore.model.audit import Audit as Audit
from cistore.model.conflicts import Conflicts as Conflicts
from cistore.model.conflicts import Consistency as Consistency
from cistore.model.cpt import Csi, GroupedTree, Tree
from cistore.model.dataset import Scale
from cistore.model.diagram import Diagram
from cistore.model.display import Displayed
from cistore.model.findings import CiTest as CiTest
from cistore.model.findings import CiTests as CiTests
from cistore.model.findings import Determined
from cistore.model.findings import Finding as Finding
from cistore.model.graph import Edge, Graph
from cistore.model.history import Changes as Changes
from cistore.model.history import Edited as Edited
from cistore.model.history import Undone as Undone
from cistore.model.inference import Inference as Inference
from cistore.model.inference import Operations as Operations
from cistore.model.inference import Outcome as Outcome
from cistore.model.statement import Statement
from cistore.model.verdict import Answer, Verdict


class Rows(list[dict[str, Any]], Displayed):
    """The rows of a query, each a dictionary, with the names of the columns."""

    def __init__(self, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        self.columns: list[str] = []
        for column in columns:
            name, repeats = column, 0
            while name in self.columns:
                repeats += 1
                name = f"{column}_{repeats}"
            self.columns.append(name)
        super().__init__(dict(zip(self.columns, row, strict=True)) for row in rows)


@dataclass(frozen=True)
class Summary:
    """A row of the `structures` relation."""

    structure: str
    kind: str
    variables: int
    statements: int
    stable: int
    redundant: int
    graph: str | None
    edges: int
    cpts: int
    data_rows: int | None
    learned: str | None
    source: str
    dependences: int = 0
    source_rows: int | None = None
    stated_csis: int = 0


class Summaries(list[Summary], Displayed):
    """The structures of a store, in the order of their names."""


@dataclass(frozen=True)
class ColumnReport:
    """What became of a column of data. One that is no variable has no states, and a note."""

    column: str
    states: Sequence[str] = ()
    missing: int | None = 0
    note: str = ""
    scale: Scale | None = None


@dataclass(frozen=True, repr=False)
class Loaded(Displayed):
    """`discarded` says in words what the name held before it was replaced."""

    summary: Summary
    unchanged: bool
    variables: Sequence[str]
    columns: Sequence[ColumnReport] = ()
    cases: float | None = None
    notes: Sequence[str] = ()
    discarded: Sequence[str] = ()
    # Whether this release reads the same source in another way. The notes say what that changed.
    updated: bool = False


@dataclass(frozen=True)
class Added:
    """`changed` counts the stored statements that got another weight or note. `conflicts` is set
    if the structure's statements cannot all hold now. The states of the `declared` variables
    were listed."""

    added: int
    made_stable: int
    already_there: int
    new_variables: Sequence[str]
    notes: Sequence[str] = ()
    conflicts: Conflicts | None = None
    changed: int = 0
    edges: int = 0
    declared: Sequence[str] = ()


@dataclass(frozen=True)
class Removed:
    """How many statements and edges were removed, which variables, and whose states."""

    removed: int
    notes: Sequence[str] = ()
    edges: int = 0
    variables: Sequence[str] = ()
    undeclared: Sequence[str] = ()


@dataclass(frozen=True)
class ListedStatement:
    """A stored statement as text. `weight` is the cost of giving it up in a conflict."""

    statement: str
    stable: bool
    redundant: bool
    source: str
    weight: float = 1.0
    note: str | None = None


@dataclass(frozen=True, repr=False)
class Overview(Displayed):
    """What `show` gives: a structure's variables with their states, its graph and its
    statements. If those are only its stable part, it also says what is `left_over`."""

    summary: Summary
    states: Mapping[str, Sequence[str]]
    graph: Graph | None
    statements: Sequence[ListedStatement]
    notes: Sequence[str] = ()
    left_over: Sequence[Statement] = ()


@dataclass(frozen=True)
class Written:
    """A file that was written. `what` says in words what it holds."""

    file: Path
    what: str
    notes: Sequence[str] = ()


@dataclass(frozen=True, repr=False)
class Pruned(Displayed):
    """`examples` are some of the redundant statements. Undecided ones are among those kept."""

    statements: int
    redundant: int
    undecided: int
    examples: Sequence[Statement] = ()
    deleted: int = 0
    notes: Sequence[str] = ()

    @property
    def kept(self) -> int:
        """How many statements were not found redundant."""
        return self.statements - self.redundant


@dataclass(frozen=True)
class Entailment:
    """Whether one structure implies another, and the other's statements that it does not."""

    answer: Answer
    not_implied: Sequence[Statement]
    undecided: Sequence[Statement]


@dataclass(frozen=True)
class RowDifference:
    """A variable's distribution under the same states of its parents, in two networks. The
    `difference` is the most by which the probability of any set of its states differs."""

    variable: str
    parents: Mapping[str, str]
    first: Mapping[str, float]
    second: Mapping[str, float]
    difference: float


class Relation(StrEnum):
    """How one structure stands to another. A STRONGER one implies the other and says more."""

    EQUIVALENT = "equivalent"
    STRONGER = "stronger"
    WEAKER = "weaker"
    NEITHER = "neither"
    UNKNOWN = "unknown"


@dataclass(frozen=True, repr=False)
class Comparison(Displayed):
    """Whether each of two structures implies the other. Two graphs also have the edges that only
    one has, and two networks the `rows` of their tables that differ most."""

    first_implies_second: Entailment
    second_implies_first: Entailment
    notes: Sequence[str] = ()
    edges_only_in_first: Sequence[str] = ()
    edges_only_in_second: Sequence[str] = ()
    rows: Sequence[RowDifference] = ()

    @property
    def relation(self) -> Relation:
        """How the first structure stands to the second."""
        forward, backward = self.first_implies_second.answer, self.second_implies_first.answer
        if Answer.UNKNOWN in (forward, backward):
            return Relation.UNKNOWN
        if forward == Answer.IMPLIED:
            return Relation.EQUIVALENT if backward == Answer.IMPLIED else Relation.STRONGER
        return Relation.WEAKER if backward == Answer.IMPLIED else Relation.NEITHER


@dataclass(frozen=True, repr=False)
class Closure(Displayed):
    """The implied elementary statements. `obstacle` keeps the structure from being a Markov
    network: the only graph that could fit separates it and it is not implied, or the reverse."""

    implied: Sequence[Statement]
    undecided: Sequence[Statement]
    markov_network: Graph | None
    obstacle: Statement | None
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class TableReport:
    """A CPT's rows, and the leaves of Algorithm 1's tree, the smallest, and one over sets."""

    variable: str
    parents: Sequence[str]
    states: int
    rows: int
    refined_leaves: int
    smallest_leaves: int
    exact: bool
    grouped_leaves: int

    @property
    def parameters(self) -> int:
        """The free parameters of the full table. A row sums to 1, so it has one fewer than its
        states."""
        return self.rows * (self.states - 1)

    @property
    def parameters_saved(self) -> int:
        """How many fewer free parameters the smallest tree has."""
        return (self.rows - self.smallest_leaves) * (self.states - 1)


@dataclass(frozen=True, repr=False)
class CsiReport(Displayed):
    """`tables` are in order of parameters saved. With `refined`, the CSIs and trees are those of
    Algorithm 1. `moved` is the furthest that a tolerance moved a probability, and
    `posterior_moved` a posterior in so many `sampled_cases`. It made the `dropped` arcs vacuous.

    `grouped_csis` and `grouped_trees` say it with sets of states, and with no impossible context.
    """

    tables: Sequence[TableReport]
    csis: Sequence[Csi]
    trees: Mapping[str, Tree]
    refined: bool = False
    moved: float | None = None
    notes: Sequence[str] = ()
    grouped_csis: Mapping[str, Sequence[Statement]] = field(default_factory=dict)
    grouped_trees: Mapping[str, GroupedTree] = field(default_factory=dict)
    dropped: Sequence[Edge] = ()
    posterior_moved: float | None = None
    sampled_cases: int = 0


@dataclass(frozen=True)
class Arc:
    """A row of the `arcs` relation."""

    parent: str
    child: str
    compelled: bool
    confidence: float | None = None


@dataclass(frozen=True, repr=False)
class Learned(Displayed):
    """A network has a `graph` and its `arcs`. Exhaustive learning has `statements`: those that
    pruning kept. A stable structure has all three.
    `dropped` counts the cases in which every cell is missing."""

    method: str
    cases: float
    dropped: float
    graph: Graph | None = None
    statements: Sequence[Statement] = ()
    tests: Sequence[CiTest] = ()
    notes: Sequence[str] = ()
    arcs: Sequence[Arc] = ()


@dataclass(frozen=True, repr=False)
class Analysis(Displayed):
    """The parts that fit the file are filled in. For data, `links` tests each learned arc given
    the child's other parents, and `tests` the independencies that the network claims. `determined`
    are the variables that others determine. `hidden` are independences that the CSIs give, and
    the graph does not show."""

    loaded: Loaded
    graph: Graph | None = None
    statements: Sequence[Statement] = ()
    pruned: Pruned | None = None
    closure: Closure | None = None
    csi: CsiReport | None = None
    learned: Learned | None = None
    links: Sequence[CiTest] = ()
    tests: Sequence[CiTest] = ()
    conflicts: Conflicts | None = None
    determined: Sequence[Determined] = ()
    hidden: Sequence[Statement] = ()

    def tests_by_edge(self) -> dict[Edge, CiTest]:
        """The `links`, each under its edge. A graph that was not learned has none."""
        edges = self.graph.edges if self.graph and self.links else ()
        return dict(zip(edges, self.links, strict=True))

    def is_by_definition(self, a: str, b: str) -> bool:
        """Whether one is among the variables that determine the other."""
        return any({a, b} == {own.variable, source} for own in self.determined for source in own.by)


@dataclass(frozen=True)
class Profile:
    """What a structure's page shows."""

    analysis: Analysis
    overview: Overview
    diagram: Diagram | None
    csi: CsiReport | None
    proofs: Sequence[Verdict]


@dataclass(frozen=True)
class Problem:
    """Something that `check` found. With no `structure`, it concerns the whole store."""

    structure: str | None
    problem: str


@dataclass(frozen=True, repr=False)
class Checked(Displayed):
    """`undecided` lists the redundancy marks that could be neither confirmed nor refuted."""

    problems: Sequence[Problem]
    undecided: Sequence[Problem]


@dataclass(frozen=True)
class Compacted:
    """The size of the store's file before and after it was rewritten."""

    bytes_before: int
    bytes_after: int
