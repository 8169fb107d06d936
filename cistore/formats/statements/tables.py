"""Statements as the rows of a table. Each row is spelled as a line, and so gets the same checks."""

import ast
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

from cistore.data.cells import MISSING_MARKS, as_text_cell, cell_text, without_guard
from cistore.data.reading.delimited import write_rows
from cistore.errors import InputError, located
from cistore.formats.statements.syntax import parse_names
from cistore.model.findings import weight_of_dependence, weight_of_independence
from cistore.model.names import clean, clean_note
from cistore.model.spelling import labels, quoted
from cistore.model.statement import Claim, Statement
from cistore.options import ALPHA

COLUMNS = ("a", "b", "given", "stable", "dependent", "weight", "note")
CSI_COLUMNS = ("context", "statement")
_SETS = {"a", "b", "given"}
_OTHER_NAMES = {"x": "a", "y": "b", "z": "given", "pvalue": "p", "pval": "p"}
_FINDINGS = {"dependent", "independent", "verdict", "p"}
# The rest of the `statements` view, and what R and pandas call a column of row names.
_HARMLESS = {"statement", "context", "structure", "redundant", "source", "change", "", "unnamed0"}
_TRUTHS = {"true": True, "t": True, "yes": True, "1": True, "": None}
_TRUTHS |= {"false": False, "f": False, "no": False, "0": False}
_NOTHING = {*MISSING_MARKS, "None", "character(0)", "integer(0)", "numeric(0)"}
# How Python, numpy and R print a set, a list, or a number in one.
_PRINTED_SET = re.compile(r"(?:frozenset|set|array|c)?\(?[\[({](?P<members>.*?),?[\])}]\)?", re.S)
_PRINTED_NUMBER = re.compile(r"np\.\w+\((.*?)\)")
# A column of whole numbers turns into one of floats once a value is missing.
_WHOLE_FLOAT = re.compile(r"(\d+)\.0")

Row = tuple[int, Sequence[object]]


def as_lines(header: Sequence[str], rows: Iterable[Row]) -> Iterator[str]:
    """A line for each row, at the place of its number. The places between are blank."""
    columns = _columns(header)
    last = 0
    for number, cells in rows:
        yield from [""] * (number - last - 1)
        last = number
        with located(line=number):
            if len(cells) > len(columns):
                raise InputError(
                    "it has more cells than the header. Put a set in double quotes, and give "
                    "each column a heading."
                )
            if len(cells) < len(columns):
                raise InputError("it has fewer cells than the header. Keep the empty ones.")
            line = _line(dict(zip(columns, cells, strict=True)))
        yield line


def _columns(header: Sequence[str]) -> list[str]:
    plain = [re.sub(r"[\W_]", "", name.lower()) for name in header]
    columns = [
        name if _OTHER_NAMES.get(name) in plain else _OTHER_NAMES.get(name, name) for name in plain
    ]
    sets = _SETS.intersection(columns)
    if sets != _SETS and (sets or "statement" not in columns):
        raise InputError(
            "a table of statements needs the columns a, b and given, or x, y and z, or statement "
            f"without any of them. This has: {labels(name for name in header if name)}"
        )
    known = {*COLUMNS, *_HARMLESS}
    others = [name for name, column in zip(header, columns, strict=True) if column not in known]
    # Such a column may hold each test's result, which must not be read as an independence.
    if others and _FINDINGS.isdisjoint(columns):
        raise InputError(
            f"these columns are not understood: {labels(others)}. Leave them out, or say which "
            "rows are dependences in a column dependent, verdict or p."
        )
    return columns


def _line(row: Mapping[str, object]) -> str:
    if "a" in row and not _text(row.get("context")).strip("{}"):
        a, b, given = (_names(row[part]) for part in ("a", "b", "given"))
        statement = str(Statement.of(a, b, given))
    elif not (statement := _text(row.get("statement"))):
        raise InputError("it has no statement. One with a context needs the column statement.")
    is_stable, is_dependence = _truth(row, "stable"), _said_to_depend(row)
    weight = _number(row, "weight")
    if "p" in row and (is_dependence is None or _value(row["p"])):
        p = _number(row, "p")
        if p is None or not 0 <= p <= 1:
            raise InputError(f"p must be from 0 to 1, and is {quoted(_text(row['p']))}.")
        if is_dependence is None:
            is_dependence, is_stable = p < ALPHA, is_stable and p >= ALPHA
        if weight is None:
            weight = weight_of_dependence(p) if is_dependence else weight_of_independence(p)
    prefix = "not: " * bool(is_dependence) + "stable: " * bool(is_stable)
    line = prefix + statement.removeprefix("not:").strip().removeprefix("stable:" * bool(is_stable))
    line += "" if weight is None else f" @ {weight!r}"
    return f"{line} # {note}" if (note := clean_note(_text(row.get("note")))) else line


def _said_to_depend(row: Mapping[str, object]) -> bool | None:
    """None if only a p-value could tell."""
    said = {_truth(row, "dependent")}
    if (independent := _truth(row, "independent")) is not None:
        said.add(not independent)
    if "verdict" in row:
        if (verdict := _text(row["verdict"]).lower()) not in ("dependent", "independent"):
            raise InputError(f"verdict must be dependent or independent, and is {quoted(verdict)}.")
        said.add(verdict == "dependent")
    if _text(row.get("statement")).startswith("not:"):
        said.add(True)
    said.discard(None)
    if len(said) > 1:
        raise InputError("it is marked both as a dependence and as an independence.")
    is_missing = "independent" in row or _text(row.get("dependent"))
    if is_missing and not said and "p" not in row:
        raise InputError("it does not say whether it is a dependence.")
    return said.pop() if said else None


def _text(cell: object) -> str:
    if isinstance(cell, str):
        return without_guard(cell.strip())
    return str(cell) if isinstance(cell, Iterable) else cell_text(cell) or ""


def _value(cell: object) -> str:
    """Its text, as it was before R or pandas saved it."""
    text = _text(cell)
    if whole := _WHOLE_FLOAT.fullmatch(text):
        return whole[1]
    return "" if text in _NOTHING else text


def _names(cell: object) -> list[str]:
    """A list, or names with commas between them, perhaps as a program printed its list."""
    if isinstance(cell, Mapping):
        raise InputError("a set holds only names. One with a context needs the column statement.")
    if isinstance(cell, Iterable) and not isinstance(cell, str):
        return [clean(cell_text(member) or "") for member in cell]
    text = _value(cell)
    if printed := _PRINTED_SET.fullmatch(_PRINTED_NUMBER.sub(r"\1", text)):
        text = printed["members"]
        # numpy prints an array with no commas.
        spaced = re.sub(r"(?<=['\d])\s+(?=['\d])", ", ", text) if "," not in text else text
        with suppress(ValueError, SyntaxError):
            return _names(ast.literal_eval(f"[{spaced}]"))
    with suppress(InputError):
        return parse_names(text)
    if re.search(r'[;|"=]', text):
        return parse_names(text)
    return [clean(name) for name in text.split(",")]


def _truth(row: Mapping[str, object], column: str) -> bool | None:
    if (text := _value(row.get(column)).lower()) not in _TRUTHS:
        raise InputError(f"{column} must be true or false, and is {quoted(text)}.")
    return _TRUTHS[text]


def _number(row: Mapping[str, object], column: str) -> float | None:
    if not (text := _value(row.get(column))):
        return None
    with suppress(ValueError):
        if not math.isnan(number := float(text.replace(",", "."))):
            return number
    raise InputError(f"{column} must be a number, and is {quoted(text)}.")


def as_rows(claims: Iterable[Statement | Claim]) -> tuple[Sequence[str], list[list[object]]]:
    """The header, and rows in the order of the statements' texts. Any CSI adds the CSI_COLUMNS."""
    listed = [own if isinstance(own, Claim) else Claim(own) for own in sorted(claims, key=str)]
    has_csis = any(claim.statement.has_states for claim in listed)
    rows: list[list[object]] = []
    for claim in listed:
        own = claim.statement
        sets = [list(part) for part in (own.a, own.b, own.given)]
        context = ", ".join(among.text() for among in own.sets_of_states)
        further = [context, str(own) if context else ""] if has_csis else []
        rows.append([*sets, own.stable, own.dependent, claim.weight, claim.note, *further])
    return (*COLUMNS, *CSI_COLUMNS) if has_csis else COLUMNS, rows


def write_statement_csv(claims: Iterable[Statement | Claim], delimiter: str) -> Iterator[str]:
    """A set is written as in a statement."""

    def name(text: str) -> str:
        # Bare, these would be taken for a list, a missing value or another number.
        return quoted(text) if "[" in text or _value(text) != text else labels([text])

    def cell(value: object) -> str:
        if not isinstance(value, list):
            return as_text_cell(cell_text(value) or "")
        return as_text_cell(", ".join(map(name, value)))

    header, rows = as_rows(claims)
    yield from write_rows([header], delimiter)
    yield from write_rows(([*map(cell, row)] for row in rows), delimiter)
