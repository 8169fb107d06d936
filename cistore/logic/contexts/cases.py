"""Covering every assignment to some variables with a few cases, by SAT.

The solver proposes an assignment that no case covers. The caller settles it and widens it to a
case, which then rules out many assignments at once. So 2^60 of them may take a few dozen rounds.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Self, TypeVar

from pysat.card import CardEnc
from pysat.formula import IDPool
from pysat.solvers import Solver

from cistore.errors import LimitError
from cistore.logic.contexts.alphabet import Region

MOST_CASES = 2_000
# About a second's search.
_MOST_CONFLICTS = 100_000

# For each variable, the sets of states that a case can take or leave.
Choices = Mapping[str, Sequence[tuple[int, ...]]]
Item = TypeVar("Item")


class Cover:
    """The `cases` so far."""

    def __init__(self, choices: Choices) -> None:
        self._choices, self._literals = choices, IDPool()
        self._solver = Solver(name="minisat22")
        self.cases: list[Region] = []
        for name, own in choices.items():
            literals = [self._literals.id((name, choice)) for choice in own]
            self._solver.append_formula(CardEnc.equals(literals, vpool=self._literals).clauses)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._solver.delete()

    def add(self, case: Region) -> None:
        """Raises a LimitError once there are too many."""
        if len(self.cases) == MOST_CASES:
            raise LimitError(f"it needs more than {MOST_CASES:,} cases")
        outside = [
            self._literals.id((name, choice))
            for name, allowed in case.items()
            for choice in self._choices[name]
            if choice[0] not in allowed
        ]
        self._solver.add_clause([-self._literals.id(len(self.cases)), *outside])
        self.cases.append(case)

    def uncovered(self) -> Region | None:
        """An assignment to all the variables that lies in no case."""
        if not self._has_gap(range(len(self.cases))):
            return None
        model = set(self._solver.get_model())
        return {
            name: choice
            for name, own in self._choices.items()
            for choice in own
            if self._literals.id((name, choice)) in model
        }

    def fewest(self) -> list[int]:
        """The places of cases that cover everything, and of which none can go."""
        kept = sorted(range(len(self.cases)), key=lambda place: -len(self.cases[place]))
        for place in list(kept):
            if not self._has_gap([other for other in kept if other != place]):
                kept.remove(place)
        return sorted(kept, key=lambda place: sorted(self.cases[place].items()))

    def _has_gap(self, places: Sequence[int]) -> bool:
        self._solver.conf_budget(_MOST_CONFLICTS)
        has_gap = self._solver.solve_limited([self._literals.id(place) for place in places])
        if has_gap is None:
            raise LimitError("its cases are too hard to piece together")
        return bool(has_gap)

    def widest(self, assignment: Region, holds: Callable[[Region], bool]) -> Region:
        """A case around the assignment that `holds`, and that can be made no wider."""
        # Cases from one end alone can be exponentially many, where the other end needs two.
        names = list(assignment)[:: -1 if len(self.cases) % 2 else 1]
        needed = fewest_needed(names, lambda kept: holds({v: assignment[v] for v in kept}))
        case = {name: assignment[name] for name in needed}
        for name in needed:
            for choice in self._choices[name] if len(self._choices[name]) > 2 else ():
                wider = {**case, name: tuple(sorted({*case[name], *choice}))}
                if wider != case and holds(wider):
                    case = wider
        return case


def fewest_needed(items: Sequence[Item], suffice: Callable[[list[Item]], bool]) -> list[Item]:
    """Items that suffice, as all of them do, and of which none can go. Each is found by halving."""
    needed: list[Item] = []
    rest = list(items)
    while rest and not suffice(needed):
        low, high = 1, len(rest)
        while low < high:
            middle = (low + high) // 2
            low, high = (low, middle) if suffice(needed + rest[:middle]) else (middle + 1, high)
        needed.append(rest[low - 1])
        rest = rest[: low - 1]
    return needed
