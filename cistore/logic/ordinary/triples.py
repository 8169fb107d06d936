"""Statements as bit masks, for the searches that handle each one many times."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from cistore.model.bits import members
from cistore.model.statement import Statement
from cistore.model.verdict import Step


class Triple(NamedTuple):
    """`a` is independent of `b` given `given`. Bit i stands for variable i."""

    a: int
    b: int
    given: int

    @property
    def scope(self) -> int:
        """All the variables that it mentions."""
        return self.a | self.b | self.given

    def mirrored(self) -> "Triple":
        """The same statement with its sides exchanged."""
        return Triple(self.b, self.a, self.given)

    def statement(self, names: Sequence[str]) -> Statement:
        """The ordinary statement in which variable i is called `names[i]`."""
        a, b, given = ([names[i] for i in members(part)] for part in self)
        return Statement.of(a, b, given)


# Gives a triple its variables' names.
Spelling = Callable[[Triple], Statement]


class Premise(NamedTuple):
    """`triple` also holds with any of the variables in `free` observed. `row` finds its source."""

    triple: Triple
    free: int
    row: int


class Proof(NamedTuple):
    """The `rows` are those of the premises that it uses. Some methods give no `steps`."""

    method: str
    rows: Iterable[int]
    steps: Sequence[Step] = ()


def chain_of(triple: Triple) -> Iterator[Triple]:
    """Elementary statements that together say the same as the triple, by the chain rule."""
    for x in members(triple.a):
        for y in members(triple.b):
            before = triple.a & ((1 << x) - 1) | triple.b & ((1 << y) - 1)
            yield Triple(1 << x, 1 << y, triple.given | before)
