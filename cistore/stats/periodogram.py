"""The wave in a number that explains the most of some residuals."""

import math
from typing import NamedTuple

import numpy as np

from cistore.model.arrays import Floats
from cistore.stats.features import Regressor

# Values that lie unevenly are rounded to so many cells for each.
_CELLS_A_VALUE = 16
# Splines and polynomials follow a slower wave by themselves.
_FEWEST_CYCLES = 2


class Peak(NamedTuple):
    """The highest of about so many `tries`. Its `frequency` is in radians for a standard deviation
    of the number, and its `power` is half the variance that it explains of the residuals."""

    frequency: float
    power: float
    tries: int


def highest_peak(pulls: Floats, z: Regressor, most_cycles: int) -> Peak | None:
    """`pulls` are each row's share of each residual. None if z has too few steps for a wave."""
    values = z.standard - z.standard.min()
    span, least_gap = float(values.max()), float(np.diff(z.distinct / 2).min())
    steps = float(z.distinct[-1] / 2 - z.distinct[0] / 2) / max(least_gap, 1e-300)
    cells = round(min(steps, _CELLS_A_VALUE * len(z.distinct), 2 * most_cycles))
    if cells <= 2 * _FEWEST_CYCLES:
        return None
    cell = np.rint(values * (cells / span)).astype(np.int64)
    # Padding gives several frequencies for each cycle, between which the peak is interpolated.
    length = 2 ** math.ceil(math.log2(3 * cells))
    spectra = np.fft.rfft([np.bincount(cell, pull) for pull in pulls], length)
    power = (spectra.real**2 + spectra.imag**2).sum(axis=0)
    slowest = math.ceil(_FEWEST_CYCLES * length / cells)
    peak = slowest + int(power[slowest:].argmax())
    before, after = power[peak - 1], power[peak + 1 if peak + 1 < len(power) else peak - 1]
    shift = (after - before) / max(2 * (2 * power[peak] - before - after), 1e-300)
    cycles = (peak + min(max(shift, -0.5), 0.5)) / length * cells
    return Peak(2 * math.pi * cycles / span, float(power[peak]), cells)
