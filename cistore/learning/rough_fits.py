"""Quick models of a variable given its parents, from which missing cells are drawn.

Numbers enter by their values. A draw that knew only their bins would be a measurement with an
error, which leaves a variable's neighbours dependent, and so brings false arcs and directions.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from cistore.model.arrays import Floats, Ints
from cistore.model.dataset import Dataset, Scale
from cistore.stats.blocks import MOST_FEATURES_EACH
from cistore.stats.features import Regressor, orthonormal, values_of

# Given the levels of the parents and then of the child: the log of how much likelier those parents
# make the child's level.
Fit = Callable[[Sequence[Ints]], Floats]

# So many ranges of a number lose next to nothing of it.
_MOST_LEVELS = 1_000
_PIECES = 4
# A thinner table would mostly give each cell back its last draw.
_ROWS_A_CELL = 10
_PRIOR_CASES = 1.0
# It keeps features that repeat each other invertible, and leaves a determined variable some play.
_RIDGE = 1e-3


class Variable(NamedTuple):
    """Each row has one of its `levels`. The other arrays have a row for each level: the features
    that are predicted of it `as_child`, and those by which it predicts `as_parent`."""

    levels: Ints
    is_number: bool
    log_shares: Floats
    as_child: Floats
    as_parent: Floats


def variable_of(dataset: Dataset, name: str) -> Variable:
    """No value may be missing."""
    scale, variable = dataset.measure(name).scale, Regressor.of(values_of(dataset, name), None)
    if scale == Scale.CONTINUOUS and len(variable.distinct) > _MOST_LEVELS:
        ranges = variable.bins(_MOST_LEVELS)
        means = np.bincount(ranges, variable.standard)[ranges] / np.bincount(ranges)[ranges]
        variable = Regressor.of(means, None)
    shares, each = variable.sizes / variable.sizes.sum(), variable.by_level()
    if scale == Scale.CATEGORICAL:
        as_child = as_parent = each.indicators(MOST_FEATURES_EACH)
    else:
        as_child = each.lead[None]
        as_parent = np.vstack([each.lead, each.standard, each.spline(_PIECES)])
    features = (orthonormal(own - own @ shares[:, None], shares).T for own in (as_child, as_parent))
    return Variable(variable.levels, scale == Scale.CONTINUOUS, np.log(shares), *features)


def fit_of(family: Sequence[Variable], rows: Ints, weights: Floats) -> Fit:
    """Of the last variable given the others, in those rows: a table if that is well filled, and
    else an additive regression."""
    cells = math.prod(len(variable.log_shares) for variable in family)
    is_table = cells * _ROWS_A_CELL <= len(rows) and not any(own.is_number for own in family)
    levels = [variable.levels.take(rows) for variable in family]
    return (_table if is_table else _regression)(family, levels, weights)


def _table(family: Sequence[Variable], levels: Sequence[Ints], weights: Floats) -> Fit:
    shape = [len(variable.log_shares) for variable in family]
    counts = np.bincount(np.ravel_multi_index(levels, shape), weights, math.prod(shape))
    smoothed = counts.reshape(shape) + _PRIOR_CASES / shape[-1]
    ratios = np.log(smoothed / smoothed.sum(axis=-1, keepdims=True)) - family[-1].log_shares
    return lambda own: ratios[tuple(own)]


def _regression(family: Sequence[Variable], levels: Sequence[Ints], weights: Floats) -> Fit:
    """The child's features are taken for normal, as in `stats.regression`."""
    *parents, child = family
    blocks = [*(parent.as_parent for parent in parents), child.as_child]
    taken = [block.take(own, 0) for block, own in zip(blocks, levels, strict=True)]
    terms = np.hstack([np.ones((len(weights), 1)), *taken])
    moments = (terms.T * weights) @ terms / max(weights.sum(), 1e-300)
    factor = np.linalg.cholesky(moments + _RIDGE * np.eye(len(moments)))
    # The last rows of the factor's inverse turn all the terms into standardised residuals.
    mixture = np.linalg.inv(factor)[len(factor) - child.as_child.shape[1] :].T
    mean, *slopes = np.split(mixture, np.cumsum([1, *(own.shape[1] for own in blocks[:-1])]))
    parts = [block @ slope for block, slope in zip(blocks, slopes, strict=True)]
    alone = np.square(child.as_child).sum(axis=1)

    def ratios(asked: Sequence[Ints]) -> Floats:
        left = mean + sum(part.take(own, 0) for part, own in zip(parts, asked, strict=True))
        return np.asarray((alone.take(asked[-1]) - np.vecdot(left, left)) / 2)

    return ratios
