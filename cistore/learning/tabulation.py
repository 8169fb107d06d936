"""Turns the columns of a file into a data set, and says what it did with each."""

from collections.abc import Callable, Sequence

from cistore.errors import InputError
from cistore.learning.columns import Column, cleaned
from cistore.learning.variables import LeftOut, VariableMaker
from cistore.learning.weights import read_weights, refuse_undeclared_counts
from cistore.model import limits
from cistore.model.dataset import (
    MISSING,
    CodedColumn,
    DataOptions,
    Dataset,
)
from cistore.model.names import clean, label, labels, unknown_name
from cistore.model.progress import tracked
from cistore.model.results import ColumnReport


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
    weights = read_weights(cleaned(fetch(weight), options)) if weight else None

    states, codes, reports = {}, {}, []
    for name in tracked("Reading columns", names):
        if name == weight:
            reports.append(ColumnReport(name, note="counts the cases in each row (--weight)"))
        elif wanted is None or name in wanted:
            maker = VariableMaker(options, weights, insisted=wanted is not None)
            try:
                column = fetch(name)
                states[name], codes[name], note = maker.make(cleaned(column, options))
            except LeftOut as reason:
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
        refuse_undeclared_counts([n for n in names if n not in (wanted or [])], fetch, dataset)
    return dataset, reports


def _markers_note(column: Column, options: DataOptions) -> str:
    values = {value.strip() for value in column.values} if isinstance(column, CodedColumn) else ()
    found = [marker for marker in options.missing_markers if marker and marker in values]
    return f"{labels(found)} read as missing (--missing)" if found else ""
