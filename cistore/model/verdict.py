"""The answer to a question, with its evidence."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import NoReturn

from cistore.model.display import Displayed
from cistore.model.findings import CiTest
from cistore.model.history import Origin
from cistore.model.statement import Among, Statement

STRONG_CONTRACTION = "strong contraction"


class Answer(StrEnum):
    """UNKNOWN means that the question was neither proved nor refuted."""

    IMPLIED = "implied"
    NOT_IMPLIED = "not implied"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Counterexample:
    """A distribution: each row has probability `weight / sum(weights)`. A row's numbers are
    places in the variable's `states`, where it has any."""

    variables: tuple[str, ...]
    rows: tuple[tuple[int, ...], ...]
    weights: tuple[int, ...]
    states: Mapping[str, tuple[str, ...]] = field(default_factory=dict, hash=False)


@dataclass(frozen=True)
class Step:
    """A line of a proof: the `rule` gives the `conclusion` from the `premises`."""

    conclusion: Statement
    rule: str
    premises: tuple[Statement, ...]


@dataclass(frozen=True, repr=False)
class Verdict(Displayed):
    """Evidence is filled in on request. `fails_as` is the ordinary statement, with more observed,
    at which the evidence against a stable question applies. `test` is what a data set's own
    rows say of a statement that follows from its structure. `origins` say who stated each of the
    `support`, when and why. A proof from CSIs has the `cases` that it rests on, and a `path` may be
    open only in a `context`."""

    statement: Statement
    answer: Answer
    method: str
    notes: tuple[str, ...] = ()
    support: tuple[Statement, ...] | None = None
    steps: tuple[Step, ...] = ()
    path: tuple[str, ...] | None = None
    counterexample: Counterexample | None = None
    fails_as: Statement | None = None
    test: CiTest | None = None
    origins: Mapping[Statement, Origin] = field(default_factory=dict, hash=False)
    cases: tuple[Statement, ...] = ()
    context: tuple[Among, ...] = ()

    def noting(self, note: str) -> "Verdict":
        """A copy with one more note."""
        return replace(self, notes=(*self.notes, note))

    def __bool__(self) -> NoReturn:
        raise TypeError('a verdict has three values: compare its answer with "implied"')


class Verdicts(Displayed, list[Verdict]):
    """The answers to several questions, in the order in which they were asked."""
