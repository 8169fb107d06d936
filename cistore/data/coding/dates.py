"""Dates and times in their usual spellings, as seconds since 1970."""

import re
import time
from collections.abc import Sequence
from datetime import datetime

from cistore.data.coding.states import iso_seconds, seconds_of
from cistore.errors import InputError
from cistore.model.spelling import label, quoted
from cistore.usage import option

DAY = 86_400
DAY_FIRST, MONTH_FIRST = "day-first", "month-first"
LOOKS_LIKE_DATE = re.compile(
    r"(?:\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|\d\d?[- ]?[A-Za-z]{3,9}[- ]?\d{2,4}"
    r"|[A-Za-z]{3,9} \d\d?,? \d{4})(?:[T, ].*)?"
)
_EITHER_ORDER = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d %b %Y", "%d %B %Y", "%d-%b-%Y"),
    *("%d-%b-%y", "%d%b%Y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%B %d %Y"),
)
_DAYS = {
    DAY_FIRST: (*_EITHER_ORDER, "%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y"),
    MONTH_FIRST: (*_EITHER_ORDER, "%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y"),
}
_TIMES = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
# A year of two digits that lands further ahead than this is more likely of the last century.
_FARTHEST_SECONDS = 10 * 365 * DAY


def read_dates(name: str, texts: Sequence[str], order: str | None) -> list[float | None]:
    """None for each text that is no date."""
    iso = [iso_seconds(text) for text in texts]
    if None not in iso:
        return iso
    readings = [_read_all(name, texts, iso, _DAYS[way]) for way in ([order] if order else _DAYS)]
    best, *others = sorted(readings, key=lambda reading: reading.count(None))
    if others and others[0].count(None) == best.count(None) and others[0] != best:
        example = next(t for t, a, b in zip(texts, best, others[0], strict=True) if a != b)
        raise InputError(
            f"in the column {label(name)}, {quoted(example)} could have the day or the month "
            f"first. Pass {option('dates', DAY_FIRST)} or {option('dates', MONTH_FIRST)}."
        )
    return best


def _read_all(
    name: str, texts: Sequence[str], iso: Sequence[float | None], days: Sequence[str]
) -> list[float | None]:
    patterns = [day + clock for clock in _TIMES for day in days]
    read = list(iso)
    for place, text in enumerate(texts):
        if read[place] is None and LOOKS_LIKE_DATE.fullmatch(text):
            read[place] = seconds = _read(text, patterns)
            if seconds and "%y" in patterns[0] and seconds > time.time() + _FARTHEST_SECONDS:
                raise InputError(
                    f"in the column {label(name)}, the century of {quoted(text)} is unclear. "
                    "Save the years with four digits."
                )
    return read


def _read(text: str, patterns: list[str]) -> float | None:
    """The pattern that fits is moved to the front, as the next text is likely to share it."""
    with_clock = ":" in text
    for place, pattern in enumerate(patterns):
        if (":" in pattern) == with_clock:
            try:
                moment = datetime.strptime(text, pattern)
            except ValueError:
                continue
            patterns.insert(0, patterns.pop(place))
            return seconds_of(moment)
    return None
