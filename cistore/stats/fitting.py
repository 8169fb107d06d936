"""The regression that a test needs: its codes, pairs, missed terms and curves of sums."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cistore.model.arrays import Floats
from cistore.stats.adjustment import Adjustment
from cistore.stats.features import Regressor, orthonormal
from cistore.stats.interactions import Pair, add_interactions
from cistore.stats.likeness import find_codes, likeness
from cistore.stats.missed_terms import add_missed_terms
from cistore.stats.rows import Rows

# Of each side, the regression is refined for so many features.
MOST_TARGETS = 3
# Fits that agree in so many digits are tied. Their ranks would otherwise be those of rounding.
DIGITS = 6
# A number may be a code if its values have so many cases on average.
CASES_A_CODE = 2
# Two sides that each reach it by chance do so together in 1 test of 400.
_Z_OF_A_MISFIT = 1.645


class Fitted(NamedTuple):
    """`codes` are the smooth variables that got a mean for each value. `unfitted_pairs` are those
    that the regression may need, and has no room for."""

    adjustment: Adjustment
    codes: Sequence[Regressor]
    unfitted_pairs: Sequence[Pair]


def fitted(
    rows: Rows,
    smooth: Sequence[Regressor],
    discrete: Sequence[Regressor],
    targets: Sequence[Floats],
    worth: int,
    codes: Sequence[Regressor],
) -> Fitted:
    """For the `targets` of the two sides, in rows of this `worth`. It seeks the `codes`, unless
    some are known."""
    given, stacked = (smooth, discrete), np.vstack(targets)
    worth = min(len(rows), worth)
    adjustment = Adjustment(*given, len(rows), rows.weights, worth=worth)
    # Rows that count cases have as many, but rows of a cluster are worth no more.
    most_values = (worth if rows.dataset.units else rows.cases) / CASES_A_CODE
    if codes := codes or find_codes(adjustment, given, stacked, rows.counts, most_values):
        adjustment = Adjustment(smooth, [*discrete, *codes], len(rows), rows.weights, worth=worth)
    unfitted = add_interactions(adjustment, targets, rows.weights, rows.weight)
    add_missed_terms(adjustment, stacked, rows.weights, rows.weight)
    may_stratify = adjustment.is_pooled and not smooth
    if may_stratify and all(_misfits_strata(adjustment, side, rows) for side in targets):
        stratified = Adjustment(*given, len(rows), rows.weights, worth=len(rows), may_pool=False)
        return Fitted(stratified, codes, ())
    return Fitted(adjustment, codes, unfitted)


def _misfits_strata(adjustment: Adjustment, targets: Floats, rows: Rows) -> bool:
    """Whether the residuals of rows in one stratum are alike, which shows an interaction that the
    regression lacks."""
    left = orthonormal(adjustment.residuals(targets), rows.counts)
    zs = likeness(left, adjustment.strata.levels, rows.counts, adjustment.parameters)
    return bool((zs > _Z_OF_A_MISFIT).any())


def has_uneven_means(adjustment: Adjustment, rows: Rows) -> bool:
    """Whether sampling weights differ within so many groups that their means' bias could show."""
    if rows.weights is None or rows.counts is not None:
        return False
    spread = np.std(rows.weights / rows.mean_weights(adjustment.group_of_rows))
    return bool(len(adjustment.groups.distinct) * spread > math.sqrt(len(rows)))


def add_curves_of_sums(adjustment: Adjustment, variables: Sequence[Regressor], worth: int) -> None:
    """Effects that add up on one scale do not on another, but are a curve of their sum."""
    forms = [variable.scores for variable in variables]
    forms += [variable.standard for variable in variables if len(variable.distinct) > 2]
    features = np.stack(forms[: 2 * MOST_TARGETS + 2])
    pieces = min(adjustment.pieces // 2 + 1, worth // (10 * len(features)))
    if pieces > 1:
        patterns = adjustment.patterns
        means = patterns.means(features)
        fits = (means - adjustment.pattern_residuals(means)).round(DIGITS)
        sums = (Regressor.of(fit, patterns.weights) for fit in fits)
        adjustment.widen([own.spline(pieces) for own in sums])
