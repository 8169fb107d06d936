"""Text in CSV cells: which is a number, and which a spreadsheet would run as a formula."""

import re
from collections.abc import Sequence

NUMBER = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
# 1,234 could be a thousand and more. One value such as 1,5 shows that a column's commas are not.
SURE_DECIMAL_COMMA = re.compile(r"[-+]?[0-9]+,(?:[0-9]{1,2}|[0-9]{4,})")
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def as_text_cell(text: str) -> str:
    """The text, behind an apostrophe if it would be taken for a formula."""
    return f"'{text}" if _FORMULA.match(text) and not NUMBER.fullmatch(text) else text


def without_guards(texts: Sequence[str]) -> Sequence[str]:
    """The reverse of `as_text_cell`, if it can have written all these cells. Beside a bare `=r`,
    the apostrophe of `'=r` belongs to the text."""
    if any(map(is_bare_formula, texts)):
        return texts
    return [without_guard(text) for text in texts]


def is_bare_formula(text: str) -> bool:
    return as_text_cell(text) != text and as_text_cell(text[1:]) != text


def without_guard(text: str) -> str:
    return text[1:] if as_text_cell(text[1:]) == text else text
