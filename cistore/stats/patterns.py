"""Rows that are the same in all the given variables, which a regression need fit only once."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cistore.model.arrays import Floats
from cistore.stats.features import Regressor, joint

# With more patterns than this share of the rows, summing over them costs more than it saves.
_MOST_SHARE = 0.8


class Patterns:
    """Each has one of the `weights`, which are None where every row is a pattern of weight 1.
    With no variables, every row is one."""

    def __init__(self, variables: Sequence[Regressor], weights: Floats | None) -> None:
        self._of_rows, self.weights = weights, weights
        self._joint: Regressor | None = None
        most = _MOST_SHARE * len(variables[0].levels) if variables else 0
        if variables and all(len(variable.distinct) <= most for variable in variables):
            combined = joint(variables, weights)
            if len(combined.distinct) <= most:
                self._joint, self.weights = combined, combined.sizes
                self._examples = np.empty(len(combined.distinct), np.intp)
                self._examples[combined.levels] = np.arange(len(combined.levels))

    def of(self, variable: Regressor) -> Regressor:
        """A function of the variables, with a value for each pattern."""
        return variable if self._joint is None else variable.at(self._examples)

    def pick(self, values: NDArray[Any]) -> NDArray[Any]:
        """The same, of values along the last axis."""
        return values if self._joint is None else values.take(self._examples, -1)

    def sums(self, features: Floats) -> Floats:
        """Of each feature, over the rows of each pattern."""
        if self._joint is None:
            return features
        sums = [np.bincount(self._joint.levels, feature) for feature in features]
        return np.array(sums, float).reshape(len(features), len(self._examples))

    def means(self, features: Floats) -> Floats:
        """Under the rows' weights."""
        if self._joint is None:
            return features
        weighted = features if self._of_rows is None else features * self._of_rows
        return np.asarray(self.sums(weighted) / self._joint.sizes)

    def in_rows(self, values: NDArray[Any]) -> NDArray[Any]:
        """What each pattern has along the last axis, for each of its rows."""
        return values if self._joint is None else values.take(self._joint.levels, -1)
