"""Right-to-left names among left-to-right text.

Unicode's bidirectional algorithm would show `a _||_ b | c`, with Hebrew or Arabic names, as
`c | b _||_ a`. So each such name, or run of words, is set apart from the signs around it.
"""

import re
import unicodedata
from collections.abc import Iterator

from cistore.model.spelling import NAME

_MARK = "\N{LEFT-TO-RIGHT MARK}"
_RIGHT_TO_LEFT = {"R", "AL", "AN"}


def runs(text: str) -> Iterator[tuple[str, bool]]:
    """The text in pieces, each with whether it must be set apart."""
    spans: list[tuple[int, int]] = []
    for name in () if text.isascii() else re.finditer(NAME, text):
        if not _RIGHT_TO_LEFT.isdisjoint(map(unicodedata.bidirectional, name[0])):
            is_next_word = spans and text[spans[-1][1] : name.start()] == " "
            spans.append((spans.pop()[0] if is_next_word else name.start(), name.end()))
    done = 0
    for start, end in spans:
        yield text[done:start], False
        yield text[start:end], True
        done = end
    yield text[done:], False


def marked(text: str) -> str:
    """With invisible marks that keep its order, for a terminal or a picture."""
    return "".join(f"{_MARK}{run}{_MARK}" if is_apart else run for run, is_apart in runs(text))


def unmarked(text: str) -> str:
    """What was copied from a terminal, without the marks."""
    return re.sub(f"{_MARK}([^{_MARK}]+){_MARK}", r"\1", text)
