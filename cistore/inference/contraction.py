"""A product of tables, summed down to some of their variables. Variables are numbers."""

import math
from collections.abc import Callable, Sequence
from functools import partial, reduce
from string import ascii_letters

import numpy as np

from cistore.inference.order import Sizes
from cistore.model.arrays import Floats

Scope = tuple[int, ...]
Factor = tuple[Scope, Floats]
Contraction = Callable[..., Floats]

# Up to this many cells, one call of einsum is faster than arranging a product of matrices.
SMALL = 1_500
_SMALL_MATRICES = 32


def in_one_call(scopes: Sequence[Scope], result: Scope) -> Contraction:
    letter: dict[int, str] = {}
    for scope in scopes:
        for v in scope:
            if v not in letter:
                letter[v] = ascii_letters[len(letter)]
    inputs = ",".join(["".join([letter[v] for v in scope]) for scope in scopes])
    return partial(np.einsum, f"{inputs}->{''.join([letter[v] for v in result])}")


def of_probabilities(scopes: Sequence[Scope], result: Scope, sizes: Sizes) -> Contraction:
    """Every variable of the result must be in one of the scopes."""
    if len(scopes) != 2 or math.prod([sizes[v] for v in {*scopes[0], *scopes[1]}]) <= SMALL:
        return in_one_call(scopes, result)
    one, other = scopes
    both = [v for v in one if v in other]
    batch, inner = [v for v in both if v in result], [v for v in both if v not in result]
    left, right = ([v for v in scope if v in result and v not in both] for scope in scopes)
    first = _as_matrices(one, (batch, left, inner), sizes)
    second = _as_matrices(other, (batch, inner, right), sizes)
    made = [*batch, *left, *right]
    shape, axes = [sizes[v] for v in made], [made.index(v) for v in result]
    multiply: Contraction = np.matmul
    if not inner:
        multiply = np.multiply
    elif math.prod([sizes[v] for v in (*left, *inner, *right)]) < _SMALL_MATRICES:
        multiply = partial(np.einsum, "bij,bjk->bik")
    return lambda x, y: multiply(first(x), second(y)).reshape(shape).transpose(axes)


def _as_matrices(scope: Scope, groups: Sequence[Sequence[int]], sizes: Sizes) -> Contraction:
    named = [v for group in groups for v in group]
    alone = tuple(axis for axis, v in enumerate(scope) if v not in named)
    left = [v for v in scope if v in named]
    axes = [left.index(v) for v in named]
    shape = [math.prod([sizes[v] for v in group]) for group in groups]
    return lambda table: (table.sum(alone) if alone else table).transpose(axes).reshape(shape)


def of_logarithms(
    scopes: Sequence[Scope], result: Scope, sizes: Sizes, *, maximise: bool = False
) -> Contraction:
    """Slower, but nothing underflows."""
    whole = list(dict.fromkeys([*result, *(v for scope in scopes for v in scope)]))
    summed = tuple(range(len(result), len(whole)))

    def aligned(scope: Scope, table: Floats) -> Floats:
        axes = sorted(range(len(scope)), key=lambda axis: whole.index(scope[axis]))
        return np.transpose(table, axes).reshape([sizes[v] if v in scope else 1 for v in whole])

    def contract(*tables: Floats) -> Floats:
        total = reduce(np.add, map(aligned, scopes, tables))
        return np.asarray(total.max(summed)) if maximise else log_sum(total, summed)

    return contract


def log_sum(logarithms: Floats, axes: tuple[int, ...] | None = None) -> Floats:
    largest = np.max(logarithms, axes, keepdims=True)
    largest = np.where(np.isfinite(largest), largest, 0)
    return np.asarray(log(np.exp(logarithms - largest).sum(axes)) + np.squeeze(largest, axes))


def log(table: Floats | float) -> Floats:
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(table))
