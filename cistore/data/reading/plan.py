"""How much of a long column must be read, going by its first rows."""

from collections.abc import Sequence
from enum import Enum, auto

from cistore.data.cells import NUMBER, WRITTEN_NUMBER
from cistore.data.coding.dates import LOOKS_LIKE_DATE
from cistore.data.coding.variables import MOST_TEXT_STATES
from cistore.data.coding.weights import COUNT_NAMES
from cistore.data.selection import Selection

# Their numbers, with the marks for missing and unlisted, fit in one byte.
_MOST_LISTED = 100


class Reading(Enum):
    """What is fetched of each cell."""

    # The number of its text, among a few.
    LISTED = auto()
    # The same, or else the plain number that it is.
    NUMBERS = auto()
    # Its text.
    WHOLE = auto()
    # Only whether there is a text, and the few that mark a row as no data.
    SKIPPED = auto()


def reading_of(
    name: str, first_texts: Sequence[str], names: Sequence[str], selection: Selection
) -> Reading:
    """For one of the columns `names`, whose first rows have these distinct texts."""
    is_weight = name in (selection.named_weight, selection.default_weight(names))
    is_consulted = is_weight or name.lower() in (*selection.filtered, *COUNT_NAMES)
    is_consulted = is_consulted or selection.may_relate_rows(name)
    # Whether Freq counts cases depends on all the other columns.
    if not (is_consulted or selection.offers(name) or selection.default_weight(names)):
        return Reading.SKIPPED
    if len(first_texts) <= _MOST_LISTED:
        return Reading.LISTED
    texts = [text.strip() for text in first_texts]
    others = [text for text in texts if not NUMBER.fullmatch(text)]
    if len(others) <= _MOST_LISTED and not any(map(WRITTEN_NUMBER.fullmatch, others)):
        decimals = {len(text.rpartition(".")[2]) for text in texts if "." in text}
        # Points that may mark thousands must be seen as they are written.
        as_spelled = decimals == {3} or selection.keeps_text(name) or selection.options["bins"] == 0
        return Reading.WHOLE if as_spelled else Reading.NUMBERS
    words = sum(
        not (WRITTEN_NUMBER.fullmatch(text) or LOOKS_LIKE_DATE.fullmatch(text)) for text in others
    )
    is_needed = is_consulted or selection.insists_on(name) or selection.options["where"]
    return Reading.SKIPPED if words > MOST_TEXT_STATES and not is_needed else Reading.WHOLE
