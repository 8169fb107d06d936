"""Taking out of features all that a conditioning set explains, by flexible regression."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from cistore.model.arrays import Floats
from cistore.stats.features import Regressor, joint, products

# The regression has at most one column for this many rows, and at most this many in all.
_ROWS_A_COLUMN = 4
_MOST_COLUMNS = 400
_MOST_CELLS = 2**26
# A spline has the rows to this power as its pieces, so that its error falls faster than the noise.
_PIECES_POWER = 0.3
_MOST_PIECES = 24
# With this many rows a column, each row's leverage is close to the mean.
_EVEN_LEVERAGE = 50
_RANK_TOLERANCE = 1e-10
_PAIR_DEGREE = 4


class Adjustment:
    """The discrete variables define strata, each with a mean of its own. The smooth ones enter by
    splines and by coarse products with the others. Arrays have a row for each feature."""

    def __init__(
        self,
        smooth: Sequence[Regressor],
        discrete: Sequence[Regressor],
        rows: int,
        weights: Floats | None,
    ) -> None:
        self._rows, self._weights = rows, weights
        self._strata = joint(discrete, weights) if discrete else Regressor(np.zeros(rows), weights)
        room = min(rows // _ROWS_A_COLUMN, _MOST_COLUMNS, _MOST_CELLS // rows)
        blocks = [np.stack([one.scores, one.scores**2, one.standard]) for one in smooth]
        by_pairs = bool(smooth) and len(self._strata.distinct) > rows // _ROWS_A_COLUMN
        if by_pairs:
            self._strata = Regressor(np.zeros(rows), weights)
            blocks += [one.indicators() for one in discrete]
        self.pieces = min(round(rows**_PIECES_POWER), _MOST_PIECES)
        # Half of the room is for the splines, and the rest for products.
        each = min(self.pieces, room // max(2 * len(smooth), 1))
        blocks += [one.spline(each) for one in smooth if each > 1]
        used = sum(map(len, blocks))
        for block in self._interactions(smooth, discrete, by_pairs):
            if used + len(block) <= room:
                blocks.append(block)
                used += len(block)
        self._blocks: list[Floats] = []
        self._gram = np.zeros((0, 0))
        self.widen(blocks)

    def _interactions(
        self, smooth: Sequence[Regressor], discrete: Sequence[Regressor], by_pairs: bool
    ) -> Iterator[Floats]:
        """The most needed first."""
        degree = max(2, round(self.pieces**0.5))
        curves = [np.vstack([one.scores, one.polynomials(degree)[1:]]) for one in smooth]
        for one, other in combinations(smooth, 2):
            yield np.stack([one.scores * other.scores, one.standard * other.standard])
        groups = [one.indicators() for one in discrete] if smooth else []
        if len(discrete) > 1 and len(self._strata.distinct) <= self.pieces and not by_pairs:
            groups = [self._strata.indicators()]
        for curve in curves:
            for group in groups:
                yield products(curve[:1], group)
        for group, other_group in combinations(groups, 2) if by_pairs else ():
            yield products(group, other_group)
        for one, curve in zip(smooth, curves, strict=True):
            for group in groups:
                yield products(np.vstack([one.standard, curve[1:]]), group)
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
        return len(self._strata.distinct) + len(self._whitening)

    def residuals(self, features: Floats) -> Floats:
        left = self._centred(np.array(features, float))
        if self._blocks:
            weighted = self._weighted(left)
            moments = np.vstack([block @ weighted.T for block in self._blocks])
            slopes = self._whitening.T @ (self._whitening @ moments)
            ends = np.cumsum([*map(len, self._blocks)])
            for block, own in zip(self._blocks, np.split(slopes, ends[:-1]), strict=True):
                left -= own.T @ block
        return left

    def leverages(self) -> Floats:
        """For a case of weight 1 in each row."""
        own = 1 / self._strata.sizes[self._strata.levels]
        if self._rows > _EVEN_LEVERAGE * len(self._whitening) or not self._blocks:
            return np.asarray(own + len(self._whitening) / self._strata.sizes.sum())
        return np.asarray(own + ((self._whitening @ np.vstack(self._blocks)) ** 2).sum(axis=0))

    def _weighted(self, features: Floats) -> Floats:
        return features if self._weights is None else features * self._weights

    def _centred(self, features: Floats) -> Floats:
        """In place."""
        strata = self._strata
        if len(strata.distinct) == 1:
            features -= self._weighted(features).sum(axis=1, keepdims=True) / strata.sizes[0]
            return features
        for feature in features:
            means = np.bincount(strata.levels, self._weighted(feature)) / strata.sizes
            feature -= means[strata.levels]
        return features
