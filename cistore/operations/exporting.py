"""`export`: the extension of the file picks its format."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from cistore.declaring import changed, defaults
from cistore.errors import InputError, LimitError
from cistore.files import format_suffix, replacing, write_text
from cistore.formats import objects
from cistore.formats.graphs import pictures
from cistore.formats.networks.cpt_csv import write_cpt_trees
from cistore.formats.statements import table_files
from cistore.formats.statements.tables import write_statement_csv
from cistore.formats.table import FORMATS, writers_of
from cistore.logic.closure import find_closure
from cistore.logic.graphs.equivalence import reversible_arcs
from cistore.logic.graphs.separation import as_markov_network, neighbourhood
from cistore.logic.premises import MOST_SEPARATORS, Premises
from cistore.logic.testable_claims import first_testable
from cistore.model.cpt import Network
from cistore.model.graph import Graph
from cistore.model.names import in_order
from cistore.model.results import Written
from cistore.model.spelling import counted, first_labels, label
from cistore.model.statement import Claim, Statement
from cistore.model.structure import Kind
from cistore.model.table import StatementTable
from cistore.operations import contexts, lookup
from cistore.operations.snapshot import Snapshot
from cistore.operations.viewing import notes_on_stable_part
from cistore.options import ExportOptions
from cistore.storage.cpts import read_csis
from cistore.storage.datasets import write_parquet
from cistore.storage.origins import read_remarks
from cistore.storage.remotes import read_remote
from cistore.storage.stated_csis import read_stated_csis
from cistore.storage.statements import read_statements
from cistore.usage import command, option

_PICTURE = "picture"
_IMAGES = (".svg", ".png")
_PICTURES = (".dot", ".gv", *_IMAGES)
_PARQUET = ".parquet"
_CLASHES = (
    ("moral", "cpdag"),
    *(("tree", other) for other in ("moral", "cpdag", "around")),
    *(("stable", other) for other in ("testable", "all", "cpdag", "tree", "trees")),
)

Writer = Callable[[Any, Path], None]


class _Output(NamedTuple):
    what: str
    content: object
    notes: list[str]


def export(snapshot: Snapshot, file: Path, options: ExportOptions) -> Written:
    """Write what the file's format holds of the structure."""
    refuse_source(snapshot, file)
    writers = writers_for(file)
    if options["trees"]:
        writers = {Kind.CPT: _writer_of_trees(file)}
    is_table = Kind.DATA in writers and snapshot.structure.kind == Kind.STATEMENTS
    if is_table:
        writers = {Kind.STATEMENTS: _writer_of_rows(file)}
    wants_data = snapshot.structure.kind == Kind.DATA and not options["cpts"]
    kind = Kind.DATA if wants_data and Kind.DATA in writers else next(iter(writers))
    for name, given, kinds, suffixes in (
        ("all", options["all"], [Kind.STATEMENTS], ".ci"),
        ("testable", options["testable"], [Kind.STATEMENTS], ".ci"),
        ("stable", options["stable"], [Kind.STATEMENTS, _PICTURE, Kind.GRAPH], ".ci or .dagitty"),
        ("cpts", options["cpts"], [Kind.CPT, Kind.NETWORK], ".csv or .tsv"),
        ("moral", options["moral"], [_PICTURE, Kind.GRAPH], ".dagitty, .dot, .svg or .png"),
        ("cpdag", options["cpdag"], [_PICTURE, Kind.GRAPH], ".dagitty, .dot, .svg or .png"),
        ("around", options["around"], [_PICTURE], ".dot, .svg or .png"),
        ("tree", options["tree"], [_PICTURE], ".dot, .svg or .png"),
    ):
        if given and kind not in kinds:
            raise InputError(f"{option(name)} goes with a file that ends in {suffixes}.")
    _refuse_clashes(options)
    snapshot.database.refuse_own_file(file)
    with replacing(file, options["replace"]) as scratch:
        output = _MAKERS[kind](snapshot, options, file)
        writers[kind](output.content, scratch)
    if is_table and snapshot.structure.closed:
        output.notes.append("A table cannot say that these are the only variables. A .ci file can.")
    if is_table and snapshot.structure.states_to_declare:
        output.notes.append("A table cannot declare states. A .ci file can.")
    return Written(file, output.what, output.notes)


def _writer_of_rows(file: Path) -> Writer:
    """For statements, which come with their variables."""
    suffix, gzipped = format_suffix(file), file.suffix.lower() == ".gz"

    def write(listed: Any, scratch: Path) -> None:
        _, claims, *_ = listed
        if suffix == _PARQUET:
            table_files.write_parquet(claims, scratch)
        else:
            lines = write_statement_csv(claims, "\t" if suffix == ".tsv" else ",")
            write_text(scratch, lines, gzipped=gzipped)

    return write


def _writer_of_trees(file: Path) -> Writer:
    delimiter = {".csv": ",", ".tsv": "\t"}.get(format_suffix(file))
    if delimiter is None:
        raise InputError(f"{option('trees', True)} goes with a file that ends in .csv or .tsv.")
    gzipped = file.suffix.lower() == ".gz"
    return lambda network, scratch: write_text(
        scratch, write_cpt_trees(network, delimiter), gzipped=gzipped
    )


def _refuse_clashes(options: ExportOptions) -> None:
    given = set(changed(options, ExportOptions))
    for first, second in _CLASHES:
        if {first, second} <= given:
            raise InputError(f"{option(first)} does not go with {option(second)}.")


def to_pgmpy(snapshot: Snapshot) -> Any:
    """The structure's network, in pgmpy."""
    return objects.to_pgmpy(_with_warning(snapshot))


def to_pyagrum(snapshot: Snapshot) -> Any:
    """The structure's network, in pyAgrum."""
    return objects.to_pyagrum(_with_warning(snapshot))


def _with_warning(snapshot: Snapshot) -> Network:
    """Another program's object has no place for a note."""
    for note in lookup.notes_on_untabled(snapshot.untabled_arcs):
        warnings.warn(note, stacklevel=4)
    return snapshot.network


def to_networkx(snapshot: Snapshot) -> Any:
    """The structure's graph, in NetworkX."""
    return objects.to_networkx(_graph_of(snapshot, defaults(ExportOptions))[0])


def refuse_source(snapshot: Snapshot, file: Path) -> None:
    """Data in place must not be written over."""
    if not snapshot.structure.source_rows:
        return
    with snapshot.reading() as connection:
        place = read_remote(connection, snapshot.structure).address.place
    if not place:
        return
    if file.resolve().is_relative_to(Path(place).resolve()) or fnmatchcase(
        str(file.absolute()), place
    ):
        raise InputError(f"the data is read from {place}, and the store has only a sample of it.")


def writers_for(file: Path) -> dict[str, Writer]:
    """For each kind of content that the file can hold, what writes it to a scratch file."""
    suffix, gzipped = format_suffix(file), file.suffix.lower() == ".gz"
    if gzipped and suffix in (_PARQUET, *_IMAGES):
        raise InputError("only text formats are gzipped. Leave .gz off.")

    def as_text(write: Callable[[Any], Any]) -> Writer:
        return lambda content, scratch: write_text(scratch, write(content), gzipped=gzipped)

    if suffix == _PARQUET:
        return {Kind.DATA: write_parquet}
    if suffix in _IMAGES:
        return {_PICTURE: partial(_write_image, suffix[1:])}
    if suffix in _PICTURES:
        return {_PICTURE: as_text(iter)}
    if writers := writers_of(file):
        return {kind: as_text(write) for kind, write in writers.items()}
    known = dict.fromkeys(
        [*(f.written[0] for f in FORMATS if f.written), _PARQUET, ".dot", *_IMAGES, ".html"]
    )
    raise InputError(f"{file} names no format that cistore writes. Use {', '.join(known)}.")


def _write_image(image_format: str, drawing: Iterable[str], scratch: Path) -> None:
    scratch.write_bytes(pictures.render(drawing, image_format))


def _statements(snapshot: Snapshot, options: ExportOptions, _: Path) -> _Output:
    structure = snapshot.structure
    if options["stable"]:
        return _stable_statements(snapshot)
    if options["testable"]:
        graph = lookup.active_graph(structure)
        testable, notes = first_testable(graph, options["all"])
        content = graph.measured, testable, any(statement.stable for statement in testable)
        return _Output(counted(len(testable), "statement"), content, notes)
    with snapshot.reading() as connection:
        stored = snapshot.logic.stored
        denials = read_statements(connection, structure, dependent=True)
        remarks = read_remarks(connection, structure.name)
        csis = list(read_stated_csis(connection, structure.name).values())
    added = stored.table if options["all"] else stored.table.where(~stored.redundant)
    denied = denials.table if options["all"] else denials.table.where(~denials.redundant)
    is_any_stable = added.stable.any() or any(csi.stable for csi in structure.csis)
    instead = f"Export the graph to .dagitty, or pass {option('testable', True)}."
    if structure.selected or (structure.latent and is_any_stable):
        raise InputError(
            f"a file of statements cannot mark {'selected' if structure.selected else 'latent'} "
            f"variables, so its statements would say more than these do. {instead}"
        )
    premises = Premises(added, structure.active_graph)
    if not premises.fully_listed:
        raise LimitError(
            f"this Markov network needs more than {MOST_SEPARATORS:,} statements to say all that "
            f"it does. {instead}"
        )
    if premises.graph:
        table = premises.graph_statements + added
    else:
        table = added + StatementTable.of(structure.vacuous_statements, added.names)
    notes = []
    if left_out := len(stored.table) - len(added) + len(denials.table) - len(denied):
        redundant = counted(left_out, "redundant statement")
        notes.append(f"Left out {redundant}: {option('all', True)} writes them.")
    if structure.has_cpts:
        notes.append("The CSIs of its tables are left out. A .csv file of trees has them.")
    listed = chain(table, map(Statement.negated, denied))

    def remarked(statement: Statement) -> Claim:
        weight, note = remarks.get(str(statement.as_ordinary()), (1, None))
        return Claim(statement, weight, note=note)

    closed = structure.closed or (
        not structure.is_open and bool(is_any_stable or table.stable.any())
    )
    # Unless they were declared, the variables' order is only that in which they were first named.
    is_unordered = structure.kind == Kind.STATEMENTS and not structure.declared
    names = in_order(table.names) if is_unordered else table.names
    claims = chain(map(remarked, listed) if remarks else listed, csis)
    written = names, claims, closed, structure.states_to_declare
    return _Output(counted(len(table) + len(denied) + len(csis), "statement"), written, notes)


def _stable_statements(snapshot: Snapshot) -> _Output:
    structure, part = snapshot.structure, snapshot.stable_part()
    names = [name for name in structure.variables if name in snapshot.logic.premises.observable]
    listed = part.statements
    if part.graph:
        premises = Premises(StatementTable.of([], names), part.graph)
        if not premises.fully_listed:
            raise LimitError(
                f"its Markov network needs more than {MOST_SEPARATORS:,} statements to say all "
                "that it does. Export it to .dagitty."
            )
        listed = [*premises.graph_statements, *listed]
    notes = notes_on_stable_part(structure, part.is_whole)
    if count := len(part.left_over) + len(snapshot.logic.dependences):
        shown = command("show", structure.name, stable=True)
        notes.append(f"Left over: {counted(count, 'statement')}. See: {shown}")
    written = names, listed, not structure.is_open, structure.states_to_declare
    return _Output(counted(len(listed), "stable statement"), written, notes)


def _graph(snapshot: Snapshot, options: ExportOptions, _: Path) -> _Output:
    if snapshot.structure.graph:
        lookup.active_graph(snapshot.structure)
    graph, notes = _graph_of(snapshot, options)
    return _Output(_described(graph), graph, notes)


def _picture(snapshot: Snapshot, options: ExportOptions, file: Path) -> _Output:
    structure = snapshot.structure
    if options["tree"] is not None:
        variable = lookup.known_variable(structure, options["tree"])
        report = contexts.csi(snapshot.database, structure.name, contexts.Wanted(variable))
        if variable not in report.grouped_trees:
            raise LimitError(f"the tree has more than {contexts.MOST_LEAVES:,} leaves to draw.")
        drawing = pictures.draw_tree(variable, report.grouped_trees[variable])
        return _Output(f"the tree of {label(variable)}", drawing, list(report.notes))
    graph, notes = _graph_of(snapshot, options)
    focus = options["around"] and lookup.known_variable(structure, options["around"])
    if focus:
        graph = neighbourhood(graph, focus)
    is_part = bool(focus) or (structure.graph is not None and not structure.graph_in_force)
    with snapshot.reading() as connection:
        csis = read_csis(connection, structure.name) if graph.directed else []
    for_image = format_suffix(file) in _IMAGES
    csis = [csi for csi in csis if csi.possible]
    drawing = pictures.draw_graph(graph, csis, focus, is_part, for_image=for_image)
    return _Output(_described(graph), drawing, notes)


def _described(graph: Graph) -> str:
    return f"a graph of {counted(len(graph.nodes), 'node')} and {counted(len(graph.edges), 'edge')}"


def _graph_of(snapshot: Snapshot, options: ExportOptions) -> tuple[Graph, list[str]]:
    structure, premises, notes = snapshot.structure, snapshot.logic.premises, []
    if options["stable"] and not premises.graph:
        stable = [own for own in snapshot.stable_part().statements if not own.has_states]
        premises = Premises(StatementTable.of(stable, in_order(premises.observable)))
        graph = find_closure(premises).markov_network
    else:
        graph = structure.graph or snapshot.closure().markov_network
    if graph is None:
        raise InputError(
            f"{label(structure.name)} has no graph, and is not known to be a Markov network. "
            f"See why with: {command('closure', structure.name)}"
        )
    if premises.graph and len(premises.table):
        notes.append(f"The graph leaves out {counted(len(premises.table), 'added statement')}.")
    elif structure.has_cpts and not premises.graph:
        notes.append("The arcs show the tables, and claim no independence.")
    elif structure.graph:
        lookup.active_graph(structure)
    if structure.csis:
        notes.append(f"The graph leaves out {counted(len(structure.csis), 'stated CSI')}.")
    if snapshot.logic.dependences:
        notes.append(
            f"The graph leaves out {counted(len(snapshot.logic.dependences), 'dependence')}."
        )
    if options["moral"] or options["stable"]:
        return as_markov_network(graph.without(structure.vacuous)), notes
    if options["cpdag"] and (graph.pag or not graph.directed):
        raise InputError(f"{option('cpdag', True)} applies to a DAG, and this graph is none.")
    if options["cpdag"] and not structure.is_class:
        if graph.latent or graph.selected:
            raise InputError("a DAG with latent or selected variables has no CPDAG of its own.")
        graph = replace(graph, reversible=reversible_arcs(graph))
    return graph, notes


def _tables(snapshot: Snapshot, _: ExportOptions, file: Path) -> _Output:
    notes = lookup.notes_on_untabled(snapshot.untabled_arcs)
    if marked := list(snapshot.network.roles):
        notes.append(
            f"This format cannot mark {first_labels(marked)} as latent, exposure or the like. "
            "A .dagitty file can."
        )
    if csis := snapshot.structure.csis:
        notes.append(f"The tables leave out {counted(len(csis), 'stated CSI')}.")
    if format_suffix(file) == ".uai":
        notes.append("UAI has no names. Variables and states are numbered in the order of show.")
    return _Output(counted(len(snapshot.network.cpts), "CPT"), snapshot.network, notes)


def _rows(snapshot: Snapshot, *_: object) -> _Output:
    dataset = snapshot.data.source().sample()
    notes = ["These are the rows of the stored sample."] if snapshot.structure.source_rows else []
    return _Output(counted(len(dataset), "row"), dataset, notes)


_MAKERS: dict[str, Callable[[Snapshot, ExportOptions, Path], _Output]] = {
    Kind.STATEMENTS: _statements,
    Kind.GRAPH: _graph,
    _PICTURE: _picture,
    Kind.NETWORK: _tables,
    Kind.CPT: _tables,
    Kind.DATA: _rows,
}
