"""What an adjustment set rests on, and what the data says of that."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from cistore.model.display import Displayed
from cistore.model.findings import CiTest
from cistore.model.graph import Graph, Link, link_text
from cistore.model.statement import Statement


class Standing(StrEnum):
    """What the data says of an assumption. One that is NOT_TESTED could be tested with data, and
    one that is TAKEN_ON_TRUST could not."""

    REFUTED = "refuted"
    INCONCLUSIVE = "inconclusive"
    SUPPORTED = "supported"
    NOT_TESTED = "not tested"
    TAKEN_ON_TRUST = "taken on trust"


@dataclass(frozen=True)
class Assumption:
    """That an edge is absent. `statement` is an independence that the edge would break, if any is.
    If it is refuted, `sets_with_it` are the minimal sets once this one edge is added."""

    edge: Link
    statement: Statement | None
    verdict: Standing
    test: CiTest | None = None
    sets_with_it: Sequence[Sequence[str]] | None = None

    @property
    def is_tested_directly(self) -> bool:
        """Whether the statement is about the edge's own ends, so that its bound is the edge's."""
        sides = {*self.statement.a, *self.statement.b} if self.statement else set()
        return sides == {self.edge[0], self.edge[2]}

    @property
    def absent(self) -> str:
        """The edge as it is written, such as `a -> b`."""
        return link_text(self.edge)


@dataclass(frozen=True)
class AdjustedEstimate:
    """The change in what `of` names, with its 95% interval, from so many `rows`. `how` says which
    regression gave it."""

    value: float
    low: float
    high: float
    rows: int
    of: str
    how: str


@dataclass(frozen=True, repr=False)
class Audit(Displayed):
    """`adjusted_for` is the set that was examined. If it is not valid, or there is none, `obstacle`
    says why. `remaining_sets` are the minimal ones once every refuted edge is added. With
    data, a valid set has an `estimate` of the effect. `data` names it, and `other_tests` are those
    of the graph's claims that the set does not rest on."""

    graph: Graph
    exposure: Sequence[str]
    outcome: Sequence[str]
    adjustment_sets: Sequence[Sequence[str]]
    adjusted_for: Sequence[str] | None
    obstacle: str | None = None
    open_path: Sequence[str] | None = None
    assumptions: Sequence[Assumption] = ()
    remaining_sets: Sequence[Sequence[str]] | None = None
    notes: Sequence[str] = ()
    estimate: AdjustedEstimate | None = None
    data: str | None = None
    data_rows: int | None = None
    other_tests: Sequence[CiTest] = ()
