"""The lightest set that meets each of a growing list of sets, by MaxSAT with PySAT's RC2."""

from collections.abc import Collection, Sequence

from pysat.examples.rc2 import RC2
from pysat.formula import WCNF

from cistore.progress import Deadline

# Weights are given to six places.
_WEIGHT_SCALE = 10**6


class HittingSet(RC2):  # type: ignore[misc]
    """The solver keeps its cores, so each answer starts from the last one's lower bound."""

    def __init__(self, weights: Sequence[float], deadline: Deadline) -> None:
        formula = WCNF()
        for member, weight in enumerate(weights):
            formula.append([-member - 1], round(weight * _WEIGHT_SCALE))
        super().__init__(formula, exhaust=True, minz=True)
        self._deadline = deadline

    def add(self, members: Collection[int]) -> None:
        """Require every later answer to hold one of these members."""
        self.add_clause([member + 1 for member in sorted(members)])

    def cheapest(self) -> set[int]:
        """The members of least total weight that meet every set added so far."""
        return {literal - 1 for literal in self.compute() if literal > 0}

    def process_core(self) -> None:
        """RC2 calls this for each core, which is the chance to stop at the deadline."""
        self._deadline.check()
        super().process_core()
