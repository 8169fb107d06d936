"""Closure under the 26 rules that are complete on four variables (Matúš and Studený).

Each rule stays valid with further variables observed throughout, so it applies to any four of a
larger set.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import permutations
from typing import NamedTuple

import numpy as np

from cistore.logic.ordinary.elementary import elementary
from cistore.logic.ordinary.semigraphoid import SEMIGRAPHOID, weakening_rule
from cistore.logic.ordinary.triples import Premise, Proof, Spelling, Triple, chain_of
from cistore.model.arrays import Ints
from cistore.model.bits import mask, members
from cistore.model.statement import Statement
from cistore.model.verdict import Step
from cistore.progress import Deadline

# "ab|cd" is a _||_ b | c, d. The first two rules are the semi-graphoid rules.
RULES = (
    ("ab| ac|b", "ab|c ac|"),
    ("ab|c ad|bc", "ab|cd ad|c"),
    ("ab|c ac|d ad|b", "ab|d ac|b ad|c"),
    ("ab| ab|cd cd|a cd|b", "ab|c ab|d cd| cd|ab"),
    ("ab| ac|d bd|ac cd|b", "ab|d ac| bd|c cd|ab"),
    ("ab| ac|bd bd|ac cd|", "ab|cd ac| bd| cd|ab"),
    ("ab|c ac|d bd|a cd|b", "ab|d ac|b bd|c cd|a"),
    ("ab| ab|c ab|d cd|ab", "ab|cd"),
    ("ab| ab|c ac|d cd|b", "ac| ac|b"),
    ("ab| ab|c ac|d cd|ab", "ac|bd"),
    ("ab| ab|c ad|c cd|b", "ad|"),
    ("ab| ab|c cd|a cd|b", "cd|"),
    ("ab| ac|d ad|c cd|b", "ac| ad|"),
    ("ab| ac|d bc|d cd|a", "bc|"),
    ("ab| ac|d bd|c cd|a", "bd|"),
    ("ab| ac|d cd|a cd|b", "ac| cd|"),
    ("ab|c ab|d ac|b cd|a", "ac|d"),
    ("ab|c ab|d ac|d cd|b", "ac|b"),
    ("ab|c ab|d ac|d cd|ab", "ab|cd ac|bd"),
    ("ab|c ab|cd ac|b cd|a", "ac|bd"),
    ("ab|c ac|b ad|b bc|d", "ab|d"),
    ("ab|c ac|b ad|b bc|ad", "ab|cd"),
    ("ab|c ac|b ad|b cd|a", "ad|c"),
    ("ab|c ac|b bd|a cd|b", "bd|c"),
    ("ab|c ac|d bc|d cd|ab", "ac|bd bc|ad"),
    ("ab|c ac|d bd|c cd|ab", "ac|bd"),
)
# These hold in distributions that have no zero, and are numbered after the others.
_INTERSECTION_RULES = ("ab|c ac|b", "ab| ac|"), ("ab|cd ac|bd", "ab|d ac|d")
INTERSECTION = "intersection"
SHANNON = "Shannon's inequalities"
_FOUR_VARIABLES = "four-variable rule"


class _Derived(NamedTuple):
    """A statement follows by this rule from the elementary statements with these numbers."""

    rule: str
    premises: list[int]


@cache
def rule_instances(positive: bool = False) -> tuple[Ints, Ints, Ints]:
    """Each rule under each renaming: its number, and its premises and conclusions as masks over the
    24 elementary statements. If `positive`, the intersection rules are among them."""

    def as_mask(statements: str, order: Sequence[int]) -> int:
        bit = {letter: 1 << i for letter, i in zip("abcd", order, strict=True)}
        triples = (
            Triple(bit[text[0]], bit[text[1]], sum(bit[letter] for letter in text[3:]))
            for text in statements.split()
        )
        return mask(map(elementary(4).number, triples))

    rules = [*RULES, *_INTERSECTION_RULES] if positive else RULES
    instances = dict.fromkeys(
        (number, as_mask(premises, order), as_mask(conclusions, order))
        for number, (premises, conclusions) in enumerate(rules, 1)
        for order in permutations(range(4))
    )
    numbers, premises, conclusions = np.array(list(instances), np.int32).T
    return numbers, premises, conclusions


def _rule_name(number: int) -> str:
    if number > len(RULES):
        return INTERSECTION
    return SEMIGRAPHOID if number <= 2 else f"{_FOUR_VARIABLES} {number}"


class Derivation:
    """The elementary statements known to hold on a few variables, each with its reason."""

    def __init__(self, size: int, premises: Iterable[Premise]) -> None:
        self.space = elementary(max(size, 4))
        # A reason that is a number is the row of a premise.
        self._reasons: dict[int, int | _Derived] = {}
        for premise in premises:
            for number in self.space.parts_of(premise):
                self._reasons.setdefault(number, premise.row)
        self.holds = np.zeros(len(self.space), bool)
        self.holds[list(self._reasons)] = True

    def add(self, numbers: Iterable[int], rule: str, premises: list[int]) -> None:
        """Record that these statements follow from `premises`. Each keeps its first reason."""
        reason = _Derived(rule, premises)
        for number in numbers:
            self._reasons.setdefault(number, reason)
            self.holds[number] = True

    def unproved(self, goal: Triple) -> list[int]:
        """The goal's elementary parts that are not known to hold. With none, it is proved."""
        return [n for n in map(self.space.number, chain_of(goal)) if not self.holds[n]]

    def close(self, deadline: Deadline, positive: bool = False) -> None:
        """Apply the rules until they give nothing new. If `positive`, intersection too."""
        numbers, needs, gives = rule_instances(positive)
        faces = self.space.faces
        before = np.zeros(len(faces), np.int32)
        while True:
            deadline.check()
            # For each face, the mask of those of its 24 statements that hold.
            known = (self.holds[faces] @ (1 << np.arange(24))).astype(np.int32)
            changed = np.flatnonzero(known != before)
            lacking = ~known[changed, None]
            fires = (needs & lacking == 0) & (gives & lacking != 0)
            if not fires.any():
                return
            firing = fires.any(axis=1)
            for face, rule in zip(faces[changed[firing]], fires[firing].argmax(1), strict=True):
                name = _rule_name(int(numbers[rule]))
                statements = face.tolist()
                used = [statements[i] for i in members(int(needs[rule]))]
                self.add((statements[i] for i in members(int(gives[rule]))), name, used)
            before = known

    def _behind(self, ends: Iterable[int]) -> set[int]:
        used = set()
        waiting = list(ends)
        while waiting:
            number = waiting.pop()
            if number not in used and not isinstance(reason := self._reasons[number], int):
                waiting += reason.premises
            used.add(number)
        return used

    def rows_behind(self, goal: Triple) -> set[int]:
        """The premises that the proof of a goal uses."""
        reasons = map(self._reasons.get, self._behind(map(self.space.number, chain_of(goal))))
        return {reason for reason in reasons if isinstance(reason, int)}

    def proof(self, goal: Triple, spell: Spelling, source: Callable[[int], Statement]) -> Proof:
        """The steps to a goal that is proved. `source` gives the statement in a premise's row."""

        def spelled(number: int) -> Statement:
            return spell(self.space.triples[number])

        ends = [self.space.number(part) for part in chain_of(goal)]
        used = self._behind(ends)
        rows = set()
        steps = []
        for number, reason in self._reasons.items():
            if number not in used:
                continue
            if isinstance(reason, int):
                rows.add(reason)
                if (premise := source(reason)).as_ordinary() != spelled(number):
                    steps.append(Step(spelled(number), weakening_rule(premise), (premise,)))
            else:
                steps.append(
                    Step(spelled(number), reason.rule, tuple(map(spelled, reason.premises)))
                )
        if len(ends) > 1:
            steps.append(Step(spell(goal), "contraction", tuple(map(spelled, ends))))
        for rule in (INTERSECTION, SHANNON):
            if any(step.rule == rule for step in steps):
                return Proof(rule, rows, steps)
        beyond = any(step.rule.startswith(_FOUR_VARIABLES) for step in steps)
        return Proof(f"{_FOUR_VARIABLES}s" if beyond else SEMIGRAPHOID, rows, steps)
