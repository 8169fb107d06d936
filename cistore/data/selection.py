"""What the options of `load` ask of each column."""

from collections.abc import Sequence

from cistore.data import column_names
from cistore.errors import InputError
from cistore.model.dataset import Scale
from cistore.model.names import clean, first_repeat, repaired
from cistore.model.spelling import quoted
from cistore.model.suggestions import unknown_name
from cistore.options import DataOptions
from cistore.usage import option

# What R calls the counts of a table.
FREQ = "freq"


class Selection:
    """`filtered` are the names that the row filter may mention, in lower case. `scales` has each
    chosen scale, with the order of its states if that was given."""

    def __init__(self, options: DataOptions) -> None:
        self.options = options
        self.filtered = _words_of(options["where"]) if options["where"] else set()
        self.wanted = None if options["columns"] is None else [*map(clean, options["columns"])]
        scales = options["scale"] or {}
        self.scales = {clean(name): _scale(text) for name, text in scales.items()}
        self.named_weight = clean(options["weight"]) if options["weight"] else None
        self.cluster = clean(options["cluster"]) if options["cluster"] else None
        self.time = clean(options["time"]) if options["time"] else None
        if options["independent_rows"] and (self.cluster or self.time):
            other = option("cluster" if self.cluster else "time")
            raise InputError(f"{option('independent_rows', True)} does not go with {other}.")

    def weight_among(self, names: Sequence[str]) -> str | None:
        """The column of weights, once every column that the options name is known to be there."""
        special = filter(None, [self.named_weight, self.cluster, self.time])
        named = [*(self.wanted or []), *self.scales, *special]
        if unknown := [name for name in named if name not in names]:
            raise unknown_name(unknown[0], "a column of the file", names)
        weight = self.named_weight or self.default_weight(names)
        if self.options["weight_kind"] and weight is None:
            raise InputError(
                f"{option('weight_kind')} needs {option('weight')} to name the column."
            )
        return weight

    def default_weight(self, names: Sequence[str]) -> str | None:
        """The column that is taken for counts by its name alone."""
        unlisted = (name for name in names if not self.named_weight and not self.insists_on(name))
        return next((name for name in unlisted if name.lower() == FREQ), None)

    def insists_on(self, name: str) -> bool:
        """Whether the column must be a variable, whatever it looks like."""
        return name in (self.wanted or ()) or name in self.scales

    def offers(self, name: str) -> bool:
        """Whether the column may be a variable."""
        return self.wanted is None or name in self.wanted

    def may_relate_rows(self, name: str) -> bool:
        """Whether, going by its name, the column may say which rows belong together."""
        if name in (self.cluster, self.time):
            return True
        is_suggested = column_names.may_name_units(name) or column_names.may_order(name)
        return is_suggested and not self.options["independent_rows"]

    def keeps_text(self, name: str) -> bool:
        """Whether its numbers and dates stay as they are spelled."""
        return name in self.scales and self.scales[name][0] == Scale.CATEGORICAL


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


def _words_of(condition: str) -> set[str]:
    """The words of a row filter, in lower case. It must be one expression."""
    from sqlglot import TokenType, tokenize
    from sqlglot.errors import TokenError

    try:
        tokens = tokenize(repaired(condition), "duckdb")
    except TokenError:
        raise InputError(f"{option('where')} has a quote that is not closed.") from None
    depth = 0
    for token in tokens:
        depth += (token.token_type == TokenType.L_PAREN) - (token.token_type == TokenType.R_PAREN)
        if depth < 0 or token.token_type == TokenType.SEMICOLON:
            example = "age > 30 AND sex = 'f'"
            raise InputError(f"{option('where')} takes one SQL condition, such as: {example}")
    return {token.text.lower() for token in tokens}
