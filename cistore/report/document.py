"""The document model: what a report is made of, whatever it is shown as."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from cistore.model.cpt import GroupedTree

Record = Mapping[str, Any]


class Number(str):
    """A number that is already formatted."""


@dataclass(frozen=True)
class Table:
    """Only the first `most` rows are shown, and the others are counted."""

    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    most: int | None = None

    def numeric_columns(self, most: int | None) -> list[bool]:
        """For each column, whether its first `most` cells are all numbers or empty."""
        rows = self.rows[:most]
        return [
            all(row[i] is None or type(row[i]) in (int, float, Number) for row in rows)
            for i in range(len(self.header))
        ]


@dataclass(frozen=True)
class Items:
    """A list, of which `total` items exist. With `most`, long ones are shortened too."""

    items: Sequence[object]
    most: int | None = None
    total: int | None = None


@dataclass(frozen=True)
class TreeDrawing:
    """A CPT tree. In text, a branch or a leaf with many states names only `most_states` of them."""

    tree: GroupedTree
    most_states: int | None = None


@dataclass(frozen=True)
class Group:
    """Blocks that belong to a leading sentence."""

    lead: str
    blocks: Sequence["Block"]


@dataclass(frozen=True)
class Section:
    """Blocks set apart from what comes before. One with nothing to show is left out."""

    title: str
    blocks: Sequence["Block"]


@dataclass(frozen=True)
class Proof:
    """Lines that are numbered from 1, each a statement with the reason why it holds."""

    lines: Sequence[tuple[object, str]]


class EffectRow(NamedTuple):
    """One line of a plot of effects. `at_most` is the effect's 95% upper bound."""

    name: str
    effect: float
    at_most: float
    verdict: str


@dataclass(frozen=True)
class Effects:
    """A plot of effects with their upper bounds. Text leaves it out."""

    rows: Sequence[EffectRow]


class Panel(NamedTuple):
    """What a page shows of one variable. `related` has the variables that it links to, under
    headings such as "Parents"."""

    name: str
    related: Mapping[str, Sequence[str]]
    blocks: Sequence["Block"]


@dataclass(frozen=True)
class Explorer:
    """A graph as SVG, in which the nth node links to #vn, the nth panel. Text leaves it out."""

    picture: str | None
    panels: Sequence[Panel] = ()


Block = str | Table | Items | TreeDrawing | Group | Section | Proof | Effects | Explorer


@dataclass(frozen=True)
class Report:
    """A result as `blocks` for people, `records` for CSV and `data` for JSON, which is the records
    by default. Only the one that is asked for is worked out. `notes` are shown beside each."""

    blocks: Iterable[Block]
    records: Callable[[], Sequence[Record]]
    data: Callable[[], object] | None = None
    columns: Sequence[str] = ()
    notes: Sequence[str] = ()
