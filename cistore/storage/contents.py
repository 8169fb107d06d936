"""Writing and deleting whole structures."""

from duckdb import DuckDBPyConnection as Connection

from cistore.logic.graphs.statements import own_statements
from cistore.model.structure import Contents, Kind, Model
from cistore.storage import statements, structures
from cistore.storage.cpts import write_cpts
from cistore.storage.datasets import create_data_tables, drop_data_tables, require_free_table_name
from cistore.storage.remotes import write_remote


def write_contents(connection: Connection, name: str, contents: Contents) -> None:
    """Make `name` hold the contents, and nothing else."""
    if contents.kind == Kind.DATA:
        require_free_table_name(connection, name)
    delete_structure(connection, name)
    structures.create_structure(connection, name, contents)
    if listed := contents.statements:
        statements.add_statements(connection, name, listed, "file")
        structures.declare_variables(connection, name, listed.declared, listed.closed)
    if contents.model:
        write_model(connection, name, contents.model)
    if contents.remote:
        write_remote(connection, name, contents.remote)
    if (dataset := contents.dataset) is not None:
        create_data_tables(connection, name, dataset)
        rows, weight = len(dataset), dataset.weight_name
        kind = dataset.weight_kind.value
        structures.update_structure(
            connection, name, data_rows=rows, weight=weight, weight_kind=kind
        )


def write_model(connection: Connection, name: str, model: Model) -> None:
    structures.write_graph(connection, name, model.graph, model.is_class)
    graph = model.graph
    if model.claims_graph and graph.directed and statements.next_number(connection, name) == 0:
        statements.write_dag_statements(connection, name, graph)
    elif model.claims_graph:
        own = own_statements(graph, graph.nodes)
        statements.add_statements(connection, name, own, "graph")
        statements.set_graph_in_force(connection, name, statements.find_own(connection, name, own))
    if model.network:
        write_cpts(connection, name, model.network, model.analyses)


def delete_learned(connection: Connection, name: str) -> None:
    statements.forget_learned(connection, name)
    structures.delete_rows(connection, name, structures.MODEL_TABLES)
    structures.update_structure(connection, name, graph=None, graph_in_force=False, learned=None)


def delete_structure(connection: Connection, name: str) -> None:
    drop_data_tables(connection, name)
    structures.delete_rows(connection, name)
