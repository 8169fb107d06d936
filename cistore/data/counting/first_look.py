"""Loading data that stays where it is.

A sample decides each column's Coding, as all rows do for a copy. The engine then counts all rows by
those Codings. Where a cell has no state, or a bin's end is not known, the texts that the sample
lacks are fetched, and the Codings are decided again with them.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from cistore.data.cells import PLAIN_DATE, PLAIN_NUMBER, cell_text
from cistore.data.coding.missing_codes import CODES
from cistore.data.coding.states import as_number, iso_text
from cistore.data.coding.tabulation import Tabulated, tabulate
from cistore.data.counting import queries
from cistore.data.counting.drawing import draw
from cistore.data.counting.engine import Batch, Engine, Field
from cistore.data.counting.queries import Probe
from cistore.data.selection import Selection
from cistore.errors import InputError
from cistore.model.coding import Coding, Parsing
from cistore.model.dataset import ValueType, WeightKind
from cistore.model.names import clean
from cistore.model.raw import RawTable, require_usable
from cistore.model.remote import Address, CountedTables, Remote
from cistore.model.spelling import label, quoted
from cistore.options import DataOptions
from cistore.progress import report
from cistore.usage import option

# Every query lists them, and every cell is looked up among them. It allows 27 years of dates.
MOST_LISTED = 10_000


class FirstLook(NamedTuple):
    """The coded sample, how the source is counted, and the tables that were counted on the way."""

    sample: Tabulated
    remote: Remote
    tables: CountedTables


def look_at(engine: Engine, address: Address, options: DataOptions) -> FirstLook:
    """What the engine cannot count is refused here, by column and value."""
    fields = _wanted_fields(engine, options)
    report("Counting the rows")
    [[rows]] = engine.fetch(queries.row_count(engine))
    if not rows:
        raise InputError("it has no rows.")
    report("Drawing a sample")
    table = RawTable(draw(engine, list(fields.values()), rows), engine.delimiter)
    share = len(table.columns[0].codes) / rows
    sample = tabulate(table, options, share)
    if sample.dataset.weight_kind == WeightKind.SAMPLING:
        raise InputError("sampling weights need every row at hand. Load a copy of the data.")
    weight = sample.dataset.weight_name and fields[sample.dataset.weight_name].name

    def counted(unparsed: Mapping[str, Sequence[str]]) -> FirstLook | None:
        """None if a cell has no state."""
        codings = {
            name: _for_engine(coding, fields[name], unparsed.get(name, ()))
            for name, coding in sample.codings.items()
        }
        report("Counting all rows")
        singles = [[place] for place in range(len(codings))]
        *margins, checksum = engine.count(Batch(list(codings.values()), singles, weight))
        if checksum[-1]:
            return None
        tables: CountedTables = {
            (name,): margin for name, margin in zip(codings, margins, strict=True)
        }
        remote = Remote(address, rows, codings, weight)
        return FirstLook(_with_missing_of_all(sample, tables), remote, {**tables, (): checksum})

    probes = _probes(table, sample, fields, options)
    is_sample_enough = len(sample.dataset) == rows or (
        not sample.dataset.values and probes.keys() <= {*sample.codings, sample.dataset.weight_name}
    )
    if is_sample_enough and (look := counted({})):
        return look
    report("Finding every state")
    unparsed, ends = _profile(engine, probes, weight)
    columns = [
        c.with_texts([*unparsed.get(c.name, ()), *ends.get(c.name, ())]) for c in table.columns
    ]
    sample = tabulate(replace(table, columns=columns), options, share)
    if look := counted(unparsed):
        return look
    if weight:
        raise InputError(f"the column {label(weight)} needs a whole number from 0 in every row.")
    raise InputError("its rows changed while it was being read. Load a table that stays the same.")


def _wanted_fields(engine: Engine, options: DataOptions) -> dict[str, Field]:
    """By the names that they have as variables."""
    names, selection = [clean(field.name) for field in engine.fields()], Selection(options)
    require_usable(names)
    weight = selection.weight_among(names)
    # Whether Freq counts cases depends on all the other columns.
    needs_all = selection.default_weight(names) is not None
    return {
        name: field
        for name, field in zip(names, engine.fields(), strict=True)
        if needs_all or name == weight or selection.offers(name) or selection.may_relate_rows(name)
    }


def _parsing_of(coding: Coding) -> Parsing:
    """An engine parses a binned column itself, if that gives the number of each text."""
    if not coding.measure.binned:
        return Parsing.NONE
    is_date = coding.measure.value_type in (ValueType.DATE, ValueType.TIME)
    parsing = Parsing.DATE if is_date else Parsing.NUMBER
    for text, number in coding.number_of.items():
        if (
            _is_plain(text, parsing)
            and not math.isnan(number)
            and as_number(text.strip()) != number
        ):
            return Parsing.NONE
    return parsing


def _is_plain(text: str, parsing: Parsing) -> bool:
    pattern = PLAIN_DATE if parsing == Parsing.DATE else PLAIN_NUMBER
    return parsing != Parsing.NONE and bool(pattern.fullmatch(text.strip(" ")))


def _for_engine(coding: Coding, field: Field, unparsed: Sequence[str]) -> Coding:
    """The same Coding, listing only the texts that the engine does not parse."""
    parsing, always = _parsing_of(coding), set(unparsed)
    number_of = {
        text: number
        for text, number in coding.number_of.items()
        if text in always or math.isnan(number) or not _is_plain(text, parsing)
    }
    _require_few(coding.column, number_of)
    return replace(coding, column=field.name, number_of=number_of, parsing=parsing)


def _require_few(name: str, texts: Mapping[str, float] | Sequence[str]) -> None:
    if len(texts) > MOST_LISTED:
        example = next((text for text in texts if as_number(text) is None), next(iter(texts)))
        raise InputError(
            f"the column {label(name)} has over {MOST_LISTED:,} values such as "
            f"{quoted(example[:60])}. In place, so many must be written as 1234.5 or 2024-01-31. "
            f"Convert them in a view, leave them out with {option('columns')}, or load a copy."
        )


def _probes(
    table: RawTable, sample: Tabulated, fields: Mapping[str, Field], options: DataOptions
) -> dict[str, Probe]:
    """For the variables, the weights, and the columns that only seem constant, being so here."""
    probes, selection = {}, Selection(options)
    for column in table.columns:
        name, field = column.name, fields[column.name]
        if coding := sample.codings.get(name):
            counting = _for_engine(coding, field, ())
            is_number = counting.parsing == Parsing.NUMBER
            codes = {*CODES, *coding.missing_numbers} if is_number else ()
            probes[name] = Probe(field, counting.parsing, list(counting.listed_codes()), codes)
        elif name == sample.dataset.weight_name:
            probes[name] = Probe(field, Parsing.NUMBER)
        elif len(column.texts) == 1 and selection.offers(name):
            probes[name] = Probe(field, known=column.texts)
    return probes


def _profile(
    engine: Engine, probes: Mapping[str, Probe], weight: str | None
) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """By column: the texts that the probes ask for, and the two ends of a range as texts."""
    results = [column[0] for column in engine.fetch(queries.profile(engine, list(probes.values())))]
    unparsed, ends = {}, {}
    for place, (name, probe) in enumerate(probes.items()):
        texts, *span = results[3 * place : 3 * place + 3]
        unparsed[name] = sorted(texts or ())
        _require_few(name, unparsed[name])
        if probe.field.name == weight and unparsed[name]:
            raise InputError(
                f"the column {label(name)} counts cases, and has {quoted(unparsed[name][0][:60])}. "
                "In place, each count must be written in plain digits."
            )
        if probe.parsing != Parsing.NONE:
            spell = iso_text if probe.parsing == Parsing.DATE else cell_text
            ends[name] = [spell(end) or "" for end in span if end is not None]
    return unparsed, ends


def _with_missing_of_all(sample: Tabulated, margins: CountedTables) -> Tabulated:
    columns = [
        replace(column, missing=int(margins[column.column,][-1])) if column.states else column
        for column in sample.columns
    ]
    return sample._replace(columns=columns)
