"""Writing a data set as CSV or TSV."""

from collections.abc import Iterator

import numpy as np

from cistore.data.reading.delimited import text_cells, write_rows
from cistore.model.dataset import Dataset
from cistore.progress import report

_ROWS_AT_ONCE = 20_000


def write_data_csv(dataset: Dataset, delimiter: str) -> Iterator[str]:
    """The text of the file, piece by piece. A missing value is an empty cell, and any weights and
    clusters come last."""
    header = [*dataset.states, *filter(None, [dataset.weight_name, dataset.cluster_heading])]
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
        if dataset.units and dataset.cluster_heading:
            columns.append([*map(str, dataset.units.clusters[rows] + 1)])
        yield from write_rows(zip(*columns, strict=True), delimiter)
