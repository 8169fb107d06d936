"""What every test of independence provides."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from cistore.data.counting.source import DataSource
from cistore.model.findings import Estimate, Subgroup
from cistore.model.spelling import labels
from cistore.model.statement import Statement


class Assessment(NamedTuple):
    """The evidence on one statement, with the fields of a CiTest.

    `p` is None where there is nothing to compare, and `least_p` is the least that the margins
    allow. `balanced_at_most` bounds the effect that there would be if the states were equally
    common. `obstacle` says why the test can decide little or nothing, if the method knows, and
    `doubt` why a rejection would not show a dependence. It `is_masked` if the rows that it left out
    seem to hide one.
    """

    method: str
    how: str
    rows: float
    statistic: float = 0.0
    df: int = 0
    p: float | None = None
    effect: float | None = None
    effect_at_most: float = 1.0
    least_p: float = 0.0
    balanced_at_most: float = 0.0
    estimate: Estimate | None = None
    p_factor: float = 1.0
    effective_rows: float | None = None
    obstacle: str | None = None
    doubt: str | None = None
    is_masked: bool = False


class Method(Protocol):
    """A test of independence."""

    def run(
        self, source: DataSource, statements: Sequence[Statement], with_estimates: bool
    ) -> list[Assessment]:
        """One assessment for each statement. Estimates take time, and a search needs none."""

    def strongest(self, source: DataSource, statement: Statement) -> Subgroup | None:
        """Where among the states of the conditioning set the dependence is surely largest."""


def either(first: Assessment, second: Assessment, share: float = 0.5) -> Assessment:
    """Two tests of one statement as one, of which the first has this share of the level. The
    statistic is that of the surer, the effects are the larger, and the rest is the first's. One
    with no p is left out."""
    if second.p is None:
        return first
    if first.p is None:
        return second._replace(method=first.method, estimate=first.estimate or second.estimate)
    is_first = first.p / share <= second.p / (1 - share)
    surer, factor = (first, 1 / share) if is_first else (second, 1 / (1 - share))
    effects = [part.effect for part in (first, second) if part.effect is not None]
    return first._replace(
        how=f"{first.how}, and {second.how}",
        statistic=surer.statistic,
        df=surer.df,
        p=min(first.p / share, second.p / (1 - share), 1.0),
        p_factor=factor * surer.p_factor,
        effect=max(effects, default=None),
        effect_at_most=max(first.effect_at_most, second.effect_at_most),
        least_p=min(first.least_p / share, second.least_p / (1 - share)),
        balanced_at_most=max(first.balanced_at_most, second.balanced_at_most),
    )


def determined_text(side: Sequence[str], statement: Statement) -> str:
    """Why a statement whose conditions fix a side is true, and says nothing."""
    if not statement.given:
        return f"{labels(side)} does not vary in these rows"
    return f"{labels(side)} is determined by {labels(statement.given)}"


def context_of(source: DataSource, statement: Statement) -> list[tuple[str, int]]:
    """Each variable of the statement's context, with the number of its state."""
    return [(name, source.states[name].index(state)) for name, state in statement.context]
