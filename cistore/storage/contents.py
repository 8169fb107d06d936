"""Writing and deleting whole structures."""

from dataclasses import replace

from duckdb import DuckDBPyConnection as Connection

from cistore.logic.graphs.statements import own_statements
from cistore.model.dataset import Dataset, Design
from cistore.model.graph import Graph
from cistore.model.structure import Contents, Kind, Model, Structure
from cistore.storage import statements, structures
from cistore.storage.cpts import write_cpts
from cistore.storage.datasets import create_data_tables, drop_data_tables, require_free_table_name
from cistore.storage.origins import keeping_stamps
from cistore.storage.remotes import add_counts, write_remote


def write_contents(connection: Connection, name: str, contents: Contents) -> None:
    """Make `name` hold the contents, and nothing else."""
    if contents.kind == Kind.DATA:
        require_free_table_name(connection, name)
    delete_structure(connection, name)
    structures.create_structure(connection, name, contents)
    if listed := contents.statements:
        statements.add_statements(connection, name, listed, "file")
        structures.declare_variables(connection, name, listed.declared, listed.closed)
        structures.write_states(connection, name, listed.states)
    if contents.model:
        write_model(connection, name, contents.model)
    if contents.dataset is not None:
        _write_data(connection, name, contents, contents.dataset)


def _write_data(connection: Connection, name: str, contents: Contents, dataset: Dataset) -> None:
    create_data_tables(connection, name, dataset)
    rows, weight, kind = len(dataset), dataset.weight_name, dataset.weight_kind.value
    structures.update_structure(connection, name, data_rows=rows, weight=weight, weight_kind=kind)
    cluster, time, is_series = dataset.units.design if dataset.units else Design()
    structures.update_structure(
        connection, name, cluster_column=cluster, time_column=time, is_series=is_series
    )
    if contents.remote:
        write_remote(connection, name, contents.remote)
        add_counts(connection, name, contents.counts)


def rewrite_contents(connection: Connection, name: str, contents: Contents) -> None:
    """For contents with the same variables and edges as those stored. Statements stay as they are,
    and so does what learning was told. So do a data set's graph and tests."""
    if contents.kind != Kind.GRAPH:
        structures.write_states(connection, name, contents.states)
    structures.update_structure(connection, name, fingerprint=contents.fingerprint)
    if model := contents.model:
        structures.delete_rows(connection, name, structures.MODEL_TABLES)
        structures.clear_roles(connection, name)
        structures.write_graph(connection, name, model.graph, model.is_class)
        if model.network:
            write_cpts(connection, name, model.network, model.analyses)
    if contents.dataset is not None:
        drop_data_tables(connection, name)
        structures.delete_rows(connection, name, ["stored_counts"])
        _write_data(connection, name, contents, contents.dataset)


def write_model(connection: Connection, name: str, model: Model) -> None:
    """Its graph with the graph's own statements, and its CPTs."""
    structures.write_graph(connection, name, model.graph, model.is_class)
    if model.claims_graph:
        write_own_statements(connection, name, model.graph)
    if model.network:
        write_cpts(connection, name, model.network, model.analyses)


def write_own_statements(connection: Connection, name: str, graph: Graph) -> None:
    """Store them, and put the graph in force."""
    if graph.directed and statements.next_number(connection, name) == 0:
        statements.write_dag_statements(connection, name, graph)
        return
    own = own_statements(graph, graph.nodes)
    statements.add_statements(connection, name, own, "graph")
    statements.set_graph_in_force(connection, name, statements.find_own(connection, name, own))


def replace_model(connection: Connection, structure: Structure, model: Model) -> None:
    """Give the structure another graph, with its variables. What the user stated stays."""
    name, nodes = structure.name, model.graph.nodes
    with keeping_stamps(connection, name):
        statements.forget_learned(connection, name)
        structures.delete_rows(connection, name, structures.MODEL_TABLES)
        gone = [variable for variable in structure.variables if variable not in nodes]
        structures.delete_variables(connection, structure, gone)
        kept = [variable for variable in structure.variables if variable not in gone]
        new = [node for node in nodes if node not in structure.states]
        structures.add_variables(connection, name, dict.fromkeys(new, ()), len(kept))
        structures.clear_roles(connection, name)
        graph = replace(model.graph, nodes=(*kept, *new))
        write_model(connection, name, replace(model, graph=graph))
    structures.update_structure(connection, name, reshaped=True)


def delete_learned(connection: Connection, name: str) -> None:
    """Leave the data, the tests, and what the user stated."""
    statements.forget_learned(connection, name)
    structures.delete_rows(connection, name, structures.MODEL_TABLES)
    structures.update_structure(connection, name, graph=None, graph_in_force=False, learned=None)


def delete_structure(connection: Connection, name: str) -> None:
    """With its data. There need be no such structure."""
    drop_data_tables(connection, name)
    structures.delete_rows(connection, name)
