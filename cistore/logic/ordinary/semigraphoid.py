"""Readable proofs by the semi-graphoid rules, on any number of variables.

The search keeps only dominant triples (Studený 1998): those that no other yields by decomposition
and weak union. It combines the ones nearest the goal first, and stops at a fixed budget.
"""

import heapq
from collections.abc import Callable, Iterator, Sequence

from cistore.logic.ordinary.triples import Premise, Proof, Spelling, Triple
from cistore.model.statement import Statement
from cistore.model.verdict import Step
from cistore.progress import Deadline

SEMIGRAPHOID = "semi-graphoid rules"

WEAKENING = "decomposition and weak union"
# The closure is exponential, so the search needs a budget. Ten times this proved little more.
_MOST_COMPARISONS = 150_000

# Where a triple came from: a premise, or the two triples whose contraction it is.
Origin = Premise | tuple[Triple, Triple]


def weakening_rule(premise: Statement) -> str:
    """The name of the step from a premise to a weaker statement."""
    return f"stability, {WEAKENING}" if premise.stable else WEAKENING


def dominates(strong: Triple, weak: Triple) -> bool:
    """Whether `weak` follows from `strong` by symmetry, decomposition and weak union."""
    a, b, given = strong
    x, y, z = weak
    if given & ~z or z & ~(a | b | given):
        return False
    return not (x & ~a or y & ~b) or not (x & ~b or y & ~a)


def contract(first: Triple, second: Triple) -> Triple | None:
    """The strongest result of contracting a weakening of `first` with one of `second`."""
    shared = first.a & second.a
    if not shared or first.given & ~second.scope or second.given & ~first.scope:
        return None
    other = second.b & ~first.given | first.b & second.scope
    return Triple(shared, other, first.given | first.a & second.given) if other else None


def prove_by_semigraphoid(
    premises: Sequence[Premise],
    goal: Triple,
    spell: Spelling,
    source: Callable[[int], Statement],
    deadline: Deadline,
) -> Proof | None:
    """A proof of the goal, if one is found within the budget. `source` gives the statement in a
    premise's row."""
    origins: dict[Triple, Origin] = {}
    for premise in premises:
        a, b, given = premise.triple
        # A stable premise has too many instances to list, so only the likeliest are tried.
        for extra in (0, goal.given, goal.scope, premise.free):
            origins.setdefault(Triple(a, b, given | (extra & premise.free)), premise)
    dominating = _search(origins, goal, deadline)
    return None if dominating is None else _write_proof(origins, dominating, goal, spell, source)


def _search(origins: dict[Triple, Origin], goal: Triple, deadline: Deadline) -> Triple | None:
    """A triple that dominates the goal. All that are derived on the way are added to `origins`."""

    def distance(triple: Triple) -> tuple[int, int, Triple]:
        stray = (triple.given & ~goal.given).bit_count() + (goal.scope & ~triple.scope).bit_count()
        return stray, -triple.a.bit_count() * triple.b.bit_count(), triple

    if direct := next((triple for triple in origins if dominates(triple, goal)), None):
        return direct
    waiting = sorted(map(distance, origins))
    dominant: list[Triple] = []
    comparisons = 0
    while waiting and comparisons < _MOST_COMPARISONS:
        deadline.check()
        _, _, new = heapq.heappop(waiting)
        comparisons += len(dominant)
        if any(dominates(old, new) for old in dominant):
            continue
        dominant = [old for old in dominant if not dominates(new, old)]
        for old in dominant:
            for derived, first, second in _contractions(new, old):
                if derived not in origins and derived.mirrored() not in origins:
                    origins[derived] = first, second
                    if dominates(derived, goal):
                        return derived
                    heapq.heappush(waiting, distance(derived))
        dominant.append(new)
    return None


def _contractions(new: Triple, old: Triple) -> Iterator[tuple[Triple, Triple, Triple]]:
    if new.given & ~old.scope or old.given & ~new.scope:
        return
    for x in (new, new.mirrored()):
        for y in (old, old.mirrored()):
            for first, second in ((x, y), (y, x)):
                derived = contract(first, second)
                if derived and not dominates(x, derived) and not dominates(y, derived):
                    yield derived, first, second


def _write_proof(
    origins: dict[Triple, Origin],
    dominating: Triple,
    goal: Triple,
    spell: Spelling,
    source: Callable[[int], Statement],
) -> Proof:
    def as_recorded(triple: Triple) -> Triple:
        return triple if triple in origins else triple.mirrored()

    used = set()
    waiting = [dominating]
    while waiting:
        triple = as_recorded(waiting.pop())
        if triple not in used and not isinstance(origin := origins[triple], Premise):
            waiting += origin
        used.add(triple)

    steps: dict[Statement, Step] = {}

    def weaken(strong: Triple, weak: Triple) -> Statement:
        origin = origins[as_recorded(strong)]
        cited = source(origin.row) if isinstance(origin, Premise) else spell(strong)
        conclusion = spell(weak)
        if conclusion == cited.as_ordinary():
            return cited
        steps.setdefault(conclusion, Step(conclusion, weakening_rule(cited), (cited,)))
        return conclusion

    rows = set()
    for triple, origin in origins.items():
        if triple not in used:
            continue
        if isinstance(origin, Premise):
            rows.add(origin.row)
        else:
            first, second = origin
            near = triple.b & first.b
            halves = (
                weaken(first, Triple(triple.a, near, triple.given)),
                weaken(second, Triple(triple.a, triple.b & ~near, triple.given | near)),
            )
            conclusion = spell(triple)
            steps.setdefault(conclusion, Step(conclusion, "contraction", halves))
    weaken(dominating, goal)
    return Proof(SEMIGRAPHOID, rows, list(steps.values()))
