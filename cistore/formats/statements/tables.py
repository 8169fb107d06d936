"""Statements as the rows of a table. Each row is spelled as a line, and so gets the same checks."""

import ast
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

from cistore.data.cells import as_text_cell, cell_text, without_guard
from cistore.data.reading.delimited import write_rows
from cistore.errors import InputError, located
from cistore.formats.statements.syntax import parse_names
from cistore.model.findings import weight_of_dependence, weight_of_independence
from cistore.model.names import clean, clean_note
from cistore.model.spelling import labels, quoted
from cistore.model.statement import Claim, Statement
from cistore.options import ALPHA

COLUMNS = ("a", "b", "given", "stable", "dependent", "weight", "note")
_OTHER_NAMES = {"x": "a", "y": "b", "z": "given", "pvalue": "p", "pval": "p"}
_TRUTHS = {"true": True, "t": True, "yes": True, "1": True, "": None}
_TRUTHS |= {"false": False, "f": False, "no": False, "0": False}
# How Python and numpy print a set, a list, or a number in one.
_PRINTED_SET = re.compile(r"(?:frozenset|set|array)?\(?[\[({](?P<members>.*?),?[\])}]\)?")
_PRINTED_NUMBER = re.compile(r"np\.\w+\((.*?)\)")

Row = tuple[int, Sequence[object]]


def as_lines(header: Sequence[str], rows: Iterable[Row]) -> Iterator[str]:
    """A line for each row, at the place of its number. The places between are blank."""
    columns = [re.sub(r"[\W_]", "", name.lower()) for name in header]
    columns = [
        name if _OTHER_NAMES.get(name) in columns else _OTHER_NAMES.get(name, name)
        for name in columns
    ]
    if not ({"a", "b", "given"} <= {*columns} or "statement" in columns):
        raise InputError(
            "a table of statements needs the columns a, b and given, or x, y and z, or statement. "
            f"This has: {labels(name for name in header if name)}"
        )
    last = 0
    for number, cells in rows:
        yield from [""] * (number - last - 1)
        last = number
        with located(line=number):
            if len(cells) > len(columns):
                raise InputError("it has more cells than the header. Put a set in double quotes.")
            line = _line(dict(zip(columns, cells, strict=False)))
        yield line


def _line(row: Mapping[str, object]) -> str:
    if {"a", "b"} <= row.keys() and not _text(row.get("context")).strip("{}"):
        a, b, given = (_names(row.get(part)) for part in ("a", "b", "given"))
        statement = str(Statement.of(a, b, given))
    elif not (statement := _text(row.get("statement"))):
        raise InputError("it has no statement. One with a context needs the column statement.")
    is_stable, is_dependence = (_truth(row, column) for column in ("stable", "dependent"))
    weight = _number(row, "weight")
    if "p" in row and (is_dependence is None or _text(row["p"])):
        p = _number(row, "p")
        if p is None or not 0 <= p <= 1:
            raise InputError(f"p must be from 0 to 1, and is {quoted(_text(row['p']))}.")
        if is_dependence is None:
            is_dependence, is_stable = p < ALPHA, is_stable and p >= ALPHA
        if weight is None:
            weight = weight_of_dependence(p) if is_dependence else weight_of_independence(p)
    is_dependence = is_dependence or _text(row.get("statement")).startswith("not:")
    prefix = "not: " * is_dependence + "stable: " * bool(is_stable)
    line = prefix + statement.removeprefix("not:")
    line += "" if weight is None else f" @ {weight!r}"
    return f"{line} # {note}" if (note := clean_note(_text(row.get("note")))) else line


def _text(cell: object) -> str:
    if isinstance(cell, str):
        return without_guard(cell.strip())
    return str(cell) if isinstance(cell, Iterable) else cell_text(cell) or ""


def _names(cell: object) -> list[str]:
    """A list, or names with commas between them, perhaps as a program printed its list."""
    if isinstance(cell, Iterable) and not isinstance(cell, str):
        return [clean(cell_text(member) or "") for member in cell]
    text = _text(cell)
    if printed := _PRINTED_SET.fullmatch(_PRINTED_NUMBER.sub(r"\1", text)):
        text = printed["members"]
        # numpy prints an array with no commas.
        spaced = re.sub(r"(?<=['\d]) +(?=['\d])", ", ", text) if "," not in text else text
        with suppress(ValueError, SyntaxError):
            return _names(ast.literal_eval(f"[{spaced}]"))
    with suppress(InputError):
        return parse_names(text)
    if re.search(r'[;|"=]', text):
        return parse_names(text)
    return [clean(name) for name in text.split(",")]


def _truth(row: Mapping[str, object], column: str) -> bool | None:
    if (text := _text(row.get(column)).lower()) not in _TRUTHS:
        raise InputError(f"{column} must be true or false, and is {quoted(text)}.")
    return _TRUTHS[text]


def _number(row: Mapping[str, object], column: str) -> float | None:
    if not (text := _text(row.get(column))):
        return None
    with suppress(ValueError):
        if not math.isnan(number := float(text.replace(",", "."))):
            return number
    raise InputError(f"{column} must be a number, and is {quoted(text)}.")


def as_rows(claims: Iterable[Statement | Claim]) -> Iterator[list[object]]:
    """With the COLUMNS, in the order of the statements' texts."""
    for listed in sorted(claims, key=str):
        claim = listed if isinstance(listed, Claim) else Claim(listed)
        own = claim.statement
        sets = [list(part) for part in (own.a, own.b, own.given)]
        yield [*sets, own.stable, own.dependent, claim.weight, claim.note]


def write_statement_csv(claims: Iterable[Statement | Claim], delimiter: str) -> Iterator[str]:
    """A set is written as in a statement."""

    def cell(value: object) -> str:
        if not isinstance(value, list):
            return as_text_cell(cell_text(value) or "")
        # In brackets, a bare name would be taken for a list.
        return as_text_cell(", ".join(quoted(v) if "[" in v else labels([v]) for v in value))

    yield from write_rows([COLUMNS], delimiter)
    yield from write_rows(([*map(cell, row)] for row in as_rows(claims)), delimiter)
