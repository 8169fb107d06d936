"""A data set that stays where it is."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from cistore.model.arrays import Floats
from cistore.model.coding import Coding

# Flat tables of counts by their variables, in order. A missing value is the last state of each.
# The table of no variables counts the rows by their checksum.
CountedTables = dict[tuple[str, ...], Floats]


class Address(NamedTuple):
    """Never with a password. A Spark DataFrame has an empty `place`."""

    engine: str
    place: str
    table: str | None = None
    delimiter: str | None = None

    def __str__(self) -> str:
        if self.table:
            return f"{self.table} at {self.place}"
        return self.place or "a Spark DataFrame"


@dataclass(frozen=True)
class Remote:
    """What the store keeps beside the sample. `codings` are by variable, and `weight` names the
    source's column of counts."""

    address: Address
    rows: int
    codings: Mapping[str, Coding]
    weight: str | None = None
