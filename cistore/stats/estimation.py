"""The adjusted change in an outcome's mean for one more unit of an exposure, by least squares.

What is adjusted for enters by straight lines and indicators. Where the flexible regression of the
test of residuals gives a clearly different slope, the lines have left confounding, and it is used.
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

# An interval that is off by this many standard errors still covers 92% of the time.
_TOLERATED_BIAS = 0.5
_SURE = 2.0


class _Slope(NamedTuple):
    """Its error is about the weighted sum of the rows' `influence`."""

    value: float
    error: float
    df: float
    influence: Floats


class NoEstimate(Exception):
    """Its message says why there is none."""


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
    pair = np.stack([_numbers(dataset, name)[residuals.rows] for name in (exposure, outcome)])
    straight = _slope(pair, residuals, _straight_lines(dataset, adjusted, residuals))
    curved = _slope(pair, residuals, residuals.adjustment)
    is_curved = _differs(curved, straight, residuals)
    value, error, df, _ = curved if is_curved else straight
    reach = intervals.half_width(error, df)
    how = "least squares, with curves and interactions" if is_curved else "least squares"
    if not source.is_all_at_hand or residuals.is_sample:
        how += ", on a sample"
    rows, meaning = round(residuals.cases), _meaning(dataset, exposure, outcome)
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


def _straight_lines(dataset: Dataset, adjusted: Sequence[str], residuals: Residuals) -> Adjustment:
    rows = len(residuals.rows)
    adjustment = Adjustment([], [], rows, residuals.weights, worth=rows)
    adjustment.widen(
        [
            _numbers(dataset, name)[residuals.rows][None]
            if _is_number(dataset, name)
            else residuals.variable(name).indicators()
            for name in adjusted
        ]
    )
    return adjustment


def _slope(pair: Floats, residuals: Residuals, adjustment: Adjustment) -> _Slope:
    """Of the second on the first."""
    units, (cause, response) = residuals.units(adjustment), adjustment.residuals(pair)
    squares = max(float(cause**2 @ units.weights), 1e-300)
    slope = float(cause * response @ units.weights) / squares
    noise = response - slope * cause
    influence = cause * noise / squares
    spread = units.spread_of(influence, standardised(cause, units), standardised(noise, units))
    return _Slope(slope, math.sqrt(spread.variance), spread.df, influence)


def _differs(curved: _Slope, straight: _Slope, residuals: Residuals) -> bool:
    """By enough to matter, and by more than chance, as in Hausman's (1978) test."""
    units, apart = residuals.units(), curved.influence - straight.influence
    scaled = standardised(apart, units)
    chance = math.sqrt(units.spread_of(apart, np.ones(len(apart)), scaled).variance)
    gap = abs(curved.value - straight.value)
    return gap > max(_TOLERATED_BIAS * straight.error, _SURE * chance)


def _meaning(dataset: Dataset, exposure: str, outcome: str) -> str:
    what = f"the mean of {label(outcome)}"
    if not _is_number(dataset, outcome):
        what = f"the share with {assignments([(outcome, dataset.states[outcome][1])])}"
    if _is_number(dataset, exposure):
        return f"{what}, for one more unit of {label(exposure)}"
    first, second = (assignments([(exposure, state)]) for state in dataset.states[exposure][:2])
    return f"{what}, for {second} against {first}"
