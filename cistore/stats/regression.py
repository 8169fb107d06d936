"""How well some variables predict another, additively, from the correlations of their features."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cistore.model.arrays import Floats
from cistore.model.dataset import Dataset, Scale
from cistore.stats.features import Regressor, values_of
from cistore.stats.logistic import logistic_gain

# The matrix of their correlations then takes 128 MB, and the features themselves 256 MB.
_MOST_FEATURES, _MOST_FEATURE_VALUES = 4_000, 2**25
_MOST_FEATURES_EACH = 24
# A curve has the rows to this power as its pieces.
_PIECES_POWER = 0.25
# Beyond this kurtosis a few values would decide every fit, so their ranks are used.
_HEAVIEST_TAILS = 25
# It keeps the correlations of features that repeat each other invertible.
_RIDGE = 1e-6


class Fit(NamedTuple):
    """The gain in log-likelihood for each case, and the parameters that it takes."""

    gain: float
    parameters: int


class Regression:
    """The variables are numbered by their place in `names`, and no value may be missing."""

    def __init__(self, dataset: Dataset, names: Sequence[str], most_rows: int) -> None:
        each = max(2, min(_MOST_FEATURES_EACH, _MOST_FEATURES // len(names)))
        rows = min(most_rows, _MOST_FEATURE_VALUES // (len(names) * min(each, 10)))
        if len(dataset) > rows:
            dataset = dataset.take(
                np.sort(np.random.default_rng(0).permutation(len(dataset))[:rows])
            )
        weights = dataset.case_weights
        self.cases = float(len(dataset) if weights is None else weights.sum())
        shares = (np.ones(len(dataset)) if weights is None else weights) / max(self.cases, 1e-300)
        pieces = min(round(self.cases**_PIECES_POWER), each)
        blocks = [_orthonormal(_features(dataset, name, pieces)[:each], shares) for name in names]
        ends = np.cumsum([*map(len, blocks)]).tolist()
        self._curved = [list(range(end - len(b), end)) for b, end in zip(blocks, ends, strict=True)]
        self._straight = [
            columns if dataset.measure(name).scale == Scale.CATEGORICAL else columns[:1]
            for name, columns in zip(names, self._curved, strict=True)
        ]
        self._features = features = np.vstack(blocks)
        self._shares, self._codes = shares, [dataset.codes[name] for name in names]
        self._correlations = features @ features.T
        self._correlations[np.diag_indices(len(features))] += _RIDGE

    def associations(self) -> Floats:
        """For each pair, by how many standard errors it is more alike than chance would make it."""
        owners = np.zeros((len(self._curved), len(self._correlations)), np.float32)
        for owner, columns in zip(owners, self._curved, strict=True):
            owner[columns] = 1
        statistic = self.cases * (
            owners @ np.square(self._correlations, dtype=np.float32) @ owners.T
        )
        df = np.maximum(np.outer(owners.sum(axis=1), owners.sum(axis=1)), 1)
        return np.asarray((statistic - df) / np.sqrt(2 * df), float)

    def fits(self, child: int, parents: Sequence[int]) -> list[Fit]:
        """With straight lines, and with curves. Indicators are treated as if they were normal, as
        in the degenerate Gaussian score of Andrews, Ramsey and Cooper (2019)."""
        own = self._straight[child]
        fits: list[Fit] = []
        for features in (self._straight, self._curved):
            columns = [column for parent in parents for column in features[parent]]
            if fits and len(columns) * len(own) == fits[0].parameters:
                break
            chosen = np.array(columns + own, np.intp)
            factor = np.linalg.cholesky(self._correlations[chosen[:, None], chosen])
            gain = -sum(map(math.log, factor.diagonal()[len(columns) :].tolist()))
            fits.append(Fit(gain, len(columns) * len(own)))
        return fits

    def logistic_fit(self, child: int, parents: Sequence[int], curved: bool) -> Fit:
        """For a child with few states. It is far slower, but is a true likelihood of the states."""
        features = self._curved if curved else self._straight
        columns = [column for parent in parents for column in features[parent]]
        standard = self._features[columns] / np.sqrt(np.maximum(self._shares, 1e-300))
        codes = self._codes[child]
        gain = logistic_gain(standard, codes, self._shares * self.cases) / self.cases
        return Fit(gain, len(columns) * len(self._curved[child]))


def _features(dataset: Dataset, name: str, pieces: int) -> Floats:
    """The first alone is the variable as a number, unless it is categorical."""
    scale = dataset.measure(name).scale
    variable = Regressor(values_of(dataset, name), dataset.case_weights)
    if scale == Scale.CATEGORICAL:
        return variable.indicators(_MOST_FEATURES_EACH)
    if scale == Scale.ORDINAL:
        return np.vstack([variable.scores, variable.indicators(_MOST_FEATURES_EACH)])
    is_tame = np.square(np.square(variable.standard)).mean() < _HEAVIEST_TAILS
    return np.vstack(
        [variable.standard if is_tame else variable.scores, variable.spline(pieces)[1:]]
    )


def _orthonormal(features: Floats, shares: Floats) -> Floats:
    """Each feature less what the earlier ones explain, scaled so products sum to correlations."""
    kept: list[Floats] = []
    for feature in (features - (features @ shares)[:, None]) * np.sqrt(shares):
        size = feature @ feature
        for earlier in kept:
            feature -= (feature @ earlier) * earlier
        if feature @ feature > max(_RIDGE * size, 1e-20):
            kept.append(feature / math.sqrt(feature @ feature))
    return np.array(kept).reshape(len(kept), len(shares))
