"""`load`: a file becomes a structure. It is read in full before the store is touched."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cistore.context.analysis import analyse_network
from cistore.errors import InputError, located
from cistore.formats import reading
from cistore.formats.data_csv import copy_as_plain_csv
from cistore.formats.files import Source, stem
from cistore.formats.statements import read_statements
from cistore.learning.tabulation import make_dataset
from cistore.logic.graph_statements import own_statements
from cistore.model.cpt import Network
from cistore.model.dataset import DataOptions, Dataset
from cistore.model.names import clean, first_labels, first_repeat, label, printable, unknown_name
from cistore.model.results import ColumnReport, Loaded
from cistore.model.structure import Contents, Kind, Model
from cistore.storage import contents as stored
from cistore.storage.cpts import read_network
from cistore.storage.database import Database
from cistore.storage.staging import staging
from cistore.storage.structures import find_structure, read_summary, require_unchanged, write_roles

_CPT_OPTIONS = ("skip", "delimiter")


@dataclass(frozen=True)
class Request:
    """`origin` is a path, or else a data frame."""

    origin: object
    name: str | None
    kind: str | None
    stable: bool
    replace: bool
    encoding: str | None
    options: DataOptions


def load(database: Database, request: Request) -> Loaded:
    origin = request.origin
    if request.options.skip < 0:
        raise InputError("--skip takes a number of lines, from 0.")
    if isinstance(origin, Path):
        name = clean(stem(origin) if request.name is None else request.name)
        database.refuse_own_file(origin)
        with located(file=origin):
            contents, columns = _read_file(origin, name, request)
    elif request.name is None:
        raise InputError("a data frame needs a name.")
    else:
        name = clean(request.name)
        _refuse_other_options(Kind.DATA, request)
        contents, columns = _read_data(origin, "a data frame", request.options)
    unchanged = not request.replace and _holds(database, name, contents)
    if not unchanged:
        with database.writing(create=True) as connection:
            if not request.replace and find_structure(connection, name):
                raise taken_error(name)
            stored.write_contents(connection, name, contents)
    with database.reading() as connection:
        summary = read_summary(connection, name)
    cases = contents.dataset.cases if contents.dataset else None
    return Loaded(summary, unchanged, list(contents.states), columns, cases, _notes(contents))


def _holds(database: Database, name: str, contents: Contents) -> bool:
    """Whether the structure was loaded from these contents. Roles that it lacks are filled in."""
    if not database.exists:
        return False
    with database.reading() as connection:
        existing = find_structure(connection, name)
        if existing is None or existing.fingerprint != contents.fingerprint:
            return False
        if contents.model is None or existing.graph is None:
            return True
        network = read_network(connection, existing) if existing.has_cpts else None
    graph, kept = contents.model.graph, existing.graph
    same_graph = (graph.nodes, set(graph.edges)) == (kept.nodes, set(kept.edges))
    tables = contents.model.network.cpts if contents.model.network else {}
    if not same_graph or (
        network and any((t.table != network.cpts[v].table).any() for v, t in tables.items())
    ):
        raise InputError(
            f"{label(name)} came from this file, but the cistore that loaded it misread it. Pass "
            "--replace to load it afresh."
        )
    if any(graph.roles_of(node) != kept.roles_of(node) for node in graph.nodes):
        with database.writing() as connection:
            require_unchanged(connection, existing)
            write_roles(connection, name, graph)
    return True


def taken_error(name: str) -> InputError:
    return InputError(
        f"{label(name)} already holds something else. Pass --replace to overwrite it, or choose "
        "another name."
    )


def model_of(network: Network) -> Model:
    """Tables for only some variables claim nothing about the independence of the others."""
    claims = None if network.without_table else own_statements(network.graph, list(network.states))
    return Model(network.graph, claims, network, analyse_network(network))


def _read_file(path: Path, name: str, request: Request) -> tuple[Contents, Sequence[ColumnReport]]:
    source, options = Source.checked(path, request.encoding), request.options
    if not path.is_file():
        raise InputError("this is not a regular file. Save its contents to one first.")
    if request.kind is not None and request.kind not in list(Kind):
        raise unknown_name(request.kind, "a kind of file", Kind)
    kind = Kind(request.kind) if request.kind else reading.detect_kind(source, options)
    _refuse_other_options(kind, request)
    file = printable(path.name)
    if kind == Kind.DATA:
        return _read_data(source, file, options)
    fingerprint = f"{kind} {request.stable} {request.encoding} {options.skip} {source.digest()}"
    contents = Contents(kind, {}, file, fingerprint)
    if kind == Kind.STATEMENTS:
        listed = read_statements(source.lines(), label(name), stable=request.stable)
        if not listed.table.names:
            raise InputError("it holds no statements.")
        return replace(
            contents, states=dict.fromkeys(listed.table.names, ()), statements=listed
        ), ()
    if kind == Kind.GRAPH:
        graph = reading.read_graph(source)
        model = Model(graph, own_statements(graph, graph.nodes))
        return replace(contents, states=dict.fromkeys(graph.nodes, ()), model=model), ()
    network = (
        reading.read_cpts(source, options) if kind == Kind.CPT else reading.read_network(source)
    )
    return replace(contents, states=network.states, model=model_of(network)), ()


def _refuse_other_options(kind: Kind, request: Request) -> None:
    if request.stable and kind != Kind.STATEMENTS:
        raise InputError(f"--stable applies to statements, and this is read as {kind}.")
    for option, value in vars(request.options).items():
        fits = kind == Kind.DATA or (kind == Kind.CPT and option in _CPT_OPTIONS)
        if not fits and value != getattr(DataOptions, option):
            raise InputError(
                f"--{option.replace('_', '-')} applies to data, and this is read as {kind}. If "
                "it is data, pass --as data."
            )


def _read_data(
    origin: object, file: str, options: DataOptions
) -> tuple[Contents, Sequence[ColumnReport]]:
    with staging(options) as stage:
        if not isinstance(origin, Source):
            stage.read_frame(origin)
        elif reading.is_parquet(origin):
            stage.read_parquet(origin.path)
        else:
            stage.read_scratch_csv(copy_as_plain_csv(origin, options, stage.scratch_csv))
        dataset, columns = make_dataset(stage.names, stage.column, options)
    contents = Contents(Kind.DATA, dataset.states, file, _fingerprint(dataset), dataset=dataset)
    return contents, columns


def _fingerprint(dataset: Dataset) -> str:
    digest = hashlib.sha256(ascii(dataset.states).encode())
    for column in (*dataset.codes.values(), dataset.weights):
        digest.update(b"" if column is None else column.tobytes())
    return f"{Kind.DATA} {digest.hexdigest()}"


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
