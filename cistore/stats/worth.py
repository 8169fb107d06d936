"""What rows are worth as evidence, where they are clusters or a series.

Under independence, the variance of a sum of products of two features is that of independent rows,
times 1 plus the sum over all pairs of rows of the product of the features' correlations between
those rows, divided by the rows. That factor is Moulton's (1986) for clusters, and Bartlett's (1935)
for a series. It is 1 if either feature is unrelated from row to row.
"""

from typing import NamedTuple

import numpy as np

from cistore.model.arrays import Floats, Ints
from cistore.model.dataset import Units
from cistore.stats.adjustment import Adjustment

# Fewer clusters than this, of more rows than this, say more as series than as clusters.
_FEW_LONG_SERIES = 20
# Of each side, so many features are examined. The first are those that show a shift.
_MOST_FEATURES = 8
# Pyper and Peterman (1998): later lags add noise, and nothing else.
_SHARE_OF_LAGS = 0.25
_LARGEST_CORRELATION = 0.999
# Pairing is not credited with more than this.
_LEAST_RATIO = 0.02


class Spread(NamedTuple):
    """The variance of a sum, or its ratio to that of independent rows, and its degrees of
    freedom."""

    variance: float
    df: float


def is_series(units: Units) -> bool:
    """Whether the order of the rows decides their worth, and not their clusters."""
    if not units.design.is_series or units.design.cluster is None:
        return units.design.is_series
    clusters = int(units.clusters.max()) + 1
    return clusters < _FEW_LONG_SERIES <= len(units.clusters) / clusters


def is_between(features: Floats, starts: Ints) -> bool:
    """Whether one of these centred features differs more between the clusters than within them."""
    sizes = np.diff(starts, append=features.shape[1])
    between = (np.add.reduceat(features, starts, axis=1) ** 2 / sizes).sum(axis=1)
    return len(starts) > 1 and bool((2 * between > (features**2).sum(axis=1)).any())


def starts_of(clusters: Ints) -> Ints:
    """Where each cluster begins, in rows that are in their order."""
    return np.flatnonzero(np.diff(clusters, prepend=-1))


class Independent:
    """Rows that are each a unit. A sum with these `weights` has a variance with these `spreads`.
    A residual keeps the `spare` share of its variance, and the regression took the rest."""

    def __init__(self, weights: Floats, spreads: Floats, adjustment: Adjustment) -> None:
        self.weights, self.spreads = weights, spreads
        self.spare = 1 - np.minimum(adjustment.leverages() * spreads / weights, 0.999)
        free = float(weights @ self.spare)
        # The variance of a sum of products, if the residuals' spread is the same in every row.
        self.even = float(spreads @ self.spare) * (weights.sum() / free) ** 2
        self.free_cases = float(weights.sum()) ** 2 / self.even

    def inflation(self, a: Floats, b: Floats) -> Spread:
        """For the sums of the products of two sides' orthonormal features, the largest ratio."""
        return Spread(1.0, self.free_cases - 1)

    def observed_inflation(self, terms: Floats) -> float:
        """The mean ratio that the sums of these terms show by themselves."""
        return 1.0

    def spread_of(self, influence: Floats, cause: Floats, noise: Floats) -> Spread:
        """Of an estimate whose error is the weighted sum of the rows' `influence`. That is about
        the product of the standardised `cause` and `noise`."""
        own_leverage = cause**2 * self.spreads / self.weights / self.weights.sum()
        squares = (influence / np.maximum(1 - own_leverage, 0.1)) ** 2 / self.spare
        variance = float(squares @ self.spreads)
        noisiness = float(squares**2 @ (self.spreads**2 / self._cases_of_rows))
        return Spread(variance, min(_satterthwaite(variance, noisiness), self.free_cases - 1))

    @property
    def _cases_of_rows(self) -> Floats:
        return np.asarray(self.weights**2 / self.spreads)


class Clusters(Independent):
    """Runs of rows that may be alike in any way, and are independent of other runs."""

    def __init__(
        self, weights: Floats, spreads: Floats, adjustment: Adjustment, starts: Ints
    ) -> None:
        super().__init__(weights, spreads, adjustment)
        self._starts, self._sizes = starts, np.add.reduceat(weights, starts)
        self._own_pairs = np.add.reduceat(spreads, starts)
        self._leverages = adjustment.leverages_of_clusters(starts)
        self._free_share = 1 - float(self._leverages.mean())
        if self._free_share * len(starts) < 0.5:
            # The clusters themselves are given, so only the differences within them are left.
            self._free_share, self._leverages = 1.0, np.zeros(len(starts))

    def inflation(self, a: Floats, b: Floats) -> Spread:
        """As in Independent. Clusters that are much larger than others cost degrees of freedom."""
        pairs = self._sizes**2 - self._own_pairs
        alike = np.outer(*(self._correlations(side, float(pairs.sum())) for side in (a, b))).max()
        variances = self._own_pairs + alike * pairs / (self._free_share if alike > 0 else 1)
        variances = np.maximum(variances, _LEAST_RATIO * self._own_pairs)
        ratio = float(variances.sum() / self._own_pairs.sum())
        return Spread(ratio, self._df(variances))

    def _correlations(self, features: Floats, pairs: float) -> Floats:
        """The least and the largest between two rows of one cluster, in any mixture of the
        features. It is negative for a treatment that is balanced within each, as in pairs."""
        sums = np.add.reduceat(features * self.weights, self._starts, axis=1)
        between = sums @ sums.T - (features * self.spreads) @ features.T
        return np.asarray((np.linalg.eigvalsh(between)[[0, -1]] / max(pairs, 1e-9)).clip(-1, 1))

    def _df(self, variances: Floats) -> float:
        equal_clusters = float(variances.sum() ** 2 / (variances @ variances))
        return equal_clusters * self._free_share - 1

    def observed_inflation(self, terms: Floats) -> float:
        """As in Independent: the spread of the clusters' sums, against that of the rows."""
        centred = terms - (terms @ self.weights / self.weights.sum())[:, None]
        sums = np.add.reduceat(centred * self.weights, self._starts, axis=1)
        of_rows = float((centred**2).sum(axis=0) @ self.spreads)
        clusters = len(self._starts)
        return float((sums**2).sum()) * clusters / max(clusters - 1, 1) / max(of_rows, 1e-300)

    def spread_of(self, influence: Floats, cause: Floats, noise: Floats) -> Spread:
        """As in Independent, with a cluster in place of a row. It is near the jackknife's."""
        sums = np.add.reduceat(influence * self.weights, self._starts)
        own_leverage = np.add.reduceat(cause**2 * self.weights, self._starts) / self.weights.sum()
        pairs = float((self._sizes**2 - self._own_pairs).sum())
        between = max(float(self._correlations(cause[None], pairs)[-1]), 0)
        spare = np.maximum(1 - between * self._leverages, 0.1)
        squares = (sums / np.maximum(1 - own_leverage, 0.1)) ** 2 / spare
        variance = float(squares.sum())
        df = min(_satterthwaite(variance, float(squares @ squares)), len(sums) * spare.mean() - 1)
        return Spread(variance, df)


class Series(Independent):
    """Runs of rows that follow each other. Rows of different runs are independent."""

    def __init__(
        self, weights: Floats, spreads: Floats, adjustment: Adjustment, starts: Ints
    ) -> None:
        super().__init__(weights, spreads, adjustment)
        self._starts, self._slopes = starts, adjustment.parameters - 1

    def inflation(self, a: Floats, b: Floats) -> Spread:
        """As in Independent. Sample autocorrelations fade too fast where the rows are worth few,
        so it is at least that of two first-order autoregressions."""
        rows = a.shape[1]
        first, second = (self._autocorrelations(side[:_MOST_FEATURES]) for side in (a, b))
        ratio = 1 + 2 * max(float((first @ second.T).max()), 0)
        if first.shape[1]:
            # Marriott and Pope (1954) give the bias, and each slope of the regression adds to it.
            shrinkage = (4 + self._slopes) / rows
            unbiased = [side[:, 0] * (1 + shrinkage) + 1 / rows for side in (first, second)]
            carried = min(float(np.outer(*unbiased).max()), _LARGEST_CORRELATION)
            ratio = max(ratio, (1 + carried) / (1 - carried) if carried > 0 else 1)
        ratio = min(ratio, rows)
        return Spread(ratio, (self.free_cases + 1) / ratio - 2)

    def _autocorrelations(self, features: Floats) -> Floats:
        """Each feature's, from the first lag."""
        from scipy.fft import irfft, next_fast_len, rfft

        runs = np.split(features, self._starts[1:], axis=1)
        longest = max(run.shape[1] for run in runs)
        lags = min(int(_SHARE_OF_LAGS * features.shape[1]), longest - 1)
        length = next_fast_len(longest + lags, real=True)
        covariances = irfft(sum(abs(rfft(run, length)) ** 2 for run in runs), length)
        return np.asarray(covariances[:, 1 : lags + 1] / np.maximum(covariances[:, :1], 1e-300))

    def spread_of(self, influence: Floats, cause: Floats, noise: Floats) -> Spread:
        """As in Independent, times Bartlett's factor."""
        plain, slow = (
            super().spread_of(influence, cause, noise),
            self.inflation(cause[None], noise[None]),
        )
        return Spread(plain.variance * slow.variance, min(plain.df, slow.df))


def _satterthwaite(variance: float, sum_of_squares: float) -> float:
    """The degrees of freedom of a variance that is a sum of squares, from the squares of those.
    For normal terms it is their number, and it falls where a few terms make most of the sum."""
    return 3 * variance**2 / max(sum_of_squares, 1e-300)


def pair_inflations(features: Floats, units: Units) -> Floats:
    """For each pair of these features, roughly the factor by which independent rows would overstate
    the evidence that they are related. A series is taken for a first-order autoregression."""
    order = np.lexsort([units.places, units.clusters])
    centred = features[:, order] - features.mean(axis=1, keepdims=True)
    squares = np.maximum((centred**2).sum(axis=1), 1e-300)
    if is_series(units):
        lagged = (centred[:, 1:] * centred[:, :-1]).sum(axis=1) / squares
        carried = np.outer(lagged, lagged).clip(0, _LARGEST_CORRELATION)
        return np.asarray((1 + carried) / (1 - carried))
    starts = starts_of(units.clusters[order])
    sizes = np.diff(starts, append=len(order))
    company = max(float(sizes @ (sizes - 1)) / len(order), 1e-9)
    of_sums = (np.add.reduceat(centred, starts, axis=1) ** 2).sum(axis=1) / squares
    alike = ((of_sums - 1) / company).clip(0, 1)
    return np.asarray(1 + company * np.outer(alike, alike))
