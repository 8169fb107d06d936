"""Turns the columns of a file into a data set, and says what it did with each."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cistore.data.coding.cleaning import Cleaner, Column
from cistore.data.coding.variables import LeftOut, Variable, VariableMaker
from cistore.data.coding.weights import (
    COUNT_NAMES,
    read_weights,
    refuse_undeclared_counts,
    require_frequency_table,
    weight_kind,
)
from cistore.data.reading.other_rows import data_rows
from cistore.data.selection import Selection
from cistore.errors import InputError
from cistore.model.arrays import Bools, Floats
from cistore.model.dataset import MISSING, Dataset, WeightKind
from cistore.model.raw import RawTable
from cistore.model.results import ColumnReport
from cistore.model.spelling import label, labels
from cistore.progress import tracked
from cistore.usage import option

# Given the columns that a condition mentions and the number of rows, the rows that pass it.
RowFilter = Callable[[Sequence[Column], int], Bools]


_WEIGHTS = {
    WeightKind.COUNT: "counts the cases in each row",
    WeightKind.SAMPLING: "each row's sampling weight",
}


class Tabulated(NamedTuple):
    dataset: Dataset
    columns: Sequence[ColumnReport]
    notes: Sequence[str]


def make_dataset(table: RawTable, selection: Selection, row_filter: RowFilter | None) -> Tabulated:
    names = [column.name for column in table.columns]
    weight = selection.weight_among(names)
    table = _without_other_rows(table)
    fetch = _columns_of(table, selection, row_filter)
    weights = read_weights(fetch(weight)) if weight else None
    variables: dict[str, Variable] = {}
    marks: dict[str, Sequence[str]] = {}
    left_out: dict[str, str] = {}
    for name in tracked("Reading columns", names):
        if name != weight and selection.offers(name):
            chosen = selection.scales.get(name, ())
            maker = VariableMaker(selection.options, weights, selection.insists_on(name), *chosen)
            try:
                variables[name] = maker.make(column := fetch(name))
                marks[name] = column.marks
            except LeftOut as reason:
                left_out[name] = f"left out: {reason} ({option('columns')})"
    if not variables:
        reasons = "; ".join(f"{label(name)} is {why}" for name, why in list(left_out.items())[:3])
        raise InputError(f"no column is a variable: {reasons}.")
    if weight and not (selection.options["weight"] or selection.options["weight_kind"]):
        others = [one for one in table.columns if one.name != weight and not one.skipped]
        require_frequency_table(weight, [one for one in others if one.name in variables], others)
    dataset = _dataset(variables, weights, weight)
    if weight:
        dataset = replace(
            dataset, weight_kind=weight_kind(dataset, selection.options["weight_kind"])
        )
        left_out[weight] = f"{_WEIGHTS[dataset.weight_kind]} ({option('weight_kind')})"
    for name in names if weight is None else ():
        if name.lower() in COUNT_NAMES and not selection.insists_on(name):
            refuse_undeclared_counts(fetch(name), dataset)
    reports = [
        _report(dataset, name, marks[name])
        if name in marks
        else ColumnReport(name, note=left_out[name])
        for name in names
        if name in marks or name in left_out
    ]
    return Tabulated(dataset, reports, table.notes)


def _without_other_rows(table: RawTable) -> RawTable:
    if table.sheet and table.columns:
        kept, notes = data_rows(table.columns)
        columns = table.columns if kept.all() else [column.take(kept) for column in table.columns]
        table = replace(table, columns=columns, notes=[*table.sheet.notes, *notes])
    if not table.columns or not len(table.columns[0].codes):
        raise InputError("it has no rows.")
    return table


def _columns_of(
    table: RawTable, selection: Selection, row_filter: RowFilter | None
) -> Callable[[str], Column]:
    """A column is cleaned only when asked for, so that one that is not wanted raises nothing."""
    cleaner, raw = Cleaner(table, selection.options), {c.name: c for c in table.columns}

    def cleaned(name: str) -> Column:
        return cleaner.clean(raw[name], selection.keeps_text(name))

    if row_filter is None:
        return cleaned
    mentioned = [cleaned(name) for name in raw if name.lower() in selection.filtered]
    rows = row_filter(mentioned, len(table.columns[0].codes))
    if not rows.any():
        raise InputError(f"no row passes {option('where')}.")
    return lambda name: cleaner.clean(raw[name].take(rows), selection.keeps_text(name))


def _report(dataset: Dataset, name: str, marks: Sequence[str]) -> ColumnReport:
    states, measure, absent = (
        dataset.states[name],
        dataset.measure(name),
        dataset.codes[name] == MISSING,
    )
    notes = []
    if measure.binned:
        notes.append(f"{len(states)} bins by quantiles, for tables ({option('bins')})")
    if marks:
        notes.append(f"{labels(marks)} read as missing ({option('missing')})")
    missing = np.count_nonzero(absent)
    if dataset.weights is not None and dataset.weight_kind == WeightKind.COUNT:
        missing = dataset.weights[absent].sum()
    return ColumnReport(name, states, int(missing), "; ".join(notes), measure.scale)


def _dataset(
    variables: Mapping[str, Variable], weights: Floats | None, weight: str | None
) -> Dataset:
    return Dataset(
        {name: one.states for name, one in variables.items()},
        {name: one.codes for name, one in variables.items()},
        weights,
        weight,
        {name: one.measure for name, one in variables.items()},
        {name: one.values for name, one in variables.items() if one.values is not None},
    )
