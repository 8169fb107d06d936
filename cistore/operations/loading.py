"""`load`: a file becomes a structure. It is read in full before the store is touched."""

import hashlib
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from cistore.context.analysis import analyse_network
from cistore.data.counting.engines import address_of
from cistore.declaring import changed, declared_in
from cistore.errors import InputError, located
from cistore.files import Source, format_suffix, stem
from cistore.formats.objects import read_object
from cistore.formats.table import PARQUET, format_of
from cistore.model.cpt import Network
from cistore.model.dataset import Dataset
from cistore.model.graph import Graph
from cistore.model.names import clean, first_repeat
from cistore.model.results import ColumnReport, Loaded
from cistore.model.spelling import first_labels, in_words, label, printable
from cistore.model.structure import Contents, Kind, Model
from cistore.operations import in_place
from cistore.operations.cache import Cache
from cistore.operations.reading_data import fingerprint, read_data
from cistore.operations.reloading import reload
from cistore.options import DataOptions, LayoutOptions, LoadOptions
from cistore.storage.contents import write_contents
from cistore.storage.database import Connection, Database
from cistore.storage.structures import describe_holdings, read_summary, write_load_report
from cistore.usage import option


class Incoming(NamedTuple):
    """What was read, before the store is touched. `reread` gives its data with other columns."""

    name: str
    origin: object
    contents: Contents
    columns: Sequence[ColumnReport]
    notes: Sequence[str]
    reread: Callable[[Sequence[str]], Dataset]
    overwrite: bool


def read(database: Database, origin: object, name: str | None, options: LoadOptions) -> Incoming:
    """`origin` is a path, an address, a data frame, or another library's network or graph."""
    address = address_of(origin, options["table"], options["in_place"], options["delimiter"])
    origin = Path(origin) if isinstance(origin, str | PathLike) and not address else origin
    default = in_place.default_name(address) if address else None
    default = stem(origin) if isinstance(origin, Path) else default
    if name is None and default is None:
        raise InputError("a data frame, network or graph needs a name.")
    name = clean((default or "") if name is None else name)
    columns: Sequence[ColumnReport] = ()
    notes: Sequence[str] = ()
    if address:
        is_text = address.engine == "files" and format_suffix(Path(address.place)) not in PARQUET
        _refuse_other_options(Kind.DATA, "data in place", ["delimiter"] * is_text, options)
        found, (contents, columns, notes) = (
            None,
            in_place.read(address, origin, options),
        )
    else:
        if isinstance(origin, Path):
            database.refuse_own_file(origin)
        with located(file=origin if isinstance(origin, Path) else None):
            found, contents = _read(origin, options)
            if contents.kind == Kind.DATA:
                dataset, columns, notes = read_data(found, options)
                digest = fingerprint(dataset)
                contents = replace(
                    contents, states=dataset.states, fingerprint=digest, dataset=dataset
                )

    def reread(wanted: Sequence[str]) -> Dataset:
        return read_data(found, options | {"columns": wanted}).dataset

    return Incoming(name, origin, contents, columns, notes, reread, options["replace"])


def write(cache: Cache, incoming: Incoming) -> Loaded:
    database, (name, origin, contents, columns, notes, reread, overwrite) = cache.database, incoming
    if contents.remote and not overwrite:
        in_place.require_same_rows(database, name, contents, origin)
    kept = None if overwrite else reload(database, name, contents, reread)
    discarded = []
    with database.writing(create=True) if kept is None else database.reading() as connection:
        if kept is None:
            discarded = make_way(connection, name, overwrite)
            write_contents(connection, name, contents)
            if columns:
                write_load_report(connection, name, columns, notes)
        summary = read_summary(connection, name)
    if contents.remote:
        cache.frames[name] = origin
    cases = contents.dataset.cases if contents.dataset and not contents.remote else None
    notes = [*notes, *(kept or ()), *_notes(contents)]
    return Loaded(
        summary, kept is not None, list(contents.states), columns, cases, notes, discarded
    )


def make_way(connection: Connection, name: str, overwrite: bool) -> list[str]:
    """What writing under the name discards, which only `overwrite` allows."""
    holdings = describe_holdings(connection, name)
    if holdings and not overwrite:
        raise InputError(
            f"{label(name)} already holds something else. Choose another name. Or pass "
            f"{option('replace', True)} to discard {in_words(holdings)}."
        )
    return holdings


def model_of(network: Network) -> Model:
    """Tables for only some variables claim nothing about the independence of the others."""
    return Model(network.graph, not network.without_table, network, analyse_network(network))


def _read(origin: object, options: LoadOptions) -> tuple[object, Contents]:
    """What the reader found, and the contents that it makes. Those of data are still empty."""
    if not isinstance(origin, Path) and (model := read_object(origin)):
        kind = Kind.NETWORK if isinstance(model, Network) else Kind.GRAPH
        source_name = f"a {type(origin).__name__}"
        _refuse_other_options(kind, source_name, (), options)
        contents = Contents(kind, {}, source_name, f"object {_digest(model)}")
        return model, _filled(contents, model, options)
    if not isinstance(origin, Path):
        _refuse_other_options(Kind.DATA, "a data frame", (), options)
        return origin, Contents(Kind.DATA, {}, "a data frame")
    source = Source.checked(origin, options["encoding"])
    if not origin.is_file():
        raise InputError("this is not a regular file. Save its contents to one first.")
    chosen = format_of(source, options, Kind(options["kind"]) if options["kind"] else None)
    _refuse_other_options(chosen.kind, chosen.name, chosen.layout, options)
    found = chosen.read(source, options)
    contents = Contents(chosen.kind, {}, printable(origin.name))
    if chosen.kind == Kind.DATA:
        return found, contents
    how = f"{chosen.kind} {options['stable']} {options['encoding']} {options['skip']}"
    return found, _filled(replace(contents, fingerprint=f"{how} {source.digest()}"), found, options)


def _digest(model: Network | Graph) -> str:
    if isinstance(model, Network):
        parts: list[object] = [
            model.states,
            *((c.parents, c.table.tolist()) for c in model.cpts.values()),
            *model.roles.items(),
        ]
    else:
        parts = [model.edges, model.directed, *((v, model.roles_of(v)) for v in model.nodes)]
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def _filled(contents: Contents, found: Any, options: LoadOptions) -> Contents:
    if contents.kind == Kind.STATEMENTS:
        if not found.table.names:
            raise InputError("it holds no statements.")
        if options["stable"]:
            found = replace(found, table=replace(found.table, stable=~found.dependent))
        return replace(contents, states=dict.fromkeys(found.table.names, ()), statements=found)
    if contents.kind == Kind.GRAPH:
        # A file that leaves one direction open means those that it gives.
        is_class = bool(found.reversible or found.pag)
        model = Model(found, claims_graph=True, is_class=is_class)
        return replace(contents, states=dict.fromkeys(found.nodes, ()), model=model)
    return replace(contents, states=found.states, model=model_of(found))


def _refuse_other_options(
    kind: Kind, what: str, layout: Collection[str], options: LoadOptions
) -> None:
    """`what` is being read, and takes the options of `layout`."""
    if options["kind"] not in (None, kind):
        raise InputError(
            f"{what} is read as {kind}, so {option('kind', options['kind'])} cannot apply."
        )
    if options["stable"] and kind != Kind.STATEMENTS:
        raise InputError(
            f"{option('stable', True)} applies to statements, and this is read as {kind}."
        )
    for name in changed(options, DataOptions):
        if name in layout or (kind == Kind.DATA and name not in declared_in(LayoutOptions)):
            continue
        if kind == Kind.DATA or name == "encoding":
            raise InputError(f"{option(name)} does not apply to {what}. Leave it out.")
        raise InputError(
            f"{option(name)} applies to data, and this is read as {kind}. If it is data, pass "
            f"{option('kind', 'data')}."
        )


def _notes(contents: Contents) -> list[str]:
    notes = []
    if twin := first_repeat(name.casefold() for name in contents.states):
        alike = [name for name in contents.states if name.casefold() == twin]
        notes.append(f"These are different variables, as case counts: {first_labels(alike)}")
    network = contents.model.network if contents.model else None
    if network and network.without_table:
        notes.append(
            f"There is no table for {first_labels(network.without_table)}, so the file claims "
            "its CSIs and no other independence."
        )
    return notes
