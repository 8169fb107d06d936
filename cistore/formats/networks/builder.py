"""Assembles a network from what a reader finds, and refuses what is not one."""

import math
from collections.abc import Sequence
from enum import Enum, auto
from typing import Literal

import numpy as np

from cistore.errors import InputError
from cistore.model import limits
from cistore.model.cpt import ROW_SUM_TOLERANCE, Cpt, Network
from cistore.model.names import clean, first_repeat
from cistore.model.spelling import assignments, label, quoted
from cistore.model.suggestions import unknown_name
from cistore.progress import report

# Often enough to show progress, and too seldom to slow the reading.
_LINES_BETWEEN_REPORTS = 4096


class Order(Enum):
    """What varies fastest along a flat table."""

    CHILD_THEN_LAST_PARENT = auto()
    CHILD_THEN_FIRST_PARENT = auto()
    LAST_PARENT = auto()


def parse_numbers(words: Sequence[str], line: int | None) -> list[float]:
    """The words as numbers. An error names the first that is none, and the line."""
    numbers = []
    for word in words:
        try:
            numbers.append(float(word))
        except ValueError:
            raise InputError(f"{quoted(word[:40])} is not a probability.", line) from None
    return numbers


def unsupported(name: str, kind: str, line: int | None) -> InputError:
    """The error for a variable that is not a discrete chance node with a full table."""
    return InputError(
        f"{label(name)} is a {kind} node, and cistore reads only discrete chance nodes with "
        "full tables. Convert or remove it in the program that wrote the file.",
        line,
    )


def require_whole(network: Network, format_name: str) -> None:
    """Refuse a network that lacks a table, which the named format cannot hold."""
    if network.without_table:
        raise InputError(
            f"{format_name} needs a table for every variable, and "
            f"{label(network.without_table[0])} has none. Export to .csv instead."
        )


class NetworkBuilder:
    """Collects variables and then their tables. Each `line` is where the file gave it, for
    errors."""

    def __init__(self) -> None:
        self.states: dict[str, tuple[str, ...]] = {}
        self._declared_on: dict[str, int] = {}
        self._tables: dict[str, TableBuilder] = {}
        self._probabilities = 0

    def declare(self, variable: str, states: Sequence[str], line: int) -> None:
        """Add a variable. This must come before any table that names it."""
        variable, states = clean(variable), [clean(state) for state in states]
        if variable in self.states:
            raise InputError(f"{label(variable)} is declared twice. Keep one.", line)
        if not states:
            raise InputError(f"{label(variable)} has no states.", line)
        if repeat := first_repeat(states):
            raise InputError(f"{label(variable)} has the state {quoted(repeat)} twice.", line)
        limits.require_at_most(len(states), limits.STATES, f"states of {label(variable)}")
        limits.require_at_most(len(self.states) + 1, limits.VARIABLES, "variables")
        self.states[variable] = tuple(states)
        self._declared_on[variable] = line

    def start_table(self, variable: str, parents: Sequence[str], line: int) -> "TableBuilder":
        """An empty table for the variable, which the reader then fills."""
        variable, parents = clean(variable), [clean(parent) for parent in parents]
        for name in (variable, *parents):
            if name not in self.states:
                raise unknown_name(name, "a declared variable", self.states)
        if variable in self._tables:
            raise InputError(f"{label(variable)} has a second table. Keep one.", line)
        if repeat := first_repeat([variable, *parents]):
            raise InputError(f"the table of {label(variable)} names {label(repeat)} twice.", line)
        rows = math.prod(len(self.states[parent]) for parent in parents)
        limits.require_at_most(rows, limits.CPT_ROWS, f"rows in the table of {label(variable)}")
        limits.require_at_most(len(parents), limits.PARENTS, f"parents of {label(variable)}")
        self._probabilities += rows * len(self.states[variable])
        limits.require_at_most(self._probabilities, limits.PROBABILITIES, "probabilities")
        self._tables[variable] = TableBuilder(variable, tuple(parents), self.states, line)
        return self._tables[variable]

    def network(self, *, partial: bool = False) -> Network:
        """The network, once its tables are checked and it has no cycle. If `partial`, a variable
        may lack a table."""
        if not self.states:
            raise InputError("it declares no variables.")
        cpts = {name: table.finish() for name, table in self._tables.items()}
        network = Network(self.states, cpts)
        if network.without_table and not partial:
            variable = network.without_table[0]
            raise InputError(
                f"{label(variable)} has no probability table. Add one.", self._declared_on[variable]
            )
        graph = network.graph
        lines = {(parent, child): self._tables[child].line for parent, child in graph.edges}
        graph.topological_order(lines)  # Raises an error at a cycle.
        return network


class TableBuilder:
    """One CPT as it is read. Rows are set with a line above 0, as 0 marks a row not yet given."""

    def __init__(
        self, variable: str, parents: tuple[str, ...], states: dict[str, tuple[str, ...]], line: int
    ) -> None:
        self.variable = variable
        self.parents = parents
        self.line = line
        self._states = states
        self._shape = tuple(len(states[parent]) for parent in parents)
        self._rows = np.zeros((math.prod(self._shape), len(states[variable])))
        # The line that gave each row, or 0.
        self._lines = np.zeros(len(self._rows), np.int64)
        self._default: tuple[Sequence[float], int] | None = None
        # For each parent, what each of its states adds to the number of a row.
        self._steps = [
            {state: k * math.prod(self._shape[i + 1 :]) for k, state in enumerate(states[parent])}
            for i, parent in enumerate(parents)
        ]

    def set_row(self, states: Sequence[str], numbers: Sequence[float], line: int) -> None:
        """Give the distribution for these states of the parents."""
        row = self._row_number(states, line)
        if self._lines[row]:
            raise InputError(
                f"{self._describe(row)} was given on line {self._lines[row]} already. Keep one.",
                line,
            )
        self._require_count(numbers, self._rows.shape[1], line)
        self._rows[row] = numbers
        self._lines[row] = line
        if not line % _LINES_BETWEEN_REPORTS:
            report("Reading the table", row, len(self._rows))

    def set_leaf(
        self, states: Sequence[Sequence[str]], numbers: Sequence[float], line: int
    ) -> None:
        """Give the distribution wherever each parent is in one of its `states`."""
        rows = np.zeros(1, np.int64)
        for steps, chosen in zip(self._steps, states, strict=True):
            rows = np.add.outer(rows, [steps[state] for state in chosen]).ravel()
        if (taken := rows[self._lines[rows] > 0]).size:
            raise InputError(
                f"this row overlaps that on line {self._lines[taken[0]]}: both give "
                f"{self._describe(int(taken[0]))}. Narrow one of them.",
                line,
            )
        self._rows[rows], self._lines[rows] = numbers, line

    def set_default(self, numbers: Sequence[float], line: int) -> None:
        """Give the distribution for every row that is not listed."""
        self._require_count(numbers, self._rows.shape[1], line)
        if self._default:
            raise InputError(f"{label(self.variable)} has a second default. Keep one.", line)
        self._default = numbers, line

    def set_all(self, numbers: Sequence[float], line: int, order: Order) -> None:
        """Give the whole table as one flat list."""
        self._require_count(numbers, self._rows.size, line)
        if self._lines.any():
            raise InputError(f"{label(self.variable)} has its rows twice. Keep one set.", line)
        if order == Order.CHILD_THEN_FIRST_PARENT:
            table = np.reshape(numbers, (-1, *self._shape), order="F")
            self._rows[:] = np.moveaxis(table, 0, -1).reshape(self._rows.shape)
        else:
            layout: Literal["C", "F"] = "F" if order == Order.LAST_PARENT else "C"
            self._rows[:] = np.reshape(numbers, self._rows.shape, order=layout)
        self._lines[:] = line

    def finish(self) -> Cpt:
        """The CPT, once every row is there and is a distribution."""
        if self._default:
            unlisted = self._lines == 0
            self._rows[unlisted], self._lines[unlisted] = self._default
        if not self._lines.all():
            row = int(self._lines.argmin())
            raise InputError(f"{self._describe(row)} is missing. Add that row.", self.line)
        in_range = (self._rows >= 0) & (self._rows <= 1 + ROW_SUM_TOLERANCE)
        if not in_range.all():
            row, state = np.argwhere(~in_range)[0].tolist()
            raise InputError(
                f"{self._describe(row)} holds {self._rows[row, state]:g}, which is not between "
                "0 and 1. Correct it.",
                int(self._lines[row]),
            )
        sums = self._rows.sum(axis=1)
        wrong = abs(sums - 1) > ROW_SUM_TOLERANCE
        if wrong.any():
            row = int(wrong.argmax())
            raise InputError(
                f"{self._describe(row)} sums to {sums[row]:.6g}, not 1. Correct its probabilities.",
                int(self._lines[row]),
            )
        # Adding zero turns -0.0 into 0.0.
        return Cpt(self.variable, self.parents, self._rows.reshape(*self._shape, -1) + 0.0)

    def _row_number(self, states: Sequence[str], line: int) -> int:
        if len(states) != len(self.parents):
            raise InputError(
                f"this row of {label(self.variable)} names {len(states)} states, but the table "
                f"has {len(self.parents)} parents.",
                line,
            )
        try:
            return sum(map(dict.__getitem__, self._steps, states))
        except KeyError:
            # A state is unknown, or is spelled in a new way, which is then remembered.
            for parent, steps, state in zip(self.parents, self._steps, states, strict=True):
                if clean(state) not in steps:
                    role = f"a state of {label(parent)}"
                    error = unknown_name(clean(state), role, self._states[parent])
                    raise InputError(error.message, line) from None
                steps[state] = steps[clean(state)]
            return self._row_number(states, line)

    def _require_count(self, numbers: Sequence[float], count: int, line: int) -> None:
        if len(numbers) != count:
            raise InputError(
                f"{label(self.variable)} needs {count:,} probabilities here, and has "
                f"{len(numbers):,}.",
                line,
            )

    def _describe(self, row: int) -> str:
        states = zip(self.parents, np.unravel_index(row, self._shape), strict=True)
        context = assignments((parent, self._states[parent][k]) for parent, k in states)
        return f"p({label(self.variable)}{' | ' if context else ''}{context})"
