"""A data set that stays where it is, and how an engine turns its cells into states."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from cistore.model.arrays import Floats

# Every pass also counts a checksum of each row's states. It is this number where a cell has none.
CHECKSUM = 1021
NUMBER_PATTERN = r"^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]{1,3})?$"
DATE_PATTERN = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}([T ][0-9:.+-]+)?$"


class Address(NamedTuple):
    """Never with a password. A Spark DataFrame has an empty `place`."""

    engine: str
    place: str
    table: str | None = None
    delimiter: str | None = None

    def __str__(self) -> str:
        return f"{self.table} at {self.place}" if self.table else self.place or "a Spark DataFrame"


class Field(NamedTuple):
    name: str
    is_float: bool


class Coding(NamedTuple):
    """For the engine's column of this `name`. Each of `texts` has its code, and a missing value has
    the last, `size - 1`. With `cuts`, any other number or date has as many as it exceeds."""

    name: str
    size: int = 0
    texts: Mapping[str, int] = {}
    cuts: Sequence[float] | None = None
    is_date: bool = False

    @property
    def missing_numbers(self) -> list[float]:
        """A mark such as -999 is missing however it is spelled."""
        is_numeric = self.cuts is not None and not self.is_date
        return [float(text) for text in self.texts if is_numeric and re.match(NUMBER_PATTERN, text)]


class Batch(NamedTuple):
    """One pass. A table lists places in `codings`. `weight` names a column of counts."""

    codings: Sequence[Coding]
    tables: Sequence[Sequence[int]]
    weight: str | None

    @property
    def multipliers(self) -> list[int]:
        return [pow(37, place + 1, CHECKSUM) for place in range(len(self.codings))]

    @property
    def shapes(self) -> list[tuple[int, ...]]:
        """Of the tables, and then of the checksum."""
        return [*(tuple(self.codings[i].size for i in one) for one in self.tables), (CHECKSUM + 1,)]


class Engine(Protocol):
    """Each method but `fields` is one pass, and none brings all the rows here. Cells are text."""

    def fields(self) -> list[Field]: ...

    def rows(self) -> int: ...

    def sample(self, names: Sequence[str], share: float) -> list[Sequence[str | None]]:
        """These columns of that share of the rows, the same each time."""

    def profile(self, codings: Sequence[Coding]) -> list[Sequence[str | float | None]]:
        """For each column its distinct texts, or if it has `cuts` its least and greatest number."""

    def count(self, batch: Batch) -> list[Floats]:
        """Flat tables, of the batch's `shapes`."""


@dataclass(frozen=True)
class Remote:
    """What the store keeps beside the sample. `codings` are by variable."""

    address: Address
    rows: int
    codings: Mapping[str, Coding] = field(default_factory=dict)
    weight: str | None = None
