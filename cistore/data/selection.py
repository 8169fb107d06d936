"""What the options of `load` ask of each column, and so how much of it must be read."""

from collections.abc import Collection, Sequence
from enum import Enum, auto

from cistore.data.cells import NUMBER, WRITTEN_NUMBER
from cistore.data.coding import dates
from cistore.data.coding.variables import MOST_TEXT_STATES
from cistore.data.coding.weights import COUNT_NAMES
from cistore.errors import InputError
from cistore.model.dataset import Scale
from cistore.model.names import clean, first_repeat
from cistore.model.spelling import quoted
from cistore.model.suggestions import unknown_name
from cistore.options import DataOptions
from cistore.usage import option

_MOST_LISTED = 100


class Reading(Enum):
    # A few texts, which DuckDB numbers.
    LISTED = auto()
    # Plain numbers, which DuckDB parses, among a few texts.
    NUMBERS = auto()
    # Every text.
    WHOLE = auto()
    # Only whether there is a text, and the few that mark a row as no data.
    SKIPPED = auto()


class Selection:
    """`filtered` are the names that the row filter may mention, in lower case."""

    def __init__(self, options: DataOptions, filtered: Collection[str] = ()) -> None:
        self.options, self.filtered = options, filtered
        self.wanted = None if options["columns"] is None else [*map(clean, options["columns"])]
        self.scales = {clean(name): _scale(text) for name, text in (options["scale"] or {}).items()}
        self._weight = clean(options["weight"]) if options["weight"] else None

    def weight_among(self, names: Sequence[str]) -> str | None:
        """The column of weights, once every column that the options name is known to be there."""
        named = [*(self.wanted or []), *self.scales, *filter(None, [self._weight])]
        if unknown := [name for name in named if name not in names]:
            raise unknown_name(unknown[0], "a column of the file", names)
        unlisted = (name for name in names if not self.insists_on(name))
        weight = self._weight or next((name for name in unlisted if name.lower() == "freq"), None)
        if self.options["weight_kind"] and weight is None:
            raise InputError(
                f"{option('weight_kind')} needs {option('weight')} to name the column."
            )
        return weight

    def insists_on(self, name: str) -> bool:
        return name in (self.wanted or ()) or name in self.scales

    def offers(self, name: str) -> bool:
        return self.wanted is None or name in self.wanted

    def keeps_text(self, name: str) -> bool:
        return name in self.scales and self.scales[name][0] == Scale.CATEGORICAL

    def reading(self, name: str, first_texts: Sequence[str], names: Sequence[str]) -> Reading:
        """How to read one of the columns, whose first rows have these distinct texts."""
        consulted = name.lower() in (*self.filtered, "freq", *COUNT_NAMES) or name == self._weight
        may_be_table = self._weight is None and "freq" in map(str.lower, names)
        if not (consulted or may_be_table or self.offers(name)):
            return Reading.SKIPPED
        if len(first_texts) <= _MOST_LISTED:
            return Reading.LISTED
        texts = [text.strip() for text in first_texts]
        others = [text for text in texts if not NUMBER.fullmatch(text)]
        if len(others) <= _MOST_LISTED and not any(map(WRITTEN_NUMBER.fullmatch, others)):
            # Points that may mark thousands must be seen as they are written.
            three = all(len(text.rpartition(".")[2]) == 3 for text in texts if "." in text)
            as_spelled = self.keeps_text(name) or self.options["bins"] == 0
            doubtful = three and any("." in text for text in texts)
            return Reading.WHOLE if as_spelled or doubtful else Reading.NUMBERS
        words = sum(
            not (WRITTEN_NUMBER.fullmatch(text) or dates.LOOKS_LIKE_DATE.fullmatch(text))
            for text in others
        )
        needed = consulted or self.insists_on(name) or self.options["where"]
        return Reading.SKIPPED if words > MOST_TEXT_STATES and not needed else Reading.WHOLE


def _scale(text: str) -> tuple[Scale, tuple[str, ...]]:
    """A scale by its name, or an ordinal one by its states, as in low<mid<high."""
    if "<" in text:
        order = tuple(map(clean, text.split(" < " if " < " in text else "<")))
        if repeat := first_repeat(order):
            raise InputError(f"the order {quoted(text)} has {quoted(repeat)} twice.")
        return Scale.ORDINAL, order
    if text.strip() not in list(Scale):
        raise unknown_name(text, "a scale", Scale)
    return Scale(text.strip()), ()
