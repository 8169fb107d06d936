"""Files and objects that pass between cistore and its peers."""

import random
from itertools import product

import networkx as nx
import numpy as np
import oracles
import pyagrum
import pytest
from pgmpy import readwrite

from cistore import InputError
from cistore.formats.networks.bif import write_bif
from cistore.formats.objects import read_object
from cistore.model.cpt import Network

PEERS = {
    "bif": lambda file: readwrite.BIFReader(file).get_model(),
    "xml": lambda file: readwrite.XMLBIFReader(file).get_model(),
    "net": lambda file: readwrite.NETReader(file).get_model(),
    "xdsl": lambda file: readwrite.XDSLReader(file).get_model(),
}


@pytest.fixture
def network(store, write):
    """It has tables of several parents with unequal numbers of states."""
    network = oracles.random_network(random.Random(3), 6)
    assert any(len(set(cpt.shape)) > 1 for cpt in network.cpts.values())
    store.load(write("n.bif", "".join(write_bif(network))))
    return network


def joint_of(network, order):
    return oracles.full_joint(Network({v: network.states[v] for v in order}, network.cpts))


@pytest.mark.parametrize("suffix", PEERS)
def test_a_peer_reads_the_same_numbers(store, network, suffix):
    store.export("n", f"out.{suffix}")
    theirs = read_object(PEERS[suffix](f"out.{suffix}"))
    assert np.allclose(joint_of(theirs, network.states), oracles.full_joint(network))


def test_toulbar2_finds_the_same_likeliest_states_in_a_uai_file(store, network):
    solver = pytest.importorskip("pytoulbar2").CFN(resolution=7)
    store.export("n", "out.uai")
    solver.Read("out.uai")
    joint = oracles.full_joint(network)
    assert joint[tuple(solver.Solve()[0])] == joint.max()


def test_a_uai_file_in_pyagrums_own_order_is_refused(store, network):
    pyagrum.saveBN(store.to_pyagrum("n"), "theirs.uai")
    with pytest.raises(InputError, match="pyAgrum wrote"):
        store.load("theirs.uai")


@pytest.mark.parametrize("suffix", ["net", "xdsl", "uai"])
def test_awkward_names_and_exact_numbers_come_back(store, write, suffix):
    store.load(
        write(
            "t.csv",
            '"node=(0, 18]",node=2\n0.1,0.9\n\nnode,天=<a>,天=b\n"(0, 18]",1e-9,1\n2,1,0\n',
        )
    )
    store.export("t", f"again.{suffix}")
    store.load(f"again.{suffix}")
    columns = "probability" if suffix == "uai" else "variable, state, probability"
    sql = f"SELECT {columns} FROM cpt_rows WHERE structure = '{{}}' ORDER BY ALL"
    assert store.sql(sql.format("again")) == store.sql(sql.format("t"))


def test_a_peers_network_gives_the_same_posterior_and_comes_back(store, network):
    from pgmpy.inference import VariableElimination

    target, *_, last = network.graph.topological_order()
    expected = [row.probability for row in store.infer("n", target, given={last: "x"}).rows]
    found = VariableElimination(store.to_pgmpy("n")).query(
        [target], {last: "x"}, show_progress=False
    )
    assert np.allclose(found.values, expected)
    found = pyagrum.getPosterior(store.to_pyagrum("n"), target=target, evs={last: "x"})
    assert np.allclose(found.toarray(), expected)
    for name, convert in (("a", store.to_pgmpy), ("b", store.to_pyagrum)):
        store.load(convert("n"), name)
        again = store.infer(name, target, given={last: "x"}).rows
        assert np.allclose([row.probability for row in again], expected)


def test_networkx_graphs_keep_their_roles_and_open_directions(store):
    graph = nx.DiGraph([("u", "a"), ("u", "b"), ("c", "d"), ("d", "c")])
    graph.nodes["u"]["latent"] = True
    store.load(graph, "g")
    assert store.implies("g", "a _||_ b").answer == "not implied"
    assert nx.utils.graphs_equal(store.to_networkx("g"), graph)
    assert store.load(nx.path_graph(3), "m").summary.graph == "markov"


def test_a_noisy_max_is_the_strongest_of_independent_causes(store, write):
    causes = {
        "a": {"x": (0, 0, 1), "y": (0.5, 0.3, 0.2)},
        "b": {"x": (0.1, 0.6, 0.3), "y": (0, 0, 1)},
    }
    leak = (0.01, 0.04, 0.95)
    roots = "".join(
        f'<cpt id="{v}"><state id="x"/><state id="y"/><probabilities>.5 .5</probabilities></cpt>'
        for v in causes
    )
    listed = (causes["a"]["y"], causes["a"]["x"], causes["b"]["x"], causes["b"]["y"], leak)
    node = f"""<noisymax id="c"><state id="0"/><state id="1"/><state id="2"/>
        <parents>a b</parents><strengths>1 0 0 1</strengths>
        <parameters>{" ".join(map(str, np.ravel(listed)))}</parameters></noisymax>"""
    store.load(write("n.xdsl", f"<smile><nodes>{roots}{node}</nodes></smile>"))
    for a, b in product("xy", repeat=2):
        expected = np.zeros(3)
        for i, j, k in product(range(3), repeat=3):
            expected[min(i, j, k)] += causes["a"][a][i] * causes["b"][b][j] * leak[k]
        rows = store.infer("n", "c", given={"a": a, "b": b}).rows
        assert np.allclose([row.probability for row in rows], expected)


@pytest.mark.parametrize(
    "text",
    [
        "from,to\na,c\nb,c\n",
        "My model,,\n,,\nto,from,\nc,a,\nc,b,\n",
        "```csv\nfrom,to\na,c\nb,c\n```\n",
        '"","from","to"\r\n"1","a","c"\r\n"2","b","c"\r\n',
        ",a,b,c\na,0,0,1\nb,0,0,1\nc,0,0,0\n",
        "a;b;c\n0;0;1\n0;0;1\n0;0;0\n",
        '"a"\t"b"\t"c"\n"a"\t0\t0\t1\n"b"\t0\t0\t1\n"c"\t0\t0\t0\n',
    ],
)
def test_a_table_of_arcs_is_a_graph(store, write, text):
    store.load(write("g.csv", text))
    assert set(store.show("g").graph.edges) == {("a", "c"), ("b", "c")}


def test_journeys_are_data(store, write):
    assert store.load(write("d.csv", "from,to\na,b\na,b\nb,c\n")).summary.kind == "data"


@pytest.mark.parametrize(
    ("name", "content", "named"),
    [
        ("n.dne", b"bnet x {}", "Netica"),
        ("d.sas7bdat", b"\0\0\xc2", "SAS"),
        ("d.csv", b"PK\x03\x04\0\xff", "workbook"),
        ("d.txt", b"%PDF-1.7\n\xe2", "document"),
        ("n.uai", b"MARKOV\n1\n2\n", "Markov"),
    ],
)
def test_a_format_that_is_not_read_is_named(store, write, name, content, named):
    with pytest.raises(InputError, match=named):
        store.load(write(name, content))


def test_a_pgmpy_network_keeps_its_latents_exposures_and_outcomes(store):
    from pgmpy.base import DAG
    from pgmpy.models import DiscreteBayesianNetwork

    arcs = [("u", "x"), ("u", "y"), ("x", "y")]
    roles = {"latents": {"u"}, "exposures": {"x"}, "outcomes": {"y"}}
    model = DiscreteBayesianNetwork(arcs, **roles)
    model.get_random_cpds(inplace=True, seed=0)
    store.load(model, "network")
    store.load(DAG(arcs, **roles), "dag")
    store.csi("network", tolerance=0.001, save="simpler")
    store.load(store.to_pgmpy("network"), "again")
    for name in ("network", "dag", "simpler", "again"):
        audit = store.audit(name)
        assert (audit.exposure, audit.adjustment_sets) == (["x"], [])
        assert audit.open_path == ["x", "u", "y"]
    assert "cannot mark" in store.export("network", "n.bif").notes[0]


def test_pyagrums_noisy_or_logit_and_aggregator_nodes_become_tables(store):
    net = pyagrum.BayesNet()
    for name in "ab":
        net.add(pyagrum.LabelizedVariable(name, "", 2))
        net.cpt(name).fillWith([0.3, 0.7])
    net.addNoisyOR(pyagrum.LabelizedVariable("noisy", "", 2), 0.1)
    net.addLogit(pyagrum.LabelizedVariable("logit", "", 2), 0.2)
    net.addOR(pyagrum.LabelizedVariable("either", "", 2))
    for name, weight in (("a", 0.8), ("b", 0.6)):
        net.addWeightedArc(name, "noisy", weight)
        net.addWeightedArc(name, "logit", weight)
        net.addArc(name, "either")
    store.load(net, "n")
    found = store.infer("n", "noisy", "logit", "either", each=True, given={"a": 1, "b": 0})
    expected = {"noisy": 0.8, "logit": 1 / (1 + np.exp(-1.0)), "either": 1}
    assert {name: own["1"] for name, own in found.marginals.items()} == pytest.approx(expected)
