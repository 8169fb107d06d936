"""A product of tables, summed down to some of their variables. Variables are numbers."""

import math
from collections.abc import Callable, Sequence
from functools import partial, reduce
from string import ascii_letters
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cistore.inference.order import Sizes
from cistore.model.arrays import Floats

# The variable on each axis of a table.
Scope = tuple[int, ...]
Factor = tuple[Scope, Floats]
# Takes a table for each of the scopes that it was made for, and gives one table.
Contraction = Callable[..., Floats]

# Up to this many cells, one call of einsum is faster than arranging a product of matrices.
EINSUM_CELLS = 1_500
# For matrices that take fewer multiplications, einsum is used, to spare matmul's cost for each.
_LEAST_MATMUL_PRODUCTS = 32


def in_one_call(scopes: Sequence[Scope], output: Scope) -> Contraction:
    """The contraction of tables over `scopes` to one over `output`, as a single einsum."""
    letter: dict[int, str] = {}
    for scope in scopes:
        for v in scope:
            if v not in letter:
                letter[v] = ascii_letters[len(letter)]
    inputs = ",".join(["".join([letter[v] for v in scope]) for scope in scopes])
    return partial(np.einsum, f"{inputs}->{''.join([letter[v] for v in output])}")


def of_probabilities(scopes: Sequence[Scope], output: Scope, sizes: Sizes) -> Contraction:
    """The contraction to `output`, as a product of matrices where two tables are large. Every
    variable of the output must be in one of the scopes."""
    if len(scopes) != 2 or math.prod([sizes[v] for v in {*scopes[0], *scopes[1]}]) <= EINSUM_CELLS:
        return in_one_call(scopes, output)
    first_scope, second_scope = scopes
    both = [v for v in first_scope if v in second_scope]
    batch = [v for v in both if v in output]
    inner = [v for v in both if v not in output]
    rows, columns = ([v for v in scope if v in output and v not in both] for scope in scopes)
    first = _as_matrices(first_scope, (batch, rows, inner), sizes)
    second = _as_matrices(second_scope, (batch, inner, columns), sizes)
    product_scope = [*batch, *rows, *columns]
    shape = [sizes[v] for v in product_scope]
    axes = [product_scope.index(v) for v in output]
    multiply: Contraction = np.matmul
    if not inner:
        multiply = np.multiply
    elif math.prod([sizes[v] for v in (*rows, *inner, *columns)]) < _LEAST_MATMUL_PRODUCTS:
        multiply = partial(np.einsum, "bij,bjk->bik")
    return lambda x, y: multiply(first(x), second(y)).reshape(shape).transpose(axes)


def _as_matrices(scope: Scope, groups: Sequence[Sequence[int]], sizes: Sizes) -> Contraction:
    """Gives a table one axis for each group of variables, and sums out those that are in none."""
    named = [v for group in groups for v in group]
    summed = tuple(axis for axis, v in enumerate(scope) if v not in named)
    remaining = [v for v in scope if v in named]
    axes = [remaining.index(v) for v in named]
    shape = [math.prod([sizes[v] for v in group]) for group in groups]
    return lambda table: (table.sum(summed) if summed else table).transpose(axes).reshape(shape)


def of_logarithms(
    scopes: Sequence[Scope], output: Scope, sizes: Sizes, *, maximise: bool = False
) -> Contraction:
    """The contraction of logarithms, which is slower, but nothing underflows. If `maximise`, it
    takes the greatest term in place of the sum."""
    whole = list(dict.fromkeys([*output, *(v for scope in scopes for v in scope)]))
    summed = tuple(range(len(output), len(whole)))

    def contract(*tables: Floats) -> Floats:
        pairs = zip(tables, scopes, strict=True)
        total = reduce(np.add, (aligned(table, scope, whole, sizes) for table, scope in pairs))
        return np.asarray(total.max(summed)) if maximise else log_sum(total, summed)

    return contract


def aligned(table: NDArray[Any], scope: Scope, whole: Sequence[int], sizes: Sizes) -> NDArray[Any]:
    """The table with an axis for each variable of the `whole`, of length 1 outside its scope."""
    axes = sorted(range(len(scope)), key=lambda axis: whole.index(scope[axis]))
    return np.transpose(table, axes).reshape([sizes[v] if v in scope else 1 for v in whole])


def log_sum(logarithms: Floats, axes: tuple[int, ...] | None = None) -> Floats:
    """The logarithm of a sum over the axes, from the logarithms of its terms.

    This is scipy's `logsumexp`, which is slow to import and to call on small tables. A question for
    the most probable states comes here even when nothing underflows.
    """
    largest = np.max(logarithms, axes, keepdims=True)
    largest = np.where(np.isfinite(largest), largest, 0)
    return np.asarray(log(np.exp(logarithms - largest).sum(axes)) + np.squeeze(largest, axes))


def log(table: Floats | float) -> Floats:
    """The natural logarithm, which is -inf at 0 without a warning."""
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(table))
