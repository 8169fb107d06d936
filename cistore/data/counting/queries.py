"""A Coding as SQL, and the other queries of data in place. Each is written once for all engines."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from cistore.data.cells import PLAIN_DATE, PLAIN_NUMBER
from cistore.data.counting.dialects import Dialect
from cistore.data.counting.engine import CHECKSUM, Batch, Engine, Field, FieldType
from cistore.errors import SourceError
from cistore.model.coding import Coding, Parsing
from cistore.model.dataset import MISSING
from cistore.model.spelling import label

# A row's hash, modulo this, is its draw between 0 and 1.
DRAWS = 2**40


class Probe(NamedTuple):
    """What a profile asks of a column: its texts that are not `known`, or if it has a `parsing`,
    those that this cannot read or that are among the `codes`, and the range of the others."""

    field: Field
    parsing: Parsing = Parsing.NONE
    known: Collection[str] = ()
    codes: Collection[float] = ()


def coded_rows(engine: Engine, batch: Batch) -> str:
    """Each row's codes as c0, c1 and so on, which are NULL for no state, and its `weight`."""
    dialect, fields = engine.dialect, {field.name: field for field in engine.fields()}

    def field(name: str) -> Field:
        if name not in fields:
            raise SourceError(f"the source no longer has the column {label(name)}.")
        return fields[name]

    codes = [
        f"{_code(dialect, field(coding.column), coding)} AS c{place}"
        for place, coding in enumerate(batch.codings)
    ]
    weight = _number(dialect, field(batch.weight), Parsing.NUMBER) if batch.weight else "1"
    return f"SELECT {', '.join(codes)}, {weight} AS weight FROM {engine.source}"


def checked_rows(coded: str, batch: Batch, copies: str = "1") -> str:
    """The coded rows with their checksum as one more code, and with no NULL. Each stands for so
    many `copies` of itself."""
    places = range(len(batch.codings))
    total = weighted_sum(places, batch.multipliers)
    checksum = f"CASE WHEN weight >= 0 AND weight = floor(weight) THEN {total} % {CHECKSUM} END"
    codes = [f"CAST(coalesce(c{place}, 0) AS SMALLINT) AS c{place}" for place in places]
    codes.append(f"CAST(coalesce({checksum}, {CHECKSUM}) AS SMALLINT) AS c{len(places)}")
    weight = f"{copies} * CASE WHEN weight >= 0 THEN weight ELSE 1 END"
    return f"SELECT {', '.join(codes)}, {weight} AS weight FROM ({coded}) AS coded"


def weighted_sum(places: Iterable[int], multipliers: Iterable[int]) -> str:
    """Of the columns of codes. The sum is a balanced tree, as engines limit its depth."""
    terms = [f"c{i} * CAST({k} AS BIGINT)" for i, k in zip(places, multipliers, strict=True)]
    while len(terms) > 1:
        terms = [f"({' + '.join(terms[i : i + 2])})" for i in range(0, len(terms), 2)]
    return f"({terms[0]})"


def _code(dialect: Dialect, field: Field, coding: Coding) -> str:
    missing, text = len(coding.states), dialect.text(field)
    texts_of = defaultdict(list)
    for listed, code in coding.listed_codes().items():
        texts_of[missing if code == MISSING else code].append(listed)
    by_text = [f"WHEN {_among(dialect, text, own)} THEN {code}" for code, own in texts_of.items()]
    cases = [f"WHEN {field.sql} IS NULL THEN {missing}", *by_text]
    if coding.parsing != Parsing.NONE:
        number = _number(dialect, field, coding.parsing)
        if coding.missing_numbers:
            cases.append(
                f"WHEN {_is_one_of(dialect, number, coding.missing_numbers)} THEN {missing}"
            )
        ends = [*coding.cuts, float("inf")]
        cases += [
            f"WHEN {number} <= {_double(dialect, end)} THEN {i}" for i, end in enumerate(ends)
        ]
    return f"CASE {' '.join(cases)} END"


def _number(dialect: Dialect, field: Field, parsing: Parsing) -> str:
    """NULL where the cell is not written plainly, or is not finite."""
    if parsing == Parsing.NUMBER and field.type in (FieldType.WHOLE, FieldType.DOUBLE):
        number = f"CAST({field.sql} AS {dialect.double})"
        return f"(CASE WHEN abs({number}) < {_double(dialect, float('inf'))} THEN {number} END)"
    text = f"trim({dialect.text(field)})"
    if parsing == Parsing.DATE:
        pattern, number = PLAIN_DATE, dialect.seconds(text)
    else:
        pattern, number = PLAIN_NUMBER, dialect.number(text)
    return f"(CASE WHEN {dialect.matches(text, pattern.pattern)} THEN {number} END)"


def _double(dialect: Dialect, number: float) -> str:
    return f"CAST('{repr(float(number)).replace('inf', 'Infinity')}' AS {dialect.double})"


def _among(dialect: Dialect, text: str, texts: Collection[str]) -> str:
    return f"{text} IN ({', '.join(map(dialect.literal, texts))})" if texts else "false"


def _is_one_of(dialect: Dialect, number: str, numbers: Collection[float]) -> str:
    listed = ", ".join(_double(dialect, value) for value in numbers)
    return f"{number} IN ({listed})" if numbers else "false"


def row_count(engine: Engine) -> str:
    """One row, with the number of rows."""
    return f"SELECT count(*) FROM {engine.source}"


def profile(engine: Engine, probes: Sequence[Probe]) -> str:
    """One row. Each probe has an array of texts, and then its least and its greatest number."""
    dialect, cells, aggregates = engine.dialect, [], []
    for i, (field, parsing, known, codes) in enumerate(probes):
        text, number = f"t{i}", f"n{i}"
        cells.append(f"{dialect.text(field)} AS {text}")
        is_new = f"{text} IS NOT NULL AND NOT ({_among(dialect, text, known)})"
        if parsing == Parsing.NONE:
            aggregates += [dialect.distinct(text, is_new), "0", "0"]
            continue
        cells.append(f"{_number(dialect, field, parsing)} AS {number}")
        is_code = _is_one_of(dialect, number, codes)
        plain = f"CASE WHEN NOT ({is_code}) THEN {number} END"
        texts = dialect.distinct(text, f"({number} IS NULL OR {is_code}) AND {is_new}")
        aggregates += [texts, f"min({plain})", f"max({plain})"]
    named = ", ".join(f"{sql} AS a{i}" for i, sql in enumerate(aggregates))
    return f"SELECT {named} FROM (SELECT {', '.join(cells)} FROM {engine.source}) AS cells"


def sample(
    engine: Engine, fields: Sequence[Field], share: float, also: Sequence[tuple[Field, list[str]]]
) -> str:
    """Distinct rows as their texts, their hash and their number of copies.

    A row with m copies and a draw of u is given if m * share + u reaches 1, so the sample depends
    on the rows and not on their order. So is a row that has one of the texts in `also`.
    """
    dialect, hashed = engine.dialect, engine.dialect.hash(fields)
    texts = ", ".join(f"{dialect.text(field)} AS t{i}" for i, field in enumerate(fields))
    rows = f"SELECT {texts}, {hashed} AS h FROM {engine.source}"
    if share < 1:
        is_wanted = " OR ".join(_among(dialect, dialect.text(f), own) for f, own in also) or "false"
        rows += f""" WHERE {hashed} IN (
            SELECT h FROM (
                SELECT {hashed} AS h, CASE WHEN {is_wanted} THEN 1 ELSE 0 END AS wanted
                FROM {engine.source}
            ) AS hashed
            GROUP BY h
            HAVING count(*) * {_double(dialect, share * DRAWS)} + abs(h % {DRAWS}) >= {DRAWS}
                OR max(wanted) = 1
        )"""
    keys = ", ".join([*(f"t{i}" for i in range(len(fields))), "h"])
    return f"SELECT {keys}, count(*) AS copies FROM ({rows}) AS drawn GROUP BY {keys}"
