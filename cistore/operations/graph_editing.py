"""Adding and removing a graph's edges."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from cistore.errors import InputError
from cistore.formats.graphs.builder import GraphBuilder
from cistore.model.cpt import Cpt, Network
from cistore.model.graph import Graph, Link, canonical_link, link_text
from cistore.model.spelling import label
from cistore.model.structure import Kind, Model, Structure
from cistore.operations import lookup
from cistore.operations.reading import model_of
from cistore.storage import contents
from cistore.storage.cpts import read_network
from cistore.storage.database import Connection
from cistore.usage import command, option


def add_edges(connection: Connection, structure: Structure, links: Sequence[Link]) -> int:
    """How many were new. An arc takes the place of an edge that had no direction."""
    is_new = structure.kind == Kind.GRAPH and not structure.states
    graph = Graph((), ()) if is_new else _editable(structure)
    drawn = _links_of(graph)
    new = [link for link in dict.fromkeys(links) if link not in drawn]
    if not new:
        return 0
    if structure.has_cpts:
        raise _would_not_fit(structure, new[0])
    if not graph.edges and graph.measured == graph.nodes:
        graph = replace(graph, directed=new[0][1] != "--")
    for link in new:
        _require_fitting_mark(structure, graph, link)
    directed = {canonical_link((a, "--", b)) for a, mark, b in new if mark == "->"}
    kept = [link for link in drawn if graph.pag or link not in directed]
    contents.replace_model(connection, structure, _redrawn(graph, [*kept, *new]))
    return len(new)


def remove_edges(connection: Connection, structure: Structure, links: Sequence[Link]) -> int:
    """How many were removed. Each must be there, and its ends stay."""
    graph = _editable(structure)
    drawn = _links_of(graph)
    if absent := [link for link in links if link not in drawn]:
        a, _, b = absent[0]
        alike = [link_text(link) for link in drawn if {link[0], link[2]} == {a, b}]
        instead = f", but {alike[0]} is" if alike else ""
        raise InputError(f"{link_text(absent[0])} is no edge of {label(structure.name)}{instead}.")
    if structure.has_cpts:
        model = _without_vacuous(structure, read_network(connection, structure), links)
    else:
        model = _redrawn(graph, [link for link in drawn if link not in links])
    contents.replace_model(connection, structure, model)
    return len(set(links))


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
    if graph.directed and is_undirected and not structure.is_class:
        raise InputError(f"{name} is a DAG, so {link_text(link)} needs a direction.")


def _redrawn(graph: Graph, links: Collection[Link]) -> Model:
    builder = GraphBuilder()
    for node in graph.as_drawn()[0]:
        builder.add_node(node, *graph.roles_of(node))
    try:
        for place, link in enumerate(links, 1):
            builder.add_edge(*link, place)
        new = builder.graph(directed_if_empty=graph.directed, ancestral=bool(graph.pag))
    except InputError as error:
        error.line = None
        raise
    return Model(new, claims_graph=True, is_class=bool(new.reversible or new.pag))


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
