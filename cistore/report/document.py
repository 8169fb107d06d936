"""The document model: what a report is made of, whatever it is shown as."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from cistore.model.cpt import GroupedTree
from cistore.model.diagram import Diagram

Record = Mapping[str, Any]


class Number(str):
    """A number that is already formatted."""


class Share(Number):
    """One from 0 to 1, which a page also draws as a bar."""


class Caution(str):
    """A sentence on what not to trust. A page gathers these, and links each to its `section`."""

    section = ""

    def told_in(self, section: str) -> "Caution":
        """The same, with the title of the section that has the details."""
        self.section = section
        return self


@dataclass(frozen=True)
class Table:
    """In text and on paper, only the first `most` rows are shown, and the others are counted."""

    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    most: int | None = None

    def numeric_columns(self, most: int | None) -> list[bool]:
        """For each column, whether its first `most` cells are all numbers or empty."""
        rows = self.rows[:most]
        return [
            all(row[i] is None or type(row[i]) in (int, float, Number, Share) for row in rows)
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
    """Blocks set apart from what comes before. One with nothing to show is left out. A page has
    one that `is_folded` closed at first, and does not print it."""

    title: str
    blocks: Sequence["Block"]
    is_folded: bool = False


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


class Neighbour(NamedTuple):
    """A variable that is joined to a panel's own, with the edge's `effect` and a `remark` on it."""

    name: str
    effect: Share | None
    remark: str


@dataclass(frozen=True)
class Neighbours:
    """Links to the panels of other variables. Text leaves them out."""

    listed: Sequence[Neighbour]


Block = str | Table | Items | TreeDrawing | Group | Section | Proof | Effects | Neighbours


@dataclass(frozen=True)
class Page:
    """It opens with the `lead`, whose cautions are set apart, beside any `diagram`. The `panels`
    are by variable, and the `body` follows."""

    title: str
    lead: Sequence[Block]
    body: Sequence[Block]
    diagram: Diagram | None = None
    panels: Mapping[str, Sequence[Block]] = field(default_factory=dict)


@dataclass(frozen=True)
class Report:
    """A result as `blocks` for people, `records` for CSV and `data` for JSON, which is the records
    by default. Only the one that is asked for is worked out. `notes` are shown beside each."""

    blocks: Iterable[Block]
    records: Callable[[], Sequence[Record]]
    data: Callable[[], object] | None = None
    columns: Sequence[str] = ()
    notes: Sequence[str] = ()
