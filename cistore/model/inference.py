"""Probabilities from a network."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cistore.model.arrays import Bools, Floats
from cistore.model.display import Displayed


class Operations(NamedTuple):
    """The arithmetic that answering a question takes."""

    multiplications: int
    additions: int


@dataclass(frozen=True)
class Outcome:
    """States of some variables, and the probability that they occur together."""

    states: Mapping[str, str]
    probability: float


@dataclass(frozen=True, eq=False, repr=False)
class Inference(Displayed):
    """A joint distribution or the most probable states are in `rows`, and each variable's own
    distribution in `marginals`.

    For a table of cases, `probabilities` has a row for each case and a column for each of the
    `columns`. An impossible case has NaN there, and the evidence has a value for each case.
    So has a case with a state that the network lacks: `unknown_states` names it, by row from 0.
    """

    log_evidence_probability: float | Floats
    rows: Sequence[Outcome] = ()
    marginals: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    probabilities: Floats | None = None
    columns: Sequence[Mapping[str, str]] = ()
    unknown_states: Mapping[int, str] = field(default_factory=dict)
    notes: Sequence[str] = ()
    count: Callable[[bool], Operations | None] | None = field(default=None, repr=False)

    @property
    def evidence_probability(self) -> float | Floats:
        """After very many observations it rounds to 0, and only its logarithm tells."""
        probability = np.exp(self.log_evidence_probability)
        return probability if probability.ndim else float(probability)

    @property
    def possible(self) -> Bools:
        """Whether the evidence has a probability above 0, for each case if there are several."""
        return np.asarray(np.isfinite(self.log_evidence_probability))

    @cached_property
    def with_csi(self) -> Operations | None:
        """What the CSI paper's elimination takes. None if it cannot answer this question."""
        return self.count(True) if self.count else None

    @cached_property
    def without_csi(self) -> Operations | None:
        """What the same question takes if the CSIs are not used."""
        return self.count(False) if self.count else None

    @property
    def operations(self) -> Mapping[str, Operations | None]:
        """Both counts, by the names that they have in JSON."""
        return {"with_csi": self.with_csi, "without_csi": self.without_csi}
