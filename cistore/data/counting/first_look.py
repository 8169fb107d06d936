"""A first look at data that stays where it is: a sample, and the states that all its rows have."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from cistore.data.cells import MISSING_MARKS
from cistore.data.coding.states import iso_text
from cistore.data.coding.tabulation import Tabulated, make_dataset
from cistore.data.selection import Selection
from cistore.errors import InputError
from cistore.model.dataset import MISSING, Dataset, ValueType, WeightKind
from cistore.model.names import clean
from cistore.model.raw import RawColumn, RawTable, coded, require_usable
from cistore.model.remote import Address, Coding, Engine, Field, Remote
from cistore.options import DataOptions
from cistore.progress import report

SAMPLE_ROWS = 100_000
_SAMPLE_CELLS = 5_000_000
_DATES = (ValueType.DATE, ValueType.TIME)


def survey(engine: Engine, address: Address, options: DataOptions) -> tuple[Tabulated, Remote]:
    """The sample decides which columns are variables, and their bins. All rows give the states."""
    fields = {clean(one.name): one for one in _usable(engine.fields())}
    weight = Selection(options).weight_among(list(fields))
    if options["columns"] is not None:
        fields = {
            v: one for v, one in fields.items() if v in (*map(clean, options["columns"]), weight)
        }
    report("Counting the rows")
    if not (rows := engine.rows()):
        raise InputError("it has no rows.")
    report("Drawing a sample")
    share = min(min(SAMPLE_ROWS, _SAMPLE_CELLS // len(fields)) / rows, 1.0)
    drawn = engine.sample([one.name for one in fields.values()], share)
    raw = {name: coded(name, cells) for name, cells in zip(fields, drawn, strict=True)}
    first = _tabulated(raw, fields, options)
    if first.dataset.weight_kind == WeightKind.SAMPLING:
        raise InputError("sampling weights need every row at hand. Load a copy of the data.")
    size, codings = len(first.dataset), _codings(first.dataset, raw, fields, options)
    if share == 1:
        return first, Remote(address, rows, codings, weight and fields[weight].name)
    report("Finding every state")
    profiles = dict(zip(codings, engine.profile(list(codings.values())), strict=True))
    unseen = {name: _unseen(codings[name], own) for name, own in profiles.items()}
    most = max(map(len, unseen.values()))
    raw = {
        v: _with_rows(raw[v], own, most)
        for v, own in (unseen | ({weight: ["1"] * most} if weight else {})).items()
    }
    whole = _tabulated(
        raw,
        fields,
        options | {"columns": list(codings), "weight": weight, "weight_kind": weight and "count"},
    )
    codings = _codings(whole.dataset, raw, fields, options)
    states = whole.dataset.states
    columns = [replace(one, states=states.get(one.column, ())) for one in first.columns]
    sample = whole.dataset.take(np.arange(size))
    return Tabulated(sample, columns, first.notes), Remote(
        address, rows, codings, weight and fields[weight].name
    )


def _usable(fields: list[Field]) -> list[Field]:
    require_usable([clean(one.name) for one in fields])
    return fields


def _tabulated(
    raw: Mapping[str, RawColumn], fields: Mapping[str, Field], options: DataOptions
) -> Tabulated:
    columns = [
        # A column of whole numbers turns into one of floats once a value is missing.
        one.respelled([text.removesuffix(".0") for text in one.texts])
        if fields[v].is_float
        else one
        for v, one in raw.items()
    ]
    return make_dataset(RawTable(columns), Selection(options), None)


def _unseen(coding: Coding, profile: Sequence[str | float | None]) -> list[str]:
    """Texts that stand for what the sample lacks: rare states, and the ends of a range."""
    if coding.cuts is None:
        return sorted({str(text) for text in profile if text is not None} - coding.texts.keys())
    ends = [float(end) for end in profile if end is not None]
    return [iso_text(end) if coding.is_date else repr(end).removesuffix(".0") for end in ends]


def _with_rows(column: RawColumn, texts: Sequence[str], count: int) -> RawColumn:
    known = list(dict.fromkeys([*column.texts, *texts]))
    number = {text: code for code, text in enumerate(known)}
    more = [*map(number.__getitem__, texts), *[MISSING] * (count - len(texts))]
    return RawColumn(column.name, known, np.append(column.codes, np.array(more, np.int32)))


def _codings(
    dataset: Dataset,
    raw: Mapping[str, RawColumn],
    fields: Mapping[str, Field],
    options: DataOptions,
) -> dict[str, Coding]:
    """Each text gets the code that its rows got."""
    found = {}
    for name, states in dataset.states.items():
        column, codes, missing = raw[name], dataset.codes[name], len(states)
        of_text = np.zeros(len(column.texts) + 1, int)
        of_text[column.codes] = np.where(codes == MISSING, missing, codes)
        texts = dict(zip(column.texts, of_text.tolist(), strict=False))
        found[name] = Coding(fields[name].name, missing + 1, texts)
        if name in dataset.values:
            marks = ["", *(MISSING_MARKS if options["missing"] is None else options["missing"])]
            gaps = [*marks, *(text for text, code in texts.items() if code == missing)]
            cuts = [float(dataset.values[name][codes == code].max()) for code in range(missing - 1)]
            is_date = dataset.measure(name).value_type in _DATES
            found[name] = Coding(
                fields[name].name, missing + 1, dict.fromkeys(gaps, missing), cuts, is_date
            )
    return found
