"""Whether statements can all hold, and the cheapest way to make them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from cistore.model.display import Displayed
from cistore.model.history import Origin
from cistore.model.statement import Statement
from cistore.model.verdict import Verdict


class Consistency(StrEnum):
    """Whether statements can all hold. UNKNOWN means that no conflict was found, but one is not
    ruled out."""

    CONSISTENT = "consistent"
    CONFLICT = "conflict"
    UNKNOWN = "unknown"


@dataclass(frozen=True, repr=False)
class Conflicts(Displayed):
    """Each of the `conflicts` ends with a dependence, and its one of the `proofs` shows that the
    statements before it imply the opposite. `sources`, `weights` and `origins` are by statement.

    Giving up the `repair` costs `cost`. If `optimal`, that is proved to end all conflicts at the
    least cost. `undecided` are the dependences that may still be in conflict after it.
    """

    answer: Consistency
    conflicts: Sequence[Sequence[Statement]] = ()
    repair: Sequence[Statement] = ()
    cost: float = 0
    optimal: bool = True
    proofs: Sequence[Verdict] = ()
    sources: Mapping[Statement, str] = field(default_factory=dict)
    weights: Mapping[Statement, float] = field(default_factory=dict)
    undecided: Sequence[Statement] = ()
    notes: Sequence[str] = ()
    origins: Mapping[Statement, Sequence[Origin]] = field(default_factory=dict)
