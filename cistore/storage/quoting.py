"""Users' names and text as pieces of SQL, built by sqlglot."""

from collections.abc import Iterable


def identifier(name: str) -> str:
    from sqlglot import exp

    return exp.to_identifier(name, quoted=True).sql("duckdb")


def literal(text: str) -> str:
    from sqlglot import exp

    return exp.Literal.string(text).sql("duckdb")


def literals(texts: Iterable[str]) -> str:
    return ", ".join(map(literal, texts))
