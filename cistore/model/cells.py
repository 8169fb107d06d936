"""Text in CSV cells: which is a number, and which a spreadsheet would run as a formula."""

import re

from cistore.model.names import clean

NUMBER = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
# 1,234 could be a thousand and more. One value such as 1,5 shows that a column's commas are not.
SURE_DECIMAL_COMMA = re.compile(r"[-+]?[0-9]+,(?:[0-9]{1,2}|[0-9]{4,})")
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def as_text_cell(text: str) -> str:
    """The text, behind an apostrophe if it would be taken for a formula."""
    return f"'{text}" if _FORMULA.match(text) and not NUMBER.fullmatch(text) else text


def name_in_cell(cell: str) -> str:
    """The name or state that a cell holds: the reverse of `as_text_cell`."""
    text = clean(cell)
    return text[1:] if as_text_cell(text[1:]) == text else text
