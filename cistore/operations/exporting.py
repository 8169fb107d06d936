"""`export` and `sample`: the extension of the file picks its format."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from cistore.errors import InputError, LimitError
from cistore.formats import pictures
from cistore.formats.bif import write_bif
from cistore.formats.cpt_csv import write_cpt_csv
from cistore.formats.data_csv import write_data_csv
from cistore.formats.dot import write_dagitty
from cistore.formats.files import format_suffix, replacing, write_text
from cistore.formats.statements import write_statements
from cistore.formats.xmlbif import write_xmlbif
from cistore.learning.sampling import sample_coins, sample_network
from cistore.logic.closure import find_closure
from cistore.logic.perfect_model import perfect_model
from cistore.logic.premises import MOST_SEPARATORS, Premises
from cistore.logic.separation import as_markov_network, neighbourhood
from cistore.model.dataset import DataOptions, Dataset
from cistore.model.graph import Graph
from cistore.model.names import counted, label
from cistore.model.results import Written
from cistore.model.structure import Kind, Structure
from cistore.model.table import StatementTable
from cistore.operations import contexts, lookup
from cistore.operations.viewing import active_graph, first_testable
from cistore.storage.cpts import read_csis, read_network
from cistore.storage.database import Database
from cistore.storage.datasets import read_dataset
from cistore.storage.staging import staging
from cistore.storage.statements import read_statements
from cistore.storage.structures import read_structure

_DELIMITERS = {".csv": ",", ".tsv": "\t"}
_IMAGES = (".svg", ".png")
_PICTURES = (".dot", ".gv", *_IMAGES)
_STATEMENTS = (".ci", ".txt")
_DAGITTY = (".dagitty", ".dag")
_XMLBIF = (".xml", ".bifxml", ".xmlbif")


@dataclass(frozen=True)
class Request:
    everything: bool = False
    testable: bool = False
    cpts: bool = False
    moral: bool = False
    around: str | None = None
    tree: str | None = None


@dataclass
class _Output:
    what: str
    content: Iterable[str] | Dataset
    notes: list[str]


def export(database: Database, name: str, file: Path, overwrite: bool, request: Request) -> Written:
    suffix = ".dagitty" if file.name.lower().endswith(".dag.txt") else format_suffix(file)
    for option, given, suffixes in (
        ("testable", request.testable, _STATEMENTS),
        ("moral", request.moral, _PICTURES + _DAGITTY),
        ("around", request.around, _PICTURES),
        ("tree", request.tree, _PICTURES),
    ):
        if given and suffix not in suffixes:
            raise InputError(f"--{option} goes with a file that ends in {', '.join(suffixes)}.")
    database.refuse_own_file(file)
    with replacing(file, overwrite) as scratch:
        with database.reading() as connection:
            structure = read_structure(connection, name)
        if suffix in _STATEMENTS:
            output = _statements(database, name, request)
        elif suffix in _PICTURES or suffix in _DAGITTY:
            output = _picture(database, structure, request, suffix)
        else:
            output = _tables(database, structure, request, suffix)
        _write(output.content, file, scratch)
    return Written(file, output.what, output.notes)


def _write(content: Iterable[str] | Dataset, file: Path, scratch: Path) -> None:
    suffix, gzipped = format_suffix(file), file.suffix.lower() == ".gz"
    if gzipped and suffix in (".parquet", *_IMAGES):
        raise InputError("only text formats are gzipped. Leave .gz off.")
    if not isinstance(content, Dataset):
        if suffix in _IMAGES:
            pictures.render(content, suffix[1:], scratch)
        else:
            write_text(scratch, content, gzipped=gzipped)
    elif suffix == ".parquet":
        with staging(DataOptions()) as stage:
            stage.write_parquet(content, scratch)
    else:
        write_text(scratch, write_data_csv(content, _DELIMITERS[suffix]), gzipped=gzipped)


def _statements(database: Database, name: str, request: Request) -> _Output:
    with database.reading() as connection:
        structure = read_structure(connection, name)
        stored = read_statements(connection, structure)
    added = stored.table if request.everything else stored.table.where(~stored.redundant)
    if request.testable:
        graph = active_graph(structure)
        found, notes = first_testable(graph, request.everything)
        return _Output(
            counted(len(found), "statement"), write_statements(graph.measured, found), notes
        )
    if structure.selected:
        raise InputError(
            "a file of statements cannot mark selected variables, so it would say more than this "
            "structure does. Export the graph to .dagitty, or pass --testable."
        )
    if structure.latent and added.stable.any():
        raise InputError(
            "a file of statements cannot mark latent variables, so its stable statements would "
            "say more than these do. Export the graph to .dagitty, or pass --testable."
        )
    premises = Premises(added, structure.active_graph)
    if not premises.fully_listed:
        raise LimitError(
            f"this Markov network needs more than {MOST_SEPARATORS:,} statements to say all that "
            "it does. Export it to .dot, or pass --testable."
        )
    if premises.graph:
        table = premises.graph_statements + added
    else:
        table = added + StatementTable.of(lookup.vacuous_statements(structure), added.names)
    notes = []
    if left_out := len(stored.table) - len(added):
        notes.append(f"Left out {counted(left_out, 'redundant statement')}: --all writes them.")
    return _Output(counted(len(table), "statement"), write_statements(table.names, table), notes)


def _picture(database: Database, structure: Structure, request: Request, suffix: str) -> _Output:
    if request.tree is not None:
        variable = lookup.known_variable(structure, request.tree)
        report = contexts.csi(database, structure.name, contexts.Request(variable))
        if variable not in report.trees:
            raise LimitError(f"the tree has more than {contexts.MOST_LEAVES:,} leaves to draw.")
        drawing = pictures.draw_tree(variable, report.trees[variable])
        return _Output(f"the tree of {label(variable)}", drawing, list(report.notes))
    graph, notes = _graph_of(database, structure)
    if request.moral:
        graph = as_markov_network(graph.without(structure.vacuous))
    focus = request.around and lookup.known_variable(structure, request.around)
    if focus:
        graph = neighbourhood(graph, focus)
    what = f"a graph of {counted(len(graph.nodes), 'node')} and {counted(len(graph.edges), 'edge')}"
    partial = bool(focus) or (structure.graph is not None and not structure.graph_in_force)
    if suffix in _DAGITTY:
        if partial:
            active_graph(structure)
        return _Output(what, write_dagitty(graph), notes)
    with database.reading() as connection:
        csis = read_csis(connection, structure.name) if graph.directed else []
    drawing = pictures.draw_graph(graph, csis, focus, partial, for_image=suffix in _IMAGES)
    return _Output(what, drawing, notes)


def _graph_of(database: Database, structure: Structure) -> tuple[Graph, list[str]]:
    _, premises = lookup.structure_and_premises(database, structure.name)
    if structure.graph and premises.graph:
        added = counted(len(premises.table), "added statement")
        return structure.graph, [f"The graph leaves out {added}."] if len(premises.table) else []
    if structure.graph and structure.has_cpts:
        return structure.graph, ["The arcs show the tables, and claim no independence."]
    if structure.graph:
        return active_graph(structure), []
    closure = find_closure(premises)
    if closure.markov_network is None:
        raise InputError(
            f"{label(structure.name)} has no graph, and is not known to be a Markov network. "
            f"See why with: cistore closure {label(structure.name)}"
        )
    return closure.markov_network, []


def _tables(database: Database, structure: Structure, request: Request, suffix: str) -> _Output:
    if suffix not in (".bif", ".parquet", *_XMLBIF, *_DELIMITERS):
        raise InputError(
            "its extension names no format that cistore writes. Use .ci, .bif, .xml, .csv, .tsv, "
            ".parquet, .dagitty, .dot, .svg or .png."
        )
    as_data = suffix in _DELIMITERS and structure.kind == Kind.DATA and not request.cpts
    with database.reading() as connection:
        if as_data or suffix == ".parquet":
            lookup.require_data(structure)
            dataset = read_dataset(connection, structure)
            return _Output(counted(len(dataset), "row"), dataset, [])
        lookup.require_cpts(structure)
        network = read_network(connection, structure)
    if suffix in _DELIMITERS:
        content = write_cpt_csv(network, _DELIMITERS[suffix])
    else:
        content = write_bif(network) if suffix == ".bif" else write_xmlbif(network)
    return _Output(counted(len(network.cpts), "CPT"), content, [])


def sample(
    database: Database, name: str, file: Path, rows: int, seed: int, overwrite: bool
) -> Written:
    if format_suffix(file) not in (".parquet", *_DELIMITERS):
        raise InputError("rows are written to a file that ends in .csv, .tsv or .parquet.")
    database.refuse_own_file(file)
    with replacing(file, overwrite) as scratch:
        structure, premises = lookup.structure_and_premises(database, name)
        if structure.has_cpts:
            dataset = sample_network(lookup.structure_and_network(database, name)[1], rows, seed)
        else:
            dataset = sample_coins(perfect_model(premises), rows, seed)
        _write(dataset, file, scratch)
    markers = {s for states in dataset.states.values() for s in states} & {
        *DataOptions().missing_markers
    }
    notes = (
        [f'{label(min(markers))} is a state here: load the file with --missing "".']
        if markers
        else []
    )
    return Written(file, counted(rows, "row"), notes)
