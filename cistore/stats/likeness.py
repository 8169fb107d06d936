"""Whether rows of one group have residuals that are alike, so that the group needs its own mean."""

import math
from collections.abc import Sequence

import numpy as np

from cistore.model.arrays import Floats, Ints
from cistore.stats.adjustment import Adjustment
from cistore.stats.features import Regressor, orthonormal
from cistore.stats.interactions import SHARE_OF_A_DOUBT
from cistore.stats.worth import Independent

# One that is taken for a code by chance costs a little power, and one that is missed can make a
# false rejection. So the levels are 10% for its means and 5% for its spreads.
_Z_OF_MEANS, _Z_OF_SPREADS = 1.28, 1.645
# A number with fractions is seldom a code, and its levels are about 0.1%.
_MORE_FOR_FRACTIONS = 1.6
# A rejection is in doubt if a code that was not fitted explains much of it, at this z.
_Z_OF_A_DOUBT = 3


def likeness(residuals: Floats, groups: Ints, counts: Floats | None, parameters: int) -> Floats:
    """For each of the orthonormal `residuals`, the z of the sum of its products over the pairs of
    cases in one group. Each row is so many cases, and the regression had so many `parameters`."""
    sizes = np.bincount(groups, counts)
    pairs = float(sizes @ (sizes - 1))
    if pairs <= 0:
        return np.zeros(len(residuals))
    weighted = residuals if counts is None else residuals * counts
    of_groups = np.array([np.square(np.bincount(groups, own)).sum() for own in weighted])
    # A regression takes the most from neighbours, and so makes their residuals a little unlike.
    expected = -pairs * parameters / sizes.sum() / 2
    return np.asarray(
        (of_groups - np.vecdot(weighted, residuals) - expected) / math.sqrt(2 * pairs)
    )


def find_codes(
    adjustment: Adjustment,
    given: tuple[Sequence[Regressor], Sequence[Regressor]],
    targets: Floats,
    counts: Floats | None,
    most_values: float,
) -> list[Regressor]:
    """Of the smooth and the discrete `given` variables, the smooth ones whose values each have
    their own mean or spread, as postcodes do. The surest are taken, while there is room."""
    smooth, discrete = given
    repeated = [z for z in smooth if len(z.distinct) <= most_values]
    if not repeated or not len(left := orthonormal(adjustment.residuals(targets), counts)):
        return []
    sizes = orthonormal(adjustment.residuals(abs(left)), counts)

    def beyond_chance(z: Regressor) -> float:
        means, spreads = (
            likeness(own, z.levels, counts, adjustment.columns).sum() / math.sqrt(max(len(own), 1))
            for own in (left, sizes)
        )
        surest = max(means - _Z_OF_MEANS, spreads - _Z_OF_SPREADS)
        return float(surest - _MORE_FOR_FRACTIONS * (z.distinct % 1).any())

    codes: list[Regressor] = []
    excesses = {z: beyond_chance(z) for z in repeated}
    for z in sorted(repeated, key=excesses.__getitem__, reverse=True):
        # The variable with the most states is fitted by its means, and each other by indicators.
        states = sorted(len(own.distinct) - 1 for own in (*discrete, *codes, z))
        if excesses[z] > 0 and sum(states[:-1]) <= adjustment.room_in_need:
            codes.append(z)
    return codes


def code_explains_much(code: Regressor, a: Floats, b: Floats, units: Independent) -> bool:
    """Whether much of what two sides' residuals share is also shared between different cases with
    one value of the code. That needs no means, and so no room."""
    weights, spreads = units.weights, units.spreads
    pairs = float(np.square(np.bincount(code.levels, weights)).sum() - spreads.sum())
    related = (a * weights) @ b.T / weights.sum()
    first, second = np.unravel_index(abs(related).argmax(), related.shape)
    x, y = a[first] * np.sign(related[first, second]), b[second]
    of_groups = np.bincount(code.levels, x * weights) @ np.bincount(code.levels, y * weights)
    between = float(of_groups - (x * y) @ spreads)
    by_chance = _Z_OF_A_DOUBT * float(np.linalg.norm(np.bincount(code.levels, spreads)))
    return between > max(by_chance, SHARE_OF_A_DOUBT * abs(related).max() * pairs)
