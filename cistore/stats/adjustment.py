"""Taking out of features all that a conditioning set explains, by flexible regression."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from cistore.model.arrays import Floats, Ints
from cistore.stats.features import Regressor, joint, products

# The regression has at most one column for this many rows, and at most this many in all.
ROWS_A_COLUMN = 4
_MOST_COLUMNS = 400
# The columns then take 512 MB.
_MOST_VALUES = 2**26
# A spline has the rows to this power as its pieces, so that its error falls faster than the noise.
_PIECES_POWER = 0.3
_MOST_PIECES = 24
# With this many rows a column, each row's leverage is close to the mean.
_EVEN_LEVERAGE = 50
_RANK_TOLERANCE = 1e-10
# Of each of two curves, so many polynomials are multiplied by the other's.
_PAIR_DEGREE = 4


class Adjustment:
    """The smooth variables enter by splines, and by coarse products with the others. The discrete
    ones define strata, each with a mean of its own. If it `may_pool` them and they are too thin
    for that, it `is_pooled`: they enter by their indicators and the products of pairs.

    The curves are as fine as the `worth` of the rows allows. Arrays have a row for each feature.
    """

    def __init__(
        self,
        smooth: Sequence[Regressor],
        discrete: Sequence[Regressor],
        rows: int,
        weights: Floats | None,
        *,
        worth: int,
        may_pool: bool = True,
    ) -> None:
        self._rows, self._weights = rows, weights
        everyone = Regressor(np.zeros(rows, np.int8), weights)
        self.strata = joint(discrete, weights) if discrete else everyone
        self.room = min(worth // ROWS_A_COLUMN, _MOST_COLUMNS, _MOST_VALUES // rows)
        indicators = sum(len(variable.distinct) - 1 for variable in discrete)
        are_thin = len(self.strata.distinct) > rows // ROWS_A_COLUMN
        self.is_pooled = may_pool and are_thin and (bool(smooth) or indicators <= self.room)
        self._groups = everyone if self.is_pooled else self.strata
        blocks = [z.indicators() for z in discrete] if self.is_pooled else []
        if self.room >= 3 * len(smooth):
            blocks += [np.stack([z.scores, z.scores**2, z.standard]) for z in smooth]
        else:
            blocks += [z.lead[None] for z in smooth]
        self.pieces = min(round(worth**_PIECES_POWER), _MOST_PIECES)
        # Half of the room is for the splines, and the rest for products.
        each = min(self.pieces, self.room // max(2 * len(smooth), 1))
        blocks += [z.spline(each) for z in smooth if each > 1]
        used = sum(map(len, blocks))
        for block in self._interactions(smooth, discrete):
            if used + len(block) <= self.room:
                blocks.append(block)
                used += len(block)
        self._blocks: list[Floats] = []
        self._gram = np.zeros((0, 0))
        self.widen(blocks)

    def _interactions(
        self, smooth: Sequence[Regressor], discrete: Sequence[Regressor]
    ) -> Iterator[Floats]:
        """The most needed first."""
        degree = max(2, round(self.pieces**0.5))
        curves = [np.vstack([z.scores, z.polynomials(degree)[1:]]) for z in smooth]
        for first, second in combinations(smooth, 2):
            yield np.stack([first.scores * second.scores, first.standard * second.standard])
        groups = [z.indicators() for z in discrete] if smooth or self.is_pooled else []
        if groups and 1 < len(self._groups.distinct) <= self.pieces:
            groups = [self._groups.indicators()]
        for curve in curves:
            for group in groups:
                yield products(curve[:1], group)
        for group, other_group in combinations(groups, 2) if self.is_pooled else ():
            yield products(group, other_group)
        for z, curve in zip(smooth, curves, strict=True):
            for group in groups:
                yield products(np.vstack([z.standard, curve[1:]]), group)
        for curve, other_curve in combinations(curves, 2):
            yield products(curve[:_PAIR_DEGREE], other_curve[:_PAIR_DEGREE])[1:]

    def widen(self, blocks: Sequence[Floats]) -> None:
        """Adjust for these columns too."""
        if blocks:
            new = self._centred(np.vstack(blocks))
            weighted = self._weighted(new)
            across = np.hstack([np.zeros((len(new), 0)), *(weighted @ b.T for b in self._blocks)])
            self._gram = np.block([[self._gram, across.T], [across, weighted @ new.T]])
            self._blocks.append(new)
        norms = np.sqrt(np.maximum(self._gram.diagonal(), _RANK_TOLERANCE * self._rows))
        values, vectors = np.linalg.eigh(self._gram / np.outer(norms, norms))
        kept = values > _RANK_TOLERANCE * 100
        # It takes the columns to ones that are orthonormal under the weights.
        self._whitening = (vectors[:, kept] / np.sqrt(values[kept]) / norms[:, None]).T

    @property
    def parameters(self) -> int:
        """The means and the slopes that it fits."""
        return len(self._groups.distinct) + len(self._whitening)

    def residuals(self, features: Floats) -> Floats:
        """What the regression leaves of each feature."""
        left = self._centred(np.array(features, float))
        if self._blocks:
            weighted = self._weighted(left)
            moments = np.hstack([weighted @ block.T for block in self._blocks]).T
            slopes = self._whitening.T @ (self._whitening @ moments)
            for block in self._blocks:
                left -= slopes[: len(block)].T @ block
                slopes = slopes[len(block) :]
        return left

    def leverages(self) -> Floats:
        """For a case of weight 1 in each row."""
        own = 1 / self._groups.sizes[self._groups.levels]
        if self._rows > _EVEN_LEVERAGE * len(self._whitening) or not self._blocks:
            return np.asarray(own + len(self._whitening) / self._groups.sizes.sum())
        return np.asarray(own + ((self._whitening @ np.vstack(self._blocks)) ** 2).sum(axis=0))

    def leverages_of_clusters(self, starts: Ints) -> Floats:
        """For each run of rows, the share of a shift in just those rows that it would absorb."""
        weights = np.ones(self._rows) if self._weights is None else self._weights
        cluster = np.repeat(np.arange(len(starts)), np.diff(starts, append=self._rows))
        groups = len(self._groups.distinct)
        cells, cell = np.unique(cluster * groups + self._groups.levels, return_inverse=True)
        by_means = np.bincount(cell, weights) ** 2 / self._groups.sizes[cells % groups]
        absorbed = np.bincount(cells // groups, by_means)
        if self._blocks:
            sums = np.vstack([np.add.reduceat(self._weighted(b), starts, 1) for b in self._blocks])
            absorbed += ((self._whitening @ sums) ** 2).sum(axis=0)
        return np.asarray(absorbed / np.add.reduceat(weights, starts))

    def _weighted(self, features: Floats) -> Floats:
        return features if self._weights is None else features * self._weights

    def _centred(self, features: Floats) -> Floats:
        """In place."""
        strata = self._groups
        if len(strata.distinct) == 1:
            features -= self._weighted(features).sum(axis=1, keepdims=True) / strata.sizes[0]
            return features
        for feature in features:
            means = np.bincount(strata.levels, self._weighted(feature)) / strata.sizes
            feature -= means[strata.levels]
        return features
