"""How well some variables predict another, additively, from the correlations of their features."""

import math
from collections.abc import Sequence
from functools import cached_property
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from cistore.model.arrays import Floats, Ints
from cistore.model.dataset import Dataset, Scale
from cistore.stats.blocks import MOST_FEATURES_EACH, blocks_of, has_many_states
from cistore.stats.discriminant import discriminant_gain
from cistore.stats.features import Regressor, values_of
from cistore.stats.logistic import Logistic
from cistore.stats.patterns import Patterns
from cistore.stats.two_parts import TwoParts, may_have_two_parts

# The matrix of their correlations then takes 128 MB, and the features themselves 256 MB.
_MOST_FEATURES, _MOST_FEATURE_VALUES = 4_000, 2**25
# A curve has the rows to this power as its pieces.
_PIECES_POWER = 0.25
# It keeps the correlations of features that repeat each other invertible.
_RIDGE = 1e-6
# With fewer in a stratum, its variance could be near 0 by chance.
_CASES_A_TERM = 5
# The residuals' histogram reaches three standard deviations each way, and its ends are open.
BINS, _BIN_WIDTH = 24, 0.25
_NORMAL_SHARES = np.diff(
    [0, *(NormalDist().cdf((edge - BINS / 2) * _BIN_WIDTH) for edge in range(1, BINS)), 1]
)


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
        self._variables, self._scales = variables, scales
        self.commonest_shares = [variable.commonest_share for variable in variables]
        self.may_have_two_parts = [*map(may_have_two_parts, variables)]
        ends = np.cumsum([*map(len, blocks)]).tolist()
        curved = [list(range(end - len(b), end)) for b, end in zip(blocks, ends, strict=True)]
        straight = [
            columns if scale == Scale.CATEGORICAL else columns[:1]
            for scale, columns in zip(scales, curved, strict=True)
        ]
        least_df = [
            (len(own.distinct) - 1) * has_many_states(own, scale)
            for own, scale in zip(variables, scales, strict=True)
        ]
        self._layouts = [_layout(columns, ends[-1], least_df) for columns in (straight, curved)]
        self._features = features = np.vstack([*blocks, np.zeros(len(dataset))])
        self._shares, self._codes = shares, [dataset.codes[name] for name in names]
        self._correlations = (features * shares) @ features.T
        self._correlations[np.diag_indices(len(features))] = 1 + _RIDGE

    def associations(self) -> Floats:
        """For each pair, by how many standard errors it is more alike than chance would make it."""
        curved = self._layouts[True].columns
        owners = np.zeros((len(curved), len(self._correlations)), np.float32)
        for owner, columns in zip(owners, curved, strict=True):
            owner[columns] = 1
        statistic = self.cases * (
            owners @ np.square(self._correlations, dtype=np.float32) @ owners.T
        )
        df = np.maximum(np.outer(self._layouts[True].df, self._layouts[True].df), 1)
        return np.asarray((statistic - df) / np.sqrt(2 * df), float)

    def _columns(self, parents: Sequence[int], curved: bool) -> list[int]:
        columns = self._layouts[curved].columns
        return [column for parent in parents for column in columns[parent]]

    def _parameters(self, child: int, parents: Sequence[int], curved: bool) -> int:
        return int(self._layouts[curved].df[list(parents)].sum() * self._layouts[False].df[child])

    def fits(self, child: int, parents: list[int], changes: Ints, curved: bool) -> Fits:
        """With each of the `changes` added or dropped, and last of the family itself. The changes
        are in order, and include the parents. One inverse of their correlations gives all."""
        layout, own = self._layouts[curved], self._layouts[False].columns[child]
        columns, widths = self._columns(parents, curved), layout.widths[changes]
        width = int(widths.max(initial=1))
        blocks, dropped = layout.padded[changes, :width], changes.searchsorted(parents)
        rows = self._correlations[columns]
        inverse = np.linalg.inv(rows[:, columns])
        slopes = inverse @ rows[:, own]
        # For each variable: its covariances with the child's and its own, given the parents.
        of_child = self._correlations[own] - slopes.T @ rows
        left, across, beside = of_child[:, own], of_child.T[blocks], rows.T[blocks]
        within = np.eye(width) * (1 + _RIDGE) - beside @ inverse @ beside.swapaxes(1, 2)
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
        return Fits(
            gains,
            self._parameters(child, parents, curved)
            + np.append(df, 0) * self._layouts[False].df[child],
        )

    @cached_property
    def _of_numbers(self) -> Floats:
        firsts = self._layouts[False].padded[:, 0]
        correlations = self._correlations[np.ix_(firsts, firsts)]
        np.fill_diagonal(correlations, 1 + _RIDGE)
        return np.asarray(correlations)

    def line_gains(self, child: int, parents: list[int]) -> Floats:
        """The gains of `fits`, four times as fast, where each variable is one number. Every
        variable is a change, and the child's own place has the gain of the family itself."""
        rows = self._of_numbers.take(parents, 0)
        inverse = np.linalg.inv(rows.take(parents, 1))
        slopes = inverse @ rows
        across = self._of_numbers[child] - rows[:, child] @ slopes
        within = 1 + _RIDGE - np.einsum("ij,ij->j", rows, slopes)
        across[parents], within[parents] = slopes[:, child], -inverse.diagonal()
        left, across[child] = across[child], 0
        return np.asarray(np.log(abs(left - across * across / within)) / -2)

    def fit(self, child: int, parents: list[int], curved: bool) -> tuple[float, int]:
        """The gain and the parameters of one family."""
        columns, own = self._columns(parents, curved), self._layouts[False].columns[child]
        chosen = np.array(columns + own, np.intp)
        factor = np.linalg.cholesky(self._correlations[chosen[:, None], chosen])
        gain = -float(np.log(factor.diagonal()[len(columns) :]).sum())
        return gain, self._parameters(child, parents, curved)

    def _fitted(self, child: int, parents: Sequence[int], curved: bool) -> tuple[Floats, float]:
        """What least squares expects of a number in each row, and the share that this explains."""
        columns, own = self._columns(parents, curved), self._layouts[False].columns[child][0]
        rows = self._correlations[columns]
        slopes = np.linalg.solve(rows[:, columns], rows[:, own])
        return slopes @ self._features[columns], float(slopes @ rows[:, own])

    def excess_over_normal(self, child: int, parents: Sequence[int], curved: bool) -> float:
        """What each case gains if the residuals' histogram takes the place of a normal density."""
        fitted, explained = self._fitted(child, parents, curved)
        spread = math.sqrt(max(1 - explained, _RIDGE))
        residuals = self._features[self._layouts[False].columns[child][0]] - fitted
        places = (residuals / (spread * _BIN_WIDTH) + BINS / 2).clip(0, BINS - 1).astype(np.intp)
        shares = np.bincount(places, self._shares, BINS)
        return float(shares @ np.log(np.maximum(shares, 1e-300) / _NORMAL_SHARES))

    def fit_by_state(self, child: int, numbers: list[int], groups: list[int]) -> tuple[float, int]:
        """As `fit`, with a line in the `numbers` and a variance for each combination of the states
        of the `groups`: Lauritzen and Wermuth's conditional Gaussian. Each needs enough cases."""
        strata = self._strata(groups)
        lines = self._features[self._columns([*numbers, child], False)]
        terms = np.vstack([np.ones(len(strata)), lines])
        gain, parameters = 0.0, -2
        for stratum in np.flatnonzero(np.bincount(strata, self._shares)):
            rows = np.flatnonzero(strata == stratum)
            own, shares = terms.take(rows, axis=1), self._shares[rows]
            if len(rows) < _CASES_A_TERM * len(terms) or not np.ptp(own[-1]):
                return -math.inf, 0
            moments = (own * shares) @ own.T / shares.sum() + _RIDGE * np.eye(len(terms))
            gain -= shares.sum() * math.log(np.linalg.cholesky(moments)[-1, -1])
            parameters += len(terms)
        return gain, parameters

    def logistic_bic(self, child: int, parents: Sequence[int], cases: float, price: float) -> float:
        """The gain in so many `cases`, less the `price` of each parameter, by lines or by curves.
        It is for a child with few states. It is far slower, but is a true likelihood of them."""
        lines = self._columns(parents, False)
        curves = [column for column in self._columns(parents, True) if column not in lines]
        of_lines = price * self._parameters(child, parents, False)
        of_curves = price * self._parameters(child, parents, True) - of_lines
        patterns = Patterns([self._variables[v] for v in (*parents, child)], self._shares * cases)
        assert patterns.weights is not None
        own = self._variables[child]
        scores = own.scores_of_levels if self._scales[child] == Scale.ORDINAL else None
        fit = Logistic(patterns.pick(own.levels), patterns.weights, scores)
        fit.widen(patterns.pick(self._features[lines]))
        straight = fit.gain
        # Least squares tells in a fraction of the time whether the curves have any chance.
        by_lines, by_curves = (self.fit(child, [*parents], curved)[0] for curved in (False, True))
        if cases * (by_curves - by_lines) > of_curves / 2:
            fit.widen(patterns.pick(self._features[curves]), of_curves)
        return max(straight, fit.gain - of_curves) - of_lines

    def discriminant_bic(
        self, child: int, parents: Sequence[int], cases: float, price: float
    ) -> float:
        """As `logistic_bic`, for a category of many states."""
        states = self._variables[child].levels
        bics: list[float] = []
        for curved in (False, True):
            columns = self._columns(parents, curved)
            moments = self._correlations[np.ix_(columns, columns)]
            cost = price * self._parameters(child, parents, curved)
            # Least squares tells in a fraction of the time whether the curves have any chance.
            if curved and cases * self.fit(child, [*parents], True)[0] - cost < bics[0]:
                break
            gain = discriminant_gain(states, self._features[columns], moments, self._shares)
            bics.append(cases * gain - cost)
        return max(bics)

    def two_part_bic(self, child: int, parents: Sequence[int], cases: float, price: float) -> float:
        """As `logistic_bic`, for a number that piles up at one end. Both of its parts follow the
        fit of least squares, so the second costs just one more slope."""
        parts, bics = TwoParts(self._variables[child], self._shares * cases), []
        for curved in (False, True):
            fitted, explained = self._fitted(child, parents, curved)
            gain = parts.gain(fitted / math.sqrt(max(explained, _RIDGE)))
            bics.append(gain - price * (self._parameters(child, parents, curved) + 1))
        return max(bics)

    def within_strata(self, child: int, groups: Sequence[int]) -> tuple[Floats, Ints]:
        """For each variable, a chi-square statistic and its degrees of freedom: whether its mean
        differs by the child's state, in any stratum of the `groups`. So effects cannot cancel."""
        cell, states = self._strata([*groups, child]), int(self._codes[child].max()) + 1
        cells = np.arange((cell.max() // states + 1) * states)
        weights = (cells[:, None] == cell) * self._shares.astype(np.float32)
        sums = (weights @ self._lines.T).reshape(-1, states, len(self._lines))
        shares = weights.sum(axis=1).reshape(-1, states, 1)
        of_cells = (sums**2 / np.maximum(shares, 1e-30)).sum(axis=(0, 1))
        of_strata = (sums.sum(axis=1) ** 2 / np.maximum(shares.sum(axis=1), 1e-30)).sum(axis=0)
        widths = self._layouts[False].widths
        owners = np.repeat(np.arange(len(widths)), widths)
        df = np.count_nonzero(shares) - np.count_nonzero(shares.sum(axis=1))
        statistics = self.cases * np.bincount(owners, of_cells - of_strata, len(widths))
        return np.asarray(statistics, float), df * self._layouts[False].df

    def _strata(self, groups: Sequence[int]) -> Ints:
        codes = [self._codes[group] for group in groups]
        return np.asarray(np.ravel_multi_index(codes, [int(own.max()) + 1 for own in codes]))

    @cached_property
    def _lines(self) -> Floats:
        # Single precision is enough for a hint.
        return self._features[self._columns(range(len(self._codes)), False)].astype(np.float32)


def _layout(columns: list[list[int]], blank: int, least_df: list[int]) -> _Layout:
    widths = np.array([*map(len, columns)])
    padded = np.array([own + [blank] * (max(widths.max(), 1) - len(own)) for own in columns])
    return _Layout(columns, padded, widths, np.maximum(widths, least_df))
