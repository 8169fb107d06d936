"""The G test, together with a test of a dependence that runs the same way in every stratum.

G spreads its power over every cell. The other test sums the products of a few scores over the
strata, and compares that with its variance under permutation (Landis, Heyman and Koch 1978). An
ordinal side is scored by its midranks, and any other by indicators of its states. So it is Mantel's
test of trend for two ordinal sides, Kruskal and Wallis's for one, and otherwise that of Cochran,
Mantel and Haenszel.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cistore.data.counting.source import DataSource
from cistore.model.arrays import Floats, Ints
from cistore.model.dataset import Scale
from cistore.model.findings import Subgroup
from cistore.model.statement import Statement
from cistore.stats.counts import CountTest, with_sizes
from cistore.stats.effects import on_chi_square_scale, shown_effects
from cistore.stats.method import Assessment, either
from cistore.stats.strata import Stack, stacks_of, state_totals, total

# Lyapunov's ratio. Above it, a few cases make a sum, and its distribution is far from normal. A
# single sum may have more, as its skewness is allowed for.
_MOST_LUMPINESS_OF_ONE, _MOST_LUMPINESS_OF_SEVERAL = 0.35, 0.25
# The variances of the sums take the fourth power of this in each stratum.
_MOST_INDICATORS = 12
_GENERAL = CountTest("g")


def is_ordered(source: DataSource, side: Sequence[str]) -> bool:
    """Whether the side is one variable with three or more states that have an order."""
    has_order = source.measure(side[0]).scale != Scale.CATEGORICAL
    return has_order and len(side) == 1 and len(source.states[side[0]]) > 2


@dataclass(frozen=True)
class PooledTest:
    """`how` describes the second test, which ranks ordered sides only if it `uses_order`."""

    name: str
    how: str
    uses_order: bool

    def run(
        self, source: DataSource, statements: Sequence[Statement], with_estimates: bool
    ) -> list[Assessment]:
        """As in Method."""
        stacks, size = stacks_of(source, statements), len(statements)
        general = _GENERAL.of_stacks(stacks, size)
        totals = state_totals(stacks, size)
        pooled = self._of_single_sums(stacks, size)
        for owner, statement in enumerate(statements):
            first, second = (
                self._indicated(source, side, own[owner])
                for side, own in zip((statement.a, statement.b), totals, strict=True)
            )
            if first is not None or second is not None:
                own = [
                    s.take(mine) for s in stacks if (mine := (s.owners == owner) & (s.df > 0)).any()
                ]
                pooled[owner] = self._of_several_sums(own, first, second)
        both = [
            either(first._replace(method=self.name), second._replace(rows=first.rows))
            for first, second in zip(general, pooled, strict=True)
        ]
        return with_sizes(source, statements, stacks, both) if with_estimates else both

    def strongest(self, source: DataSource, statement: Statement) -> Subgroup | None:
        """As in Method."""
        return _GENERAL.strongest(source, statement)

    def _indicated(self, source: DataSource, side: Sequence[str], totals: Floats) -> Ints | None:
        """The states that get an indicator, or None if the side is ranked. Two states are both."""
        occurring = np.count_nonzero(totals)
        if occurring <= 2 or (self.uses_order and is_ordered(source, side)):
            return None
        return np.argsort(-totals, kind="stable")[1:occurring][:_MOST_INDICATORS]

    def _of_single_sums(self, stacks: Sequence[Stack], size: int) -> list[Assessment]:
        """For every statement at once, as if both of its sides were ranked."""
        untested = Assessment(self.name, self.how, 0)
        if not stacks:
            return [untested] * size
        trend, variance, third, absolute_third, most = (
            total(stacks, values, size) for values in zip(*map(_moments, stacks), strict=True)
        )
        deviation = np.sqrt(np.maximum(variance, 1e-100))
        usable = (variance > 0) & (absolute_third < _MOST_LUMPINESS_OF_ONE * deviation**3)
        z = trend / deviation
        p = np.minimum(2 * _upper_tail(abs(z), np.sign(z) * third / deviation**3), 1)
        effects, bounds = shown_effects(z**2 - 1, 1, (most / deviation) ** 2 - 1)
        statistics = on_chi_square_scale(z**2, 1, p).tolist()
        columns = zip(statistics, p.tolist(), effects, bounds, usable.tolist(), strict=True)
        return [
            Assessment(self.name, self.how, 0, statistic, 1, own_p, effect, bound)
            if is_usable
            else untested
            for statistic, own_p, effect, bound, is_usable in columns
        ]

    def _of_several_sums(
        self, stacks: Sequence[Stack], first: Ints | None, second: Ints | None
    ) -> Assessment:
        """Of one statement's strata. `first` and `second` are as `_indicated` gives them."""
        from scipy.special import chdtrc

        untested = Assessment(self.name, self.how, 0)
        if not stacks:
            return untested
        sums, covariance, absolute_third = (
            np.sum(parts, axis=0)
            for parts in zip(*(_sums(stack, first, second) for stack in stacks), strict=True)
        )
        variances = covariance.diagonal()
        kept = absolute_third < _MOST_LUMPINESS_OF_SEVERAL * variances.clip(0) ** 1.5
        values, vectors = np.linalg.eigh(covariance[kept][:, kept])
        spanned = values > 1e-9 * values.max(initial=0)
        if not (df := int(spanned.sum())):
            return untested
        statistic = float(((sums[kept] @ vectors[:, spanned]) ** 2 / values[spanned]).sum())
        dimensions = min(1 if states is None else len(states) for states in (first, second))
        room = dimensions * sum(float((stack.cases - 1).sum()) for stack in stacks) - df
        (effect,), (bound,) = shown_effects([statistic - df], [df], [room])
        p = float(chdtrc(df, statistic))
        return Assessment(self.name, self.how, 0, statistic, df, p, effect, bound)


def _midranks(margin: Floats) -> Floats:
    """Each state's, as a share of its stratum, less their mean."""
    return np.asarray(
        (margin.cumsum(axis=0) - margin / 2) / np.maximum(margin.sum(axis=0), 1) - 0.5
    )


def _scores(margin: Floats, states: Ints, indicated: Ints | None) -> Floats:
    """With axes for scores, states and strata, and a mean of 0 in each stratum."""
    if indicated is None:
        return _midranks(margin)[None]
    indicators = indicated[:, None, None] == states
    means = (indicators * margin).sum(axis=1, keepdims=True) / margin.sum(axis=0)
    return np.asarray(indicators - means)


def _sums(stack: Stack, first: Ints | None, second: Ints | None) -> tuple[Floats, Floats, Floats]:
    """Over all strata: the sum of each product of scores, the covariance of those sums under
    permutation, and their absolute third moments."""
    a = _scores(stack.rows, stack.row_states, first)
    b = _scores(stack.columns, stack.column_states, second)
    free, size = stack.cases - 1, len(a) * len(b)
    sums = np.tensordot(a, np.einsum("ijs,bjs->bis", stack.counts, b), ((1, 2), (1, 2)))
    of_rows = np.einsum("ais,cis->acs", a * stack.rows, a) / free
    of_columns = np.einsum("bjs,djs->bds", b * stack.columns, b)
    covariance = np.tensordot(of_rows, of_columns, (2, 2)).transpose(0, 2, 1, 3)
    cubes_of_rows = (abs(a) ** 3 * stack.rows).sum(axis=1) * stack.cases / free**2
    cubes = cubes_of_rows @ (abs(b) ** 3 * stack.columns).sum(axis=1).T
    return sums.ravel(), covariance.reshape(size, size), cubes.ravel()


def _moments(stack: Stack) -> tuple[Floats, ...]:
    """Each stratum's sum of products of centred midranks, its second and third cumulants under
    permutation, its absolute third moment, and the most that the sum could be."""
    n = np.maximum(stack.cases, 1)
    scores = [_midranks(stack.rows), _midranks(stack.columns)]

    def product_of_sums(a: Floats, b: Floats) -> Floats:
        return np.asarray((a * stack.rows).sum(axis=0) * (b * stack.columns).sum(axis=0))

    squares = product_of_sums(*(score**2 for score in scores))
    cubes = [score**3 for score in scores]
    return (
        np.einsum("is,ijs,js->s", scores[0], stack.counts, scores[1]),
        squares / np.maximum(n - 1, 1),
        product_of_sums(*cubes) * n / np.maximum((n - 1) * (n - 2), 1),
        product_of_sums(*map(abs, cubes)) * n / np.maximum(n - 1, 1) ** 2,
        np.sqrt(squares),
    )


def _upper_tail(z: Floats, skewness: Floats) -> Floats:
    """From the gamma distribution with that skewness, or the normal where that has more."""
    from scipy.special import gammaincc, ndtr

    shape = 4 / np.maximum(skewness, 1e-3) ** 2
    skewed = gammaincc(shape, shape + z * np.sqrt(shape))
    return np.asarray(np.where(skewness > 1e-3, skewed, ndtr(-z)))
