"""A structure's graph, and what learning was told about it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from duckdb import DuckDBPyConnection as Connection

from cistore.logic.graphs.equivalence import reversible_arcs
from cistore.model.graph import Graph
from cistore.model.knowledge import Knowledge
from cistore.model.names import in_order
from cistore.model.results import Arc
from cistore.storage.columns import as_batch, insert, texts


def read_graph(
    connection: Connection, name: str, kind: str, is_class: bool, roles: Mapping[str, Sequence[str]]
) -> Graph:
    """`roles` has every variable."""
    sql = "SELECT a, b, compelled FROM stored_edges WHERE structure = ?"
    rows = connection.execute(sql, [name]).fetchall()
    graph = Graph(tuple(roles), tuple((a, b) for a, b, _ in rows), kind == "dag").with_roles(roles)
    if not is_class:
        return graph
    sql = "SELECT a, mark, b FROM stored_links WHERE structure = ?"
    return replace(
        graph,
        reversible=frozenset((a, b) for a, b, compelled in rows if not compelled),
        pag=tuple(connection.execute(sql, [name]).fetchall()),
    )


def write_edges(connection: Connection, name: str, graph: Graph, is_class: bool) -> None:
    """Store the edges, and for a DAG which arcs are compelled. A graph that `is_class` says so
    itself, and for any other it is worked out."""
    columns = {"a": texts(a for a, _ in graph.edges), "b": texts(b for _, b in graph.edges)}
    if graph.directed:
        free = graph.reversible if is_class else reversible_arcs(graph)
        columns["compelled"] = np.array([edge not in free for edge in graph.edges])
    insert(connection, "stored_edges", name, **columns)
    insert(
        connection,
        "stored_links",
        name,
        a=texts(a for a, _, _ in graph.pag),
        mark=texts(mark for _, mark, _ in graph.pag),
        b=texts(b for _, _, b in graph.pag),
    )


def update_arcs(connection: Connection, name: str, arcs: Sequence[Arc]) -> None:
    """Set whether each of these stored arcs is compelled, and its confidence."""
    if not arcs:
        return
    with as_batch(
        connection,
        a=texts(arc.parent for arc in arcs),
        b=texts(arc.child for arc in arcs),
        compelled=np.array([arc.compelled for arc in arcs]),
        confidence=np.array([arc.confidence for arc in arcs], float),
    ):
        connection.execute(
            """UPDATE stored_edges AS e
               SET compelled = batch.compelled, confidence = batch.confidence
               FROM batch WHERE e.structure = ? AND e.a = batch.a AND e.b = batch.b""",
            [name],
        )


def read_arcs(connection: Connection, name: str) -> list[Arc]:
    """Each stored arc, with whether it is compelled and its confidence."""
    sql = "SELECT a, b, compelled, confidence FROM stored_edges WHERE structure = ?"
    return [Arc(*row) for row in connection.execute(sql, [name]).fetchall()]


def read_knowledge(connection: Connection, name: str) -> Knowledge:
    """The arcs and tiers that learning was given. It is empty if there were none."""
    sql = "SELECT kind, variable, child, tier FROM stored_knowledge WHERE structure = ?"
    arcs, tiers = defaultdict(set), defaultdict(list)
    for kind, variable, child, tier in connection.execute(sql, [name]).fetchall():
        if kind == "tier":
            tiers[tier].append(variable)
        else:
            arcs[kind].add((variable, child))
    ordered = tuple(tuple(in_order(tiers[tier])) for tier in sorted(tiers))
    return Knowledge(frozenset(arcs["required"]), frozenset(arcs["forbidden"]), ordered)


def write_knowledge(connection: Connection, name: str, knowledge: Knowledge) -> None:
    """Store it in place of any earlier knowledge."""
    connection.execute("DELETE FROM stored_knowledge WHERE structure = ?", [name])
    for kind, arcs in (("required", knowledge.required), ("forbidden", knowledge.forbidden)):
        ordered = sorted(arcs)
        parents = texts(parent for parent, _ in ordered)
        children = texts(child for _, child in ordered)
        kinds = texts([kind] * len(arcs))
        insert(connection, "stored_knowledge", name, kind=kinds, variable=parents, child=children)
    for number, tier in enumerate(knowledge.tiers, 1):
        kinds, numbers = texts(["tier"] * len(tier)), np.full(len(tier), number)
        insert(connection, "stored_knowledge", name, kind=kinds, variable=texts(tier), tier=numbers)
