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


def without_missing_codes(column: Column) -> Column:
    """The column in which a usual code is missing, if it repeats far outside the other values."""
    if column.value_type not in (ValueType.WHOLE, ValueType.NUMBER):
        return column
    loose = np.zeros(0) if column.raw.loose is None else column.raw.loose
    numbers = np.append(column.parsed, loose)
    ends = np.fmin.reduce(numbers, initial=np.inf), np.fmax.reduce(numbers, initial=-np.inf)
    if not np.isin(ends, CODES).any():
        return column
    # A text that none of these rows has is in other rows of the source, and may repeat there.
    counts = column.raw.counts()
    rows = np.append(np.where(counts, counts, 2), np.ones(len(loose)))
    is_known = ~np.isnan(numbers)
    values, places = np.unique(numbers[is_known], return_inverse=True)
    repeats = np.bincount(places, rows[is_known]) > 1
    is_code = np.isin(values, CODES)
    low, high = _far_codes(values, is_code)
    far = [*range(low), *range(len(values) - high, len(values))]
    if not repeats[far].any():
        return column
    return column.without_numbers(values[far].tolist())


def _far_codes(values: Floats, is_code: Bools) -> tuple[int, int]:
    """How many of the least of the distinct values, and of the greatest, are codes that lie far."""
    plain = values[~is_code]
    # Prices often end in 9.
    if len(plain) < 2 or 2 * np.count_nonzero(plain % 10 == 9) > len(plain):
        return 0, 0
    far_enough = max(_LEAST_GAP, _LEAST_SHARE_OF_RANGE * float(np.ptp(plain)))
    gaps = np.diff(values)
    low = high = 0
    for count in range(1, int(is_code.argmin()) + 1):
        # An amount that is never negative has no place for -9, however wide its range.
        is_below_amounts = values[count] >= 0 and values[count - 1] <= -7
        if values[count - 1] < 0 and (gaps[count - 1] >= far_enough or is_below_amounts):
            low = count
    for count in range(1, int(is_code[::-1].argmin()) + 1):
        if values[-count] > 0 and gaps[-count] >= far_enough:
            high = count
    return low, high
