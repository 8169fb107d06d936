"""The sample of data in place. It depends on the rows, and not on the order that they come in."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cistore.data.counting import queries
from cistore.data.counting.engine import Engine, Field, FieldType
from cistore.data.reading.other_rows import other_row_among
from cistore.data.reading.scanning import TOTAL_LABELS, is_misread
from cistore.errors import InputError
from cistore.model.names import clean
from cistore.model.raw import RawColumn, coded
from cistore.model.spelling import label, quoted

# Enough for a search to see the arcs that matter, and small beside the memory of one process.
SAMPLE_ROWS, _SAMPLE_CELLS = 100_000, 5_000_000
# A row of totals has its label before any other words, so only the first columns are searched.
_COLUMNS_SEARCHED = 3


def draw(engine: Engine, fields: Sequence[Field], rows: int) -> list[RawColumn]:
    """About SAMPLE_ROWS of the source's `rows`, or all of them. It is an error if any row of the
    source is a heading or a total."""
    share = min(min(SAMPLE_ROWS, _SAMPLE_CELLS // len(fields)) / rows, 1.0)
    worded = [field for field in fields if field.type == FieldType.TEXT and engine.laid_out]
    suspects = [(field, [field.name, *TOTAL_LABELS]) for field in worded[:_COLUMNS_SEARCHED]]
    *texts, hashes, copies = engine.fetch(queries.sample(engine, fields, share, suspects))
    order = np.array(sorted(range(len(hashes)), key=hashes.__getitem__), int)
    draws = np.array([abs(own) % queries.DRAWS / queries.DRAWS for own in hashes])
    taken = np.array(copies) if share == 1 else (np.array(copies) * share + draws).astype(int)
    columns = [_column(field, cells) for field, cells in zip(fields, texts, strict=True)]
    if worded:
        # Twice is enough to tell a state that is named Total from a row of totals.
        seen = np.repeat(order, np.maximum(taken, np.minimum(copies, 2))[order])
        _refuse_what_a_copy_would_tidy([column.take(seen) for column in columns], engine)
    chosen = np.random.default_rng(0).permutation(np.repeat(order, taken[order]))
    return [_in_text_order(column.take(chosen)) for column in columns]


def _column(field: Field, cells: Sequence[str | None]) -> RawColumn:
    is_float = field.type in (FieldType.SINGLE, FieldType.DOUBLE)
    column = replace(coded(clean(field.name), cells), is_float=is_float)
    return field.declared.on(column) if field.declared else column


def _in_text_order(column: RawColumn) -> RawColumn:
    """As the engine gave them, the texts would bring the order of its rows back."""
    return column if column.declared else column.respelled(column.texts, sorted(column.texts))


def _refuse_what_a_copy_would_tidy(columns: Sequence[RawColumn], engine: Engine) -> None:
    if flaw := other_row_among(columns):
        raise InputError(f"it has {flaw}, which is no case. Delete that row, or load a copy.")
    for column in columns if engine.delimiter else ():
        if text := next(filter(is_misread, column.texts), None):
            raise InputError(
                f"the column {label(column.name)} has {quoted(text[:60])}, which cannot be read in "
                "place. Take out the spaces before its quotes, or load a copy."
            )
