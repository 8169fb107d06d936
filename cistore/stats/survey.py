"""For sampling weights: Pearson's test with the second-order correction of Rao and Scott (1984).

Rows are taken to be sampled independently. Sampling strata are not known, and clusters have a test
of their own.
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
from cistore.stats.counts import LEAST_EXPECTED, CountTest, is_in_bins
from cistore.stats.effects import on_chi_square_scale, shown_effects
from cistore.stats.method import Assessment, either
from cistore.stats.pooled import is_ordered
from cistore.stats.residual import assess
from cistore.stats.strata import Stack, stacks_of, total

_HOW = "Rao and Scott's chi-square test, for sampling weights"
_UNWEIGHTED = CountTest("g")


class SurveyTest:
    """With an ordinal side, the weighted test of a shift in its scores joins it."""

    def run(
        self, source: DataSource, statements: Sequence[Statement], with_estimates: bool
    ) -> list[Assessment]:
        """As in Method."""
        assessments = []
        for statement, own in zip(statements, _of_tables(source, statements), strict=True):
            has_order = is_ordered(source, statement.a) or is_ordered(source, statement.b)
            if (has_order or with_estimates) and not is_in_bins(source, statement):
                shift = assess(source, statement, with_estimates, only_shift=True)
                own = own._replace(
                    estimate=shift.estimate,
                    balanced_at_most=shift.balanced_at_most,
                    effective_rows=shift.effective_rows,
                    obstacle=shift.obstacle,
                )
                own = either(own, shift._replace(how="a test of trend")) if has_order else own
            assessments.append(own)
        return assessments

    def strongest(self, source: DataSource, statement: Statement) -> Subgroup | None:
        """As in Method."""
        return _UNWEIGHTED.strongest(source, statement)


def _of_tables(source: DataSource, statements: Sequence[Statement]) -> list[Assessment]:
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
    df = total(ones, [stack.df for stack in ones], size)
    rows = total(ones, [stack.cases for stack in ones], size)
    # Divided by this, the statistic has the mean and the variance of a chi-square distribution.
    scale = np.maximum(variance, 1e-300) / np.maximum(2 * mean, 1e-300)
    p = chdtrc(np.maximum(mean, 1e-300) / scale, statistic / scale)
    effects, bounds = shown_effects((statistic - mean) / scale, mean / scale, (most - mean) / scale)
    # The correction is for large samples. In a sparse table, the counts of an unweighted sample
    # that is as informative must reject too.
    effective = [_effective(*pair) for pair in zip(stacks, squares, strict=True)]
    is_thin = total(effective, [s.least_expected < LEAST_EXPECTED for s in effective], size) > 0
    rounded = [stack.with_counts(np.round(stack.counts)) for stack in effective]
    plain = [1.0 if own.p is None else own.p for own in _UNWEIGHTED.of_stacks(rounded, size)]
    p = np.where(is_thin, np.maximum(p, plain), p)
    shown = on_chi_square_scale(statistic / scale, np.maximum(df, 1), p)
    figures = zip(shown.tolist(), df.astype(int).tolist(), p.tolist(), effects, bounds, strict=True)
    return [
        Assessment("rao-scott", _HOW, count, *(own if has_df else ()))
        for count, has_df, own in zip(rows.tolist(), df > 0, figures, strict=True)
    ]


def _effective(stack: Stack, squares: Stack) -> Stack:
    """The table scaled to Kish's effective sample size, in each stratum."""
    scale = stack.cases / np.maximum(squares.cases, 1e-300)
    return stack.with_counts(stack.counts * scale)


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
