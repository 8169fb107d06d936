"""Data on its way from a file to a data set, and the options for reading it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cistore.errors import InputError
from cistore.model import limits
from cistore.model.arrays import Bools, Floats, Ints
from cistore.model.dataset import MISSING, Scale, code_type
from cistore.model.names import first_repeat
from cistore.model.spelling import quoted

ROW_NAMES = "rownames"


@dataclass(frozen=True, eq=False)
class RawColumn:
    """A column as its file has it: for each row the number of one of `texts`, or MISSING.

    Where plain numbers are too varied to list, `loose` has them, and is NaN in the other rows. A
    `declared` column is a factor of that scale, whose texts are its levels in order. Of one that
    is `skipped`, only a few texts were read, and one stands for all the others.
    """

    name: str
    texts: Sequence[str]
    codes: Ints
    loose: Floats | None = None
    declared: Scale | None = None
    skipped: bool = False

    def take(self, rows: Bools) -> "RawColumn":
        loose = None if self.loose is None else self.loose[rows]
        return replace(self, codes=self.codes[rows], loose=loose).without_unused()

    def without_unused(self) -> "RawColumn":
        used = self.counts() > 0
        return self.respelled([t if u else None for t, u in zip(self.texts, used, strict=True)])

    def counts(self) -> Ints:
        return np.bincount(self.codes + 1, minlength=len(self.texts) + 1)[1:]

    def respelled(self, texts: Sequence[str | None], order: Iterable[str] = ()) -> "RawColumn":
        """The column with each text replaced, by None if it is to be missing. Equal ones merge."""
        distinct = [text for text in dict.fromkeys([*order, *texts]) if text is not None]
        if distinct == list(texts):
            return replace(self, texts=distinct)
        number: dict[str | None, int] = {text: i for i, text in enumerate(distinct)}
        lookup = [*(number.get(text, MISSING) for text in texts), MISSING]
        return replace(
            self, texts=distinct, codes=np.array(lookup, code_type(len(number)))[self.codes]
        )


def coded(name: str, cells: Sequence[str | None]) -> RawColumn:
    texts = [text for text in dict.fromkeys(cells) if text is not None]
    number: dict[str | None, int] = {text: i for i, text in enumerate(texts)}
    number[None] = MISSING
    codes = np.fromiter(map(number.__getitem__, cells), code_type(len(texts)), len(cells))
    return RawColumn(name, texts, codes)


class PlainCsv(NamedTuple):
    """A UTF-8 file with nothing above its rows but, perhaps, a header."""

    path: Path
    delimiter: str
    has_header: bool
    gzipped: bool = False


@dataclass(frozen=True)
class Sheet:
    """A table that people laid out. `rows` reads it with care, and says what is wrong with it.
    If it seems to be `plain`, a faster reader may try first."""

    names: Sequence[str]
    rows: Callable[[], Iterator[Sequence[str]]]
    notes: Sequence[str]
    plain: PlainCsv | None = None
    # None for a workbook.
    delimiter: str | None = None


class ParquetFile(NamedTuple):
    path: Path


@dataclass(frozen=True)
class RawTable:
    """`sheet` is what the columns were read from, if people laid them out."""

    columns: Sequence[RawColumn]
    sheet: Sheet | None = None
    notes: Sequence[str] = field(default_factory=list)


def require_usable(names: Sequence[str], rows: int = 0) -> None:
    limits.require_at_most(len(names), limits.DATA_COLUMNS, "columns")
    limits.require_at_most(rows, limits.DATA_ROWS, "rows")
    limits.require_at_most(rows * len(names), limits.DATA_CELLS, "cells")
    if repeat := first_repeat(name.lower() for name in names):
        twins = [quoted(name) for name in names if name.lower() == repeat]
        raise InputError(
            f"two columns are named alike, {twins[0]} and {twins[1]}, and SQL ignores case. "
            "Rename one."
        )
