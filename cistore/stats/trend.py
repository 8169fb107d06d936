"""For ordered sides, the G test together with a test of trend (Mantel 1963) on midranks."""

from collections.abc import Sequence

import numpy as np

from cistore.data.counting.source import DataSource
from cistore.model.arrays import Floats
from cistore.model.dataset import Scale
from cistore.model.findings import Subgroup
from cistore.model.statement import Statement
from cistore.stats.counts import CountTest
from cistore.stats.effects import effect_and_bound
from cistore.stats.method import Assessment
from cistore.stats.strata import Stack, stacks_of, total

# Lyapunov's ratio. Above it, a few cases make the trend, and its distribution is far from normal.
_MOST_LUMPINESS = 0.35
_GENERAL = CountTest("g")


class TrendTest:
    def suits(self, source: DataSource, statement: Statement) -> bool:
        if len(statement.a) > 1 or len(statement.b) > 1:
            return False
        many = [name for name in (*statement.a, *statement.b) if len(source.states[name]) > 2]
        return bool(many) and all(source.measure(name).scale != Scale.CATEGORICAL for name in many)

    def run(self, source: DataSource, statements: Sequence[Statement]) -> list[Assessment]:
        stacks, size = stacks_of(source, statements), len(statements)
        general = _GENERAL.of_stacks(stacks, size)
        if not stacks:
            return general
        trend, variance, third, absolute_third, most = (
            total(stacks, values, size) for values in zip(*map(_moments, stacks), strict=True)
        )
        deviation = np.sqrt(np.maximum(variance, 1e-100))
        usable = (variance > 0) & (absolute_third < _MOST_LUMPINESS * deviation**3)
        z = trend / deviation
        p = 2 * _upper_tail(abs(z), np.sign(z) * third / deviation**3)
        effect, bound = effect_and_bound(z**2 - 1, 1, (most / deviation) ** 2 - 1)
        return [
            one._replace(
                method="trend",
                how=f"{one.how}, and a test of trend",
                # Each of the two tests gets half of the level.
                p=min(2 * one.p, 2 * float(p[i]), 1.0),
                effect=max(one.effect or 0, float(effect[i])),
                effect_at_most=max(one.effect_at_most or 0, float(bound[i])),
            )
            if usable[i] and one.p is not None
            else one
            for i, one in enumerate(general)
        ]

    def strongest(self, source: DataSource, statement: Statement) -> Subgroup | None:
        return _GENERAL.strongest(source, statement)


def _moments(stack: Stack) -> tuple[Floats, ...]:
    """Each stratum's sum of products of centred midranks, its second and third cumulants under
    permutation, its absolute third moment, and the most that the sum could be."""
    n = np.maximum(stack.cases, 1)
    margins = (stack.rows, stack.columns)
    scores = [(margin.cumsum(axis=0) - margin / 2) / n - 0.5 for margin in margins]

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
