"""Files and lists of statements, one a line."""

import math
from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

import numpy as np

from cistore.errors import InputError, located
from cistore.formats.statements.syntax import (
    DECLARATION,
    parse_names,
    parse_statement,
    parse_weighted,
)
from cistore.model import limits
from cistore.model.names import clean
from cistore.model.spelling import is_bare, labels, quoted
from cistore.model.statement import Claim, Statement, overlap_error
from cistore.model.suggestions import unknown_name
from cistore.model.table import Sets, StatementList, StatementTable
from cistore.progress import report

_STABLE = "stable: "


class _NotPlain(Exception):
    """A piece of a line is more than one unquoted name."""


class _Variables(dict[str, int]):
    """Numbers the variables. As a dictionary it maps pieces of lines, blanks and all, to them."""

    def __init__(self, owner: str, names: Sequence[str], closed: bool, declared: bool) -> None:
        super().__init__()
        self.owner, self.closed, self.declared = owner, closed, declared
        self.numbers = {name: i for i, name in enumerate(names)}
        self._known = set(names)
        self.doubtful: dict[str, int] = {}
        self.line = 0
        self.declaration: set[str] = set()
        self.is_final = False

    def __missing__(self, piece: str) -> int:
        if not is_bare(piece.strip()):
            raise _NotPlain
        self[piece] = self.number(clean(piece))
        return self[piece]

    def number(self, name: str) -> int:
        if name not in self.numbers:
            if self.closed:
                raise unknown_name(name, f"a variable of {self.owner}", self.numbers)
            limits.require_at_most(len(self.numbers) + 1, limits.VARIABLES, "variables")
            self.numbers[name] = len(self.numbers)
        return self.numbers[name]

    def declare(self, names: list[str], is_final: bool) -> None:
        self.declaration.update(names)
        self.is_final |= is_final
        self.closed = False
        for name in names:
            self.number(name)
        self.closed = self.declared = True

    def spell(self, name: str) -> list[str]:
        """In the paper's notation, `cd` is c and d where the variables are known to be letters."""
        if len(name) == 1 or name in self._known:
            return [name]
        if not self.closed and not self.declared:
            self.doubtful.setdefault(name, self.line)
        elif set(name) <= self.numbers.keys() and all(len(known) == 1 for known in self.numbers):
            return list(name)
        return [name]

    def refuse_ambiguous_names(self) -> None:
        for name, line in self.doubtful.items():
            if set(name) <= self.numbers.keys():
                raise InputError(
                    f"{quoted(name)} could be one variable, or {' and '.join(name)}. Write "
                    f'{{{", ".join(name)}}} or "{name}", or start the file with a variables: line.',
                    line,
                )


def read_statements(
    lines: Iterable[str],
    owner: str,
    *,
    stable: bool = False,
    names: Sequence[str] = (),
    closed: bool = False,
    declared: bool = False,
) -> StatementList:
    """Statements for the structure `owner`, which may have `names` already."""
    variables = _Variables(owner, names, closed, declared)
    members, sizes = [array("i") for _ in range(3)], [array("i") for _ in range(3)]
    flags, denials, numbers, weights = array("b"), array("b"), array("i"), array("d")
    try:
        for variables.line, line in enumerate(lines, 1):
            if not variables.line % 1024:
                report("Reading statements", len(numbers))
                limits.require_at_most(sum(map(len, members)), limits.STATEMENT_MEMBERS, "names")
                limits.require_at_most(len(numbers), limits.STATEMENTS, "statements")
            if parsed := _read_line(line, variables, bool(numbers)):
                for part, column, counts in zip(parsed[0], members, sizes, strict=True):
                    column.fromlist(part)
                    counts.append(len(part))
                flags.append((stable or parsed[1]) and not parsed[2])
                denials.append(parsed[2])
                weights.append(parsed[3] or math.nan)
                numbers.append(variables.line)
    except InputError as error:
        error.line = error.line or variables.line or None
        raise
    variables.refuse_ambiguous_names()
    a, b, given = (Sets(np.asarray(m), np.asarray(s)) for m, s in zip(members, sizes, strict=True))
    table = StatementTable(tuple(variables.numbers), a, b, given, np.asarray(flags, bool))
    if overlap := table.first_overlap():
        with located(line=numbers[overlap[0]]):
            raise overlap_error(overlap[1])
    dependent = np.asarray(denials, bool)
    declaration = frozenset(variables.declaration)
    return StatementList(
        table, np.asarray(numbers), np.asarray(weights), dependent, declaration, variables.is_final
    )


def _read_line(
    line: str, variables: _Variables, begun: bool
) -> tuple[Sequence[list[int]], bool, bool, float | None] | None:
    """Its sets, whether it is stable, whether it is a dependence, and its weight."""
    if plain := _read_plain(line, variables):
        return *plain, False, None
    if declaration := DECLARATION.match(line):
        if begun:
            raise InputError("variables: must come before the first statement.")
        variables.declare(parse_names(line[declaration.end() :]), bool(declaration["only"]))
        return None
    if (parsed := parse_weighted(line, variables.spell)) is None:
        return None
    statement, weight = parsed
    if statement.has_states:
        raise InputError(
            "a statement with a fixed state can be asked or tested, but not stored. "
            "CSIs are stored as CPTs."
        )
    parts = statement.a, statement.b, statement.given
    sets = [[*map(variables.number, part)] for part in parts]
    return sets, statement.stable, statement.dependent, weight


def _read_plain(line: str, variables: _Variables) -> tuple[Sequence[list[int]], bool] | None:
    """Splitting the printed form is many times faster than the full grammar."""
    left, independent, rest = line.partition(" _||_ ")
    right, bar, given = rest.partition("|")
    parts = [left.removeprefix(_STABLE).split(","), right.split(","), given.split(",") * len(bar)]
    if independent:
        with suppress(_NotPlain):
            return [[*map(variables.__getitem__, part)] for part in parts], left.startswith(_STABLE)
    return None


def read_questions(lines: Iterable[str], owner: str, names: Sequence[str]) -> list[Statement]:
    """Statements about known variables, contexts allowed. A variables: line is passed over."""
    variables = _Variables(owner, names, closed=True, declared=True)
    questions = []
    for number, line in enumerate(lines, 1):
        with located(line=number):
            if plain := _read_plain(line, variables):
                a, b, given = ([names[i] for i in part] for part in plain[0])
                questions.append(Statement.of(a, b, given, stable=plain[1]))
            elif not DECLARATION.match(line) and (one := parse_statement(line, variables.spell)):
                for name in one.variables:
                    variables.number(name)
                questions.append(one)
    return questions


def write_statements(
    names: Sequence[str], statements: Iterable[Statement | Claim], closed: bool = False
) -> Iterator[str]:
    """If `closed`, the stable ones say nothing of observing any further variable."""
    yield f"variables{' only' if closed else ''}: {labels(names)}\n"
    for statement in statements:
        yield f"{statement}\n"
