"""A graph as a page shows it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from cistore.model.findings import CiTest
from cistore.model.graph import Link


class EdgeKind(StrEnum):
    """An arc is VANISHING if some context makes it vacuous, and UNSUPPORTED if its own test finds
    no dependence. A MISSING edge is not in the graph, and the data rejects its absence."""

    PLAIN = "plain"
    VANISHING = "vanishing"
    VACUOUS = "vacuous"
    UNSUPPORTED = "unsupported"
    MISSING = "missing"


@dataclass(frozen=True)
class DrawnEdge:
    """With any `test` of it, and the `contexts` in which it vanishes."""

    link: Link
    kind: EdgeKind = EdgeKind.PLAIN
    test: CiTest | None = None
    contexts: Sequence[Mapping[str, str]] = ()


@dataclass(frozen=True)
class Diagram:
    """The nodes with their `roles`, and the `edges`, of which the first `shown` matter most.

    Each of the `rows`, from the top, has its nodes' places from 0 at the left to 1. There are none
    if the graph is too large to draw whole.
    """

    roles: Mapping[str, Sequence[str]]
    edges: Sequence[DrawnEdge]
    shown: int
    missing: Sequence[DrawnEdge]
    rows: Sequence[Mapping[str, float]]
