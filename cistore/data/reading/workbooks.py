"""Excel and OpenDocument workbooks."""

import fnmatch
import re
import zipfile
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from cistore.data.cells import cell_text
from cistore.data.reading.delimited import Row
from cistore.data.reading.scanning import scan_sheet
from cistore.data.reading.sheets import lay_out
from cistore.errors import InputError, LimitError
from cistore.files import Source, format_suffix
from cistore.libraries import reading_with
from cistore.model.raw import RawTable
from cistore.model.spelling import counted, first_labels
from cistore.model.suggestions import unknown_name
from cistore.options import DataOptions
from cistore.usage import option

# A sheet is held as a rectangle, at about 32 bytes a cell.
_CELLS_ALWAYS_READ = 2**22
_MOST_CELLS_FOR_EACH_FILLED = 50
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c\b[^>]*?\br="([A-Z]{1,3})([0-9]+)"[^>]*(?<!/)>')


def read_workbook(source: Source, options: DataOptions) -> RawTable:
    """Its sheet as data."""
    return scan_sheet(lay_out(sheet_rows(source, options), options["header"])[0], options)


def sheet_rows(source: Source, options: DataOptions) -> Callable[[], Iterator[Row]]:
    """What reads the one sheet that has cells, or the one that the options name."""
    with (
        reading_with("python-calamine", "Excel's files") as calamine,
        calamine.CalamineWorkbook.from_path(source.path) as book,
    ):
        if format_suffix(source.path) in (".xlsx", ".xlsm"):
            _refuse_stray_cells(source.path)
        merged = format_suffix(source.path) != ".ods"
        names = [name for name in book.sheet_names if name == options["sheet"]] or book.sheet_names
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=merged) for name in names}
        filled = {name: sheet for name, sheet in sheets.items() if sheet.height}
        sheet = filled[chosen_table(filled, options["sheet"])]
        values, (top, left) = sheet.to_python(), sheet.start
        # A cell that is merged down a column holds its value for each of those rows.
        for (first, column), (last, _) in (sheet.merged_cell_ranges if merged else None) or ():
            if 0 <= first - top < len(values) and 0 <= column - left < len(values[0]):
                for row in values[first - top + 1 : last - top + 1]:
                    row[column - left] = values[first - top][column - left]

    def read() -> Iterator[Row]:
        for line, row in enumerate(values, top + 1):
            cells = [cell_text(value) or "" for value in row]
            if line > options["skip"] and "".join(cells).strip():
                yield line, cells

    return read


def _refuse_stray_cells(path: Path) -> None:
    """Before a few cells far apart are spread out over a rectangle that fills the memory."""
    with zipfile.ZipFile(path) as archive:
        for name in fnmatch.filter(archive.namelist(), "xl/worksheets/*.xml"):
            cells = _FILLED_CELL.findall(archive.read(name))
            if not cells:
                continue
            lowest = max(cells, key=lambda cell: int(cell[1]))
            furthest = max(cells, key=lambda cell: (len(cell[0]), cell[0]))
            width = sum((c - 64) * 26**i for i, c in enumerate(reversed(furthest[0])))
            most = max(_CELLS_ALWAYS_READ, _MOST_CELLS_FOR_EACH_FILLED * len(cells))
            if width * int(lowest[1]) > most:
                strays = dict.fromkeys(b"".join(cell).decode() for cell in (lowest, furthest))
                raise LimitError(
                    f"a sheet has {counted(len(cells), 'cell')}, but reaches out to "
                    f"{' and '.join(strays)}. Delete the stray cells there."
                )


def chosen_table(names: Collection[str], wanted: str | None) -> str:
    """The table of a file that is `wanted`, or its only one."""
    if wanted is not None and wanted not in names:
        raise unknown_name(wanted, "a table in this file", names)
    if not names:
        raise InputError("it holds no table.")
    if wanted is None and len(names) > 1:
        raise InputError(
            f"it holds several tables: {first_labels(list(names))}. Name one with "
            f"{option('sheet')}."
        )
    return wanted or next(iter(names))
