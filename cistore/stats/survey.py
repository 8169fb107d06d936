"""For sampling weights: Pearson's test with the second-order correction of Rao and Scott (1984).

Rows are taken to be sampled independently. Clusters and sampling strata are not known.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cistore.data.counting.memory import Counts
from cistore.data.counting.source import DataSource
from cistore.model.arrays import Floats
from cistore.model.dataset import WeightKind
from cistore.model.findings import Subgroup
from cistore.model.statement import Statement
from cistore.stats.counts import CountTest
from cistore.stats.effects import effect_and_bound
from cistore.stats.method import Assessment
from cistore.stats.strata import Stack, stacks_of, total

_HOW = "Rao and Scott's chi-square test, for sampling weights"
_LEAST_EXPECTED = 5
_UNWEIGHTED = CountTest("g")


class SurveyTest:
    def suits(self, source: DataSource, statement: Statement) -> bool:
        return source.weight_kind == WeightKind.SAMPLING

    def run(self, source: DataSource, statements: Sequence[Statement]) -> list[Assessment]:
        from scipy.special import chdtrc

        dataset, size = source.sample(), len(statements)
        weights = dataset.case_weights
        assert weights is not None
        ones, stacks, squares = (
            stacks_of(Counts(replace(dataset, weights=w, weight_kind=WeightKind.COUNT)), statements)
            for w in ((weights > 0).astype(float), weights, weights**2)
        )
        if not stacks:
            return [Assessment("rao-scott", _HOW, 0)] * size
        parts = [_moments(*pair) for pair in zip(stacks, squares, strict=True)]
        statistic, mean, variance, most = (total(stacks, v, size) for v in zip(*parts, strict=True))
        df, rows = (
            total(ones, [s.df for s in ones], size),
            total(ones, [s.cases for s in ones], size),
        )
        scale = np.maximum(variance, 1e-300) / np.maximum(2 * mean, 1e-300)
        p = chdtrc(np.maximum(mean, 1e-300) / scale, statistic / scale)
        effect, bound = effect_and_bound(
            (statistic - mean) / scale, mean / scale, (most - mean) / scale
        )
        # The correction is for large samples. In a sparse table, the counts of an unweighted
        # sample that is as informative must reject too.
        effective = [_effective(*pair) for pair in zip(stacks, squares, strict=True)]
        thin = total(effective, [s.least_expected < _LEAST_EXPECTED for s in effective], size) > 0
        rounded = [Stack(np.round(s.counts), s.owners, s.strata) for s in effective]
        found = []
        for i, plain in enumerate(_UNWEIGHTED.of_stacks(rounded, size)):
            own = max(float(p[i]), 1.0 if plain.p is None else plain.p) if thin[i] else float(p[i])
            numbers = (float(statistic[i]), round(df[i]), own, float(effect[i]), float(bound[i]))
            found.append(Assessment("rao-scott", _HOW, rows[i], *(numbers if df[i] else ())))
        return found

    def strongest(self, source: DataSource, statement: Statement) -> Subgroup | None:
        return _UNWEIGHTED.strongest(source, statement)


def _effective(stack: Stack, squares: Stack) -> Stack:
    """The table scaled to Kish's effective sample size, in each stratum."""
    scale = stack.cases / np.maximum(squares.cases, 1e-300)
    return Stack(stack.counts * scale, stack.owners, stack.strata)


def _moments(stack: Stack, squares: Stack) -> tuple[Floats, ...]:
    """Each stratum's statistic on its effective size, that statistic's mean and variance, and the
    most that it could be."""
    effective = _effective(stack, squares)
    # A cell's design effect, against its stratum's. An empty cell has the stratum's.
    typical = squares.cases / np.maximum(stack.cases, 1e-300)
    design = np.divide(
        squares.counts, stack.counts * typical, np.ones_like(stack.counts), where=stack.counts > 0
    )
    design = design * (stack.expected > 0) * (stack.df > 0)
    rows, columns = (m / np.maximum(stack.cases, 1e-300) for m in (stack.rows, stack.columns))
    mean = np.einsum("is,ijs,js->s", 1 - rows, design, 1 - columns)
    # The squared entries of the projection that takes a margin p out are p p' + diag(1 - 2 p).
    across = (
        rows[:, None] * np.einsum("is,ijs->js", rows, design) + (1 - 2 * rows)[:, None] * design
    )
    both = columns * np.einsum("js,ijs->is", columns, across)[:, None] + (1 - 2 * columns) * across
    variance = 2 * (design * both).sum(axis=(0, 1))
    # In a small stratum the margins use up a case, and the design effects another.
    small = (effective.cases / np.maximum(effective.cases - 1, 1)) ** 2
    most = effective.pearson_most
    return effective.pearson, np.minimum(mean * small, most), variance, most
