"""What tests and learning need of a data set, wherever its rows are."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol

from cistore.model.arrays import Floats, Ints
from cistore.model.dataset import Dataset, Measure, WeightKind

# A larger table is mostly empty, and is handled as its non-empty cells.
MOST_WHOLE_CELLS = 2**13
# Variables, each with the number of the state that it is fixed in.
Context = Sequence[tuple[str, int]]


class Cells(NamedTuple):
    """The non-empty cells of a table, as places in its flat form and in order, and their counts."""

    places: Ints
    counts: Floats
    shape: Sequence[int]


class DataSource(Protocol):
    """Counts leave out the rows that lack one of their variables."""

    @property
    def states(self) -> Mapping[str, tuple[str, ...]]:
        """Each variable's states, in the order of a table's axis."""

    @property
    def cases(self) -> float:
        """What the counts sum to, with those of incomplete rows."""

    @property
    def weight_kind(self) -> WeightKind:
        """Whether any weights are counts or sampling weights."""

    @property
    def is_all_at_hand(self) -> bool:
        """Whether its sample is all its rows."""

    def rows_in(self, context: Context) -> float:
        """The cases in the context, or the rows if they have sampling weights."""

    def prepare(self, families: Iterable[Collection[str]]) -> None:
        """Say which tables will be asked for, so that one pass can count them all."""

    def source_for(self, names: Collection[str], needs_rows: bool = False) -> "DataSource":
        """Itself, or else its sample, if it cannot count these variables or has no rows at hand."""

    def measure(self, name: str) -> Measure:
        """The variable's scale, and whether its states are bins."""

    def table(self, names: Sequence[str]) -> Floats:
        """The whole table, with an axis for each variable."""

    def cells(self, groups: Sequence[Sequence[str]], context: Context = ()) -> Cells:
        """The table with an axis for each group of variables, of the rows in the context."""

    def sample(self) -> Dataset:
        """Rows, for the methods that need values. They are all the rows, where those fit."""
