"""A conditional independence statement."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

from cistore.errors import InputError
from cistore.model.names import first_repeat, in_order, natural_key
from cistore.model.spelling import assignments, labels, quoted


@dataclass(frozen=True)
class Statement:
    """`a` is independent of `b` given `given`, where the variables of `context` have those states.
    If `dependent`, it says that this is not so.

    Build one with `Statement.of`, which puts it in canonical form.
    """

    a: tuple[str, ...]
    b: tuple[str, ...]
    given: tuple[str, ...] = ()
    stable: bool = False
    context: tuple[tuple[str, str], ...] = ()
    dependent: bool = False

    @classmethod
    def of(
        cls,
        a: Iterable[str],
        b: Iterable[str],
        given: Iterable[str] = (),
        *,
        stable: bool = False,
        context: Iterable[tuple[str, str]] = (),
    ) -> Self:
        sides = [tuple(in_order(set(side))) for side in (a, b)]
        if not all(sides):
            raise InputError("each side of _||_ needs at least one variable.")
        first, second = sorted(sides, key=lambda side: (len(side), natural_key(side[0])))
        fixed = tuple(sorted(set(context), key=lambda pair: natural_key(pair[0])))
        statement = cls(first, second, tuple(in_order(set(given))), stable, fixed)
        if len(set(statement.variables)) < len(statement.variables):
            raise overlap_error(first_repeat(statement.variables) or "")
        return statement

    @property
    def variables(self) -> tuple[str, ...]:
        return (*self.a, *self.b, *self.given, *(name for name, _ in self.context))

    def as_ordinary(self) -> "Statement":
        return replace(self, stable=False)

    def as_stable(self) -> "Statement":
        return replace(self, stable=True)

    def negated(self) -> "Statement":
        return replace(self, dependent=not self.dependent)

    def __str__(self) -> str:
        prefix = "not: " if self.dependent else "stable: " if self.stable else ""
        text = f"{prefix}{labels(self.a)} _||_ {labels(self.b)}"
        condition = ", ".join(filter(None, [labels(self.given), assignments(self.context)]))
        return f"{text} | {condition}" if condition else text


@dataclass(frozen=True)
class Claim:
    """A statement, with the cost of giving it up and where it came from."""

    statement: Statement
    weight: float = 1.0
    source: str = ""

    def __str__(self) -> str:
        return str(self.statement) + ("" if self.weight == 1 else f"  @ {self.weight:.15g}")


def overlap_error(name: str) -> InputError:
    return InputError(
        f"{quoted(name)} is in more than one part of the statement. "
        "The two sides and the conditioning set must not overlap: keep it in one."
    )


def with_stable_marked(holding: Sequence[Statement], names: Sequence[str]) -> list[Statement]:
    """The statements, marked stable where they are listed under every larger conditioning set."""
    stable: set[Statement] = set()
    for one in sorted(holding, key=lambda one: -len(one.given)):
        others = set(names).difference(one.variables)
        if all(Statement.of(one.a, one.b, [*one.given, name]) in stable for name in others):
            stable.add(one)
    return [one.as_stable() if one in stable else one for one in holding]
