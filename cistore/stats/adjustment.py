"""Taking out of features all that a conditioning set explains, by flexible regression."""

from collections.abc import Sequence
from functools import cached_property
from itertools import combinations, islice

import numpy as np

from cistore.model.arrays import Floats, Ints
from cistore.stats.features import Regressor, joint
from cistore.stats.patterns import Patterns

# The regression has room for a column in so many rows, or in fewer if the rows show a need for it.
ROWS_A_COLUMN, _ROWS_A_NEEDED_COLUMN = 4, 2
_MOST_COLUMNS = 400
# The columns then take 512 MB.
_MOST_VALUES = 2**26
# A spline has the rows to this power as its pieces, so that its error falls faster than the noise.
_PIECES_POWER = 0.3
_MOST_PIECES = 24
_RANK_TOLERANCE = 1e-10
# A mixture of columns adds nothing if the others leave less than the first share of it.
_LEAST_SHARE, _SMALL_SHARE = 1e-12, 1e-3
_FEW_FEATURES = 3
# The gap between two numbers that are so correlated is too fine for their curves, and gets its own.
_ALIKE = 0.9
# Columns come a few at a time, so the basis keeps room for so many more.
_SPARE_COLUMNS = 120
# The time of eigenvectors grows with the cube of this.
_COLUMNS_AT_ONCE = 48


class Adjustment:
    """The smooth variables enter by splines, and by the product of each pair. The discrete ones
    define `strata`, each with a mean of its own. If it `may_pool` them and they are too thin for
    that, it `is_pooled`: they enter by their indicators. It can then be widened by other terms.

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
        self.room_in_need = min(worth // _ROWS_A_NEEDED_COLUMN, _MOST_COLUMNS, _MOST_VALUES // rows)
        self.room = min(worth // ROWS_A_COLUMN, self.room_in_need)
        # Means are far quicker than indicators, so a variable of many states keeps its means.
        largest = max(discrete, key=lambda z: len(z.distinct), default=everyone)
        by_means = largest if len(largest.distinct) > _COLUMNS_AT_ONCE else everyone
        by_indicators = [z for z in discrete if z is not by_means]
        indicators = sum(len(z.distinct) - 1 for z in by_indicators)
        are_thin = len(self.strata.distinct) > rows // ROWS_A_COLUMN
        self.is_pooled = may_pool and are_thin and (bool(smooth) or indicators <= self.room)
        self.patterns = Patterns([*smooth, self.strata] if smooth or discrete else [], weights)
        smooth, discrete = ([*map(self.patterns.of, own)] for own in (smooth, discrete))
        self.smooth, self.discrete = smooth, discrete
        self.groups = self.patterns.of(by_means if self.is_pooled else self.strata)
        blocks = [self.patterns.of(z).indicators() for z in by_indicators if self.is_pooled]
        if self.room >= 3 * len(smooth):
            blocks += [np.stack([z.scores, z.scores**2, z.standard]) for z in smooth]
        else:
            blocks += [z.lead[None] for z in smooth]
        self.pieces = min(round(worth**_PIECES_POWER), _MOST_PIECES)
        # Half of the room is for the splines, and the rest for products.
        each = min(self.pieces, self.room // max(2 * len(smooth), 1))
        blocks += [z.spline(each) for z in smooth if each > 1]
        pairs = max(self.room - sum(map(len, blocks)), 0) // 2
        for first, second in islice(combinations(smooth, 2), pairs):
            blocks.append(
                np.array([first.scores * second.scores, first.standard * second.standard])
            )
            correlation = np.average(blocks[-1][1], weights=self.patterns.weights)
            if abs(correlation) > _ALIKE and sum(map(len, blocks)) + each < self.room_in_need:
                gap = (second.standard - correlation * first.standard).round(9)
                blocks.append(Regressor.of(gap, self.patterns.weights).spline(each))
        # Its first `columns` rows are orthonormal, and scaled as by `_scaled`.
        self._kept, self.columns = np.empty((0, len(self.groups.levels))), 0
        self.widen(blocks)

    @property
    def _basis(self) -> Floats:
        return self._kept[: self.columns]

    def widen(self, blocks: Sequence[Floats]) -> None:
        """Adjust for these columns too. They have a value for each pattern."""
        if not blocks:
            return
        new = self._scaled(np.concatenate(blocks, dtype=float))
        if self.columns + len(new) > len(self._kept):
            room = self.columns + len(new) + _SPARE_COLUMNS
            old, self._kept = self._basis, np.empty((room, new.shape[1]))
            self._kept[: self.columns] = old
        for start in range(0, len(new), _COLUMNS_AT_ONCE):
            self._add_to_basis(new[start : start + _COLUMNS_AT_ONCE])

    def _add_to_basis(self, new: Floats) -> None:
        small = self._add_mixtures(new, _RANK_TOLERANCE * self._rows, _LEAST_SHARE)
        # Scaling has magnified their rounding, so they go through once more.
        if len(small):
            self._add_mixtures(small, 1.0, _SMALL_SHARE)

    def _add_mixtures(self, new: Floats, least_square: float, least_share: float) -> Floats:
        """Add those of which the basis leaves much. Returns the others, if it leaves any."""
        norms = np.sqrt(np.maximum(np.vecdot(new, new), least_square))
        self._take_out_basis(new)
        # Cholesky's factor is quicker, but can take a mixture of other columns for a new one.
        shares, vectors = np.linalg.eigh(new @ new.T / norms / norms[:, None])
        mixtures = (vectors / np.sqrt(np.maximum(shares, least_share))).T / norms
        is_large = shares > _SMALL_SHARE
        columns = self.columns + np.count_nonzero(is_large)
        np.matmul(mixtures[is_large], new, out=self._kept[self.columns : columns])
        self.columns = int(columns)
        return np.asarray(mixtures[(shares > least_share) & ~is_large] @ new)

    @property
    def parameters(self) -> int:
        """The means and the slopes that it fits."""
        return len(self.groups.distinct) + self.columns

    @property
    def group_of_rows(self) -> Ints:
        """Each group has a mean of its own."""
        return self.patterns.in_rows(self.groups.levels)

    def residuals(self, features: Floats) -> Floats:
        """What the regression leaves of each feature."""
        means = self.patterns.means(features)
        if means is features:
            return self.pattern_residuals(features)
        return np.asarray(features - self.patterns.in_rows(means - self.pattern_residuals(means)))

    def pattern_residuals(self, features: Floats) -> Floats:
        """The same, of features that have a value for each pattern."""
        left = self._scaled(np.array(features, float))
        self._take_out_basis(left)
        if self._roots is not None:
            left /= self._roots
        return left

    def _take_out_basis(self, scaled: Floats) -> None:
        basis = self._basis
        # BLAS copies a matrix before it multiplies it by another, which so few rows do not repay.
        for part in scaled if len(scaled) <= _FEW_FEATURES else [scaled]:
            part -= part @ basis.T @ basis

    def leverages(self) -> Floats:
        """For a case of weight 1 in each row."""
        of_slopes = np.einsum("ij,ij->j", self._basis, self._basis)
        if self._roots is not None:
            of_slopes /= self._roots**2
        return self.patterns.in_rows(of_slopes + 1 / self.groups.sizes.take(self.groups.levels))

    def leverages_of_clusters(self, starts: Ints) -> Floats:
        """For each run of rows, the share of a shift in just those rows that it would absorb."""
        weights = np.ones(self._rows) if self._weights is None else self._weights
        cluster = np.repeat(np.arange(len(starts)), np.diff(starts, append=self._rows))
        groups, levels = len(self.groups.distinct), self.group_of_rows
        cells, cell = np.unique(cluster * groups + levels, return_inverse=True)
        by_means = np.bincount(cell, weights) ** 2 / self.groups.sizes[cells % groups]
        absorbed = np.bincount(cells // groups, by_means)
        scale = weights if self._roots is None else weights / self.patterns.in_rows(self._roots)
        sums = np.add.reduceat(self.patterns.in_rows(self._basis) * scale, starts, 1)
        absorbed += (sums**2).sum(axis=0)
        return np.asarray(absorbed / np.add.reduceat(weights, starts))

    @cached_property
    def _roots(self) -> Floats | None:
        weights = self.patterns.weights
        return None if weights is None else np.sqrt(weights)

    def _scaled(self, features: Floats) -> Floats:
        """In place: centred in their groups, and times the roots of the patterns' weights."""
        groups, weights = self.groups, self.patterns.weights
        if len(groups.distinct) == 1:
            sums = features.sum(axis=1) if weights is None else features @ weights
            features -= (sums / groups.sizes[0])[:, None]
        else:
            for feature in features:
                sums = np.bincount(groups.levels, feature if weights is None else feature * weights)
                feature -= (sums / groups.sizes).take(groups.levels)
        if self._roots is not None:
            features *= self._roots
        return features
