"""The few expressions in which the engines' SQL differs. Users' text enters only as `literal`."""

from collections.abc import Sequence

from cistore.data.counting.engine import Field, FieldType
from cistore.quoting import literal


class Dialect:
    """DuckDB's SQL. Each method takes and gives SQL."""

    double = "DOUBLE"

    def literal(self, text: str) -> str:
        """The text as a constant."""
        return literal(text)

    def text(self, field: Field) -> str:
        """The cell as text that equals only itself, whatever the column's collation."""
        return f"CAST({field.sql} AS VARCHAR)"

    def matches(self, text: str, pattern: str) -> str:
        """Whether the whole text matches the regular expression."""
        return f"regexp_full_match({text}, {self.literal(pattern)})"

    def number(self, text: str) -> str:
        """Of a text that is a plain number."""
        return f"try_cast({text} AS DOUBLE)"

    def seconds(self, text: str) -> str:
        """Since 1970, of a text that is a plain date or time. With no offset it is in UTC."""
        return f"epoch(try_cast({text} AS TIMESTAMPTZ))"

    def hash(self, fields: Sequence[Field]) -> str:
        """A whole number that is scattered evenly, and depends only on these cells."""
        return f"hash(hash({', '.join(field.sql for field in fields)}))"

    def distinct(self, text: str, condition: str) -> str:
        """An aggregate: the array of the texts in the rows that meet the condition."""
        return f"array_agg(DISTINCT {text}) FILTER (WHERE {condition})"


class PostgresDialect(Dialect):
    """PostgreSQL's SQL."""

    double = "DOUBLE PRECISION"

    def text(self, field: Field) -> str:
        """Money is read as a number, as its own text depends on the server's locale."""
        value = f"{field.sql}::numeric" if field.type == FieldType.MONEY else field.sql
        return f'({value}::text COLLATE "C")'

    def matches(self, text: str, pattern: str) -> str:
        """The operator matches any part of a text, so the pattern is anchored."""
        return f"{text} ~ {self.literal(f'^(?:{pattern})$')}"

    def number(self, text: str) -> str:
        return f"{text}::float8"

    def seconds(self, text: str) -> str:
        return f"date_part('epoch', {text}::timestamptz)"

    def hash(self, fields: Sequence[Field]) -> str:
        row = f"ROW({', '.join(field.sql for field in fields)})"
        return f'hashtextextended({row}::text COLLATE "C", 0)'


class SparkDialect(Dialect):
    """Spark's SQL."""

    def literal(self, text: str) -> str:
        # Spark would read backslashes, and put settings in place of ${...}.
        return f"CAST(X'{text.encode().hex()}' AS STRING)"

    def text(self, field: Field) -> str:
        """An instant is written in UTC, whatever the session's time zone."""
        value = field.sql
        if field.type == FieldType.INSTANT:
            value = f"timestampadd(MICROSECOND, unix_micros({value}), {_EPOCH})"
        return f"CAST({value} AS STRING COLLATE UTF8_BINARY)"

    def matches(self, text: str, pattern: str) -> str:
        """The operator matches any part of a text, so the pattern is anchored."""
        return f"{text} RLIKE {self.literal(f'^(?:{pattern})$')}"

    def seconds(self, text: str) -> str:
        # A timestamp with no zone drops an offset, and one with a zone assumes the session's.
        has_offset = self.matches(text, ".*:.*[-+Z].*")
        with_offset = f"unix_micros(try_cast({text} AS TIMESTAMP_LTZ))"
        without = f"timestampdiff(MICROSECOND, {_EPOCH}, try_cast({text} AS TIMESTAMP_NTZ))"
        return f"CASE WHEN {has_offset} THEN {with_offset} ELSE {without} END / 1E6"

    def hash(self, fields: Sequence[Field]) -> str:
        # It would pass over a null, so that two columns could trade places.
        texts = (f"coalesce({self.text(field)}, '')" for field in fields)
        return f"xxhash64({', '.join(texts)})"

    def distinct(self, text: str, condition: str) -> str:
        return f"collect_set(CASE WHEN {condition} THEN {text} END)"


_EPOCH = "TIMESTAMP_NTZ '1970-01-01 00:00:00'"
