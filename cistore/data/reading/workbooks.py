"""Excel and OpenDocument workbooks."""

from collections.abc import Collection, Iterator

from cistore.data.cells import cell_text
from cistore.data.reading.delimited import Row
from cistore.data.reading.sheets import lay_out
from cistore.errors import InputError
from cistore.files import Source, format_suffix
from cistore.libraries import reading_with
from cistore.model.raw import Sheet
from cistore.model.spelling import first_labels
from cistore.model.suggestions import unknown_name
from cistore.options import DataOptions
from cistore.usage import option


def read_workbook(source: Source, options: DataOptions) -> Sheet:
    with (
        reading_with("python-calamine", "Excel's files") as calamine,
        calamine.CalamineWorkbook.from_path(source.path) as book,
    ):
        merged = format_suffix(source.path) != ".ods"
        sheets = {n: book.get_sheet_by_name(n, load_merged_cells=merged) for n in book.sheet_names}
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

    return lay_out(read, options["header"])[0]


def chosen_table(names: Collection[str], wanted: str | None) -> str:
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
