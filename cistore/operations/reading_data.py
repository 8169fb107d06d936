"""The way that data takes: a file or frame, its raw columns, and a data set."""

import hashlib
from functools import partial

import numpy as np

from cistore.data.coding.tabulation import Tabulated, make_dataset
from cistore.data.reading import frames, scanning
from cistore.data.reading import row_filter as filters
from cistore.data.selection import Selection
from cistore.model.dataset import Dataset
from cistore.model.raw import ParquetFile, RawTable, Sheet, require_usable
from cistore.options import DataOptions


def read_data(found: object, options: DataOptions) -> Tabulated:
    """`found` is what a format's reader gave, or a data frame."""
    where = options["where"]
    selection = Selection(options, filters.words_of(where) if where else ())
    row_filter = partial(filters.rows_passing, where) if where else None
    return make_dataset(raw_table(found, selection), selection, row_filter)


def raw_table(found: object, selection: Selection) -> RawTable:
    match found:
        case RawTable():
            return found
        case Sheet():
            return scanning.scan_sheet(found, selection)
        case ParquetFile(path):
            return scanning.scan_parquet(path, selection)
    if frames.is_pandas(found):
        return frames.read_pandas(found)
    found = frames.collected(found)
    require_usable(frames.column_names(found))
    return frames.with_declared_levels(scanning.scan_frame(found, selection), found)


def fingerprint(dataset: Dataset) -> str:
    measures = [(m.scale.value, m.value_type.value) for m in dataset.measures.values()]
    digest = hashlib.sha256(ascii([dataset.states, measures, dataset.weight_kind.value]).encode())
    for column in (*dataset.codes.values(), *dataset.values.values(), dataset.weights):
        if column is not None:
            digest.update(np.ascontiguousarray(column).data)
    return f"rows {digest.hexdigest()}"
