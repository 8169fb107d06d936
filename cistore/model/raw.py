"""Data as its source has it, before anything is decided of what its cells mean."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from cistore.errors import InputError
from cistore.model import limits
from cistore.model.arrays import Bools, Floats, Ints
from cistore.model.dataset import MISSING, Scale, code_type
from cistore.model.names import first_repeat
from cistore.model.spelling import quoted

# The name that a first column gets if it has no heading, as when R writes its row names.
ROW_NAMES = "rownames"


@dataclass(frozen=True, eq=False)
class RawColumn:
    """A column as its file has it: for each row the number of one of `texts`, or MISSING.

    Each text occurs in the source, though perhaps not in these rows, unless the column is
    `declared`: then it is a factor of that scale, and its texts are its levels in order. Where
    plain numbers are too varied to list, `loose` has them, and is NaN in the other rows. `is_float`
    says that the texts are a program's spellings of floating-point numbers.

    A column that is `skipped` was read only for a few texts, and one stands for all the others. One
    that `is_index` labelled the rows of a data frame.
    """

    name: str
    texts: Sequence[str]
    codes: Ints
    loose: Floats | None = None
    declared: Scale | None = None
    is_float: bool = False
    skipped: bool = False
    is_index: bool = False

    def take(self, rows: Bools | Ints) -> "RawColumn":
        """These rows, with only their texts or the declared levels."""
        loose = None if self.loose is None else self.loose[rows]
        part = replace(self, codes=self.codes[rows], loose=loose)
        if self.declared:
            return part
        counted = zip(self.texts, part.counts.tolist(), strict=True)
        return part.respelled([text if count else None for text, count in counted])

    @cached_property
    def counts(self) -> Ints:
        """The rows that have each text."""
        # Adding 1 puts the missing rows in the first bin, which is dropped.
        return np.bincount(self.codes + 1, minlength=len(self.texts) + 1)[1:]

    def respelled(self, texts: Sequence[str | None], order: Iterable[str] = ()) -> "RawColumn":
        """The column with each text replaced, by None if it is to be missing. Equal ones merge.
        The texts of `order` come first, whether or not a row has them."""
        distinct = [text for text in dict.fromkeys([*order, *texts]) if text is not None]
        if distinct == list(texts):
            return replace(self, texts=distinct)
        number: dict[str | None, int] = {text: i for i, text in enumerate(distinct)}
        # The code MISSING picks the last entry, and so stays MISSING.
        lookup = [*(number.get(text, MISSING) for text in texts), MISSING]
        return replace(
            self, texts=distinct, codes=np.array(lookup, code_type(len(number)))[self.codes]
        )

    def with_levels(self, levels: Iterable[str], scale: Scale) -> "RawColumn":
        """The column as a factor. Any other texts follow its levels."""
        return replace(self.respelled(self.texts, levels), declared=scale)

    def with_texts(self, more: Iterable[str]) -> "RawColumn":
        """The column with further texts, which other rows of its source have."""
        return replace(self, texts=list(dict.fromkeys([*self.texts, *more])))


def coded(name: str, cells: Sequence[str | None]) -> RawColumn:
    """A column of these cells, of which None is missing."""
    texts = [text for text in dict.fromkeys(cells) if text is not None]
    number: dict[str | None, int] = {text: i for i, text in enumerate(texts)}
    number[None] = MISSING
    codes = np.fromiter(map(number.__getitem__, cells), code_type(len(texts)), len(cells))
    return RawColumn(name, texts, codes)


@dataclass(frozen=True)
class RawTable:
    """`delimiter` is that of the text file that the columns came from, if they did."""

    columns: Sequence[RawColumn]
    delimiter: str | None = None
    notes: Sequence[str] = field(default_factory=list)


def require_usable(names: Sequence[str], rows: int = 0) -> None:
    """Refuse a table that is past a limit, or whose names SQL could not tell apart."""
    limits.require_at_most(len(names), limits.DATA_COLUMNS, "columns")
    limits.require_at_most(rows, limits.DATA_ROWS, "rows")
    limits.require_at_most(rows * len(names), limits.DATA_CELLS, "cells")
    if repeat := first_repeat(name.lower() for name in names):
        twins = [quoted(name) for name in names if name.lower() == repeat]
        raise InputError(
            f"two columns are named alike, {twins[0]} and {twins[1]}, and SQL ignores case. "
            "Rename one."
        )
