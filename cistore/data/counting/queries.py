"""The SQL that an engine runs, as sqlglot's trees, in which names and states can only be text."""

from collections.abc import Sequence
from functools import reduce

from sqlglot import exp

from cistore.model.remote import CHECKSUM, DATE_PATTERN, NUMBER_PATTERN, Batch, Coding

Expression = exp.Expr


def text_of(name: str) -> Expression:
    return exp.cast(exp.column(name, quoted=True), "text")


def _is_among(name: str, texts: Sequence[str]) -> Expression:
    listed = [exp.Literal.string(text) for text in texts]
    return text_of(name).isin(*listed) if listed else exp.false()


def _double(number: float) -> Expression:
    return exp.cast(exp.Literal.string(repr(number)), "double")


def _parsed(coding: Coding) -> Expression:
    text = exp.Trim(this=text_of(coding.name))
    value: Expression = text.copy()
    if coding.is_date:
        moment = exp.cast(value, "timestamptz")
        value = exp.Anonymous(this="date_part", expressions=[exp.Literal.string("epoch"), moment])
    pattern = exp.Literal.string(DATE_PATTERN if coding.is_date else NUMBER_PATTERN)
    return exp.case().when(exp.RegexpLike(this=text, expression=pattern), exp.cast(value, "double"))


def _is_missing_number(coding: Coding) -> Expression:
    marks = [*map(_double, coding.missing_numbers)]
    return _parsed(coding).isin(*marks) if marks else exp.false()


def number_of(coding: Coding) -> Expression:
    """Seconds since 1970 for a date, and NULL for what is missing or no number."""
    is_missing = _is_among(coding.name, list(coding.texts)).or_(_is_missing_number(coding))
    return exp.case().when(is_missing, exp.null()).else_(_parsed(coding))


def _code_of(coding: Coding) -> Expression:
    """NULL for a cell that has no state."""
    case = exp.case().when(
        exp.column(coding.name, quoted=True).is_(exp.null()), _int(coding.size - 1)
    )
    for code in sorted(set(coding.texts.values())):
        texts = [text for text, own in coding.texts.items() if own == code]
        case = case.when(_is_among(coding.name, texts), _int(code), copy=False)
    if coding.cuts is not None:
        limits = [*map(_double, coding.cuts)]
        case = case.when(_is_missing_number(coding), _int(coding.size - 1), copy=False)
        for code, limit in enumerate(limits):
            case = case.when(_parsed(coding) <= limit, _int(code), copy=False)
        case = case.when(_parsed(coding).is_(exp.null()).not_(), _int(len(limits)), copy=False)
    return exp.cast(case, "smallint", copy=False)


def _int(number: int) -> Expression:
    return exp.Literal.number(number)


def weighted_sum(places: Sequence[int], multipliers: Sequence[int], start: int = 0) -> Expression:
    """Of the columns of codes. The sum is a balanced tree, as engines limit its depth."""
    terms: list[Expression] = [_int(start)]
    for place, multiplier in zip(places, multipliers, strict=True):
        terms.append(
            exp.Mul(this=exp.column(f"c{place}"), expression=exp.cast(_int(multiplier), "bigint"))
        )
    while len(terms) > 1:
        pairs = (terms[i : i + 2] for i in range(0, len(terms), 2))
        terms = [
            reduce(lambda a, b: exp.Paren(this=exp.Add(this=a, expression=b)), p) for p in pairs
        ]
    return terms[0]


def coded_rows(source: Expression, batch: Batch) -> exp.Select:
    """Each row's codes as c0, c1 and so on, then its checksum and its weight."""
    codes = [_code_of(coding).as_(f"c{place}") for place, coding in enumerate(batch.codings)]
    weight = number_of(Coding(batch.weight)) if batch.weight else _int(1)
    # With an offset, PostgreSQL works each code out once, and not wherever it is used.
    inner = exp.select(*codes, weight.as_("weight")).from_(source).offset(0)
    total = weighted_sum(range(len(codes)), batch.multipliers)
    checksum = exp.case().when(exp.column("weight") >= 0, exp.Paren(this=total) % CHECKSUM)
    named = [
        exp.func("coalesce", exp.column(f"c{place}"), exp.cast(_int(0), "smallint")).as_(
            f"c{place}"
        )
        for place in range(len(codes))
    ]
    return exp.select(
        *named,
        exp.func("coalesce", checksum, _int(CHECKSUM)).as_(f"c{len(codes)}"),
        exp.func("coalesce", exp.column("weight"), _int(1)).as_("weight"),
    ).from_(inner.subquery("coded"))


def row_count(source: Expression) -> exp.Select:
    return exp.select(exp.Count(this=exp.Star())).from_(source)


def profile(source: Expression, codings: Sequence[Coding]) -> exp.Select:
    """One row, with an array for each column."""
    arrays = (
        exp.ArrayAgg(this=exp.Distinct(expressions=[text_of(one.name)]))
        if one.cuts is None
        else exp.array(exp.Min(this=number_of(one)), exp.Max(this=number_of(one)))
        for one in codings
    )
    return exp.select(*arrays).from_(source)


def sample(
    numbered: Expression, names: Sequence[str], draw: Expression, share: float
) -> exp.Select:
    """`draw` is a whole number for each row, which is scattered evenly but is always the same."""
    resolution = 2**40
    rows = exp.select(
        *(text_of(name).as_(f"t{i}") for i, name in enumerate(names)), draw.as_("draw")
    )
    chosen = exp.func("abs", exp.column("draw") % resolution) < round(share * resolution)
    columns = (f"t{i}" for i in range(len(names)))
    return (
        exp.select(*columns)
        .from_(rows.from_(numbered).subquery("drawn"))
        .where(chosen)
        .order_by("draw")
    )
