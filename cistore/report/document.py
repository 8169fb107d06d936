"""The document model: what a report is made of, whatever it is shown as."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from cistore.model.cpt import Tree

Record = Mapping[str, Any]


class Number(str):
    """A number that is already formatted."""


@dataclass(frozen=True)
class Table:
    """Only the first `most` rows are shown, and the others are counted."""

    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    most: int | None = None


@dataclass(frozen=True)
class Items:
    """A list, of which `total` items exist. With `most`, long ones are shortened too."""

    items: Sequence[object]
    most: int | None = None
    total: int | None = None


@dataclass(frozen=True)
class Drawing:
    tree: Tree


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


Block = str | Table | Items | Drawing | Group | Section


@dataclass(frozen=True)
class Report:
    """A result as `blocks` for people, `records` for CSV and `data` for JSON, which is the records
    by default. Only the one that is asked for is worked out. `notes` are shown beside each."""

    blocks: Iterable[Block]
    records: Callable[[], Sequence[Record]]
    data: Callable[[], object] | None = None
    columns: Sequence[str] = ()
    notes: Sequence[str] = ()
