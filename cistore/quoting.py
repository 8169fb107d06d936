"""Users' names and text as pieces of SQL. Doubling the quote is DuckDB's only escape."""

from collections.abc import Iterable


def identifier(name: str) -> str:
    """The name of a table or a column, in double quotes."""
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    """The text as a constant, in single quotes."""
    return "'" + text.replace("'", "''") + "'"


def literals(texts: Iterable[str]) -> str:
    """The texts as constants, with commas between them."""
    return ", ".join(map(literal, texts))
