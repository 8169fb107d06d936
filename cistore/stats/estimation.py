"""The adjusted change in an outcome's mean for one more unit of an exposure, by least squares.

What is adjusted for enters by straight lines and indicators. Richer regressions are tried too: one
in which the effect varies with those and is averaged over all rows, and the flexible one of the
test of residuals. Where one gives a clearly different slope, the simpler is biased, and gives way.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cistore.data.coding.states import as_number
from cistore.data.counting.source import DataSource
from cistore.model.arrays import Floats
from cistore.model.audit import AdjustedEstimate
from cistore.model.dataset import MISSING, Dataset, Scale, ValueType
from cistore.model.spelling import assignments, label
from cistore.model.statement import Statement
from cistore.stats import intervals
from cistore.stats.adjustment import Adjustment
from cistore.stats.features import values_of
from cistore.stats.method import determined_text
from cistore.stats.residual_sizes import standardised
from cistore.stats.sides import Residuals
from cistore.threads import one_blas_thread

# An interval that is off by this many standard errors still covers 92% of the time.
_TOLERATED_BIAS = 0.5
_SURE = 2.0
_ROWS_A_MODIFIER = 20


class _Slope(NamedTuple):
    """Its error is about the weighted sum of the rows' `influence`."""

    value: float
    error: float
    df: float
    influence: Floats


class NoEstimate(Exception):
    """Its message says why there is none."""


@one_blas_thread()
def adjusted_estimate(
    source: DataSource, exposure: str, outcome: str, adjusted: Sequence[str]
) -> AdjustedEstimate:
    """An exposure with states has its second set against its first. An outcome with two states is
    the share in its second."""
    dataset = source.sample()
    if not _is_number(dataset, outcome) and len(dataset.states[outcome]) != 2:
        raise NoEstimate(f"{label(outcome)} is neither a number nor binary")
    if not _is_number(dataset, exposure):
        dataset = dataset.take(dataset.codes[exposure] < 2)
    statement = Statement.of([exposure], [outcome], adjusted)
    residuals = Residuals(dataset, statement)
    if residuals.sides is None:
        side = residuals.determined
        raise NoEstimate(determined_text(side, statement) if side else "there are too few rows")
    pair = np.stack(
        [_numbers(dataset, name)[residuals.rows.places] for name in (exposure, outcome)]
    )
    columns = _straight_columns(dataset, adjusted, residuals)
    straight = Adjustment([], [], pair.shape[1], residuals.rows.weights, worth=pair.shape[1])
    straight.widen([columns])
    modifiers = columns[: pair.shape[1] // _ROWS_A_MODIFIER]
    best, how = _slope(pair, residuals, straight, columns[:0]), "least squares"
    for adjustment, varying, words in (
        (straight, modifiers, "an effect that varies, averaged over all rows"),
        (residuals.adjustment, columns[:0], "curves and interactions"),
        (
            residuals.adjustment,
            modifiers,
            "curves and an effect that varies, averaged over all rows",
        ),
    ):
        if _differs(richer := _slope(pair, residuals, adjustment, varying), best, residuals):
            best, how = richer, f"least squares with {words}"
    value, reach = best.value, intervals.half_width(best.error, best.df)
    if not source.is_all_at_hand or residuals.rows.is_sample:
        how += ", on a sample"
    rows, meaning = round(residuals.rows.cases), _meaning(dataset, exposure, outcome)
    return AdjustedEstimate(value, value - reach, value + reach, rows, meaning, how)


def _is_number(dataset: Dataset, name: str) -> bool:
    measure = dataset.measure(name)
    if measure.binned:
        return measure.has_values
    is_numeric = measure.value_type in (ValueType.WHOLE, ValueType.NUMBER)
    return is_numeric and measure.scale != Scale.CATEGORICAL


def _numbers(dataset: Dataset, name: str) -> Floats:
    """The values, or else the numbers of the states."""
    if not _is_number(dataset, name) or name in dataset.values:
        return np.asarray(values_of(dataset, name), float)
    codes = dataset.codes[name]
    numbers = np.array([*map(as_number, dataset.states[name])], float)
    return np.where(codes == MISSING, np.nan, numbers[codes])


def _straight_columns(dataset: Dataset, adjusted: Sequence[str], residuals: Residuals) -> Floats:
    """Each number, and the indicators of the other variables' states, less their means."""
    blocks = [
        _numbers(dataset, name)[residuals.rows.places][None]
        if _is_number(dataset, name)
        else residuals.rows.variable(name).indicators()
        for name in adjusted
    ]
    columns = np.vstack([np.zeros((0, len(residuals.rows))), *blocks])
    weights = residuals.units().weights
    return np.asarray(columns - (columns @ weights / weights.sum())[:, None])


def _slope(pair: Floats, residuals: Residuals, adjustment: Adjustment, modifiers: Floats) -> _Slope:
    """Of the second on the first, at the mean of the `modifiers` with which it may vary."""
    units = residuals.units(adjustment)
    centred = pair[0] - np.average(pair[0], weights=units.weights)
    left = adjustment.residuals(np.vstack([pair, centred * modifiers]))
    roots, products = np.sqrt(units.weights), left[2:]
    on_products = np.linalg.lstsq((products * roots).T, (left[:2] * roots).T)[0]
    cause, response = left[:2] - on_products.T @ products
    squares = max(float(cause**2 @ units.weights), 1e-300)
    slope = float(cause * response @ units.weights) / squares
    noise = response - slope * cause
    # The mean of the modifiers is itself an estimate.
    own_effects = (on_products[:, 1] - slope * on_products[:, 0]) @ modifiers
    influence = cause * noise / squares + own_effects / units.weights.sum()
    cause, noise, response = (standardised(own, units) for own in (cause, noise, response))
    spread = units.spread_of(influence, cause, noise)
    df = min(spread.df, units.inflation(cause[None], response[None]).df)
    return _Slope(slope, math.sqrt(spread.variance), df, influence)


def _differs(richer: _Slope, simpler: _Slope, residuals: Residuals) -> bool:
    """By enough to matter, and by more than chance, as in Hausman's (1978) test."""
    units, apart = residuals.units(), richer.influence - simpler.influence
    scaled = standardised(apart, units)
    chance = math.sqrt(units.spread_of(apart, np.ones(len(apart)), scaled).variance)
    gap = abs(richer.value - simpler.value)
    return gap > max(_TOLERATED_BIAS * simpler.error, _SURE * chance)


def _meaning(dataset: Dataset, exposure: str, outcome: str) -> str:
    what = f"the mean of {label(outcome)}"
    if not _is_number(dataset, outcome):
        what = f"the share with {assignments([(outcome, dataset.states[outcome][1])])}"
    if _is_number(dataset, exposure):
        return f"{what}, for one more unit of {label(exposure)}"
    first, second = (assignments([(exposure, state)]) for state in dataset.states[exposure][:2])
    return f"{what}, for {second} against {first}"
