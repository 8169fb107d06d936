"""The state that a value stands for: itself, another spelling of it, or the bin that holds it."""

import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, time, timedelta
from typing import NamedTuple

from cistore.data.cells import NUMBER, cell_text
from cistore.model.names import clean, in_order
from cistore.model.spelling import label
from cistore.model.suggestions import unknown_name

TRUTH_WORDS = (("false", "true"), ("no", "yes"))
_INTERVAL = re.compile(r"([(\[])([^,]+), ?([^,]+)([)\]])")
_ISO_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[T ][0-9].*)?")


class Interval(NamedTuple):
    """A range such as (0, 18], and whether it has each of its ends."""

    low: float
    high: float
    has_low: bool
    has_high: bool

    def holds(self, number: float) -> bool:
        """Whether the number lies in it."""
        above = number >= self.low if self.has_low else number > self.low
        return above and (number <= self.high if self.has_high else number < self.high)


def state_for(
    variable: str, value: object, states: Sequence[str], *, open_ended: bool = False
) -> str:
    """If the states are `open_ended` bins, a number beyond them all is in the first or the last."""
    if isinstance(value, str) and value in states:
        return value
    text = clean(cell_text(value) or str(value))
    if text in states:
        return text
    matches = []
    if any(text.lower() in words for words in TRUTH_WORDS):
        matches = [state for state in states if state.lower() == text.lower()]
        if not matches and not isinstance(value, str):
            # A boolean stands for yes and no, or for 1 and 0, too.
            words = ("yes", "1") if text.lower() == "true" else ("no", "0")
            matches = [state for state in states if state.lower() in words and len(states) <= 2]
    elif (number := as_number(text)) is not None:
        matches = [state for state in states if _stands_for(state, number)]
        if open_ended and not matches and (first := as_interval(states[0])):
            matches = [states[0] if number < first.low else states[-1]]
    if len(matches) != 1:
        raise unknown_name(text, f"a state of {label(variable)}", states)
    return matches[0]


def in_order_of_value(texts: Iterable[str]) -> list[str]:
    """By their numbers, dates or ranges if all have one, and otherwise by name."""
    by_name = in_order(texts)
    places = [*map(place_of, by_name)]
    if None in places:
        return by_name
    return [text for _, text in sorted(zip(places, by_name, strict=True), key=lambda p: p[0] or ())]


def place_of(text: str) -> tuple[float, ...] | None:
    """A key that puts numbers, dates and ranges in order. None for other text."""
    if interval := as_interval(text):
        return interval.low, interval.high
    number = as_number(text)
    return None if number is None else (number,)


def _stands_for(state: str, number: float) -> bool:
    interval = as_interval(state)
    return interval.holds(number) if interval else as_number(state) == number


def as_interval(text: str) -> Interval | None:
    """The range that a text such as (0, 18] names, if it names one."""
    if not (match := _INTERVAL.fullmatch(text)):
        return None
    low, high = (
        float(end) if end.lstrip("-") == "inf" else as_number(end) for end in match.group(2, 3)
    )
    if low is None or high is None:
        return None
    return Interval(low, high, match[1] == "[", match[4] == "]")


def as_number(text: str) -> float | None:
    """A plain number, or an ISO date or time as seconds since 1970."""
    return float(text) if NUMBER.fullmatch(text) else iso_seconds(text)


def iso_seconds(text: str) -> float | None:
    """An ISO date or time as seconds since 1970, or None for other text."""
    try:
        return seconds_of(datetime.fromisoformat(text)) if _ISO_DATE.fullmatch(text) else None
    except ValueError:
        return None


def seconds_of(moment: datetime) -> float:
    """A time with no zone is taken as UTC, so that the machine's own zone cannot matter."""
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def iso_text(seconds: float) -> str:
    """The ISO date, with the time unless it is midnight."""
    moment = datetime(1970, 1, 1) + timedelta(seconds=seconds)
    return moment.date().isoformat() if moment.time() == time() else moment.isoformat(" ")
