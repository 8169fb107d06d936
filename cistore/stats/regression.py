"""How well some variables predict another, additively, from the correlations of their features."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cistore.model.arrays import Floats, Ints
from cistore.model.dataset import Dataset, Scale
from cistore.stats.blocks import MOST_FEATURES_EACH, blocks_of, has_many_states
from cistore.stats.features import Regressor, values_of

# The matrix of their correlations then takes 128 MB, and the features themselves 256 MB.
_MOST_FEATURES, _MOST_FEATURE_VALUES = 4_000, 2**25
# A curve has the rows to this power as its pieces.
_PIECES_POWER = 0.25
# It keeps the correlations of features that repeat each other invertible.
RIDGE = 1e-6


class Fits(NamedTuple):
    """For each of some families, the gain in log-likelihood for each case, and its parameters."""

    gains: Floats
    parameters: Ints


class _Layout(NamedTuple):
    """Each variable's `columns` among the features. In `padded` they are filled up to one width
    with a column that is correlated with nothing. Its `df` are as many, unless they were picked
    from among more."""

    columns: list[list[int]]
    padded: Ints
    widths: Ints
    df: Ints


class Regression:
    """The variables are numbered by their place in `names`, and no value may be missing.

    A fit has straight lines, or is `curved`. Indicators are treated as if they were normal, as in
    the degenerate Gaussian score of Andrews, Ramsey and Cooper (2019).
    """

    def __init__(self, dataset: Dataset, names: Sequence[str], most_rows: int) -> None:
        each = max(2, min(MOST_FEATURES_EACH, _MOST_FEATURES // len(names)))
        rows = min(most_rows, _MOST_FEATURE_VALUES // (len(names) * min(each, 10)))
        if len(dataset) > rows:
            dataset = dataset.take(
                np.sort(np.random.default_rng(0).permutation(len(dataset))[:rows])
            )
        weights = dataset.case_weights
        self.cases = float(len(dataset) if weights is None else weights.sum())
        shares = (np.ones(len(dataset)) if weights is None else weights) / max(self.cases, 1e-300)
        pieces = min(round(self.cases**_PIECES_POWER), each)
        variables = [Regressor.of(values_of(dataset, name), weights) for name in names]
        scales = [dataset.measure(name).scale for name in names]
        blocks = blocks_of(variables, scales, shares, pieces, each)
        self.variables, self.scales = variables, scales
        ends = np.cumsum([*map(len, blocks)]).tolist()
        curved = [list(range(end - len(b), end)) for b, end in zip(blocks, ends, strict=True)]
        straight = [
            columns if scale == Scale.CATEGORICAL else columns[:1]
            for scale, columns in zip(scales, curved, strict=True)
        ]
        least_df = [
            (len(own.distinct) - 1) * has_many_states(len(own.distinct), scale)
            for own, scale in zip(variables, scales, strict=True)
        ]
        self._layouts = [_layout(columns, ends[-1], least_df) for columns in (straight, curved)]
        self.features = features = np.vstack([*blocks, np.zeros(len(dataset))])
        self.shares, self._codes = shares, [dataset.codes[name] for name in names]
        self.correlations = (features * shares) @ features.T
        self.correlations[np.diag_indices(len(features))] = 1 + RIDGE

    def associations(self) -> Floats:
        """For each pair, by how many standard errors it is more alike than chance would make it."""
        curved = self._layouts[True].columns
        owners = np.zeros((len(curved), len(self.correlations)), np.float32)
        for owner, columns in zip(owners, curved, strict=True):
            owner[columns] = 1
        statistic = self.cases * (
            owners @ np.square(self.correlations, dtype=np.float32) @ owners.T
        )
        df = np.maximum(np.outer(self._layouts[True].df, self._layouts[True].df), 1)
        return np.asarray((statistic - df) / np.sqrt(2 * df), float)

    def columns(self, parents: Sequence[int], curved: bool) -> list[int]:
        """Their places among the `features` and in the `correlations`."""
        columns = self._layouts[curved].columns
        return [column for parent in parents for column in columns[parent]]

    def parameters(self, child: int, parents: Sequence[int], curved: bool) -> int:
        """Of one family."""
        return int(self._layouts[curved].df[list(parents)].sum() * self._layouts[False].df[child])

    def fits(self, child: int, parents: list[int], changes: Ints, curved: bool) -> Fits:
        """With each of the `changes` added or dropped, and last of the family itself. The changes
        are in order, and include the parents. One inverse of their correlations gives all."""
        layout, own = self._layouts[curved], self._layouts[False].columns[child]
        columns, widths = self.columns(parents, curved), layout.widths[changes]
        width = int(widths.max(initial=1))
        blocks, dropped = layout.padded[changes, :width], changes.searchsorted(parents)
        rows = self.correlations[columns]
        inverse = np.linalg.inv(rows[:, columns])
        slopes = inverse @ rows[:, own]
        # For each variable: its covariances with the child's and its own, given the parents.
        of_child = self.correlations[own] - slopes.T @ rows
        left, across, beside = of_child[:, own], of_child.T[blocks], rows.T[blocks]
        within = np.eye(width) * (1 + RIDGE) - beside @ inverse @ beside.swapaxes(1, 2)
        start = 0
        for place, size in zip(dropped.tolist(), widths[dropped].tolist(), strict=True):
            across[place, :size] = slopes[start : start + size]
            within[place, :size, :size] = -inverse[start : start + size, start : start + size]
            start += size
        explained = across / within if width == 1 else np.linalg.solve(within, across)
        lefts = np.concatenate([left - across.swapaxes(1, 2) @ explained, left[None]])
        gains = -(np.log(abs(lefts[:, 0, 0])) if len(own) == 1 else np.linalg.slogdet(lefts)[1]) / 2
        df = layout.df[changes]
        df[dropped] *= -1
        added = np.append(df, 0) * self._layouts[False].df[child]
        return Fits(gains, self.parameters(child, parents, curved) + added)

    @cached_property
    def _of_numbers(self) -> Floats:
        firsts = self._layouts[False].padded[:, 0]
        correlations = self.correlations[np.ix_(firsts, firsts)]
        np.fill_diagonal(correlations, 1 + RIDGE)
        return np.asarray(correlations)

    def line_gains(self, child: int, parents: list[int]) -> Floats:
        """The gains of `fits`, four times as fast, where each variable is one number. Every
        variable is a change, and the child's own place has the gain of the family itself."""
        rows = self._of_numbers.take(parents, 0)
        inverse = np.linalg.inv(rows.take(parents, 1))
        slopes = inverse @ rows
        across = self._of_numbers[child] - rows[:, child] @ slopes
        within = 1 + RIDGE - np.einsum("ij,ij->j", rows, slopes)
        across[parents], within[parents] = slopes[:, child], -inverse.diagonal()
        left, across[child] = across[child], 0
        return np.asarray(np.log(abs(left - across * across / within)) / -2)

    def fit(self, child: int, parents: list[int], curved: bool) -> tuple[float, int]:
        """The gain and the parameters of one family."""
        columns, own = self.columns(parents, curved), self._layouts[False].columns[child]
        chosen = np.array(columns + own, np.intp)
        factor = np.linalg.cholesky(self.correlations[chosen[:, None], chosen])
        gain = -float(np.log(factor.diagonal()[len(columns) :]).sum())
        return gain, self.parameters(child, parents, curved)

    def within_strata(self, child: int, groups: Sequence[int]) -> tuple[Floats, Ints]:
        """For each variable, a chi-square statistic and its degrees of freedom: whether its mean
        differs by the child's state, in any stratum of the `groups`. So effects cannot cancel."""
        cell, states = self.strata([*groups, child]), int(self._codes[child].max()) + 1
        cells = np.arange((cell.max() // states + 1) * states)
        weights = (cells[:, None] == cell) * self.shares.astype(np.float32)
        sums = (weights @ self._lines.T).reshape(-1, states, len(self._lines))
        shares = weights.sum(axis=1).reshape(-1, states, 1)
        of_cells = (sums**2 / np.maximum(shares, 1e-30)).sum(axis=(0, 1))
        of_strata = (sums.sum(axis=1) ** 2 / np.maximum(shares.sum(axis=1), 1e-30)).sum(axis=0)
        widths = self._layouts[False].widths
        owners = np.repeat(np.arange(len(widths)), widths)
        df = np.count_nonzero(shares) - np.count_nonzero(shares.sum(axis=1))
        statistics = self.cases * np.bincount(owners, of_cells - of_strata, len(widths))
        return np.asarray(statistics, float), df * self._layouts[False].df

    def strata(self, groups: Sequence[int]) -> Ints:
        """For each row, a number for its combination of their states."""
        codes = [self._codes[group] for group in groups]
        return np.asarray(np.ravel_multi_index(codes, [int(own.max()) + 1 for own in codes]))

    @cached_property
    def _lines(self) -> Floats:
        # Single precision is enough for a hint.
        return self.features[self.columns(range(len(self._codes)), False)].astype(np.float32)


def _layout(columns: list[list[int]], blank: int, least_df: list[int]) -> _Layout:
    widths = np.array([*map(len, columns)])
    padded = np.array([own + [blank] * (max(widths.max(), 1) - len(own)) for own in columns])
    return _Layout(columns, padded, widths, np.maximum(widths, least_df))
