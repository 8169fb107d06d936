"""R's .rds and .rda files. rdata gives a vector of a class that it does not know as its raw
storage, so each class whose storage is not its meaning is converted here."""

import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from cistore.data.cells import cell_text, with_loose_listed
from cistore.data.reading.frames import of_series
from cistore.data.reading.value_labels import Labelled, with_labels
from cistore.data.reading.workbooks import chosen_table
from cistore.errors import InputError
from cistore.files import Source, format_suffix
from cistore.libraries import reading_with
from cistore.model.dataset import MISSING, Scale
from cistore.model.names import clean
from cistore.model.raw import RawColumn, RawTable, require_usable
from cistore.model.spelling import label
from cistore.options import DataOptions

_CLASSES = ("data.frame", "ordered", "factor", "Date", "POSIXct", "integer64", "haven_labelled")
_SECONDS = {"Date": 86_400, "POSIXct": 1}


class _Classed(NamedTuple):
    """A vector, with the first of its classes that matters here."""

    kind: str
    storage: Any
    attributes: Mapping[str, Any]


def read_r(source: Source, options: DataOptions) -> RawTable:
    """The file's one data frame, or the one that the options name."""
    with reading_with("rdata", "R's files") as rdata, warnings.catch_warnings():
        # It warns of each class that it reads as the plain one beneath, such as a tibble.
        warnings.simplefilter("ignore")
        parsed = rdata.parser.parse_file(source.path)
        _keep_names_of_labels(parsed.object, rdata.parser.RObjectType)
        classes = {kind: lambda *parts, kind=kind: _Classed(kind, *parts) for kind in _CLASSES}
        objects = rdata.conversion.convert(parsed, classes, default_encoding=source.encoding)
    if format_suffix(source.path) == ".rds":
        objects = {source.path.stem: objects}
    frames = {
        str(name): value.storage
        for name, value in objects.items()
        if isinstance(value, _Classed) and value.kind == "data.frame"
    }
    frame = frames[chosen_table(frames, options["sheet"])]
    read = [_column(clean(str(name)), vector, options) for name, vector in frame.items()]
    columns = [column for column, _ in read]
    require_usable([column.name for column in columns], len(columns[0].codes) if columns else 0)
    return RawTable(columns, notes=[note for _, note in read if note])


def _keep_names_of_labels(node: Any, types: Any) -> None:
    """rdata drops the names of a vector of text, and keeps a list's. So labels become lists."""
    while node is not None and node.info.type == types.LIST:
        (value, rest), tag = node.value, node.tag and (node.tag.referenced_object or node.tag)
        if tag and tag.value.value == b"labels" and value.info.type == types.STR:
            value.info.type = types.VEC
        _keep_names_of_labels(value, types)
        node = rest
    if node is not None and node.info.type in (types.VEC, types.STR, types.REAL, types.INT):
        _keep_names_of_labels(node.attributes, types)
        for part in node.value if node.info.type == types.VEC else ():
            _keep_names_of_labels(part, types)


def _column(name: str, vector: Any, options: DataOptions) -> Labelled:
    import pandas as pd

    kind, storage, attributes = vector if isinstance(vector, _Classed) else ("", vector, {})
    if kind == "data.frame" or np.shape(storage)[1:] not in ((), (1,)):
        raise InputError(
            f"the column {label(name)} is itself a table. Split it into plain columns."
        )
    is_missing = np.ma.getmaskarray(storage).ravel() if isinstance(storage, np.ndarray) else False
    values = np.asarray(storage).ravel() if hasattr(storage, "shape") else pd.Series(storage)
    if kind in ("factor", "ordered"):
        scale = Scale.ORDINAL if kind == "ordered" else Scale.CATEGORICAL
        codes = np.where(is_missing, MISSING, values - 1)
        levels = [*map(cell_text, attributes["levels"].tolist())]
        return Labelled(RawColumn(name, [], codes, declared=scale).respelled(levels))
    if kind == "integer64":
        values = np.ascontiguousarray(values).view(np.int64)
        is_missing = values == np.iinfo(np.int64).min
    series = pd.Series(values)
    if series.dtype.kind in "biuf":
        series = series.convert_dtypes()
    series = series.mask(np.broadcast_to(is_missing, len(series)))
    if kind in _SECONDS:
        series = pd.to_datetime(series.astype(float) * _SECONDS[kind], unit="s")
    if kind == "haven_labelled":
        return _labelled(name, series, attributes, options)
    return Labelled(of_series(name, series))


def _labelled(name: str, series: Any, attributes: Any, options: DataOptions) -> Labelled:
    """SPSS's user-defined missing values come with haven's labels."""
    import pandas as pd

    def without_gaps(values: Any) -> Any:
        is_gap = values.isin(list(attributes.get("na_values", ())))
        if "na_range" in attributes:
            is_gap |= values.between(*attributes["na_range"]).fillna(False)
        return values.mask(is_gap)

    named = attributes.get("labels", {})
    codes = pd.Series(named, dtype=object) if isinstance(named, dict) else named.to_series()
    labels = {
        cell_text(code) or "": str(text) for text, code in without_gaps(codes).dropna().items()
    }
    column = of_series(name, without_gaps(series))
    return with_labels(with_loose_listed(column), labels, False, options["missing"] or ())
