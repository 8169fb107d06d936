"""What a test of independence found."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from cistore.model.display import Displayed
from cistore.model.statement import Statement

# By default, a test supports independence only if the upper bound of its effect is below this. It
# is the correlation that Cohen (1988) calls small.
MARGIN = 0.1
# The stricter bound for a test whose p is below alpha until it is corrected for the other tests.
NEGLIGIBLE_EFFECT = 0.05
# Below this p, the data rejects a claim of the structure that was learned from it.
REJECTION_LEVEL = 0.01
# In millions of rows nearly everything is significant, so an effect below this rejects nothing.
TRIVIAL_EFFECT = 0.01
LEAST_WEIGHT = 0.01
# An effect that is a third as large among all the cases comes from a ninth of them.
_LOCAL_SHARE = 1 / 3


class Finding(StrEnum):
    """The verdict of a test. INDEPENDENT needs a small upper bound on the effect, and not only a
    large p."""

    INDEPENDENT = "independent"
    DEPENDENT = "dependent"
    INCONCLUSIVE = "inconclusive"
    CANNOT_TEST = "cannot test"


@dataclass(frozen=True)
class Subgroup:
    """The cases that have these `states`, with the effect among them."""

    states: Mapping[str, str]
    effect: float
    rows: int


class Determination(StrEnum):
    """How other variables determine one. A FORMULA is a sum, or a product of powers. An
    EQUATION is one that could as well be solved for another of its variables."""

    COPY = "copy"
    FUNCTION = "function"
    FORMULA = "formula"
    EQUATION = "equation"
    DUMMIES = "dummies"


@dataclass(frozen=True)
class Determined:
    """A variable that tells nothing more once those that it is determined `by` are known."""

    variable: str
    by: Sequence[str]
    kind: Determination


class Estimate(NamedTuple):
    """A signed size with its 95% interval. `of` says what it is, such as "odds ratio"."""

    of: str
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class CiTest:
    """`rows` counts the cases used, and `dropped` those left out, as for a missing value.

    `effect` runs from 0 to 1 and is corrected for chance, and `effect_at_most` is its 95% upper
    bound. `how` says which test ran, and `reason` why the verdict is neither of the first two.
    It is `from_sample` if the data stays where it is, and only its sample was tested.

    `p` is `p_factor` times the p of `statistic` and `df`, where several tests shared the level.
    `effective_rows` is what the rows are worth as independent cases. The `estimate` has a 95%
    interval, and is the `estimate_of` the sides. The data rejects a stable statement where it
    `fails_as` an ordinary one.
    """

    statement: Statement
    method: str
    statistic: float
    df: int
    p: float | None
    rows: int
    dropped: int
    effect: float | None
    verdict: Finding
    adjusted_p: float | None = None
    effect_at_most: float | None = None
    how: str = ""
    reason: str | None = None
    strongest_in: Subgroup | None = None
    from_sample: bool = False
    p_factor: float = 1.0
    effective_rows: float | None = None
    estimate: float | None = None
    estimate_low: float | None = None
    estimate_high: float | None = None
    estimate_of: str | None = None
    fails_as: Statement | None = None

    @property
    def is_trivial(self) -> bool:
        """Whether even the upper bound of the effect is too small to matter."""
        return self.effect_at_most is not None and self.effect_at_most < TRIVIAL_EFFECT

    @property
    def is_local(self) -> bool:
        """Whether its effect rests on few of its cases. In a stratum where one side is constant,
        a case counts for nothing."""
        return self.overall_effect < _LOCAL_SHARE * (self.effect or 0)

    @property
    def overall_effect(self) -> float:
        """The effect, or less if the statistic allows no such effect among all the cases."""
        cases = max(self.effective_rows or self.rows, 1)
        return min(self.effect or 0, math.sqrt(self.statistic / cases))

    @property
    def strength(self) -> float:
        """By which dependences are ranked."""
        return self.overall_effect if self.is_local else self.effect or 0

    @property
    def rejects(self) -> bool:
        """Whether it counts against a learned structure, whatever else was tested with it."""
        return self.p is not None and self.p < REJECTION_LEVEL and not self.is_trivial


class RecordedTest(NamedTuple):
    """What `conflicts` weighs of a test in the store."""

    statement: Statement
    verdict: str
    p: float
    effect_at_most: float | None


class CiTests(Displayed, list[CiTest]):
    """A list of tests, with `notes` that concern them all."""

    def __init__(self, tests: Iterable[CiTest], notes: Sequence[str] = ()) -> None:
        super().__init__(tests)
        self.notes = notes


def weight_of_dependence(p: float) -> float:
    """The cost of giving up a test's finding: 0.09 for each zero in p, and so always below 1, the
    weight of what a person states."""
    return round(max(-0.09 * math.log10(max(p, 1e-10)), LEAST_WEIGHT), 2)


def weight_of_independence(sureness: float) -> float:
    """The same for an independence. It is at most 0.5, as no test can prove one."""
    return round(max(0.5 * sureness, LEAST_WEIGHT), 2)
