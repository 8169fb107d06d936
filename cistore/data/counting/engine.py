"""What counts rows where they lie. An engine runs SQL, and never decides what a cell means."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np

from cistore.model.arrays import Floats
from cistore.model.coding import Coding

if TYPE_CHECKING:
    from cistore.data.counting.dialects import Dialect
    from cistore.data.reading.frames import Declared

# Every pass also counts the rows by a checksum of their states, modulo this prime. A row in which
# a cell has no state is counted under the prime itself.
CHECKSUM = 1021


class FieldType(Enum):
    """As much of a column's type as bears on its text and its number."""

    TEXT = auto()
    WHOLE = auto()
    DOUBLE = auto()
    # It is read by its text, as 0.1 in single precision is not 0.1 in double.
    SINGLE = auto()
    # PostgreSQL prints it with the signs of its locale.
    MONEY = auto()
    # Spark prints it in the zone of its session.
    INSTANT = auto()
    OTHER = auto()


class Field(NamedTuple):
    """A column of the source. `sql` is how the engine's queries name it."""

    name: str
    sql: str
    type: FieldType
    declared: "Declared | None" = None


class Batch(NamedTuple):
    """One pass. A table lists places in `codings`. `weight` names a column of counts."""

    codings: Sequence[Coding]
    tables: Sequence[Sequence[int]]
    weight: str | None

    @property
    def multipliers(self) -> list[int]:
        """Of each code in the checksum. Stores keep checksums, so these must never change."""
        return [pow(37, place + 1, CHECKSUM) for place in range(len(self.codings))]

    @property
    def sizes(self) -> list[int]:
        """The codes of each coding, the last of which is for a missing value, and the checksums."""
        return [*(len(coding.states) + 1 for coding in self.codings), CHECKSUM + 1]

    @property
    def all_tables(self) -> list[Sequence[int]]:
        """With the checksum's, last."""
        return [*self.tables, [len(self.codings)]]


class Engine(Protocol):
    """`source` is SQL for its rows. Each query is a pass over them, and none brings them all here.

    `delimiter` is that of text files. Typed files are never `laid_out` by people, so no row of
    theirs is a heading or a total.
    """

    dialect: "Dialect"
    source: str
    delimiter: str | None
    laid_out: bool

    def fields(self) -> list[Field]:
        """The columns. This costs no pass."""

    def fetch(self, query: str) -> list[list[Any]]:
        """The columns of a query's result."""

    def count(self, batch: Batch) -> list[Floats]:
        """The batch's `all_tables`, each flat."""


def python_list(column: Any) -> list[Any]:
    """A column of Arrow. Equal texts share one string, which saves most of a sample's memory."""
    if "string" not in str(column.type) or column.type.num_fields:
        return list(column.to_pylist())
    coded = column.combine_chunks().dictionary_encode(null_encoding="encode")
    return list(np.array(coded.dictionary.to_pylist(), object)[coded.indices].tolist())
