"""Factors made of partial tables, each for one context, and arithmetic that counts its operations.

A factor is the union product (Zhang and Poole) of its pieces, whose contexts partition its
configurations. A piece lacks the variables that its context makes vacuous, and that is the saving.
A plain table is a factor of one piece.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from cistore.model.arrays import Floats
from cistore.model.inference import Operations

# Each piece costs a fixed overhead, which a crowd of small ones does not repay.
MOST_PIECES = 16
# Rescaling takes a pass over the tables, so it waits until they are small, yet far from underflow.
_RESCALE_BELOW = 2.0**-64


class Piece(NamedTuple):
    """A partial table: it applies where the variables of `context` have those states, and has an
    axis for each of `variables`."""

    context: Mapping[str, int]
    variables: tuple[str, ...]
    table: Floats

    def agrees_with(self, context: Mapping[str, int]) -> bool:
        """Whether both contexts can hold at once."""
        return all(self.context.get(name, state) == state for name, state in context.items())

    def restricted(self, context: Mapping[str, int]) -> "Piece":
        """The part of it that applies in that context too."""
        index = tuple(context.get(name, slice(None)) for name in self.variables)
        free = tuple(name for name in self.variables if name not in context)
        return Piece({**self.context, **context}, free, np.asarray(self.table[index]))

    def aligned(self, variables: Sequence[str]) -> Floats:
        """The table with an axis for each of the variables, of length 1 where it lacks one."""
        sizes = dict(zip(self.variables, self.table.shape, strict=True))
        order = [self.variables.index(name) for name in variables if name in sizes]
        return self.table.transpose(order).reshape([sizes.get(name, 1) for name in variables])


class PiecewiseFactor(NamedTuple):
    """A function of the variables. Exactly one piece applies to each of their configurations."""

    variables: frozenset[str]
    pieces: Sequence[Piece]


def split_by_context(piece: Piece, budget: int = MOST_PIECES) -> list[Piece]:
    """At most `budget` partial tables for a piece. It is split on the variable under whose states
    the most cells become vacuous, for as long as some do."""
    piece = _without_vacuous(piece)
    best = [piece]
    cells = piece.table.size
    for name, size in zip(piece.variables, piece.table.shape, strict=True):
        if size <= budget and len(piece.variables) > 2:
            parts = [_without_vacuous(piece.restricted({name: state})) for state in range(size)]
            if (total := sum(part.table.size for part in parts)) < cells:
                best, cells = parts, total
    if len(best) == 1:
        return best
    return [small for part in best for small in split_by_context(part, budget // len(best))]


def _without_vacuous(piece: Piece) -> Piece:
    for name in piece.variables:
        axis = piece.variables.index(name)
        if (piece.table == piece.table.take([0], axis)).all():
            rest = piece.variables[:axis] + piece.variables[axis + 1 :]
            piece = Piece(piece.context, rest, np.asarray(piece.table.take(0, axis)))
    return piece


@dataclass
class Arithmetic:
    """Multiplies and sums factors, and keeps count. `sizes` has each variable's number of
    states."""

    sizes: Mapping[str, int]
    multiplications: int = 0
    additions: int = 0

    @property
    def operations(self) -> Operations:
        """The counts so far."""
        return Operations(self.multiplications, self.additions)

    def product(self, factors: Iterable[PiecewiseFactor]) -> PiecewiseFactor:
        """The factors multiplied together, the smallest first, and perhaps rescaled."""
        smallest_first = sorted(factors, key=lambda factor: self.cells(factor.variables))
        return reduce(self._multiply, smallest_first)

    def cells(self, variables: Iterable[str]) -> int:
        """The size of a plain table over the variables."""
        return math.prod(self.sizes[name] for name in variables)

    def _multiply(self, first: PiecewiseFactor, second: PiecewiseFactor) -> PiecewiseFactor:
        if len(first.pieces) * len(second.pieces) > MOST_PIECES:
            first, second = sorted([first, second], key=self._share_stored)
            if len(_agreeing(first.pieces, second.pieces)) > MOST_PIECES:
                second = PiecewiseFactor(second.variables, [self.joined(second.pieces)])
        pieces = _combine(first.pieces, second.pieces, np.multiply)
        self.multiplications += sum(piece.table.size for piece in pieces)
        return PiecewiseFactor(first.variables | second.variables, _rescaled(pieces))

    def _share_stored(self, factor: PiecewiseFactor) -> float:
        return sum(piece.table.size for piece in factor.pieces) / self.cells(factor.variables)

    def sum_out(self, factor: PiecewiseFactor, name: str) -> PiecewiseFactor:
        """The factor summed over the states of one variable."""
        pieces = []
        by_state: list[list[Piece]] = [[] for _ in range(self.sizes[name])]
        for piece in factor.pieces:
            if name in piece.context:
                context = {key: state for key, state in piece.context.items() if key != name}
                by_state[piece.context[name]].append(piece._replace(context=context))
                continue
            rest = tuple(other for other in piece.variables if other != name)
            table = piece.aligned([name, *rest])
            total = np.broadcast_to(table, (self.sizes[name], *table.shape[1:])).sum(axis=0)
            self.additions += (self.sizes[name] - 1) * total.size
            pieces.append(Piece(piece.context, rest, np.asarray(total)))
        pieces += reduce(self._add, by_state)
        stored = sum(piece.table.size for piece in pieces)
        variables = factor.variables - {name}
        if len(pieces) > MOST_PIECES or (len(pieces) > 1 and stored == self.cells(variables)):
            pieces = [self.joined(pieces)]
        return PiecewiseFactor(variables, pieces)

    def _add(self, firsts: list[Piece], seconds: list[Piece]) -> list[Piece]:
        pieces = _combine(firsts, seconds, np.add)
        self.additions += sum(piece.table.size for piece in pieces)
        return pieces

    def joined(self, pieces: Sequence[Piece], variables: Sequence[str] | None = None) -> Piece:
        """The pieces as one table. This only copies."""
        if variables is None:
            variables = sorted({name for p in pieces for name in (*p.context, *p.variables)})
        table = np.empty([self.sizes[name] for name in variables], pieces[0].table.dtype)
        for piece in pieces:
            index = tuple(piece.context.get(name, slice(None)) for name in variables)
            table[index] = piece.aligned([n for n in variables if n not in piece.context])
        return Piece({}, tuple(variables), table)


def _agreeing(firsts: Sequence[Piece], seconds: Sequence[Piece]) -> list[tuple[Piece, Piece]]:
    return [
        (first, second)
        for first in firsts
        for second in seconds
        if first.agrees_with(second.context)
    ]


def _combine(firsts: Sequence[Piece], seconds: Sequence[Piece], operation: np.ufunc) -> list[Piece]:
    pieces = []
    for first, second in _agreeing(firsts, seconds):
        left, right = first.restricted(second.context), second.restricted(first.context)
        variables = tuple(dict.fromkeys(left.variables + right.variables))
        table = operation(left.aligned(variables), right.aligned(variables))
        pieces.append(Piece(left.context, variables, np.asarray(table)))
    return pieces


def _rescaled(pieces: list[Piece]) -> list[Piece]:
    """Much evidence would underflow. Shifting every exponent alike is exact, and cancels."""
    largest = max(piece.table.max() for piece in pieces)
    if not 0 < largest < _RESCALE_BELOW:
        return pieces
    shift = -int(np.frexp(largest)[1])
    return [piece._replace(table=np.asarray(np.ldexp(piece.table, shift))) for piece in pieces]
