"""A second test, for sampling weights that follow both sides within many small groups.

Within a group, the weighted sum of the products of two residuals is a sum over its pairs of rows,
divided by the group's weight. Under independence that sum has mean zero. But where the weights
follow the sides, so does the divisor, and many groups add up their biases to a dependence. If each
row's weight is multiplied by its group's mean weight, the divisor cancels, and p is right. The size
is then that of another population, in which heavy groups count for more.
"""

import math
from dataclasses import replace

import numpy as np

from cistore.model.statement import Statement
from cistore.stats.features import products
from cistore.stats.interactions import TOLERATED_SHIFT
from cistore.stats.method import Assessment
from cistore.stats.sides import Residuals


def without_bias(residuals: Residuals, statement: Statement) -> Residuals | None:
    """Those under such weights, if the bias of the groups' means could move the test."""
    rows, adjustment = residuals.rows, residuals.adjustment
    assert rows.weights is not None and residuals.sides is not None
    means = rows.mean_weights(adjustment.group_of_rows)
    relative = rows.weights / means
    relative -= np.average(relative, weights=rows.weights)
    terms = products(*(side.every[: len(side.lead) + 1] for side in residuals.sides))
    followed = abs(terms @ (rows.weights * relative)).max() / rows.weight
    bias = followed * len(adjustment.groups.distinct) / len(rows)
    if bias * math.sqrt(rows.weight) < TOLERATED_SHIFT:
        return None
    weights = np.zeros(len(rows.dataset))
    weights[rows.places] = rows.weights * means
    return Residuals(replace(rows.dataset, weights=weights), statement, residuals.codes)


def with_unbiased_p(plain: Assessment, unbiased: Assessment) -> Assessment:
    """The sizes are the `plain` ones. Their bounds and their interval cover both tests'."""
    estimate, other = plain.estimate, unbiased.estimate
    if estimate and other:
        low, high = min(estimate.low, other.low), max(estimate.high, other.high)
        estimate = estimate._replace(low=low, high=high)
    return unbiased._replace(
        how=plain.how,
        effect=plain.effect,
        effect_at_most=max(plain.effect_at_most, unbiased.effect_at_most),
        balanced_at_most=max(plain.balanced_at_most, unbiased.balanced_at_most),
        estimate=estimate,
    )
