"""Files and lists of statements, one a line."""

import math
from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache

import numpy as np

from cistore.errors import InputError, located
from cistore.formats.statements.states import (
    States,
    declaration,
    refuse_other_operators,
    with_known_states,
)
from cistore.formats.statements.syntax import (
    DECLARATION,
    STATES,
    parse_names,
    parse_statement,
    parse_states,
    parse_weighted,
    split_comment,
)
from cistore.model import limits
from cistore.model.names import clean, clean_note
from cistore.model.spelling import is_bare, label, labels, quoted
from cistore.model.statement import Claim, Statement, overlap_error
from cistore.model.suggestions import unknown_name
from cistore.model.table import ListedCsi, Sets, StatementList, StatementTable
from cistore.progress import report

_STABLE = "stable: "
# Progress and the limits are looked at only so often, to keep the loop over lines fast.
_LINES_BETWEEN_CHECKS = 1024


class _NotPlain(Exception):
    """A piece of a line is more than one unquoted name."""


class _Variables(dict[str, int]):
    """Numbers the variables. As a dictionary it maps pieces of lines, blanks and all, to them."""

    def __init__(self, owner: str, names: Sequence[str], closed: bool, declared: bool) -> None:
        super().__init__()
        self.owner = owner
        self.closed = closed
        self.declared = declared
        self.numbers = {name: i for i, name in enumerate(names)}
        self._known = set(names)
        self.doubtful: dict[str, int] = {}
        self.line = 0
        self.declaration: set[str] = set()
        self.states: dict[str, tuple[str, ...]] = {}
        self.is_final = False
        self.has_statements = False
        # Of files that were joined end to end, the present one's variables, and by line those of
        # each that has only these.
        self._scope: set[str] = set()
        self._closed_scopes: dict[int, set[str]] = {}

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
        if self.has_statements:
            self._scope, self.has_statements = set(), False
        self._scope.update(names)
        if is_final:
            self._closed_scopes[self.line] = self._scope
        self.declaration.update(names)
        self.is_final |= is_final
        self.closed = False
        for name in names:
            self.number(name)
        self.closed = self.declared = True

    def declare_states(self, name: str, states: tuple[str, ...]) -> None:
        self.number(name)
        if set(self.states.setdefault(name, states)) != set(states):
            raise InputError(f"the states of {label(name)} were declared already. Keep one line.")

    def spell(self, name: str) -> list[str]:
        """In the paper's notation, `cd` is c and d where the variables are known to be letters."""
        if len(name) == 1 or name in self._known:
            return [name]
        if not self.closed and not self.declared:
            self.doubtful.setdefault(name, self.line)
        elif set(name) <= self.numbers.keys() and all(len(known) == 1 for known in self.numbers):
            return list(name)
        return [name]

    def refuse_wider_scopes(self) -> None:
        for line, scope in self._closed_scopes.items():
            if others := self.declaration - scope:
                raise InputError(
                    f"these statements are about only their own variables, and beside "
                    f"{quoted(min(others))} the stable ones would say more. Load each part by "
                    "itself, and merge them.",
                    line,
                )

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
    states: States | None = None,
) -> StatementList:
    """Statements for the structure `owner`, which may have `names` and `states` already.

    If `stable`, every independence is read as stable. If `closed`, a new name is an error. If the
    names were `declared`, and are all single letters, `cd` inside I(...) is c and d.
    """
    variables = _Variables(owner, names, closed, declared)
    members = [array("i") for _ in range(3)]
    sizes = [array("i") for _ in range(3)]
    stable_flags = array("b")
    denials = array("b")
    line_numbers = array("i")
    weights = array("d")
    notes: dict[int, str] = {}
    csis: list[ListedCsi] = []
    try:
        for line_number, line in enumerate(lines, 1):
            variables.line = line_number
            if not line_number % _LINES_BETWEEN_CHECKS:
                report("Reading statements", len(line_numbers))
                limits.require_at_most(sum(map(len, members)), limits.STATEMENT_MEMBERS, "names")
                limits.require_at_most(len(line_numbers), limits.STATEMENTS, "statements")
            if not line or line.isspace():
                continue
            text, comment = split_comment(line) if "#" in line else (line, "")
            if isinstance(parsed := _read_line(text, variables), ListedCsi):
                csis.append(parsed._replace(note=clean_note(comment) or None))
                limits.require_at_most(len(csis), limits.STATED_CSIS, "CSIs")
            elif parsed:
                if comment and (note := clean_note(comment)):
                    notes[len(line_numbers)] = note
                sets, is_stable, is_dependence, weight = parsed
                for part, column, counts in zip(sets, members, sizes, strict=True):
                    column.fromlist(part)
                    counts.append(len(part))
                stable_flags.append((stable or is_stable) and not is_dependence)
                denials.append(is_dependence)
                weights.append(weight or math.nan)
                line_numbers.append(line_number)
    except InputError as error:
        error.line = error.line or variables.line or None
        raise
    variables.refuse_ambiguous_names()
    variables.refuse_wider_scopes()
    a, b, given = (Sets(np.asarray(m), np.asarray(s)) for m, s in zip(members, sizes, strict=True))
    table = StatementTable(tuple(variables.numbers), a, b, given, np.asarray(stable_flags, bool))
    if overlap := table.first_overlap():
        row, name = overlap
        with located(line=line_numbers[row]):
            raise overlap_error(name)
    dependent = np.asarray(denials, bool)
    known = {**(states or {}), **variables.states}
    for place, csi in enumerate(csis):
        with located(line=csi.line):
            refuse_other_operators(csi.statement, known)
            statement = with_known_states(csi.statement.with_states_sorted(), known)
        csis[place] = csi._replace(statement=statement.as_stable() if stable else statement)
    return StatementList(
        table,
        np.asarray(line_numbers),
        np.asarray(weights),
        dependent,
        frozenset(variables.declaration),
        variables.is_final,
        notes,
        csis=csis,
        states=variables.states,
    )


def _read_line(
    line: str, variables: _Variables
) -> tuple[Sequence[list[int]], bool, bool, float | None] | ListedCsi | None:
    """Its sets, whether it is stable, whether it is a dependence, and its weight. Or its CSI."""
    if plain := _read_plain(line, variables):
        variables.has_statements = True
        return *plain, False, None
    # Where files were joined end to end, each may start with a byte order mark.
    line = line.removeprefix("\ufeff")
    if start := DECLARATION.match(line):
        variables.declare(parse_names(line[start.end() :]), bool(start["only"]))
        return None
    if declared := parse_states(line):
        variables.declare_states(*declared)
        return None
    parsed = parse_weighted(line, variables.spell)
    if parsed is None:
        return None
    statement, weight = parsed
    variables.has_statements = True
    if statement.has_states:
        if statement.dependent:
            raise InputError("a dependence cannot fix a state. State it with that variable given.")
        for name in statement.variables:
            variables.number(name)
        return ListedCsi(statement, variables.line, weight)
    parts = statement.a, statement.b, statement.given
    sets = [[*map(variables.number, part)] for part in parts]
    return sets, statement.stable, statement.dependent, weight


def _read_plain(line: str, variables: _Variables) -> tuple[Sequence[list[int]], bool] | None:
    """Splitting the printed form is many times faster than the full grammar."""
    left, independent, rest = line.partition(" _||_ ")
    if not independent:
        return None
    right, bar, given = rest.partition("|")
    parts = [
        left.removeprefix(_STABLE).split(","),
        right.split(","),
        given.split(",") if bar else [],
    ]
    with suppress(_NotPlain):
        return [[*map(variables.__getitem__, part)] for part in parts], left.startswith(_STABLE)
    return None


@lru_cache(8)
def _known_variables(owner: str, names: tuple[str, ...]) -> _Variables:
    """Numbering them again would take longer than most questions do."""
    return _Variables(owner, names, closed=True, declared=True)


def read_questions(lines: Iterable[str], owner: str, names: Sequence[str]) -> list[Statement]:
    """Statements about known variables, contexts allowed. A declaration is passed over."""
    variables = _known_variables(owner, tuple(names))
    questions = []
    for number, line in enumerate(lines, 1):
        with located(line=number):
            if plain := _read_plain(line, variables):
                sets, is_stable = plain
                a, b, given = ([names[i] for i in part] for part in sets)
                questions.append(Statement.of(a, b, given, stable=is_stable))
            elif not (DECLARATION.match(line) or STATES.match(line)):
                question = parse_statement(line, variables.spell)
                if question is not None:
                    for name in question.variables:
                        variables.number(name)  # Refuses an unknown name.
                    questions.append(question)
    return questions


def write_statements(
    names: Sequence[str],
    statements: Iterable[Statement | Claim],
    closed: bool = False,
    states: States | None = None,
) -> Iterator[str]:
    """Lines that declare the variables and `states`, then one for each statement. Those are
    sorted, so that a file changes only where its statements do. If `closed`, the stable ones say
    nothing of observing any further variable."""
    yield f"variables{' only' if closed else ''}: {labels(names)}\n"
    yield from (f"{declaration(v, states[v])}\n" for v in names if states and states.get(v))
    yield from sorted(f"{statement}\n" for statement in statements)
