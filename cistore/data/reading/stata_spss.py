"""The data files of Stata and SPSS."""

from collections.abc import Mapping, Sequence
from typing import Any

from cistore.data.cells import cell_text
from cistore.data.reading.value_labels import with_labels
from cistore.files import Source
from cistore.libraries import reading_with
from cistore.model.names import clean
from cistore.model.raw import RawTable, coded, require_usable
from cistore.options import DataOptions


def read_stata(source: Source, options: DataOptions) -> RawTable:
    """A .dta file, with its value labels as states."""
    with reading_with("pyreadstat", "Stata's files") as library:
        cells, about = library.read_dta(source.path, output_format="dict", encoding=source.encoding)
    return _labelled(cells, about, options)


def read_spss(source: Source, options: DataOptions) -> RawTable:
    """A .sav file, with its value labels as states, and its user-defined missing values missing."""
    with reading_with("pyreadstat", "SPSS's files") as library:
        cells, about = library.read_sav(
            source.path, output_format="dict", encoding=source.encoding, user_missing=True
        )
    return _labelled(cells, about, options)


def _labelled(cells: Mapping[str, Sequence[Any]], about: Any, options: DataOptions) -> RawTable:
    require_usable([*map(clean, cells)], about.number_rows or 0)
    columns, notes = [], []
    for name, values in cells.items():
        gaps = about.missing_ranges.get(name, ())
        column = coded(clean(name), [_text(value, gaps) for value in values])
        labels = {
            text: label
            for code, label in about.variable_value_labels.get(name, {}).items()
            if (text := _text(code, gaps))
        }
        is_ordinal = about.variable_measure.get(name) == "ordinal"
        column, note = with_labels(column, labels, is_ordinal, options["missing"] or ())
        columns.append(column)
        notes += [note] if note else []
    return RawTable(columns, notes=notes)


def _text(value: Any, gaps: Sequence[Mapping[str, Any]]) -> str | None:
    if value is not None and any(gap["lo"] <= value <= gap["hi"] for gap in gaps):
        return None
    return cell_text(value)
