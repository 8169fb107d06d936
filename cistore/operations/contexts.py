"""`csi`."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import groupby

from cistore.context.filled_tree import filled_tree
from cistore.context.grouping import alike_states, build_grouped_tree, merged_csis
from cistore.context.simplification import simplify_network
from cistore.context.trees import build_tree, csis_of_tree
from cistore.errors import InputError, LimitError
from cistore.inference.comparison import largest_change
from cistore.logic.graphs.equivalence import reversible_arcs
from cistore.model.cpt import Leaf, Tree, as_grouped
from cistore.model.names import clean
from cistore.model.results import CsiReport, TableReport
from cistore.model.spelling import in_words, label, labels
from cistore.model.structure import Contents, Kind, Structure
from cistore.operations import lookup
from cistore.operations.loading import in_place_of, make_way
from cistore.operations.reading import model_of
from cistore.operations.snapshot import Snapshot
from cistore.options import CsiOptions
from cistore.storage import cpts, structures
from cistore.storage.contents import write_contents
from cistore.storage.database import Database
from cistore.usage import kept_for_undo, option

# A larger tree cannot be read, and its leaves are in SQL.
MOST_LEAVES = 20_000


@dataclass(frozen=True)
class Wanted:
    """Which tables to report on, and with which trees. `every_tree` has those that save nothing."""

    variable: str | None = None
    refined: bool = False
    order: Sequence[str] | None = None
    trees: bool = True
    every_tree: bool = False


def csi(database: Database, name: str, wanted: Wanted) -> CsiReport:
    """The CSIs and trees that the store's views give."""
    refined = wanted.refined or wanted.order is not None
    with database.reading() as connection:
        structure = structures.read_structure(connection, name)
        lookup.require_cpts(structure)
        variable = wanted.variable and lookup.known_variable(structure, wanted.variable)
        order = _whole_order(structure, variable, wanted.order)
        if order:
            cpts.set_parent_order(connection, order)
        tables = cpts.read_table_reports(connection, name, variable)
        if not tables:
            raise InputError(f"{label(variable or name)} has no table.")
        untabled = structure.arcs_beyond({table.variable: table.parents for table in tables})
        if order:
            tables = [replace(tables[0], parents=order)]
        leaves: Mapping[str, Sequence[Leaf]] = {}
        is_learned = structure.kind == Kind.DATA
        if wanted.trees or refined:
            named = variable is not None or (wanted.every_tree and not is_learned)
            drawn = [t.variable for t in tables if _is_drawn(t, refined, named)]
            leaves = cpts.read_leaves(connection, structure, drawn, refined=refined)
        csis = [] if refined else cpts.read_csis(connection, name, variable)
        smaller = [
            t.variable for t in tables if t.grouped_leaves < t.smallest_leaves and not refined
        ]
        filled = [
            t.variable
            for t in (tables if is_learned and wanted.trees and not refined else ())
            if variable or wanted.every_tree or t.grouped_leaves < t.rows
        ]
        tabled = cpts.read_network(connection, structure).cpts if smaller or filled else {}
        drawn_grouped = [
            t.variable for t in tables if t.variable in smaller and t.grouped_leaves <= MOST_LEAVES
        ]
        sets = (
            cpts.read_grouped_leaves(connection, structure, drawn_grouped) if wanted.trees else {}
        )
    trees: dict[str, Tree] = {}
    for table in (table for table in tables if table.variable in leaves):
        parents = {parent: structure.states[parent] for parent in table.parents}
        trees[table.variable] = build_tree(leaves[table.variable], parents)
        if refined:
            csis += csis_of_tree(table.variable, table.parents, trees[table.variable])
    place = {table.variable: i for i, table in enumerate(tables)}
    csis.sort(key=lambda csi: place[csi.variable])
    grouped = {name: as_grouped(tree) for name, tree in trees.items()}
    for name, own in sets.items():
        grouped[name] = build_grouped_tree(
            own, {p: structure.states[p] for p in tabled[name].parents}
        )
    grouped |= {name: filled_tree(tabled[name], structure.states) for name in filled}
    statements = {name: list(alike_states(tabled[name], structure.states)) for name in smaller}
    for name, own_csis in groupby((csi for csi in csis if csi.possible), lambda csi: csi.variable):
        statements[name] = [
            *merged_csis(list(own_csis), structure.states),
            *statements.get(name, ()),
        ]
    notes = [*_notes(structure, tables, wanted), *lookup.notes_on_untabled(untabled)]
    return CsiReport(tables, csis, trees, refined, None, notes, statements, grouped)


def _is_drawn(table: TableReport, refined: bool, named: bool) -> bool:
    leaves = table.refined_leaves if refined else table.smallest_leaves
    return leaves <= MOST_LEAVES and (named or leaves < table.rows)


def _whole_order(
    structure: Structure, variable: str | None, first: Sequence[str] | None
) -> list[str]:
    if first is None:
        return []
    if variable is None or structure.graph is None:
        raise InputError(f"{option('order')} needs the variable whose parents it lists.")
    order = [lookup.known_variable(structure, name) for name in first]
    parents = structure.graph.parents[variable]
    if len(set(order)) < len(order) or not set(order) <= set(parents):
        raise InputError(
            f"{option('order')} lists parents of {label(variable)}, once each. They are: "
            f"{labels(parents) or 'none'}."
        )
    return [*order, *(parent for parent in parents if parent not in order)]


def _notes(structure: Structure, tables: Sequence[TableReport], wanted: Wanted) -> list[str]:
    notes = lookup.notes_on(structure)
    if greedy := [table.variable for table in tables if not table.exact]:
        notes.append(
            f"Too large for the exact search, so greedy: {labels(greedy)}. The CSIs listed hold, "
            "but there may be more, and a smaller tree."
        )
    sizes = [
        t.refined_leaves if wanted.refined or wanted.order else t.smallest_leaves for t in tables
    ]
    is_cut = structure.kind == Kind.DATA and not (wanted.refined or wanted.order)
    if wanted.trees and max(sizes) > MOST_LEAVES and not is_cut:
        notes.append(f"Trees of over {MOST_LEAVES:,} leaves are left out. SQL has their leaves.")
    return notes


def near_csi(
    snapshot: Snapshot,
    wanted: Wanted,
    options: CsiOptions,
) -> CsiReport:
    """The CSIs of a network in which no probability has moved further than the tolerance."""
    tolerance, save = options["tolerance"] or 0, options["save"]
    structure, network, name = snapshot.structure, snapshot.network, snapshot.structure.name
    simplified, moved = simplify_network(network, tolerance)
    kind = Kind.CPT if network.without_table else Kind.NETWORK
    source = f"{name}, within {tolerance:g}"
    model = model_of(simplified)
    dropped = sorted(set(network.graph.edges) - set(simplified.graph.edges))
    if structure.graph and structure.is_class:
        graph = structure.graph.without(dropped)
        if dropped:
            # A direction may have been compelled by a collider that is now gone.
            unsure = graph.reversible.difference(dropped) | reversible_arcs(graph)
            graph = replace(graph, reversible=unsure)
        model = replace(model, graph=graph, is_class=True)
    contents = Contents(kind, network.states, source, model=model)
    # The report comes from the same views, on a scratch store.
    with closing(Database(None, keeps_log=False)) as scratch:
        with scratch.writing() as connection:
            write_contents(connection, name, contents)
        report = csi(scratch, name, wanted)
    notes = [*lookup.notes_on(structure), *report.notes]
    shift, cases = None, 0
    if moved and not network.without_table:
        try:
            shift, cases = largest_change(network, simplified)
        except LimitError:
            notes.append("The network is too large to compare its posteriors.")
    if save is not None:
        save = clean(save)
        with snapshot.database.changing(save, "csi") as change:
            connection = change.connection
            structures.require_unchanged(connection, structure)
            discarded = make_way(connection, save, options["replace"])
            change.summary = in_place_of(f"saved {source}", discarded)
            write_contents(connection, save, contents)
            structures.update_structure(connection, save, learned=structure.learned)
        notes.append(f"Saved the simplified network as {label(save)}.")
        if discarded:
            notes.append(f"Discarded {in_words(discarded)}. {kept_for_undo()}")
    return replace(
        report,
        moved=moved,
        notes=notes,
        dropped=dropped,
        posterior_moved=shift,
        sampled_cases=cases,
    )
