"""Sampling weights under which the means of many small groups leave no bias.

Within a group, the weighted sum of the products of two residuals is a sum over its pairs of rows,
divided by the group's weight. Under independence that sum has mean zero. But where the weights
follow both sides, so does the divisor, and many groups add up their biases to a dependence. So each
row's weight is multiplied by its group's mean weight, which cancels the divisor.
"""

from dataclasses import replace

import numpy as np

from cistore.model.dataset import Dataset
from cistore.model.statement import Statement
from cistore.stats.sides import Residuals


def unbiased_residuals(dataset: Dataset, statement: Statement) -> Residuals:
    """The rows are worth less under such weights, so they keep their own if no bias could show."""
    residuals = Residuals(dataset, statement)
    if not residuals.has_uneven_means:
        return residuals
    rows, weights = residuals.rows, np.zeros(len(dataset))
    assert rows.weights is not None
    weights[rows.places] = rows.weights * rows.mean_weights(residuals.adjustment.group_of_rows)
    reweighted = Residuals(replace(dataset, weights=weights), statement, residuals.codes)
    reweighted.rows.is_sample = rows.is_sample
    return reweighted
