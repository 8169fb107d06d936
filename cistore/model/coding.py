"""What the cells of one column mean. It is decided once, and every counter applies it."""

import math
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from cistore.model.dataset import MISSING, Measure


class Parsing(StrEnum):
    """How a text that a Coding does not list is read. With NONE, it has no state."""

    NONE = "none"
    # Such as -12.5 or 3e8.
    NUMBER = "number"
    # Such as 2024-01-31 or 2024-01-31T09:30:00Z, as seconds since 1970.
    DATE = "date"


@dataclass(frozen=True)
class Coding:
    """A cell with no text is missing. Texts are spelled as the source spells them.

    Where the `states` are bins, `number_of` has the number of each listed text, or NaN if it is
    missing. A number that is none of the `missing_numbers` is in the first bin whose upper end, in
    `cuts`, is not below it. Otherwise `state_of` has each text's place in `states`, or MISSING.
    """

    column: str
    states: tuple[str, ...]
    measure: Measure
    state_of: Mapping[str, int] = field(default_factory=dict)
    number_of: Mapping[str, float] = field(default_factory=dict)
    cuts: Sequence[float] = ()
    missing_numbers: Sequence[float] = ()
    parsing: Parsing = Parsing.NONE

    def listed_codes(self) -> Mapping[str, int]:
        """For each listed text, its place in `states`, or MISSING."""
        if not self.measure.binned:
            return self.state_of
        return {
            text: MISSING if math.isnan(number) else bisect_left(self.cuts, number)
            for text, number in self.number_of.items()
        }
