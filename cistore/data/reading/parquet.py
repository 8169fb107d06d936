"""Parquet files, with what Arrow and pandas note in them: levels, their order, and the index."""

from dataclasses import replace
from pathlib import Path

from cistore.data.reading.frames import Declared, declared_by_arrow
from cistore.data.reading.scanning import exact_path, scan_typed
from cistore.errors import InputError
from cistore.files import Source
from cistore.model.dataset import Scale
from cistore.model.names import clean
from cistore.model.raw import RawTable, require_usable
from cistore.options import DataOptions
from cistore.workbench import workbench

PARQUET = (".parquet", ".pq")


def read_parquet(source: Source, options: DataOptions) -> RawTable:
    """The file's columns, whatever its folders are named."""
    names, declared = declarations_in(source.path)
    # DuckDB would rename columns that differ only in case.
    require_usable([*map(clean, names)])
    with workbench() as connection:
        sql = f"read_parquet({exact_path(source.path)}, hive_partitioning = false)"
        columns = scan_typed(connection, sql, options)
    return RawTable([declared[name].on(own) for name, own in zip(names, columns, strict=True)])


def declarations_in(path: Path) -> tuple[list[str], dict[str, Declared]]:
    """The names of the file's columns, and what it declares of each."""
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

    try:
        with ParquetFile(path) as file:
            schema = file.schema_arrow
            factors = [field.name for field in schema if pa.types.is_dictionary(field.type)]
            # Any one row brings the whole list of levels with it.
            first = next(file.iter_batches(1, columns=factors), None) if factors else None
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"it cannot be read as Parquet: {error}") from None
    declared = dict.fromkeys(schema.names, Declared())
    of_pandas = schema.pandas_metadata or {}
    for column in of_pandas.get("columns", ()):
        # Arrow keeps the list only where the levels are text.
        if column["pandas_type"] == "categorical":
            scale = Scale.ORDINAL if column["metadata"]["ordered"] else Scale.CATEGORICAL
            declared[column["field_name"]] = Declared(scale)
    if first:
        declared |= {name: declared_by_arrow(first.column(name)) for name in factors}
    for name in of_pandas.get("index_columns", ()):
        if isinstance(name, str):
            declared[name] = replace(declared[name], is_index=True)
    return schema.names, declared
