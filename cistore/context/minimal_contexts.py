"""The minimal contexts in which a parent changes no row of a CPT.

A context for a parent gives states to some other parents, under which it changes no row whatever
the remaining parents are. It is minimal if no variable can be left out. These are the CSIs of Butz
and Sanscartier, but unlike those of their Algorithm 1 they depend on no order of the parents.
"""

import numpy as np

from cistore.context.extended import ANY, extend, on_axis, unchanged_along
from cistore.model.arrays import Ints

# For a whole table, shared equally among its parents. Each one takes a pass over the table.
MOST_GREEDY_CONTEXTS = 1_000


def all_minimal_contexts(classes: Ints, parent: int) -> Ints:
    """A row of state numbers for each context, with ANY for the parents that it leaves free."""
    unchanged = unchanged_along(classes, parent)
    if not unchanged.any():
        return np.zeros((0, classes.ndim), np.int64)
    holds = extend(unchanged, np.all)
    minimal = holds.copy()
    for axis in range(holds.ndim):
        minimal[on_axis(axis, slice(ANY))] &= ~holds[on_axis(axis, slice(ANY, None))]
    places = np.argwhere(minimal)
    places[places == np.array(unchanged.shape, np.int64)] = ANY
    return np.insert(places, parent, ANY, axis=1)


def some_minimal_contexts(classes: Ints, parent: int) -> Ints:
    """Minimal contexts, each widened from a configuration that those before it leave out.

    A configuration that can be widened along many axes is likely to lie in a large context, so
    those go first, and so do the axes along which most can be widened.
    """
    unchanged = unchanged_along(classes, parent)
    lines = [unchanged.all(axis, keepdims=True) for axis in range(unchanged.ndim)]
    axes = sorted(range(unchanged.ndim), key=lambda axis: -lines[axis].mean())
    promise = np.array(unchanged, np.int8)
    for line in lines:
        promise += line
    contexts: list[list[int]] = []
    while len(contexts) < MOST_GREEDY_CONTEXTS // classes.ndim:
        seed = promise.argmax()
        if not promise.flat[seed]:
            break
        context: list[int | slice] = [int(k) for k in np.unravel_index(seed, unchanged.shape)]
        for axis in axes:
            wider = [*context[:axis], slice(None), *context[axis + 1 :]]
            if unchanged[tuple(wider)].all():
                context = wider
        promise[tuple(context)] = 0
        contexts.append([ANY if isinstance(place, slice) else place for place in context])
    places = np.array(contexts, np.int64).reshape(len(contexts), unchanged.ndim)
    return np.insert(places, parent, ANY, axis=1)
