"""A conditional independence statement."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from cistore.errors import InputError
from cistore.model.names import first_repeat, in_order, natural_key
from cistore.model.spelling import assignments, label, labels, quoted

# Up to this many states are always named, as "in" is easier to read than "not in".
_FEW_STATES = 3


class Among(NamedTuple):
    """A variable is in one of these states, or if `outside`, in none of them."""

    variable: str
    states: tuple[str, ...]
    outside: bool = False

    @classmethod
    def shortest(cls, variable: str, chosen: Collection[str], states: Sequence[str]) -> "Among":
        """The `chosen` ones of the `states`, named by those left out if that is much shorter."""
        others = tuple(state for state in states if state not in chosen)
        if len(chosen) > max(2 * len(others), _FEW_STATES):
            return cls(variable, others, outside=True)
        return cls(variable, tuple(state for state in states if state in chosen))

    @property
    def is_one_state(self) -> bool:
        """Whether it fixes its variable."""
        return len(self.states) == 1 and not self.outside

    def numbers(self, states: Sequence[str]) -> list[int]:
        """The places in `states` of those that it allows."""
        return [i for i, state in enumerate(states) if (state in self.states) != self.outside]

    def text(self, most: int | None = None) -> str:
        """Such as `a=1` or `a not in {1, 2}`. States after the first `most` are only counted."""
        shown = labels(self.states[:most])
        if most and len(self.states) > most:
            shown += f" and {len(self.states) - most:,} more"
        if self.is_one_state:
            return f"{label(self.variable)}={shown}"
        return f"{label(self.variable)} {'not in' if self.outside else 'in'} {{{shown}}}"


@dataclass(frozen=True)
class Statement:
    """`a` is independent of `b` given `given`, where the variables of `context` have those states.
    If `dependent`, it says that this is not so. `within` keeps it to some states of variables that
    are on a side or given.

    Build one with `Statement.of`, which puts it in canonical form.
    """

    a: tuple[str, ...]
    b: tuple[str, ...]
    given: tuple[str, ...] = ()
    stable: bool = False
    context: tuple[tuple[str, str], ...] = ()
    dependent: bool = False
    within: tuple[Among, ...] = ()

    @classmethod
    def of(
        cls,
        a: Iterable[str],
        b: Iterable[str],
        given: Iterable[str] = (),
        *,
        stable: bool = False,
        context: Iterable[tuple[str, str]] = (),
        within: Iterable[Among] = (),
    ) -> Self:
        """The statement in canonical form, so that equal claims compare equal. Each part is sorted,
        and the smaller side comes first. An empty side or an overlap is an InputError."""
        sides = [tuple(in_order(set(side))) for side in (a, b)]
        if not all(sides):
            raise InputError("each side of _||_ needs at least one variable.")
        first, second = sorted(sides, key=lambda side: (len(side), natural_key(side[0])))
        fixed = tuple(sorted(set(context), key=lambda pair: natural_key(pair[0])))
        kept = tuple(sorted(within, key=lambda among: natural_key(among.variable)))
        if kept:
            given = {*given, *({among.variable for among in kept} - {*first, *second})}
        statement = cls(first, second, tuple(in_order(set(given))), stable, fixed, within=kept)
        if kept and (repeat := first_repeat(among.variable for among in kept)):
            raise InputError(f"{quoted(repeat)} has two sets of states. Give it one.")
        if len(set(statement.variables)) < len(statement.variables):
            raise overlap_error(first_repeat(statement.variables) or "")
        return statement

    @property
    def variables(self) -> tuple[str, ...]:
        """Those of both sides, the conditioning set and the context."""
        return (*self.a, *self.b, *self.given, *(name for name, _ in self.context))

    @property
    def has_states(self) -> bool:
        """Whether it is claimed only for some states of its variables."""
        return bool(self.context or self.within)

    @property
    def sets_of_states(self) -> tuple[Among, ...]:
        """Those of its context, each of one state, and those that it is kept within."""
        return (*(Among(name, (state,)) for name, state in self.context), *self.within)

    def in_every_context(self) -> "Statement":
        """The independence with the context's variables given, whatever their states."""
        given = [*self.given, *(name for name, _ in self.context)]
        return Statement.of(self.a, self.b, given, stable=self.stable)

    def with_states_sorted(self) -> "Statement":
        """The same claim, which then compares equal however its sets of states were listed."""
        within = (own._replace(states=tuple(in_order(own.states))) for own in self.within)
        return replace(self, within=tuple(within))

    def renamed(self, new: Mapping[str, str]) -> "Statement":
        """With these variables under their `new` names."""
        a, b, given = ([new.get(v, v) for v in part] for part in (self.a, self.b, self.given))
        context = [(new.get(name, name), state) for name, state in self.context]
        within = [own._replace(variable=new.get(own.variable, own.variable)) for own in self.within]
        statement = Statement.of(a, b, given, stable=self.stable, context=context, within=within)
        return replace(statement, dependent=self.dependent)

    def as_ordinary(self) -> "Statement":
        """The claim for this conditioning set alone."""
        return replace(self, stable=False)

    def as_stable(self) -> "Statement":
        """The claim for this conditioning set and every larger one."""
        return replace(self, stable=True)

    def negated(self) -> "Statement":
        """The dependence that denies this independence, or the reverse."""
        return replace(self, dependent=not self.dependent)

    def __str__(self) -> str:
        return self.text()

    def text(self, most_states: int | None = None) -> str:
        """The statement as it is typed. A set of states is cut short after `most_states`."""
        prefix = ""
        if self.dependent:
            prefix = "not: "
        elif self.stable:
            prefix = "stable: "
        text = f"{prefix}{labels(self.a)} _||_ {labels(self.b)}"
        given, sets = self.given, [among.text(most_states) for among in self.within]
        if sets:
            restricted = {among.variable for among in self.within}
            given = tuple(name for name in given if name not in restricted)
        condition = ", ".join(filter(None, [labels(given), assignments(self.context), *sets]))
        return f"{text} | {condition}" if condition else text


@dataclass(frozen=True)
class Claim:
    """A statement, with the cost of giving it up, where it came from, and why it is believed."""

    statement: Statement
    weight: float = 1.0
    source: str = ""
    note: str | None = None

    def __str__(self) -> str:
        weight = "" if self.weight == 1 else f"  @ {self.weight:.15g}"
        return f"{self.statement}{weight}" + (f"  # {self.note}" if self.note else "")


class StoredClaim(NamedTuple):
    """A claim in the store. It `is_stated` if a person typed it or loaded it as a statement."""

    claim: Claim
    of_graph: bool
    is_stated: bool


def overlap_error(name: str) -> InputError:
    """The error for a variable that is in two parts of a statement."""
    return InputError(
        f"{quoted(name)} is in more than one part of the statement. "
        "The two sides and the conditioning set must not overlap: keep it in one."
    )


def with_stable_marked(holding: Sequence[Statement], names: Sequence[str]) -> list[Statement]:
    """The statements, marked stable where they are listed under every larger conditioning set."""
    stable: set[Statement] = set()
    for statement in sorted(holding, key=lambda statement: -len(statement.given)):
        others = set(names).difference(statement.variables)
        a, b, given = statement.a, statement.b, statement.given
        if all(Statement.of(a, b, [*given, name]) in stable for name in others):
            stable.add(statement)
    return [statement.as_stable() if statement in stable else statement for statement in holding]
