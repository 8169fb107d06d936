"""What `load` is given, read in full before the store is touched."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from cistore.context.analysis import analyse_network
from cistore.data.coding.tabulation import Tabulated, tabulate
from cistore.data.comparison import fingerprint
from cistore.data.counting.addresses import address_of, default_name, open_engine
from cistore.data.reading.frames import read_frame
from cistore.declaring import changed, declared_in
from cistore.errors import InputError, located
from cistore.files import Source, stem
from cistore.formats.objects import read_object
from cistore.formats.statements import table_files
from cistore.formats.table import format_of
from cistore.model.cpt import Network
from cistore.model.graph import Graph
from cistore.model.names import clean
from cistore.model.remote import Address
from cistore.model.results import ColumnReport
from cistore.model.spelling import printable
from cistore.model.structure import Contents, Kind, Model
from cistore.options import DataOptions, LayoutOptions, LoadOptions
from cistore.storage.database import Database
from cistore.usage import option


class Incoming(NamedTuple):
    """The contents for the structure `name`, with what was done to any data's columns."""

    name: str
    origin: object
    options: LoadOptions
    contents: Contents
    columns: Sequence[ColumnReport]
    notes: Sequence[str]


class _Read(NamedTuple):
    contents: Contents
    columns: Sequence[ColumnReport] = ()
    notes: Sequence[str] = ()


def read(database: Database, origin: object, name: str | None, options: LoadOptions) -> Incoming:
    """`origin` is a path, an address, a data frame, or another library's network or graph."""
    if address := address_of(origin, options["table"], options["in_place"], options["delimiter"]):
        name = _name(name, default_name(address))
        result = _in_place(address, origin, options)
    elif isinstance(origin, str | PathLike):
        name = _name(name, stem(Path(origin)))
        database.refuse_own_file(Path(origin))
        with located(file=Path(origin)):
            result = _file(Path(origin), options)
    else:
        name = _name(name, None)
        result = _object(origin, options)
    return Incoming(name, origin, options, *result)


def model_of(network: Network) -> Model:
    """Tables for only some variables claim nothing about the independence of the others."""
    return Model(network.graph, not network.without_table, network, analyse_network(network))


def _name(chosen: str | None, default: str | None) -> str:
    if chosen is None and default is None:
        raise InputError("a data frame, network or graph needs a name.")
    return clean((default or "") if chosen is None else chosen)


def _file(path: Path, options: LoadOptions) -> _Read:
    source = Source.checked(path, options["encoding"])
    if not path.is_file():
        raise InputError("this is not a regular file. Save its contents to one first.")
    chosen = format_of(source, options, Kind(options["kind"]) if options["kind"] else None)
    _refuse_other_options(chosen.kind, chosen.name, chosen.layout, options)
    content = chosen.read(source, options)
    if chosen.kind == Kind.DATA:
        return _of_data(tabulate(content, options), printable(path.name))
    how = f"{chosen.kind} {options['stable']} {options['encoding']} {options['skip']}"
    empty = Contents(chosen.kind, {}, printable(path.name), f"{how} {source.digest()}")
    return _Read(_filled(empty, content, options))


def _object(thing: object, options: LoadOptions) -> _Read:
    if model := read_object(thing):
        kind = Kind.NETWORK if isinstance(model, Network) else Kind.GRAPH
        what = f"a {type(thing).__name__}"
        _refuse_other_options(kind, what, (), options)
        return _Read(_filled(Contents(kind, {}, what, f"object {_digest(model)}"), model, options))
    if options["kind"] == Kind.STATEMENTS:
        _refuse_other_options(Kind.STATEMENTS, "a data frame", (), options)
        listed = table_files.read_frame(thing)
        parts = [
            [*map(str, listed.table)],
            listed.dependent.tolist(),
            listed.weights.tolist(),
            *listed.csis,
        ]
        digest = hashlib.sha256(ascii([*parts, listed.notes, options["stable"]]).encode())
        empty = Contents(Kind.STATEMENTS, {}, "a data frame", f"frame {digest.hexdigest()}")
        return _Read(_filled(empty, listed, options))
    _refuse_other_options(Kind.DATA, "a data frame", (), options)
    return _of_data(tabulate(read_frame(thing, options), options), "a data frame")


def _in_place(address: Address, frame: object, options: LoadOptions) -> _Read:
    from cistore.data.counting.first_look import look_at

    layout = ["delimiter"] if address.engine == "files" else []
    _refuse_other_options(Kind.DATA, "data in place", layout, options)
    if options["where"]:
        raise InputError(
            f"{option('where')} does not go with data that stays where it is. Do that in a view, "
            "or load a copy."
        )
    sample, remote, counts = look_at(open_engine(address, frame), address, options)
    contents, columns, notes = _of_data(sample, str(address))
    parts = [contents.fingerprint, remote.rows, counts[()].tolist()]
    digest = hashlib.sha256(ascii(parts).encode()).hexdigest()
    contents = replace(contents, fingerprint=f"in place {digest}", remote=remote, counts=counts)
    kept = "its address, " if address.place else ""
    note = (
        f"The rows stay where they are. The store keeps {kept}a sample of "
        f"{len(sample.dataset):,} rows, and the counts that are made. Bins come from the sample."
    )
    return _Read(contents, columns, [*notes, note])


def _of_data(tabulated: Tabulated, source: str) -> _Read:
    dataset = tabulated.dataset
    contents = Contents(Kind.DATA, dataset.states, source, fingerprint(dataset), dataset=dataset)
    return _Read(contents, tabulated.columns, tabulated.notes)


def _digest(model: Network | Graph) -> str:
    parts: list[object]
    if isinstance(model, Network):
        tables = [(cpt.parents, cpt.table.tolist()) for cpt in model.cpts.values()]
        parts = [model.states, *tables, *model.roles.items()]
    else:
        parts = [model.edges, model.directed, *((v, model.roles_of(v)) for v in model.nodes)]
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def _filled(contents: Contents, content: Any, options: LoadOptions) -> Contents:
    """`content` is what a reader of this kind gives."""
    if contents.kind == Kind.STATEMENTS:
        if not content.table.names:
            raise InputError("it holds no statements.")
        if options["stable"]:
            content = content.all_stable()
        return replace(contents, states=dict.fromkeys(content.table.names, ()), statements=content)
    if contents.kind == Kind.GRAPH:
        # A file that leaves one direction open means those that it gives.
        model = Model(content, claims_graph=True, is_class=bool(content.reversible or content.pag))
        return replace(contents, states=dict.fromkeys(content.nodes, ()), model=model)
    return replace(contents, states=content.states, model=model_of(content))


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
