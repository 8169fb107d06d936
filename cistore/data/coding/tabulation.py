"""Turns raw columns into a data set: a Coding for each, and a line on what became of it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cistore.data.coding.applying import apply
from cistore.data.coding.columns import Columns
from cistore.data.coding.missing_codes import without_missing_codes
from cistore.data.coding.neighbours import column_of_runs
from cistore.data.coding.units import find_units, note_on
from cistore.data.coding.unordered import SHARE_OF_A_CODE, note_on_unordered, unordered_among
from cistore.data.coding.variables import Coder, LeftOut
from cistore.data.coding.weights import (
    COUNT_NAMES,
    likely_sampling_weight,
    read_weights,
    refuse_undeclared_counts,
    require_frequency_table,
    weight_kind,
)
from cistore.data.selection import Selection
from cistore.errors import InputError
from cistore.model.arrays import Floats
from cistore.model.coding import Coding
from cistore.model.dataset import MISSING, Dataset, Scale, WeightKind
from cistore.model.raw import RawColumn, RawTable
from cistore.model.results import ColumnReport
from cistore.model.spelling import label, labels
from cistore.options import DataOptions
from cistore.progress import tracked
from cistore.usage import option

_WEIGHTS = {
    WeightKind.COUNT: "counts the cases in each row",
    WeightKind.SAMPLING: "each row's sampling weight",
}


class Tabulated(NamedTuple):
    """A data set, with the Coding of each variable and a report on each column."""

    dataset: Dataset
    codings: Mapping[str, Coding]
    columns: Sequence[ColumnReport]
    notes: Sequence[str]


def tabulate(table: RawTable, options: DataOptions, share: float = 1.0) -> Tabulated:
    """Decide what each column is, as the options and its cells say, and code its rows. They are
    this `share` of their source's."""
    selection, names = Selection(options), [column.name for column in table.columns]
    weight = selection.weight_among(names)
    if not table.columns or not len(table.columns[0].codes):
        raise InputError("it has no rows.")
    columns = Columns(table, selection)
    weights = read_weights(columns.cleaned(weight)) if weight else None
    codings, raws, marks, left_out, may_be_labels = {}, {}, {}, {}, {}
    for name in tracked("Reading columns", names):
        if name == weight or not selection.offers(name):
            continue
        coder = Coder(options, weights, selection.insists_on(name), *selection.scales.get(name, ()))
        try:
            coder.leave_out_if_plainly_names(columns.raw(name))
            column = columns.cleaned(name)
            may_have_codes = not (column.raw.declared or selection.keeps_text(name))
            if options["missing"] is None and may_have_codes:
                column = without_missing_codes(column)
            codings[name] = coder.coding_of(column)
            raws[name], marks[name] = column.raw, column.marks
            if coder.may_be_labels(column, codings[name]):
                may_be_labels[name] = column
        except LeftOut as reason:
            left_out[name] = f"left out: {reason} ({option('columns')})"
    _require_some(codings, left_out)
    dataset = _coded(codings, raws, weights, weight)
    if weight:
        dataset = replace(dataset, weight_kind=_kind_of_weights(dataset, table, selection))
        left_out[weight] = f"{_WEIGHTS[dataset.weight_kind]} ({option('weight_kind')})"
    else:
        for name in names:
            if name.lower() in COUNT_NAMES and not selection.insists_on(name):
                refuse_undeclared_counts(columns.cleaned(name), dataset)
    notes = list(table.notes)
    if units := find_units(dataset, columns, selection, share):
        notes.append(note_on(units, selection))
        if (cluster := units.design.cluster) and not selection.insists_on(cluster):
            left_out[cluster] = f"the name of each row's cluster ({option('cluster')})"
            codings.pop(cluster, None)
            _require_some(codings, left_out)
        dataset = replace(dataset.with_only(codings), units=units)
    elif not (options["independent_rows"] or weight) and (runs := column_of_runs(dataset)):
        notes.append(
            f"The rows come in runs of {label(runs)}, and are taken for independent. If it names "
            f"patients, classes or other clusters, pass {option('cluster', runs)}."
        )
    unordered = unordered_among(dataset, may_be_labels)
    codes = [name for name, explained in unordered.items() if explained >= SHARE_OF_A_CODE]
    notes += [note_on_unordered(name, name in codes) for name in unordered]
    if codes:
        coder = Coder(options, weights, insisted=True, scale=Scale.CATEGORICAL)
        codings |= {name: coder.coding_of(may_be_labels[name]) for name in codes}
        dataset = replace(_coded(codings, raws, weights, weight), weight_kind=dataset.weight_kind)
    if not weight and (likely := likely_sampling_weight(dataset)):
        notes.append(
            f"{label(likely)} is taken for a variable. If it is a survey's sampling weight, pass "
            f"{option('weight', likely)}."
        )
    reports = {name: ColumnReport(name, note=note) for name, note in left_out.items()}
    reports |= {name: _report(dataset, name, marks[name]) for name in codings}
    return Tabulated(dataset, codings, [reports[n] for n in names if n in reports], notes)


def _require_some(codings: Mapping[str, Coding], left_out: Mapping[str, str]) -> None:
    if not codings:
        reasons = "; ".join(f"{label(name)} is {why}" for name, why in list(left_out.items())[:3])
        raise InputError(f"no column is a variable: {reasons}.")


def _coded(
    codings: Mapping[str, Coding],
    raws: Mapping[str, RawColumn],
    weights: Floats | None,
    weight: str | None,
) -> Dataset:
    coded = {name: apply(coding, raws[name]) for name, coding in codings.items()}
    return Dataset(
        {name: coding.states for name, coding in codings.items()},
        {name: codes for name, (codes, _) in coded.items()},
        weights,
        weight,
        {name: coding.measure for name, coding in codings.items()},
        {name: values for name, (_, values) in coded.items() if values is not None},
    )


def _kind_of_weights(dataset: Dataset, table: RawTable, selection: Selection) -> WeightKind:
    stated, name = selection.options["weight_kind"], dataset.weight_name or ""
    if not (selection.named_weight or stated):
        others = [column for column in table.columns if column.name != name and not column.skipped]
        variables = [column for column in others if column.name in dataset.states]
        require_frequency_table(name, variables, others)
    return weight_kind(dataset, stated)


def _report(dataset: Dataset, name: str, marks: Sequence[str]) -> ColumnReport:
    states, measure = dataset.states[name], dataset.measure(name)
    notes = []
    if measure.binned:
        notes.append(f"{len(states)} bins by quantiles, for tables ({option('bins')})")
    if marks:
        notes.append(f"{labels(marks)} read as missing ({option('missing')})")
    is_missing = dataset.codes[name] == MISSING
    missing = np.count_nonzero(is_missing)
    if dataset.weights is not None and dataset.weight_kind == WeightKind.COUNT:
        missing = dataset.weights[is_missing].sum()
    return ColumnReport(name, states, int(missing), "; ".join(notes), measure.scale)
