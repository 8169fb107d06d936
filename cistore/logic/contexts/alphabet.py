"""Variables' states by number, and statements that are kept to some of them."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import count, islice
from typing import NamedTuple

from cistore.model.names import in_order
from cistore.model.statement import Among, Statement

# For some variables, the numbers of the states that they may have.
Region = Mapping[str, tuple[int, ...]]

# No statement can tell unnamed states apart, so two stand for any number of them.
_UNNAMED = 2


class Narrowed(NamedTuple):
    """A `statement` without states, claimed only of the cases in the `region`."""

    statement: Statement
    region: Region

    def within(self, case: Region) -> "Narrowed":
        """The same claim, with these variables kept to these states."""
        return Narrowed(self.statement, {**self.region, **case})

    def with_constants_given(self) -> "Narrowed | None":
        """A variable with one state left is on no side. None if a side then has no variable."""
        old = self.statement
        fixed = {name for name, allowed in self.region.items() if len(allowed) == 1}
        a, b = ([name for name in side if name not in fixed] for side in (old.a, old.b))
        if not a or not b:
            return None
        return Narrowed(Statement.of(a, b, fixed.union(old.given), stable=old.stable), self.region)

    def meets(self, region: Region) -> bool:
        """Whether some case lies both in that region and in its own."""
        shared = self.region.keys() & region.keys()
        return all(set(self.region[name]) & set(region[name]) for name in shared)


class Alphabet:
    """A variable whose states are not `declared` has those that the `statements` name, and more."""

    def __init__(
        self, declared: Mapping[str, tuple[str, ...]], statements: Iterable[Statement] = ()
    ) -> None:
        self._declared = declared
        self._named: dict[str, set[str]] = {}
        for statement in statements:
            for among in statement.sets_of_states:
                if not self.is_declared(among.variable):
                    self._named.setdefault(among.variable, set()).update(among.states)

    def is_declared(self, name: str) -> bool:
        """Whether all its states are known."""
        return bool(self._declared.get(name))

    def has_states_of(self, statement: Statement) -> bool:
        """Whether each state that the statement names has a number."""
        return all(
            self.is_declared(among.variable)
            or self._named.get(among.variable, set()).issuperset(among.states)
            for among in statement.sets_of_states
        )

    def states(self, name: str) -> tuple[str, ...]:
        """Any unnamed ones come last, under names that no statement uses."""
        if declared := self._declared.get(name):
            return declared
        named = self._named.get(name, set())
        spare = (text for k in count(1) if (text := f"other {k}") not in named)
        return (*in_order(named), *islice(spare, _UNNAMED))

    def size(self, name: str) -> int:
        """How many states have a number."""
        return len(self._declared.get(name, ())) or len(self._named.get(name, ())) + _UNNAMED

    def allowed(self, name: str, region: Region) -> tuple[int, ...]:
        """The variable's states in the region."""
        return region.get(name) or tuple(range(self.size(name)))

    def choices(self, name: str, region: Region) -> list[tuple[int, ...]]:
        """Its states in the region one by one, but the unnamed ones together."""
        allowed = self.allowed(name, region)
        first_unnamed = self.size(name) - (0 if self.is_declared(name) else _UNNAMED)
        unnamed = tuple(state for state in allowed if state >= first_unnamed)
        named: list[tuple[int, ...]] = [(state,) for state in allowed if state < first_unnamed]
        return [*named, unnamed] if unnamed else named

    def narrowed(self, statement: Statement) -> Narrowed | None:
        """None where it says nothing, as one side has only a single state left."""
        region = {
            among.variable: tuple(among.numbers(self.states(among.variable)))
            for among in statement.sets_of_states
        }
        claim = Narrowed(statement.in_every_context(), region).with_constants_given()
        partial = {name: own for name, own in region.items() if len(own) < self.size(name)}
        return Narrowed(claim.statement, partial) if claim else None

    def among(self, name: str, allowed: Sequence[int]) -> Among:
        """The states, as a statement names them."""
        states = self.states(name)
        chosen = {states[k] for k in allowed}
        if self.is_declared(name):
            return Among.shortest(name, chosen, states)
        named = states[:-_UNNAMED]
        outside = not chosen.issubset(named)
        return Among(name, tuple(s for s in named if (s in chosen) != outside), outside)

    def spelled(self, claim: Narrowed) -> Statement:
        """The claim as one statement with states."""
        general = claim.statement
        sets = [
            self.among(name, allowed)
            for name, allowed in claim.region.items()
            if len(allowed) < self.size(name) and name in general.variables
        ]
        fixed = {own.variable: own.states[0] for own in sets if own.is_one_state}
        return Statement.of(
            general.a,
            general.b,
            set(general.given) - fixed.keys(),
            stable=general.stable,
            context=fixed.items(),
            within=[own for own in sets if not own.is_one_state],
        )
