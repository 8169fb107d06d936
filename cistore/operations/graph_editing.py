"""Adding and removing a graph's edges."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cistore.errors import InputError
from cistore.formats.graphs.builder import GraphBuilder
from cistore.logic.premises import Premises
from cistore.logic.reasoner import decide
from cistore.model.cpt import Cpt, Network
from cistore.model.graph import Graph, Link, canonical_link, link_text, stand_in
from cistore.model.spelling import label
from cistore.model.statement import Statement
from cistore.model.structure import Kind, Model, Structure
from cistore.model.table import StatementTable
from cistore.model.verdict import Answer
from cistore.operations import lookup
from cistore.operations.reading import model_of
from cistore.storage import contents
from cistore.storage.cpts import read_network
from cistore.storage.database import Connection
from cistore.storage.statements import read_claims
from cistore.usage import command, option

_MOST_NAMED = 3


class Redrawn(NamedTuple):
    """How many edges were added or removed, and what else that brought."""

    edges: int
    notes: list[str]


def add_edges(connection: Connection, structure: Structure, links: Sequence[Link]) -> Redrawn:
    """Those that are new. An arc takes the place of an edge that had no direction."""
    is_new = structure.kind == Kind.GRAPH and not structure.states
    graph = Graph((), ()) if is_new else _editable(structure)
    drawn = _links_of(graph)
    new = [link for link in dict.fromkeys(links) if link not in drawn]
    if not new:
        return Redrawn(0, [])
    if structure.has_cpts:
        raise _would_not_fit(structure, new[0])
    if not graph.edges and graph.measured == graph.nodes:
        graph = replace(graph, directed=new[0][1] != "--")
    for link in new:
        _require_fitting_mark(structure, graph, link)
    directed = {canonical_link((a, "--", b)) for a, mark, b in new if mark == "->"}
    wanted = [*(link for link in drawn if link not in directed), *new]
    return Redrawn(len(new), _replace(connection, structure, _redrawn(graph, wanted), wanted))


def remove_edges(connection: Connection, structure: Structure, links: Sequence[Link]) -> Redrawn:
    """Each must be there, and its ends stay."""
    graph = _editable(structure)
    drawn = _links_of(graph)
    if absent := [link for link in links if link not in drawn]:
        a, _, b = absent[0]
        alike = [link_text(link) for link in drawn if {link[0], link[2]} == {a, b}]
        instead = f", but {alike[0]} is" if alike else ""
        raise InputError(f"{link_text(absent[0])} is no edge of {label(structure.name)}{instead}.")
    wanted = [link for link in drawn if link not in links]
    if structure.has_cpts:
        model = _without_vacuous(structure, read_network(connection, structure), links)
    else:
        model = _redrawn(graph, wanted)
    return Redrawn(len(set(links)), _replace(connection, structure, model, wanted))


def _replace(
    connection: Connection, structure: Structure, model: Model, wanted: Collection[Link]
) -> list[str]:
    """Returns a note on each thing that the edit brings and that was not asked for."""
    graph, name = model.graph, structure.name
    claims = (row.claim.statement for row in read_claims(connection, name) if row.is_stated)
    typed = [statement for statement in claims if not statement.dependent]
    new = [node for node in graph.observed if node not in structure.states]
    if new and (stable := next((own for own in (*typed, *structure.csis) if own.stable), None)):
        raise InputError(
            f"{stable} was typed, and would then also hold with {label(new[0])} observed. Remove "
            "it first, and add it again if that is so."
        )
    contents.replace_model(connection, structure, model)
    notes = []
    if directed := [link_text(link) for link in _links_of(graph) if link not in wanted]:
        notes.append(
            f"This also directs {', '.join(directed)}, as the other way would make a new collider "
            "or a cycle. If that is wrong, add the arc that you mean in the same command."
        )
    if structure.graph and (lost := _no_longer_given(typed, structure.graph, graph)):
        listed = "; ".join(map(str, lost[:_MOST_NAMED])) + "; ..." * (len(lost) > _MOST_NAMED)
        notes.append(f"The graph no longer gives these, but they were typed, and stay: {listed}")
    return notes


def _no_longer_given(typed: Sequence[Statement], old: Graph, new: Graph) -> list[Statement]:
    before, after = (Premises(StatementTable.of([], graph.nodes), graph) for graph in (old, new))
    return [
        statement
        for statement in typed
        if decide(before, statement).answer == Answer.IMPLIED != decide(after, statement).answer
    ]


def remove_nodes(connection: Connection, structure: Structure, names: Collection[str]) -> None:
    """They have no edges."""
    graph = _editable(structure)
    rest = graph.among([node for node in graph.nodes if node not in names])
    contents.replace_model(connection, structure, _redrawn(rest, _links_of(rest)))


def _editable(structure: Structure) -> Graph:
    name = label(structure.name)
    if structure.kind == Kind.DATA:
        raise InputError(
            f"the arcs of {name} come with tables from its data, which would no longer fit. Pass "
            f"{option('require')} or {option('forbid')} to learn, or fit a {option('graph')}."
        )
    if structure.graph is None:
        raise InputError(f"{name} holds statements, and no graph. Add edges under a new name.")
    if structure.graph.pag:
        raise InputError(
            f"{name} is a MAG or a PAG, whose marks depend on each other. Edit its file, and load "
            "that again."
        )
    if structure.kind != Kind.CPT:
        lookup.active_graph(structure)
    return structure.graph


def _links_of(graph: Graph) -> dict[Link, None]:
    return dict.fromkeys(map(canonical_link, graph.as_drawn()[1]))


def _require_fitting_mark(structure: Structure, graph: Graph, link: Link) -> None:
    name, is_undirected = label(structure.name), link[1] == "--"
    if not graph.directed and not is_undirected:
        raise InputError(
            f"{name} is a Markov network, so {link_text(link)} cannot be in it. Write --."
        )
    if link[1] == "<->" and stand_in(*link) in graph.nodes:
        raise InputError(f"a variable is named like the cause in {link_text(link)}. Rename it.")
    if graph.directed and is_undirected and not structure.is_class:
        raise InputError(f"{name} is a DAG, so {link_text(link)} needs a direction.")


def _redrawn(graph: Graph, links: Collection[Link]) -> Model:
    builder = GraphBuilder()
    for node in graph.as_drawn()[0]:
        builder.add_node(node, *graph.roles_of(node))
    try:
        for place, link in enumerate(links, 1):
            builder.add_edge(*link, place)
        new = builder.dag() if graph.directed else builder.graph(directed_if_empty=False)
    except InputError as error:
        error.line = None
        raise
    return Model(new, claims_graph=True, is_class=bool(new.reversible))


def _without_vacuous(structure: Structure, network: Network, links: Sequence[Link]) -> Model:
    """Only an arc that changes no probability leaves a table that still fits."""
    cpts = dict(network.cpts)
    for link in dict.fromkeys(links):
        parent, _, child = link
        if (parent, child) not in structure.vacuous or structure.is_class:
            raise _would_not_fit(structure, link)
        table = np.moveaxis(cpts[child].table, cpts[child].parents.index(parent), 0)[0]
        cpts[child] = Cpt(child, tuple(p for p in cpts[child].parents if p != parent), table)
    return model_of(replace(network, cpts=cpts))


def _would_not_fit(structure: Structure, link: Link) -> InputError:
    return InputError(
        f"with {link_text(link)} changed, the table of {label(link[2])} would no longer fit. To "
        f"edit the graph without its tables, load the file from: "
        f"{command('export', structure.name, 'graph.dagitty')}"
    )
