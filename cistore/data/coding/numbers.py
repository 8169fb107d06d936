"""Numbers as people write them: with decimal commas, and with signs between the thousands."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import NamedTuple

from cistore.data.cells import NUMBER
from cistore.errors import InputError
from cistore.model.spelling import label, quoted
from cistore.usage import option

POINT, COMMA = "point", "comma"
_GROUPED = re.compile(
    r"[-+]?[1-9][0-9]{0,2}(?P<gap>[,'’ ])(?:[0-9]{3}(?P=gap))*[0-9]{3}(?:\.[0-9]+)?"
    # India's lakhs and crores.
    r"|[-+]?[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}(?:\.[0-9]+)?"
)
_GAPS = str.maketrans("", "", ",'’ ")
_SWAPPED = str.maketrans(",.", ".,")
# If decimals were dropped where they are zero, this many values would hardly all have three.
_MANY_OF_THREE_DIGITS = 20


class Readings(NamedTuple):
    """Each text in plain digits, if its decimal mark is a point and if it is a comma."""

    point: list[str | None]
    comma: list[str | None]

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Readings":
        """None stands where a text is no number with that mark."""
        narrow = [text if text.isascii() else _narrowed(text) for text in texts]
        swapped = (text.translate(_SWAPPED) for text in narrow)
        return cls([*map(_plain, narrow)], [*map(_plain, swapped)])

    def either(self, mark: str = POINT) -> list[str | None]:
        """Each text as read with this mark, or failing that with the other."""
        first, second = self if mark == POINT else self[::-1]
        return [usual or other for usual, other in zip(first, second, strict=True)]

    def shown_marks(self) -> set[str]:
        """The decimal marks without which some number could not be read."""
        pairs = zip(self.point, self.comma, strict=True)
        return {POINT if point else COMMA for point, comma in pairs if bool(point) != bool(comma)}


def _narrowed(text: str) -> str:
    """Full-width digits, and the spaces and minus sign of typesetting, as ASCII."""
    return "".join(
        unicodedata.normalize("NFKC", c) if c.isspace() or "！" <= c <= "～" else c
        for c in text.replace("−", "-")
    )


def _plain(text: str) -> str | None:
    if NUMBER.fullmatch(text):
        return text if abs(float(text)) < float("inf") else None
    return text.translate(_GAPS) if _GROUPED.fullmatch(text) else None


def decimal_mark(
    name: str, texts: Sequence[str], readings: Readings, mark_of_file: Callable[[], str | None]
) -> str:
    """The column's decimal mark. It matters only for values such as 1,234 and 1.234."""
    trios = list(zip(texts, *readings, strict=True))
    doubtful = [text for text, point, comma in trios if point and comma and point != comma]
    shown = readings.shown_marks()
    if len(shown) == 1:
        return shown.pop()
    if not doubtful:
        return POINT
    if not shown:
        if mark := mark_of_file():
            return mark
        hundreds = any(text.isdecimal() and len(text) == 3 for text in texts)
        if hundreds and len(doubtful) >= _MANY_OF_THREE_DIGITS:
            # The sign marks thousands, so if it is a comma then a point marks decimals.
            if all("," in text for text in doubtful):
                return POINT
        elif "." in doubtful[0]:
            return POINT
    raise InputError(
        f"in the column {label(name)}, the sign in {quoted(doubtful[0])} could mark decimals or "
        f"thousands. Name the decimal mark: {option('decimal', POINT)} or "
        f"{option('decimal', COMMA)}."
    )
