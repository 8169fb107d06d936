"""Turns the columns of a file into discrete variables, and says what it did with each."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from cistore.errors import InputError
from cistore.learning.binning import bin_by_quantiles
from cistore.model import limits
from cistore.model.arrays import Floats, Ints
from cistore.model.cells import NUMBER, SURE_DECIMAL_COMMA, name_in_cell
from cistore.model.dataset import (
    MISSING,
    ROW_NAMES,
    CodedColumn,
    DataOptions,
    Dataset,
    VariedColumn,
    code_type,
)
from cistore.model.names import clean, in_order, label, labels, quoted, unknown_name
from cistore.model.progress import tracked
from cistore.model.results import ColumnReport

DEFAULT_BINS = 4
FEW_STATES = 20
FEW_FRACTIONS = 10
MOST_TEXT_STATES = 1_000
_MOSTLY_NUMBERS = 0.9

_IDENTIFIER = re.compile(r"(?i:(.*[\W_])?(id|uuid|key|index|unnamed: 0))|.*[a-z](Id|ID)")
_COUNT_NAMES = ("count", "counts", "frequency", "n", "cases", "count_star()", "count(*)")
_DECIMAL_COMMA = re.compile(r"[-+]?[0-9]+,[0-9]+")
_WRITTEN_NUMBER = re.compile(r"[-+(]?[$€£]?\s?[0-9][0-9.,'\s]*[%$€£)]?")

Column = CodedColumn | VariedColumn


class _LeftOut(Exception):
    """Its message says why a column is no variable."""


def make_dataset(
    names: Sequence[str], fetch: Callable[[str], Column], options: DataOptions
) -> tuple[Dataset, list[ColumnReport]]:
    """`fetch` gives one column at a time, as all of them may not fit in memory."""
    if options.bins is not None and options.bins != 0 and not 2 <= options.bins <= limits.STATES:
        raise InputError("--bins takes a number from 2, or 0 to keep each value as a state.")
    wanted = None if options.columns is None else [clean(name) for name in options.columns]
    weight = clean(options.weight) if options.weight else None
    for name in [*(wanted or []), *filter(None, [weight])]:
        if name not in names:
            raise unknown_name(name, "a column of the file", names)
    if weight is None:
        weight = next((n for n in names if n.lower() == "freq" and n not in (wanted or [])), None)
    weights = _weights(_cleaned(fetch(weight), options)) if weight else None

    states, codes, reports = {}, {}, []
    for name in tracked("Reading columns", names):
        if name == weight:
            reports.append(ColumnReport(name, note="counts the cases in each row (--weight)"))
        elif wanted is None or name in wanted:
            maker = _VariableMaker(options, weights, insisted=wanted is not None)
            try:
                column = fetch(name)
                states[name], codes[name], note = maker.make(_cleaned(column, options))
            except _LeftOut as reason:
                reports.append(ColumnReport(name, note=f"left out: {reason} (--columns)"))
                continue
            absent = codes[name] == MISSING
            missing = absent.sum() if weights is None else weights[absent].sum()
            note = "; ".join(filter(None, [note, _markers_note(column, options)]))
            reports.append(ColumnReport(name, states[name], int(missing), note))
    if not states:
        reasons = "; ".join(f"{label(one.column)} is {one.note}" for one in reports[:3])
        raise InputError(f"no column is a variable: {reasons}.")
    dataset = Dataset(states, codes, weights, weight)
    if weight is None:
        _refuse_undeclared_counts([n for n in names if n not in (wanted or [])], fetch, dataset)
    return dataset, reports


def _markers_note(column: Column, options: DataOptions) -> str:
    values = {value.strip() for value in column.values} if isinstance(column, CodedColumn) else ()
    found = [marker for marker in options.missing_markers if marker and marker in values]
    return f"{labels(found)} read as missing (--missing)" if found else ""


def _cleaned(column: Column, options: DataOptions) -> Column:
    """The column with its values trimmed, and without the markers of missing values."""
    if isinstance(column, VariedColumn):
        return column
    markers = {marker.strip() for marker in options.missing_markers}
    # Free text may be longer than a name. It is left out, or refused if it is insisted on.
    texts = [
        None if value.strip() in markers else value if _is_long(value) else name_in_cell(value)
        for value in column.values
    ]
    values = list(dict.fromkeys(text for text in texts if text is not None))
    return CodedColumn(column.name, values, _recoded(column.codes, texts, values))


def _is_long(value: str) -> bool:
    return len(value) > limits.NAME_CHARACTERS


def _recoded(codes: Ints, old: Sequence[str | None], new: Sequence[str]) -> Ints:
    number: dict[str | None, int] = {value: i for i, value in enumerate(new)}
    lookup = np.array([*(number.get(v, MISSING) for v in old), MISSING], code_type(len(new)))
    return lookup[codes]


def _as_numbers(column: Column) -> VariedColumn:
    if isinstance(column, VariedColumn):
        return column
    values = column.values
    if any(map(SURE_DECIMAL_COMMA.fullmatch, values)):
        values = [v.replace(",", ".") if _DECIMAL_COMMA.fullmatch(v) else v for v in values]
    lookup = np.array([*(float(v) if NUMBER.fullmatch(v) else np.nan for v in values), np.nan])
    numbers = lookup[column.codes]
    texts = int((np.isnan(numbers) & (column.codes != MISSING)).sum())
    example = min((v for v in values if not NUMBER.fullmatch(v)), default=None)
    return VariedColumn(column.name, numbers, texts, example)


def _weights(column: Column) -> Floats:
    counts = _as_numbers(column)
    numbers = counts.numbers
    wrong = ~((numbers >= 0) & (numbers < 2**53) & (numbers == np.floor(numbers)))
    if wrong.any() or not numbers.any():
        found = quoted(counts.example) if counts.example else f"{numbers[wrong.argmax()]:g}"
        raise InputError(
            f"the column {label(column.name)} is read as counts of cases, so it needs whole "
            f"numbers from 0, not all zero, and it has {found.replace('nan', 'an empty cell')}. "
            "Sampling weights are not supported. To keep it as a variable, list it in --columns."
        )
    earlier = numbers[:-1]
    if len(earlier) > 3 and numbers[-1] == earlier.sum() > 3 * earlier.max() / 2 + 5:
        raise InputError(
            f"the last row's {label(column.name)} is the sum of the others, so it looks like a "
            "row of totals. Delete it, or move it up if it is data."
        )
    return numbers


def _refuse_undeclared_counts(
    names: Sequence[str], fetch: Callable[[str], Column], dataset: Dataset
) -> None:
    for name in (name for name in names if name.lower() in _COUNT_NAMES):
        others = [codes for other, codes in dataset.codes.items() if other != name]
        numbers = _as_numbers(fetch(name)).numbers
        if not others or not ((numbers >= 0) & (numbers == np.floor(numbers))).all():
            continue
        head = np.stack([codes[:10_000] for codes in others], axis=1)
        if len(np.unique(head, axis=0)) == len(head):
            raise InputError(
                f"the column {label(name)} looks like counts of cases. Pass --weight "
                f"{label(name)} if it is, or list it in --columns to keep it as a variable."
            )


@dataclass
class _VariableMaker:
    """A column that the user `insisted` on is never left out."""

    options: DataOptions
    weights: Floats | None
    insisted: bool

    def make(self, column: Column) -> tuple[tuple[str, ...], Ints, str]:
        numeric = _as_numbers(column) if _may_need_numbers(column) else None
        if isinstance(column, CodedColumn):
            distinct, rows = len(column.values), len(column.codes)
            present = int(np.count_nonzero(column.codes != MISSING))
        else:
            values = column.numbers[~np.isnan(column.numbers)]
            distinct, rows = max(len(np.unique(values)), limits.STATES + 1), len(column.numbers)
            present = len(values) + column.texts
        if not present and self.insisted:
            raise InputError(f"the column {label(column.name)} has no values. Leave it out.")
        if not self.insisted:
            _leave_out_if_useless(column.name, distinct, present, rows)
        if numeric and self.options.bins != 0 and self._is_continuous(numeric, distinct, present):
            bins = self.options.bins or DEFAULT_BINS
            states, codes = bin_by_quantiles(numeric.numbers, bins, self.weights)
            return states, codes, f"numbers, put in {len(states)} bins by quantiles (--bins)"
        cases = present if self.weights is None else float(self.weights.sum())
        is_text = numeric is None or numeric.texts
        if (
            not self.insisted
            and is_text
            and distinct > min(MOST_TEXT_STATES, max(FEW_STATES, cases / 5))
        ):
            raise _LeftOut("an identifier or free text, with too many different values")
        if isinstance(column, VariedColumn):
            limits.require_at_most(distinct, limits.STATES, f"states in {label(column.name)}")
        assert isinstance(column, CodedColumn)
        states = self._states(column)
        return states, _recoded(column.codes, column.values, states), ""

    def _is_continuous(self, column: VariedColumn, distinct: int, present: int) -> bool:
        numbers = column.numbers[~np.isnan(column.numbers)]
        whole = bool((numbers == np.floor(numbers)).all())
        if distinct <= (FEW_STATES if whole else FEW_FRACTIONS):
            return False
        if column.example is not None:
            mostly = len(numbers) >= _MOSTLY_NUMBERS * present
            if _WRITTEN_NUMBER.fullmatch(column.example) and ("," in column.example or mostly):
                raise InputError(
                    f"the column {label(column.name)} has numbers written like "
                    f"{quoted(column.example)}. Write them plainly, as in 1234.5, or leave the "
                    "column out with --columns."
                )
            if mostly:
                raise InputError(
                    f"the column {label(column.name)} holds numbers, but also "
                    f"{quoted(column.example)}. If that marks a missing value, name it with "
                    "--missing. Otherwise correct it, or leave the column out with --columns."
                )
            return False
        consecutive = whole and np.ptp(numbers) + 1 == len(numbers) == len(np.unique(numbers))
        if consecutive and not self.insisted and self.weights is None:
            raise _LeftOut("an identifier")
        return bool(np.ptp(numbers) > 0)

    def _states(self, column: CodedColumn) -> tuple[str, ...]:
        if any(map(_is_long, column.values)) and not self.insisted:
            raise _LeftOut("free text")
        states = in_order(map(clean, column.values))
        spellings: dict[str | float, str] = {}
        for state in states:
            key = float(state) if NUMBER.fullmatch(state) else _plain_spelling(state)
            if (
                first := spellings.setdefault(key, state)
            ) != state and not self.options.exact_states:
                raise InputError(
                    f"the column {label(column.name)} has both {quoted(first)} and "
                    f"{quoted(state)}, which differ only in how they are written. "
                    "Spell them alike, or pass --exact-states if they are different states."
                )
        return tuple(sorted(states, key=float) if all(map(NUMBER.fullmatch, states)) else states)


def _plain_spelling(state: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", state).casefold().split()).rstrip(".") or state


def _may_need_numbers(column: Column) -> bool:
    return isinstance(column, VariedColumn) or len(column.values) > FEW_FRACTIONS


def _leave_out_if_useless(name: str, distinct: int, present: int, rows: int) -> None:
    if name.lower() == ROW_NAMES and distinct >= min(present, limits.STATES):
        raise _LeftOut("row names")
    if _IDENTIFIER.fullmatch(name) and (distinct > FEW_STATES or distinct == rows > 2):
        raise _LeftOut("an identifier")
    if distinct < 2:
        raise _LeftOut("it has one value" if distinct else "it is empty")
    if 2 * present < rows:
        raise _LeftOut(f"{1 - present / rows:.0%} of it is missing")
