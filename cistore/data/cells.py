"""Text in CSV cells: which is a number, and which a spreadsheet would run as a formula."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, time

import numpy as np

from cistore.model.dataset import code_type
from cistore.model.raw import RawColumn

NUMBER = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
# Digits with the signs that people put among them.
WRITTEN_NUMBER = re.compile(r"[-+−(]?[$€£]?\s?[.,]?\d[\d.,'’\s]*(?:[eE][-+]?\d+)?[%$€£)]?")
# What DuckDB, PostgreSQL and Spark all read as Python does.
PLAIN_NUMBER = re.compile(r"[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-2]?[0-9]{1,2})?")
PLAIN_DATE = re.compile(
    r"[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])"
    r"([T ][0-9]{2}:[0-9]{2}(:[0-9]{2}([.][0-9]+)?)?(Z|[-+][0-9]{2}(:?[0-9]{2})?)?)?"
)
TOTAL = re.compile(r"(grand |sub)?(totals?|sum)\b(?P<rest>.{0,20})", re.IGNORECASE)
# What marks a missing value in any column, and what does so among numbers, in lower case.
MISSING_MARKS = ("NA", "?", "NULL", "NaN", "nan", "N/A", "n/a", "#N/A", "<NA>")
MISSING_NUMBER = re.compile(
    r"[.*]|na|-?nan|n/a|null|#(?:div/0!|value!|ref!|name\?|num!|null!|spill!|calc!)|err:[0-9]{3}"
)
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def as_text_cell(text: str) -> str:
    """The text, behind an apostrophe if it would be taken for a formula."""
    return f"'{text}" if _FORMULA.match(text) and not NUMBER.fullmatch(text) else text


def without_guards(texts: Sequence[str]) -> Sequence[str]:
    """The reverse of `as_text_cell`, if it can have written all these cells. Beside a bare `=r`,
    the apostrophe of `'=r` belongs to the text."""
    if any(map(is_bare_formula, texts)):
        return texts
    return [without_guard(text) for text in texts]


def is_bare_formula(text: str) -> bool:
    """Whether a spreadsheet would run it, so that `as_text_cell` cannot have written it."""
    return as_text_cell(text) != text and as_text_cell(text[1:]) != text


def without_guard(text: str) -> str:
    """The reverse of `as_text_cell`, for one cell."""
    return text[1:] if as_text_cell(text[1:]) == text else text


def cell_text(value: object) -> str | None:
    """A typed cell as a CSV file would have it, or None if it is missing."""
    if value is None or value != value:
        return None
    if isinstance(value, datetime) and value.tzinfo is None and value.time() == time():
        return value.date().isoformat()
    text = str(value)
    if isinstance(value, bool | np.bool_):
        return text.lower()
    # A column of whole numbers turns into one of floats once a value is missing.
    return text.removesuffix(".0") if isinstance(value, float | np.floating) else text


def with_loose_listed(column: RawColumn) -> RawColumn:
    """The column with its loose numbers among its texts."""
    if column.loose is None:
        return column
    rows = ~np.isnan(column.loose)
    values, places = np.unique(column.loose[rows], return_inverse=True)
    texts = [*column.texts, *(cell_text(value) or "" for value in values.tolist())]
    codes = column.codes.astype(code_type(len(texts)))
    codes[rows] = len(column.texts) + places
    return replace(column, codes=codes, loose=None).respelled(texts)
