"""Data sets in CSV and TSV."""

from dataclasses import replace
from functools import partial
from itertools import islice

from cistore.data.reading.delimited import find_dialect, read_rows
from cistore.data.reading.scanning import scan_sheet
from cistore.data.reading.sheets import PlainCsv, Sheet, lay_out
from cistore.files import Source
from cistore.model.raw import RawTable
from cistore.options import DataOptions


def read_text_table(source: Source, options: DataOptions) -> RawTable:
    """Its columns, without the rows that are no data."""
    return scan_sheet(layout_of(source, options), options)


def layout_of(source: Source, options: DataOptions) -> Sheet:
    """DuckDB's own detection misreads ordinary files in silence, so the layout is found here."""
    delimiter, _ = find_dialect(source, options["delimiter"], options["skip"])
    read = partial(read_rows, source, options["delimiter"], options["skip"])
    sheet, is_regular = lay_out(read, options["header"])
    plain = None
    # DuckDB takes the first line end that it meets for the file's, even inside quotes.
    starts_plainly = [line for line, _ in islice(read(), 2)] == [1, 2]
    if is_regular and starts_plainly and source.is_utf8 and delimiter != " ":
        plain = PlainCsv(source.path, delimiter, options["header"] is not False, source.gzipped)
    return replace(sheet, plain=plain, delimiter=delimiter)
