"""What every test of independence provides."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from cistore.data.counting.source import DataSource
from cistore.model.findings import Subgroup
from cistore.model.statement import Statement


class Assessment(NamedTuple):
    """`p` is None where nothing varies, and `least_p` is the least that the margins allow."""

    method: str
    how: str
    rows: float
    statistic: float = 0.0
    df: int = 0
    p: float | None = None
    effect: float | None = None
    effect_at_most: float | None = None
    least_p: float = 0.0


class Method(Protocol):
    def suits(self, source: DataSource, statement: Statement) -> bool:
        """Whether it is a good default for these variables."""

    def run(self, source: DataSource, statements: Sequence[Statement]) -> list[Assessment]: ...

    def strongest(self, source: DataSource, statement: Statement) -> Subgroup | None:
        """Where among the states of the conditioning set the dependence is surely largest."""


def context_of(source: DataSource, statement: Statement) -> list[tuple[str, int]]:
    return [(name, source.states[name].index(state)) for name, state in statement.context]
