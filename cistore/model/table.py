"""Many statements in columns of numbers, so that a million of them fit in memory."""

from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from cistore.model.arrays import Bools, Floats, Ints
from cistore.model.names import in_order
from cistore.model.statement import Claim, Statement

# The members of one block take 16 MB, so a few copies of it cost little memory.
_MEMBERS_A_BLOCK = 2**22


@dataclass(frozen=True, eq=False)
class Sets:
    """A list of sets of variable numbers: all their members end to end, and each set's size."""

    members: Ints
    sizes: Ints

    @classmethod
    def of(cls, sets: Iterable[Sequence[int]]) -> Self:
        members, sizes = array("i"), array("i")
        for variables in sets:
            members.extend(variables)
            sizes.append(len(variables))
        return cls(np.asarray(members), np.asarray(sizes))

    @classmethod
    def of_matrix(cls, matrix: Bools) -> Self:
        """A set for each row of the matrix, with the columns that are true in it."""
        return cls(np.nonzero(matrix)[1].astype(np.int32), matrix.sum(axis=1))

    @cached_property
    def offsets(self) -> Ints:
        """Where each set starts in `members`, and then where the last one ends."""
        return np.concatenate([[0], np.cumsum(self.sizes, dtype=np.int64)])

    def owners(self) -> Ints:
        """The set that each entry of `members` belongs to."""
        return np.repeat(np.arange(len(self.sizes), dtype=np.int32), self.sizes)

    def __getitem__(self, row: int) -> list[int]:
        members: list[int] = self.members[self.offsets[row] : self.offsets[row + 1]].tolist()
        return members

    def __iter__(self) -> Iterator[list[int]]:
        members = self.members.tolist()
        return (members[start:stop] for start, stop in pairwise(self.offsets.tolist()))

    def __add__(self, other: "Sets") -> "Sets":
        members = np.concatenate([self.members, other.members])
        return Sets(members, np.concatenate([self.sizes, other.sizes]))

    def between(self, start: int, stop: int) -> "Sets":
        """The sets from `start` up to but not including `stop`, which may lie past the end."""
        stop = min(stop, len(self.sizes))
        return Sets(self.members[self.offsets[start] : self.offsets[stop]], self.sizes[start:stop])

    def take(self, rows: Ints) -> "Sets":
        """The sets with these numbers, in this order."""
        sizes = self.sizes[rows]
        shifts = self.offsets[rows] - (np.cumsum(sizes) - sizes)
        return Sets(self.members[np.repeat(shifts, sizes) + np.arange(sizes.sum())], sizes)

    def count_in(self, chosen: Bools) -> Ints:
        """How many of each set's members are chosen."""
        running = np.zeros(len(self.members) + 1, np.int32)
        np.cumsum(chosen[self.members], out=running[1:])
        return np.diff(running[self.offsets])

    def within(self, variables: Ints, size: int) -> "Sets":
        """The sets cut down to `variables`, which are numbered anew by their place there."""
        number = np.full(size, -1, np.int32)
        number[variables] = np.arange(len(variables))
        members = number[self.members]
        return Sets(members[members >= 0], self.count_in(number >= 0))

    def matrix(self, size: int) -> Bools:
        """A row for each set and a column for each of `size` variables, true for its members."""
        matrix = np.zeros((len(self.sizes), size), bool)
        matrix[self.owners(), self.members] = True
        return matrix


@dataclass(frozen=True, eq=False)
class StatementTable:
    """Statements without contexts, whose variables are numbered by their place in `names`."""

    names: tuple[str, ...]
    a: Sets
    b: Sets
    given: Sets
    stable: Bools

    @classmethod
    def of(cls, statements: Iterable[Statement], names: Iterable[str] = ()) -> Self:
        """The statements as a table. Variables that are not in `names` are numbered after them."""
        listed = list(statements)
        mentioned = in_order({name for statement in listed for name in statement.variables})
        number = {name: i for i, name in enumerate(dict.fromkeys([*names, *mentioned]))}
        return cls(
            tuple(number),
            Sets.of([number[name] for name in statement.a] for statement in listed),
            Sets.of([number[name] for name in statement.b] for statement in listed),
            Sets.of([number[name] for name in statement.given] for statement in listed),
            np.array([statement.stable for statement in listed], bool),
        )

    @property
    def parts(self) -> tuple[Sets, Sets, Sets]:
        """The two sides and the conditioning sets."""
        return self.a, self.b, self.given

    @cached_property
    def number(self) -> dict[str, int]:
        """Each variable's place in `names`."""
        return {name: i for i, name in enumerate(self.names)}

    @cached_property
    def ranks(self) -> Ints:
        """Each variable's place in the natural order of the names."""
        return np.argsort([self.number[name] for name in in_order(self.names)]).astype(np.int32)

    @cached_property
    def mentions(self) -> Ints:
        """How many variables each statement names."""
        return self.a.sizes + self.b.sizes + self.given.sizes

    @cached_property
    def weakness(self) -> Floats:
        """Minus the log of the share of all sets that each statement's lattice holds."""
        sides = np.log2(1 - 0.5**self.a.sizes) + np.log2(1 - 0.5**self.b.sizes)
        return np.asarray(self.given.sizes - sides, np.float64)

    def __len__(self) -> int:
        return len(self.stable)

    def __iter__(self) -> Iterator[Statement]:
        return map(self.statement, range(len(self)))

    def __add__(self, other: "StatementTable") -> "StatementTable":
        """Both tables' statements. They must have the same names."""
        stable = np.concatenate([self.stable, other.stable])
        return StatementTable(
            self.names, self.a + other.a, self.b + other.b, self.given + other.given, stable
        )

    def sets(self, row: int) -> tuple[list[int], list[int], list[int]]:
        """The two sides and the conditioning set of one statement, as variable numbers."""
        return self.a[row], self.b[row], self.given[row]

    def all_sets(self) -> Iterator[tuple[list[int], list[int], list[int]]]:
        """What `sets` gives for each row in turn, only faster."""
        return zip(self.a, self.b, self.given, strict=True)

    def statement(self, row: int) -> Statement:
        """One row with its variables' names, in canonical form."""
        a, b, given = ([self.names[i] for i in part] for part in self.sets(row))
        return Statement.of(a, b, given, stable=bool(self.stable[row]))

    def take(self, rows: Ints) -> "StatementTable":
        """The statements in these rows, in this order."""
        a, b, given = (part.take(rows) for part in self.parts)
        return StatementTable(self.names, a, b, given, self.stable[rows])

    def blocks(self) -> Iterator[tuple[int, "StatementTable"]]:
        """Runs of rows, each with its first row's number, that are small enough to copy freely."""
        block_of = np.cumsum(self.mentions) // _MEMBERS_A_BLOCK
        starts = np.flatnonzero(np.diff(block_of, prepend=-1)).tolist()
        for start, stop in pairwise([*starts, len(self)]):
            a, b, given = (part.between(start, stop) for part in self.parts)
            yield start, StatementTable(self.names, a, b, given, self.stable[start:stop])

    def where(self, chosen: Bools) -> "StatementTable":
        """The statements for which `chosen` is true."""
        return self if chosen.all() else self.take(np.flatnonzero(chosen))

    def within(self, variables: Ints) -> "StatementTable":
        """The statements with every other variable struck out."""
        a, b, given = (part.within(variables, len(self.names)) for part in self.parts)
        return StatementTable(tuple(self.names[i] for i in variables), a, b, given, self.stable)

    def with_names(self, names: Iterable[str]) -> "StatementTable":
        """The same statements over more variables."""
        return replace(self, names=tuple(dict.fromkeys([*self.names, *names])))

    def canonical(self) -> "StatementTable":
        """The table with sets and sides in the order of `Statement.of`, and no member repeated."""
        a, b, given = (self._sorted(part) for part in self.parts)
        first_a, first_b = (self.ranks[side.members[side.offsets[:-1]]] for side in (a, b))
        swap = (a.sizes > b.sizes) | ((a.sizes == b.sizes) & (first_a > first_b))
        if swap.any():
            both = a + b
            rows_of_a = np.arange(len(self))
            rows_of_b = rows_of_a + len(self)
            a = both.take(np.where(swap, rows_of_b, rows_of_a))
            b = both.take(np.where(swap, rows_of_a, rows_of_b))
        return StatementTable(self.names, a, b, given, self.stable)

    def first_overlap(self) -> tuple[int, str] | None:
        """The first row with a variable in two of its parts, and that variable."""
        for start, block in self.blocks():
            keys = np.sort(np.concatenate([self._keys(self._sorted(part)) for part in block.parts]))
            repeated = keys[1:][keys[1:] == keys[:-1]]
            if len(repeated):
                row, rank = divmod(int(repeated[0]), len(self.names))
                return start + row, in_order(self.names)[rank]
        return None

    def _keys(self, part: Sets) -> Ints:
        """Numbers that sort the members by their set, then by their name."""
        return part.owners().astype(np.int64) * len(self.names) + self.ranks[part.members]

    def _sorted(self, part: Sets) -> Sets:
        keys = self._keys(part)
        if (keys[1:] > keys[:-1]).all():
            return part
        keys.sort()
        owners, ranks = np.divmod(keys[np.diff(keys, prepend=-1) > 0], len(self.names))
        by_rank = np.argsort(self.ranks).astype(np.int32)
        return Sets(by_rank[ranks], np.bincount(owners, minlength=len(part.sizes)))


class ListedCsi(NamedTuple):
    """A statement with states, as it was read or merged."""

    statement: Statement
    line: int = 0
    weight: float | None = None
    note: str | None = None
    source: str | None = None


@dataclass(frozen=True, eq=False)
class StatementList:
    """Statements as they were read, each with its line and its weight, which is NaN if it has none.
    The rows that are marked `dependent` are denied. The `declared` variables were listed above
    them, and if `closed`, as the only ones.
    Some rows have `notes`, and merged ones have `sources`. Statements with states are apart, as
    `csis`, and so are the declared `states` of any variables."""

    table: StatementTable
    lines: Ints
    weights: Floats
    dependent: Bools
    declared: frozenset[str] = frozenset()
    closed: bool = False
    notes: Mapping[int, str] = field(default_factory=dict)
    sources: Mapping[int, str] = field(default_factory=dict)
    csis: Sequence[ListedCsi] = ()
    states: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    def all_stable(self) -> Self:
        """With every independence marked stable."""
        csis = [csi._replace(statement=csi.statement.as_stable()) for csi in self.csis]
        return replace(self, table=replace(self.table, stable=~self.dependent), csis=csis)

    @classmethod
    def of(cls, table: StatementTable, dependent: Sequence[bool] | None = None) -> Self:
        """Statements that come from no file, so they have no weights and their rows serve as
        lines."""
        denied = np.zeros(len(table), bool) if dependent is None else np.array(dependent, bool)
        return cls(table, np.arange(len(table)), np.full(len(table), np.nan), denied)

    @classmethod
    def of_claims(cls, claims: Sequence[Claim], names: Iterable[str]) -> Self:
        """With their weights, notes and sources. New variables are numbered after the `names`."""
        csis = [
            ListedCsi(
                own.statement, 0, None if own.weight == 1 else own.weight, own.note, own.source
            )
            for own in claims
            if own.statement.has_states
        ]
        claims = [claim for claim in claims if not claim.statement.has_states]
        statements = [claim.statement for claim in claims]
        listed = cls.of(StatementTable.of(statements, names), [s.dependent for s in statements])
        return replace(
            listed,
            weights=np.array([np.nan if own.weight == 1 else own.weight for own in claims], float),
            notes={row: claim.note for row, claim in enumerate(claims) if claim.note},
            sources={row: claim.source for row, claim in enumerate(claims) if claim.source},
            csis=csis,
        )
