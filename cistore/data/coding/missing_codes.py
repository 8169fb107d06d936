"""Numbers such as -9 and 999, by which surveys and registers mark a missing value."""

import numpy as np

from cistore.data.coding.cleaning import Column
from cistore.model.arrays import Bools, Floats
from cistore.model.dataset import ValueType

# 66, 77, 88, 96 to 99, and the same with more digits, such as 888 and 9,997.
_LONG_CODES = [
    float(text)
    for digits in range(2, 10)
    for text in (*(d * digits for d in "678"), *("9" * (digits - 1) + d for d in "6789"))
] + [99.9, 99.99, 999.9, 999.99, 9999.9]
CODES = sorted([*_LONG_CODES, *(-code for code in _LONG_CODES), *range(-9, 0)])

# A code lies at least this far from the nearest value, and at least this share of their range.
# Nearer than that, -3 beside 1 to 3 is more likely a point on a scale with two signs.
_LEAST_GAP, _LEAST_SHARE_OF_RANGE = 7, 0.5
# Beside 17 and 42, 99 is just the next value. So a code also lies this many usual steps away.
_LEAST_STEPS = 3
_FEW_VALUES = 3
# A sample of data in place has more rows than this, and cannot show whether a rare code repeats.
# So in such a column one is enough, if it lies this many times the range of the others away.
_ROWS_OF_A_LONG_COLUMN, _RANGES_TO_A_LONE_CODE = 4_000, 2


def without_missing_codes(column: Column) -> Column:
    """The column in which a usual code is missing, if it repeats far outside the other values."""
    if column.value_type not in (ValueType.WHOLE, ValueType.NUMBER):
        return column
    loose = np.zeros(0) if column.raw.loose is None else column.raw.loose
    numbers = np.append(column.parsed, loose)
    ends = np.fmin.reduce(numbers, initial=np.inf), np.fmax.reduce(numbers, initial=-np.inf)
    if not np.isin(ends, CODES).any():
        return column
    rows = np.append(column.raw.counts, np.ones(len(loose)))
    is_known = ~np.isnan(numbers)
    values, places = np.unique(numbers[is_known], return_inverse=True)
    repeats = np.bincount(places, rows[is_known]) > 1
    is_code = np.isin(values, CODES)
    far = _far_codes(values, is_code, _LEAST_SHARE_OF_RANGE)
    if not repeats[far].any():
        is_long = len(column.raw.codes) > _ROWS_OF_A_LONG_COLUMN
        far = _far_codes(values, is_code, _RANGES_TO_A_LONE_CODE) if is_long else []
    return column.without_numbers(values[far].tolist()) if far else column


def _far_codes(values: Floats, is_code: Bools, share_of_range: float) -> list[int]:
    """The places of those distinct values, at either end, that are codes and lie far."""
    plain = values[~is_code]
    # Prices often end in 9.
    if len(plain) < 2 or 2 * np.count_nonzero(plain % 10 == 9) > len(plain):
        return []
    least_gap = max(_LEAST_GAP, _LEAST_STEPS * float(np.median(np.diff(plain))))
    far_enough = max(least_gap, share_of_range * float(np.ptp(plain)))
    gaps = np.diff(values)
    low = high = 0
    for count in range(1, int(is_code.argmin()) + 1):
        last_code, next_value = values[count - 1], values[count]
        # An amount that is never negative has no place for -9, however wide its range.
        is_below_amounts = last_code <= -_LEAST_GAP and next_value >= 0 and len(plain) > _FEW_VALUES
        # A scale with two signs would pass through 0.
        is_below_ratings = values[0] <= -_LEAST_GAP and next_value == plain[0] == 1
        if last_code < 0 and (
            gaps[count - 1] >= far_enough or is_below_amounts or is_below_ratings
        ):
            low = count
    for count in range(1, int(is_code[::-1].argmin()) + 1):
        if values[-count] > 0 and gaps[-count] >= far_enough:
            high = count
    return [*range(low), *range(len(values) - high, len(values))]
