"""The data files of Stata, SPSS and R, with their value labels."""

import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from cistore.data.cells import cell_text
from cistore.data.coding.states import as_number
from cistore.data.coding.variables import FEW_STATES
from cistore.data.reading.frames import is_pandas, read_pandas
from cistore.data.reading.workbooks import chosen_table
from cistore.files import Source, format_suffix
from cistore.libraries import reading_with
from cistore.model.dataset import Scale
from cistore.model.names import clean
from cistore.model.raw import RawColumn, RawTable, coded, require_usable
from cistore.model.spelling import assignments, label
from cistore.options import DataOptions
from cistore.usage import option


def read_stata(source: Source, options: DataOptions) -> RawTable:
    with reading_with("pyreadstat", "Stata's files") as library:
        cells, about = library.read_dta(source.path, output_format="dict", encoding=source.encoding)
    return _labelled(cells, about, options)


def read_spss(source: Source, options: DataOptions) -> RawTable:
    with reading_with("pyreadstat", "SPSS's files") as library:
        cells, about = library.read_sav(source.path, output_format="dict", encoding=source.encoding)
    return _labelled(cells, about, options)


def read_r(source: Source, options: DataOptions) -> RawTable:
    with reading_with("rdata", "R's files") as library, warnings.catch_warnings():
        # It warns of each class that it reads as the plain one beneath, such as a tibble.
        warnings.simplefilter("ignore")
        classes = {**library.conversion.DEFAULT_CLASS_MAP, "Date": _r_days, "POSIXct": _r_seconds}
        settings = {"constructor_dict": classes, "default_encoding": source.encoding}
        if format_suffix(source.path) == ".rds":
            objects = {source.path.stem: library.read_rds(source.path, **settings)}
        else:
            objects = library.read_rda(source.path, **settings)
    frames = {str(name): found for name, found in objects.items() if is_pandas(found)}
    return read_pandas(frames[chosen_table(frames, options["sheet"])])


def _r_days(days: Any, attributes: object) -> Any:
    return _r_seconds(days * 86_400.0, attributes)


def _r_seconds(seconds: Any, _: object) -> Any:
    import pandas as pd

    return pd.to_datetime(seconds, unit="s").to_numpy()


def _labelled(cells: Mapping[str, Sequence[Any]], about: Any, options: DataOptions) -> RawTable:
    require_usable([*map(clean, cells)], about.number_rows or 0)
    columns, notes = [], []
    for name, values in cells.items():
        column = coded(clean(name), [*map(cell_text, values)])
        named = about.variable_value_labels.get(name, {})
        labels = {cell_text(code) or "": text for code, text in named.items()}
        used = {code: labels[code] for code in labels if code in column.texts}
        if used and (len(used) == len(column.texts) or len(column.texts) <= FEW_STATES):
            # Labels on only some values, as on the ends of a rating, leave the numbers their order.
            ordinal = about.variable_measure.get(name) == "ordinal" or len(used) < len(column.texts)
            column = _with_labels(column, used, ordinal, options)
        elif used:
            notes.append(
                f"{label(name)} is read as numbers, and so are its labelled codes: "
                f"{assignments(used.items())}. If they mark missing values, name them with "
                f"{option('missing')}."
            )
        columns.append(column)
    return RawTable(columns, notes=notes)


def _with_labels(
    column: RawColumn, labels: Mapping[str, str], ordinal: bool, options: DataOptions
) -> RawColumn:
    named = Counter(labels.get(code, code).strip() for code in column.texts)
    texts = {}
    for code in sorted(column.texts, key=lambda code: (as_number(code) or 0, code)):
        text = labels.get(code, code).strip()
        distinct = text if text and named[text] == 1 else f"{text} ({code})"
        texts[code] = code if code in (options["missing"] or ()) else distinct
    labelled = column.respelled([texts[code] for code in column.texts], texts.values())
    return replace(labelled, declared=Scale.ORDINAL if ordinal else Scale.CATEGORICAL)
