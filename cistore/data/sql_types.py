"""The types of a variable's values in DuckDB."""

from cistore.model.dataset import ValueType

SQL_TYPES = {
    ValueType.TEXT: "VARCHAR",
    ValueType.WHOLE: "BIGINT",
    ValueType.NUMBER: "DOUBLE",
    ValueType.DATE: "DATE",
    ValueType.TIME: "TIMESTAMP",
}


def as_typed(number: str, value_type: ValueType) -> str:
    """SQL for a number, or for seconds since 1970, as a value of its type."""
    if value_type in (ValueType.DATE, ValueType.TIME):
        number = f"make_timestamp(round({number} * 1e6)::BIGINT)"
    return f"{number}::{SQL_TYPES[value_type]}"
