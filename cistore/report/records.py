"""Results as JSON and as CSV, for programs."""

import csv
import dataclasses
import json
import math
from collections.abc import Mapping
from typing import Any, TextIO

from cistore.data.cells import as_text_cell
from cistore.model.spelling import printable
from cistore.model.statement import Statement
from cistore.report.document import Report


def plain(value: Any) -> Any:
    """The value in the types that JSON has."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if hasattr(value, "_asdict"):
        return plain(value._asdict())
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, frozenset):
        return [plain(item) for item in sorted(value)]
    if dataclasses.is_dataclass(value) and not isinstance(value, Statement):
        return {
            field.name: plain(getattr(value, field.name)) for field in dataclasses.fields(value)
        }
    return float(value) if hasattr(value, "as_integer_ratio") else str(value)


def json_text(report: Report) -> str:
    """The report as indented JSON, with any invisible characters escaped."""
    data = report.data() if report.data else report.records()
    text = json.dumps(plain(data), ensure_ascii=False, indent=2)
    return "\n".join(map(printable, text.split("\n")))


def write_csv(report: Report, file: TextIO) -> None:
    """Write the report's records. A nested value becomes JSON, and text that a spreadsheet would
    run as a formula is guarded."""

    def safe(value: object) -> str:
        data = plain(value)
        if data is None:
            return ""
        text = data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)
        # A file keeps the text as it is. Only a terminal would act on control codes.
        return as_text_cell(printable(text) if file.isatty() else text)

    # A carriage return in a cell is quoted only if it is part of the line terminator.
    writer, records = csv.writer(file), report.records()
    columns = report.columns or list(dict.fromkeys(key for record in records for key in record))
    if columns:
        writer.writerow(map(safe, columns))
    writer.writerows([safe(record.get(column)) for column in columns] for record in records)
