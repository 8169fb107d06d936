"""Arrays over all contexts of a CPT: each parent's axis gets one more place, for "any state".

Throughout this package, `classes` is `Cpt.row_classes`: an axis for each parent, and equal numbers
where the rows are equal.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cistore.model.arrays import Bools, Ints
from cistore.model.cpt import Contexts

# The exact methods visit every context: 13 binary parents have 1.6 million.
MOST_CONTEXTS = 2_000_000
# As an index, this is that last place.
ANY = -1


def is_small(shape: Sequence[int]) -> bool:
    """Whether parents with these numbers of states have few enough contexts to visit them all."""
    return math.prod(size + 1 for size in shape) <= MOST_CONTEXTS


def extend(values: NDArray[Any], combine: Callable[..., NDArray[Any]]) -> NDArray[Any]:
    """Add the last place to each axis, holding the combination of the others."""
    for axis in range(values.ndim):
        values = np.concatenate([values, combine(values, axis=axis, keepdims=True)], axis=axis)
    return values


def on_axis(axis: int, index: int | slice) -> tuple[int | slice, ...]:
    """An index that applies to one axis, and leaves the others whole."""
    return (*[slice(None)] * axis, index)


def unchanged_along(classes: Ints, axis: int) -> Bools:
    """For each configuration of the other parents, whether this parent changes nothing."""
    return np.asarray((classes == classes[on_axis(axis, slice(1))]).all(axis=axis))


def as_contexts(places: Ints, shape: Sequence[int]) -> Contexts:
    """Contexts from rows of state numbers, in which ANY or the last place means not fixed."""
    fixed = (places != ANY) & (places < np.array(shape, np.int64))
    strides = np.array([math.prod(shape[axis + 1 :]) for axis in range(len(shape))], np.int64)
    return Contexts(fixed @ (1 << np.arange(len(shape))), (places * fixed) @ strides)
