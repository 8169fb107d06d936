"""Conditional probability tables, their trees and their CSIs."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cistore.model.arrays import Floats, Ints
from cistore.model.graph import Edge, Graph
from cistore.model.spelling import assignments, counted, label, labels
from cistore.model.statement import Among, Statement
from cistore.model.suggestions import unknown_name

# Files print probabilities to a few places: three times 0.333 is a row that sums to 1.
ROW_SUM_TOLERANCE = 1.001e-3
# With fewer rows of data in a configuration, even a large difference can go unnoticed.
ENOUGH_OBSERVATIONS = 100
# A last branch with more states than this is shorter to read as "otherwise".
_MOST_STATES_NAMED = 3


class Vacancy(NamedTuple):
    """A CSI within a CPT: the place of its vacuous parent, and its context as in `Contexts`."""

    parent: int
    fixed: int
    configuration: int


@dataclass(frozen=True, eq=False)
class Cpt:
    """p(variable | parents). `table` has an axis for each parent, then one for the variable.

    A learned table has the cases behind each of its rows in `observations`, and equal numbers in
    `groups` for the rows that were pooled. Other rows may be equal by chance, or for want of data,
    and that is no CSI. `bounds` has the largest effect that the data allows each CSI.
    """

    variable: str
    parents: tuple[str, ...]
    table: Floats
    observations: Floats | None = None
    groups: Ints | None = None
    bounds: Mapping[Vacancy, float] = field(default_factory=dict)

    @property
    def shape(self) -> tuple[int, ...]:
        """The number of states of each parent."""
        return self.table.shape[:-1]

    @property
    def rows(self) -> Floats:
        """One distribution a configuration of the parents. The last parent varies fastest."""
        return self.table.reshape(math.prod(self.shape), -1)

    def lines_along(self, parent: int) -> Ints:
        """The numbers of the rows, grouped so that only this parent differs within a group."""
        numbers = np.arange(len(self.rows)).reshape(self.shape)
        return np.moveaxis(numbers, parent, -1).reshape(-1, self.shape[parent])

    @cached_property
    def row_classes(self) -> Ints:
        """A number for each configuration, equal exactly where the rows count as equal."""
        if self.groups is not None:
            return np.unique(self.groups, return_inverse=True)[1].reshape(self.shape)
        order = np.lexsort(self.rows.T)
        ordered = self.rows[order]
        classes = np.zeros(len(order), np.int32)
        classes[order[1:]] = np.cumsum((ordered[1:] != ordered[:-1]).any(axis=1))
        return classes.reshape(self.shape)


@dataclass(frozen=True, eq=False)
class Network:
    """Variables with their states, the CPTs of some or all of them, and any roles in its graph. A
    learned one may have `untabled_arcs`, for which its tables had no room."""

    states: Mapping[str, tuple[str, ...]]
    cpts: Mapping[str, Cpt]
    roles: Mapping[str, Sequence[str]] = field(default_factory=dict)
    untabled_arcs: tuple[Edge, ...] = ()

    @property
    def without_table(self) -> list[str]:
        """The variables that have no CPT."""
        return [variable for variable in self.states if variable not in self.cpts]

    @cached_property
    def graph(self) -> Graph:
        """The DAG with an arc from each parent in a CPT to that CPT's variable."""
        arcs = [(parent, cpt.variable) for cpt in self.cpts.values() for parent in cpt.parents]
        return Graph(tuple(self.states), tuple(arcs)).with_roles(self.roles)

    @property
    def whole_graph(self) -> Graph:
        """With the untabled arcs too."""
        return replace(self.graph, edges=(*self.graph.edges, *self.untabled_arcs))

    def state_number(self, variable: str, state: str) -> int:
        """The state's place among the variable's states. An unknown state is an InputError."""
        if state not in self.states[variable]:
            raise unknown_name(state, f"a state of {label(variable)}", self.states[variable])
        return self.states[variable].index(state)


class Contexts(NamedTuple):
    """Assignments to some parents of a CPT. Each fixes the parents whose bit is set in `fixed`
    (bit 0 is the first parent) to their states in row `configurations` of the table."""

    fixed: Ints
    configurations: Ints


@dataclass(frozen=True, eq=False)
class CptAnalysis:
    """A CPT's smallest tree, and its minimal contexts with the parent that each makes vacuous.

    Unless `exact`, the tree is greedy and some minimal contexts may be missing. Within a network,
    it also says which contexts are `possible`, and has any smaller tree over sets of states.
    """

    leaves: Contexts
    contexts: Contexts
    vacuous_parents: Ints
    exact: bool
    possible: Sequence[bool] = ()
    grouped: Sequence["GroupedLeaf"] = ()

    @property
    def vacancies(self) -> list[Vacancy]:
        """Each minimal context together with the parent that it makes vacuous."""
        parents = self.vacuous_parents.tolist()
        fixed, configurations = self.contexts
        return list(map(Vacancy, parents, fixed.tolist(), configurations.tolist()))


@dataclass(frozen=True)
class Csi:
    """In `context`, `variable` ignores its parent `independent_of`, given the other parents."""

    variable: str
    independent_of: str
    given: Sequence[str]
    context: Mapping[str, str]
    observations: float | None = None
    fewest_observations: float | None = None
    effect_at_most: float | None = None
    possible: bool = True

    @property
    def thin(self) -> bool:
        """Whether one of its configurations has too little data to have shown a difference."""
        fewest = self.fewest_observations
        return fewest is not None and fewest < ENOUGH_OBSERVATIONS

    @property
    def statement(self) -> Statement:
        """The same claim as a Statement, without its evidence."""
        return Statement.of(
            [self.variable], [self.independent_of], self.given, context=self.context.items()
        )

    def __str__(self) -> str:
        condition = ", ".join(filter(None, [labels(self.given), assignments(self.context.items())]))
        text = f"{label(self.variable)} _||_ {label(self.independent_of)}"
        return f"{text} | {condition}" if condition else text


@dataclass(frozen=True)
class Leaf:
    """The end of a path in a CPT tree: the parents' states along it, and the variable's
    distribution there. A learned one has the `cases` behind it. If it `is_mean`, they were too few
    to split further, and the distribution is the mean of their rows."""

    context: Mapping[str, str]
    distribution: Mapping[str, float]
    cases: float | None = None
    is_mean: bool = False


def cases_text(leaf: Leaf) -> str:
    """Of a learned leaf."""
    return counted(leaf.cases or 0, "case") + ", not split further" * leaf.is_mean


@dataclass(frozen=True)
class Split:
    """A node of a CPT tree, with a subtree for each state of `parent`."""

    parent: str
    branches: Mapping[str, "Split | Leaf"]


Tree = Split | Leaf


@dataclass(frozen=True)
class GroupedSplit:
    """A node of a tree whose branches each take a set of the states of `parent`."""

    parent: str
    branches: Mapping[tuple[str, ...], "GroupedSplit | Leaf"]

    def captions(self, most_states: int | None = None) -> list[str]:
        """The last branch has the most states, and if they are many they go unnamed."""
        texts = [Among(self.parent, states).text(most_states) for states in self.branches]
        last_states = list(self.branches)[-1]
        if len(last_states) > _MOST_STATES_NAMED:
            texts[-1] = "otherwise"
        return texts


GroupedTree = GroupedSplit | Leaf


def leaves_of(tree: GroupedTree) -> Iterator[Leaf]:
    """In the order of its branches."""
    if isinstance(tree, Leaf):
        yield tree
    else:
        for branch in tree.branches.values():
            yield from leaves_of(branch)


def as_grouped(tree: Tree) -> GroupedTree:
    """The same tree, with each branch's state as a set of one."""
    if isinstance(tree, Leaf):
        return tree
    branches: dict[tuple[str, ...], GroupedTree] = {
        (state,): as_grouped(branch) for state, branch in tree.branches.items()
    }
    return GroupedSplit(tree.parent, branches)


class GroupedLeaf(NamedTuple):
    """For each parent the numbers of its states, or none if it is free, and one of its rows."""

    states: tuple[tuple[int, ...], ...]
    configuration: int
