"""The parts of a migration that SQL cannot work out. They run after its SQL and the views."""

import math
from contextlib import suppress
from dataclasses import replace
from itertools import combinations

from duckdb import DuckDBPyConnection as Connection

from cistore.data.cells import NUMBER
from cistore.errors import CistoreError
from cistore.formats.statements.syntax import parse_stored
from cistore.logic.graphs.equivalence import reversible_arcs
from cistore.model.coding import Coding, Parsing
from cistore.model.dataset import MISSING
from cistore.model.graph import Edge, Graph
from cistore.model.remote import Address, Remote
from cistore.model.results import Arc
from cistore.model.structure import Kind, Structure
from cistore.storage import graphs, remotes
from cistore.storage.cpts import complete_analyses
from cistore.storage.history import start_log
from cistore.storage.structures import read_structure, structure_names
from cistore.storage.tests import respell_tests

_FIRST_WITH_A_LOG = 3


def finish_migration(connection: Connection, old_format: int) -> None:
    """Take each structure through the steps that its store has not had."""
    steps = [step for new_format, step in _STEPS if new_format > old_format]
    if not steps:
        return
    if old_format < _FIRST_WITH_A_LOG:
        start_log(connection, old_format)
    for name in structure_names(connection):
        # A damaged structure must not keep the others from being used. `check` reports it.
        with suppress(CistoreError):
            structure = read_structure(connection, name)
            for step in steps:
                step(connection, structure)


def _complete_tables(connection: Connection, structure: Structure) -> None:
    if structure.has_cpts:
        complete_analyses(connection, structure)


def _mend_directions(connection: Connection, structure: Structure) -> None:
    """Format 1 did not mark compelled arcs, and format 2 marked too many."""
    graph, name = structure.graph, structure.name
    if graph is None or not graph.directed or graph.pag:
        return
    arcs = graphs.read_arcs(connection, name)
    was_searched = structure.learned == "network"
    if not structure.is_class or any(arc.compelled is None for arc in arcs):
        reversible = reversible_arcs(graph)
    elif was_searched and structure.kind == Kind.DATA:
        reversible = reversible_arcs(graph, graphs.read_knowledge(connection, name).settles)
    elif was_searched or graph.reversible:
        reversible = graph.reversible | _perhaps_never_stated(graph)
    else:
        return
    mended = [
        Arc(arc.parent, arc.child, (arc.parent, arc.child) not in reversible, arc.confidence)
        for arc in arcs
    ]
    graphs.update_arcs(connection, name, mended)


def _perhaps_never_stated(graph: Graph) -> frozenset[Edge]:
    """The store does not say which directions of a class its file gave. Format 2 also directed an
    edge whose ends share two parents that are not joined, and then what followed from that."""

    def is_doubtful(arc: Edge) -> bool:
        tail, head = arc
        shared = set(graph.parents[tail]).intersection(graph.parents[head])
        return any(
            c not in graph.parents[d] and d not in graph.parents[c]
            for c, d in combinations(shared, 2)
        )

    def left_open_by(known: frozenset[Edge]) -> frozenset[Edge]:
        return reversible_arcs(
            graph, lambda tail, head: (tail, head) in known or tail in graph.latent
        )

    unexplained = left_open_by(frozenset()) - graph.reversible
    doubtful = frozenset(filter(is_doubtful, unexplained))
    if not doubtful:
        return frozenset()
    stated = (arc for arc in unexplained - doubtful if arc in left_open_by(unexplained - {arc}))
    return left_open_by(frozenset(stated))


def _rewrite_codings(connection: Connection, structure: Structure) -> None:
    """Format 2 gave a missing value the last code, and listed only missing ones beside bins."""
    if structure.source_rows is None:
        return
    stored, codings = remotes.read_description(connection, structure.name), {}
    for name, (column, size, codes, cuts, is_date) in stored["codings"].items():
        coding = Coding(column, structure.states[name], structure.measures[name])
        if cuts is None:
            state_of = {text: MISSING if code == size - 1 else code for text, code in codes.items()}
            codings[name] = replace(coding, state_of=state_of)
        else:
            codings[name] = replace(
                coding,
                number_of=dict.fromkeys(codes, math.nan),
                cuts=cuts,
                missing_numbers=[float(text) for text in codes if NUMBER.fullmatch(text)],
                parsing=Parsing.DATE if is_date else Parsing.NUMBER,
            )
    remote = Remote(Address(*stored["address"]), stored["rows"], codings, stored["weight"])
    remotes.write_remote(connection, structure.name, remote)


def _split_tests(connection: Connection, structure: Structure) -> None:
    """Format 2 kept only the text of a tested statement."""
    respell_tests(connection, structure.name, parse_stored)


# Each with the format that it leads to.
_STEPS = ((2, _complete_tables), (3, _mend_directions), (3, _rewrite_codings), (3, _split_tests))
