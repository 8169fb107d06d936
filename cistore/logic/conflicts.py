"""Minimal conflicts, and the cheapest repair.

A conflict is a dependence with independences that imply its opposite. A repair gives up a statement
of each, so the cheapest is a least-weight hitting set. Conflicts are found lazily: MaxSAT proposes
a repair for those known, and what it leaves is searched for more (Moreno-Centeno and Karp 2013).
"""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from cistore.logic.claims import Claims
from cistore.logic.hitting_set import HittingSet
from cistore.logic.ordinary.elementary import MOST_VARIABLES
from cistore.logic.ordinary.rules import Derivation
from cistore.logic.ordinary.triples import Premise, Triple
from cistore.logic.positive import ask_of_positive
from cistore.logic.premises import Premises
from cistore.logic.reasoner import decide
from cistore.model.bits import mask
from cistore.model.conflicts import Conflicts, Consistency
from cistore.model.statement import Statement
from cistore.model.verdict import Answer, Verdict
from cistore.progress import Deadline, OutOfTime, report, tracked

# A conflict is shown for each statement of the repair, and then others up to this many.
_ENOUGH_SHOWN = 20
# Once the search has used its time, the conflicts that it found get this much more to be shrunk.
_SECONDS_TO_SHRINK = 10
# After so many, the repair cannot be proved anyway, and the slow methods are spared.
_ENOUGH_UNDECIDED = 3


class Conflict(NamedTuple):
    """A dependence, and the independences that contradict it, as rows of the claims."""

    dependence: int
    independences: frozenset[int]

    @property
    def size(self) -> int:
        """How many independences it takes."""
        return len(self.independences)


def find_conflicts(claims: Claims, positive: bool, timeout: float) -> Conflicts:
    """Whether the claims can all hold, and if not, why, and which to give up.

    If `positive`, only distributions with no zero count. The search stops after `timeout` seconds,
    and shrinking what it found may take a little longer.
    """
    return _Search(claims, positive, Deadline(timeout)).run()


class _Search:
    def __init__(self, claims: Claims, positive: bool, deadline: Deadline) -> None:
        self._claims = claims
        self._positive = positive
        self._deadline = deadline
        kinds = [claim.statement.dependent for claim in claims.rows]
        self._independences = {row for row, dependent in enumerate(kinds) if not dependent}
        # Those that are not known to be consistent with all the independences at once.
        self._suspects = [row for row, dependent in enumerate(kinds) if dependent]
        self._conflicts: dict[Conflict, None] = {}
        self._undecided: list[int] = []

    def run(self) -> Conflicts:
        repair, notes = self._repair()
        rows = self._claims.rows
        undecided = self._undecided
        self._deadline = Deadline(max(self._deadline.remaining, _SECONDS_TO_SHRINK))
        shown: dict[Conflict, Verdict] = {}
        for denied, others in tracked("Shrinking the conflicts", self._worth_showing(repair)):
            fewest, proof = self._shrunk(denied, others)
            shown[Conflict(denied, fewest)] = proof
        if not self._claims.is_whole:
            notes.append("Some statements say too much to list, so a conflict may be missed.")
        is_settled = not undecided and not notes
        answer = Consistency.CONSISTENT if is_settled else Consistency.UNKNOWN
        order = sorted(shown, key=lambda conflict: conflict.size)
        named = [rows[row] for denied, others in order for row in (*others, denied)]
        named += [rows[row] for row in (*repair, *undecided)]
        cost = round(sum(rows[row].weight for row in repair), 6)
        return Conflicts(
            answer=Consistency.CONFLICT if shown else answer,
            conflicts=[
                [rows[row].statement for row in (*sorted(others), denied)]
                for denied, others in order
            ],
            repair=[rows[row].statement for row in sorted(repair)],
            cost=int(cost) if cost == int(cost) else cost,
            optimal=is_settled,
            proofs=[shown[conflict] for conflict in order],
            sources={claim.statement: claim.source for claim in named},
            weights={claim.statement: round(claim.weight, 6) for claim in named},
            undecided=[rows[row].statement for row in undecided],
            notes=notes,
        )

    def _repair(self) -> tuple[set[int], list[str]]:
        repair: set[int] = set()
        weights = [claim.weight for claim in self._claims.rows]
        hitting = HittingSet(weights, self._deadline)
        try:
            while new := self._by_rules(repair) or self._by_questions(repair):
                report("Finding conflicts", len(self._conflicts))
                self._conflicts.update(dict.fromkeys(new))
                for denied, others in new:
                    hitting.add({denied, *others})
                repair = hitting.cheapest()
        except OutOfTime:
            for denied, others in self._conflicts:
                if repair.isdisjoint({denied, *others}):
                    repair.add(min((denied, *others), key=lambda row: weights[row]))
            return repair, ["The time ran out, so there may be more conflicts."]
        return repair, []

    def _by_rules(self, repair: set[int]) -> list[Conflict]:
        """Among a few variables, one closure finds most conflicts at once."""
        claims = self._claims
        if len(claims.names) > MOST_VARIABLES or not self._suspects:
            return []
        number = {name: i for i, name in enumerate(claims.names)}
        observable = mask(i for name, i in number.items() if name not in claims.hidden)

        def triple(statement: Statement) -> Triple:
            parts = (statement.a, statement.b, statement.given)
            a, b, given = (mask(number[name] for name in part) for part in parts)
            return Triple(a, b, given)

        premises = (
            Premise(
                triple(statement),
                observable & ~triple(statement).scope if statement.stable else 0,
                row,
            )
            for row in sorted(self._independences - repair)
            for statement in claims.meaning(row)
        )
        derivation = Derivation(len(number), premises)
        derivation.close(self._deadline, self._positive)
        goals = {
            row: triple(claims.rows[row].statement) for row in self._suspects if row not in repair
        }
        return [
            Conflict(row, frozenset(derivation.rows_behind(goal)))
            for row, goal in goals.items()
            if not derivation.unproved(goal)
        ]

    def _by_questions(self, repair: set[int]) -> list[Conflict]:
        """The slow methods run only once the quick ones find nothing."""
        standing = self._independences - repair
        waiting = [row for row in self._suspects if row not in repair]
        premises = self._claims.premises(standing)
        new_conflicts: list[Conflict] = []
        for quick in (True, False):
            self._undecided = []
            cleared = set()
            for row in tracked("Looking for conflicts", waiting):
                is_hopeless = bool(self._conflicts) and len(self._undecided) >= _ENOUGH_UNDECIDED
                verdict = self._ask(premises, row, quick=quick or is_hopeless)
                if verdict.answer == Answer.IMPLIED:
                    proof = self._ask(premises, row, explain=True)
                    new_conflicts.append(Conflict(row, frozenset(self._behind(proof, standing))))
                elif verdict.answer == Answer.UNKNOWN:
                    self._undecided.append(row)
                elif standing == self._independences:
                    cleared.add(row)
            self._suspects = [row for row in self._suspects if row not in cleared]
            if new_conflicts:
                break
            waiting = self._undecided
        return new_conflicts

    def _ask(
        self, premises: Premises, row: int, *, explain: bool = False, quick: bool = False
    ) -> Verdict:
        self._deadline.check()
        opposite = self._claims.rows[row].statement.negated()
        seconds = self._deadline.remaining
        if self._positive:
            verdict = ask_of_positive(premises, opposite, explain=explain, timeout=seconds)
        else:
            verdict = decide(premises, opposite, explain=explain, timeout=seconds, quick=quick)
        if verdict.method == "timeout":
            raise OutOfTime
        return verdict

    def _behind(self, proof: Verdict, rows: Collection[int]) -> set[int]:
        return self._claims.behind(proof.support, rows) if proof.support else set(rows)

    def _worth_showing(self, repair: set[int]) -> list[Conflict]:
        """First, for each statement of the repair, the smallest that only it ends."""
        smallest = sorted(self._conflicts, key=lambda conflict: conflict.size)
        reasons: dict[frozenset[int], Conflict] = {}
        for conflict in smallest:
            given_up = frozenset(repair & {conflict.dependence, *conflict.independences})
            if len(given_up) == 1:
                reasons.setdefault(given_up, conflict)
        ranked = list(dict.fromkeys([*reasons.values(), *smallest]))
        return ranked[: max(len(reasons), _ENOUGH_SHOWN)]

    def _shrunk(self, denied: int, others: frozenset[int]) -> tuple[frozenset[int], Verdict]:
        """By deletion, of large parts first."""
        proof = Verdict(self._claims.rows[denied].statement.negated(), Answer.IMPLIED, "rules")
        is_minimal = False
        with suppress(OutOfTime):
            needed: set[int] = set()
            for part in _parts(sorted(others)):
                if part <= others and not part & needed:
                    answer = self._ask(self._claims.premises(others - part), denied).answer
                    if answer == Answer.IMPLIED:
                        others -= part
                    elif answer == Answer.NOT_IMPLIED and len(part) == 1:
                        needed |= part
            final = self._ask(self._claims.premises(others), denied, explain=True)
            if final.answer == Answer.IMPLIED:
                proof = final
            is_minimal = needed == others
        notes = () if is_minimal else ("It is not proved that every one of these is needed.",)
        return others, replace(proof, notes=notes)


def _parts(rows: list[int]) -> Iterator[frozenset[int]]:
    """Quarters of the rows, then eighths and so on, and last each row alone."""
    size = len(rows) // 4
    while size > 2:
        yield from (frozenset(rows[i : i + size]) for i in range(0, len(rows), size))
        size //= 2
    yield from (frozenset([row]) for row in rows)
