"""Taking out of features all that a conditioning set explains, by flexible regression."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import combinations

import numpy as np

from cistore.model.arrays import Floats, Ints
from cistore.stats import whitening
from cistore.stats.features import Regressor, joint, products
from cistore.stats.patterns import Patterns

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
    Rows with the same values of all these variables are one `pattern`, and are fitted as one.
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
        everyone = Regressor.of(np.zeros(rows, np.int8), weights)
        self.strata = joint(discrete, weights) if discrete else everyone
        self.room = min(worth // ROWS_A_COLUMN, _MOST_COLUMNS, _MOST_VALUES // rows)
        indicators = sum(len(variable.distinct) - 1 for variable in discrete)
        are_thin = len(self.strata.distinct) > rows // ROWS_A_COLUMN
        self.is_pooled = may_pool and are_thin and (bool(smooth) or indicators <= self.room)
        self.patterns = Patterns([*smooth, self.strata] if smooth or discrete else [], weights)
        smooth, discrete = ([*map(self.patterns.of, own)] for own in (smooth, discrete))
        self.smooth, self.discrete = smooth, discrete
        self._groups = self.patterns.of(everyone if self.is_pooled else self.strata)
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
        # It takes the columns to ones that are orthonormal under the weights.
        self._whitening = np.zeros((0, 0))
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
        """Adjust for these columns too. They have a value for each pattern."""
        if blocks:
            new = self._scaled(np.vstack(blocks))
            across = np.hstack([np.zeros((len(new), 0)), *(new @ old.T for old in self._blocks)])
            floor = _RANK_TOLERANCE * self._rows
            self._whitening = whitening.extended(self._whitening, across, new @ new.T, floor)
            self._blocks.append(new)

    @property
    def parameters(self) -> int:
        """The means and the slopes that it fits."""
        return len(self._groups.distinct) + len(self._whitening)

    def residuals(self, features: Floats) -> Floats:
        """What the regression leaves of each feature."""
        means = self.patterns.means(features)
        return np.asarray(features - self.patterns.in_rows(means - self.pattern_residuals(means)))

    def pattern_residuals(self, features: Floats) -> Floats:
        """The same, of features that have a value for each pattern."""
        left = self._scaled(np.array(features, float))
        if self._blocks:
            moments = np.hstack([left @ block.T for block in self._blocks])
            slopes = moments @ self._whitening.T @ self._whitening
            for block in self._blocks:
                left -= slopes[:, : len(block)] @ block
                slopes = slopes[:, len(block) :]
        return left if self._roots is None else left / self._roots

    def leverages(self) -> Floats:
        """For a case of weight 1 in each row."""
        own = 1 / self._groups.sizes[self._groups.levels]
        if self._rows > _EVEN_LEVERAGE * len(self._whitening) or not self._blocks:
            own += len(self._whitening) / self._groups.sizes.sum()
        else:
            # Single precision is twice as fast, and a leverage needs few digits.
            basis = self._whitening.astype(np.float32) @ np.vstack(self._blocks, dtype=np.float32)
            own += np.einsum("ij,ij->j", basis, basis) / (
                1 if self._roots is None else self._roots**2
            )
        return self.patterns.in_rows(own)

    def leverages_of_clusters(self, starts: Ints) -> Floats:
        """For each run of rows, the share of a shift in just those rows that it would absorb."""
        weights = np.ones(self._rows) if self._weights is None else self._weights
        cluster = np.repeat(np.arange(len(starts)), np.diff(starts, append=self._rows))
        groups, levels = len(self._groups.distinct), self.patterns.in_rows(self._groups.levels)
        cells, cell = np.unique(cluster * groups + levels, return_inverse=True)
        by_means = np.bincount(cell, weights) ** 2 / self._groups.sizes[cells % groups]
        absorbed = np.bincount(cells // groups, by_means)
        if self._blocks:
            scale = weights if self._roots is None else weights / self.patterns.in_rows(self._roots)
            in_rows = (self.patterns.in_rows(block) * scale for block in self._blocks)
            sums = np.vstack([np.add.reduceat(block, starts, 1) for block in in_rows])
            absorbed += ((self._whitening @ sums) ** 2).sum(axis=0)
        return np.asarray(absorbed / np.add.reduceat(weights, starts))

    @cached_property
    def _roots(self) -> Floats | None:
        weights = self.patterns.weights
        return None if weights is None else np.sqrt(weights)

    def _scaled(self, features: Floats) -> Floats:
        """In place: centred in their groups, and times the roots of the patterns' weights."""
        groups, weights = self._groups, self.patterns.weights
        if len(groups.distinct) == 1:
            sums = features.sum(axis=1) if weights is None else features @ weights
            features -= (sums / groups.sizes[0])[:, None]
        else:
            for feature in features:
                sums = np.bincount(groups.levels, feature if weights is None else feature * weights)
                feature -= (sums / groups.sizes)[groups.levels]
        if self._roots is not None:
            features *= self._roots
        return features
