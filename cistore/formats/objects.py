"""The objects of pgmpy, pyAgrum and NetworkX, which are imported only to make one."""

from dataclasses import replace
from typing import Any

import numpy as np

from cistore.errors import InputError
from cistore.formats.graphs.builder import GraphBuilder
from cistore.formats.networks.builder import NetworkBuilder, Order, require_whole
from cistore.libraries import imported
from cistore.model.cpt import Network
from cistore.model.graph import ROLES, Graph
from cistore.model.names import clean
from cistore.model.spelling import label

# Its other graphs have edges of more kinds, or tables that are not discrete.
_OF_PGMPY = ("DAG", "PDAG", "DiscreteBayesianNetwork", "UndirectedGraph")
_PGMPY_ROLES = {
    "latent": "latents",
    "selected": "selected",
    "exposure": "exposures",
    "outcome": "outcomes",
    "adjusted": "adjustment",
}


def read_object(source: Any) -> Network | Graph | None:
    """The network or graph that the object holds. None unless it comes from those libraries."""
    kinds = {
        (kind.__module__.partition(".")[0].lower(), kind.__name__) for kind in type(source).__mro__
    }
    libraries = {library for library, _ in kinds}
    if ("pyagrum", "BayesNet") in kinds:
        return _from_pyagrum(source)
    if ("pgmpy", "DiscreteBayesianNetwork") in kinds and source.get_cpds():
        return _from_pgmpy(source)
    if "networkx" in libraries and ("pgmpy" not in libraries or type(source).__name__ in _OF_PGMPY):
        return _from_networkx(source)
    if libraries & {"pyagrum", "pgmpy"}:
        raise InputError(
            f"a {type(source).__name__} is not read. Pass a discrete Bayesian network."
        )
    return None


def _from_pgmpy(model: Any) -> Network:
    builder = NetworkBuilder()
    cpds = {cpd.variable: cpd for cpd in model.get_cpds()}
    for node in model.nodes():
        if node not in cpds or set(cpds[node].variables[1:]) != set(model.get_parents(node)):
            raise InputError(f"{label(str(node))} has no table over its parents. Add one.")
        builder.declare(str(node), [*map(str, cpds[node].state_names[node])], 0)
    for node, cpd in cpds.items():
        table = np.asarray(cpd.values, float)
        # A table may list a parent's states in another order than the parent does.
        for axis, name in enumerate(cpd.variables):
            listed = cpd.state_names[name]
            declared = cpds[name].state_names[name]
            if set(listed) != set(declared):
                raise InputError(f"two tables give {label(str(name))} different states.")
            table = table.take([listed.index(state) for state in declared], axis)
        started = builder.start_table(str(node), [*map(str, cpd.variables[1:])], 0)
        started.set_all(table.ravel().tolist(), 1, Order.LAST_PARENT)
    roles = {clean(str(node)): _roles(model, node) for node in model.nodes}
    return replace(
        builder.network(), roles={name: its_roles for name, its_roles in roles.items() if its_roles}
    )


def _from_pyagrum(net: Any) -> Network:
    builder = NetworkBuilder()
    nodes = sorted(net.nodes())
    for variable in map(net.variable, nodes):
        builder.declare(variable.name(), variable.labels(), 0)
    for cpt in map(net.cpt, nodes):
        # Its arrays have their axes in the reverse order of its names.
        *parents, name = cpt.names[::-1]
        table = builder.start_table(name, parents, 0)
        table.set_all(_probabilities(cpt), 1, Order.CHILD_THEN_LAST_PARENT)
    return builder.network()


def _probabilities(cpt: Any) -> list[float]:
    """A noisy-OR, logit or aggregator node has no array of its own, so it is copied to one."""
    plain = type(cpt)()
    for variable in cpt.variablesSequence():
        plain.add(variable)
    return list(plain.fillWith(cpt).toarray().ravel().tolist())


def _roles(graph: Any, node: object) -> list[str]:
    """A node has each role as an attribute, or as pgmpy lists them."""
    attributes = graph.nodes[node]
    listed = set(attributes.get("roles") or ())
    if node in getattr(graph, "latents", ()):
        listed.add("latents")
    return [role for role in ROLES if attributes.get(role) or _PGMPY_ROLES[role] in listed]


def _from_networkx(graph: Any) -> Graph:
    if len(set(map(str, graph.nodes))) < len(graph.nodes):
        raise InputError("two of its nodes are written alike. Rename one.")
    builder = GraphBuilder()
    for node in graph.nodes:
        builder.add_node(str(node), *_roles(graph, node))
    for a, b in graph.edges():
        builder.add_edge(str(a), "--" if graph.has_edge(b, a) else "->", str(b), 0)
    return builder.graph(directed_if_empty=graph.is_directed())


def to_pgmpy(network: Network) -> Any:
    """A DiscreteBayesianNetwork with the same tables, names of states and roles."""
    require_whole(network, "pgmpy")
    model = imported("pgmpy.models").DiscreteBayesianNetwork()
    model.add_nodes_from(network.states)
    model.add_edges_from(network.graph.edges)
    for name, cpt in network.cpts.items():
        table = imported("pgmpy.factors.discrete").TabularCPD(
            name,
            len(network.states[name]),
            cpt.rows.T,
            evidence=list(cpt.parents) or None,
            evidence_card=list(cpt.shape) or None,
            state_names={member: list(network.states[member]) for member in (name, *cpt.parents)},
        )
        model.add_cpds(table)
    for name, roles in network.roles.items():
        for role in roles:
            model.with_role(_PGMPY_ROLES[role], name, inplace=True)
    return model


def to_pyagrum(network: Network) -> Any:
    """A BayesNet with the same tables and names of states."""
    require_whole(network, "pyAgrum")
    pyagrum = imported("pyagrum")
    net = pyagrum.BayesNet()
    for name, states in network.states.items():
        net.add(pyagrum.LabelizedVariable(name, "", list(states)))
    for name, cpt in network.cpts.items():
        for parent in reversed(cpt.parents):
            net.addArc(parent, name)
        net.cpt(name).fillWith(cpt.table.ravel().tolist())
    return net


def to_networkx(graph: Graph) -> Any:
    """A DiGraph or Graph, with roles as attributes of its nodes. An edge with no direction in a
    directed graph is an arc each way."""
    if graph.pag:
        raise InputError("NetworkX cannot mark the edges of a MAG or PAG. Export it to .dagitty.")
    networkx = imported("networkx")
    converted = networkx.DiGraph() if graph.directed else networkx.Graph()
    converted.add_nodes_from(
        (node, dict.fromkeys(graph.roles_of(node), True)) for node in graph.nodes
    )
    converted.add_edges_from([*graph.edges, *((b, a) for a, b in sorted(graph.reversible))])
    return converted
