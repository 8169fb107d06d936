"""A Coding applied to a column in memory."""

from typing import NamedTuple

import numpy as np

from cistore.data.cells import with_loose_listed
from cistore.data.coding.cleaning import numbers_of_rows
from cistore.model.arrays import Floats, Ints
from cistore.model.coding import Coding
from cistore.model.dataset import MISSING, code_type
from cistore.model.raw import RawColumn


class Coded(NamedTuple):
    """Each row's state, or MISSING, and for bins its number, or NaN."""

    codes: Ints
    values: Floats | None = None


def apply(coding: Coding, raw: RawColumn) -> Coded:
    """The coding must list each of the column's texts."""
    kind = code_type(len(coding.states))
    if not coding.measure.binned:
        raw = with_loose_listed(raw)
        of_texts = [coding.state_of[text] for text in raw.texts]
        return Coded(np.array([*of_texts, MISSING], kind)[raw.codes])
    numbers = np.array([coding.number_of[text] for text in raw.texts], float)
    values = numbers_of_rows(raw, numbers, coding.missing_numbers)
    codes = np.where(np.isnan(values), MISSING, np.searchsorted(coding.cuts, values))
    return Coded(codes.astype(kind), values)
