"""Data sets in CSV and TSV."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from cistore.formats.delimited import find_dialect, read_rows, text_cells, write_rows
from cistore.formats.files import Source
from cistore.formats.sheets import lay_out
from cistore.model.dataset import Dataset
from cistore.model.progress import report
from cistore.model.raw import DataOptions, PlainCsv, Sheet

_ROWS_AT_ONCE = 20_000


def read_data_csv(source: Source, options: DataOptions) -> Sheet:
    """DuckDB's own detection misreads ordinary files in silence, so the layout is found here."""
    delimiter, _ = find_dialect(source, options.delimiter, options.skip)
    read = partial(read_rows, source, options.delimiter, options.skip)
    sheet, is_regular = lay_out(read, options.header)
    plain = None
    # DuckDB takes the first line end that it meets for the file's, even inside quotes.
    starts_plainly = [line for line, _ in islice(read(), 2)] == [1, 2]
    if is_regular and starts_plainly and source.is_utf8 and delimiter != " ":
        plain = PlainCsv(source.path, delimiter, options.header is not False, source.gzipped)
    return replace(sheet, plain=plain, delimiter=delimiter)


def write_data_csv(dataset: Dataset, delimiter: str) -> Iterator[str]:
    header = [*dataset.states, *filter(None, [dataset.weight_name])]
    yield from write_rows([text_cells(header)], delimiter)
    # The code of a missing value, -1, picks the empty cell at the end.
    cells = [np.array([*text_cells(states), ""], object) for states in dataset.states.values()]
    for start in range(0, len(dataset), _ROWS_AT_ONCE):
        report("Writing rows", start, len(dataset))
        rows = slice(start, start + _ROWS_AT_ONCE)
        named = zip(cells, dataset.states, strict=True)
        columns = [texts[dataset.codes[name][rows]].tolist() for texts, name in named]
        if dataset.weights is not None:
            columns.append([f"{weight:.17g}" for weight in dataset.weights[rows]])
        yield from write_rows(zip(*columns, strict=True), delimiter)
