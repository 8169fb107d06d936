from pathlib import Path
from xml.etree import ElementTree

import pytest
from conftest import EXAMPLES

from cistore import InputError


@pytest.mark.parametrize(
    "text",
    [
        "dag { a -> c <- b; c -> d }",
        'g <- dagitty("dag {\n{a b} -> c\nd <- c\n}")',
        'strict digraph "G" { rankdir=LR; node [shape=box]; a:n, b -> c [label=<<b>x</b>>]\n'
        "subgraph cluster_1 { d -> c [dir=back] } // d -> a\n }",
        "Graph Nodes:\na;b;c;d\n\nGraph Edges:\n1. a --> c dd nl\n2. b --> c\n3. d <-- c\n",
        "[a][b][c|a:b][d|c]",
        '[1] "[a][b]\n[c|a:b][d|c]"\n',
    ],
)
def test_each_dialect_gives_the_same_dag(store, write, text):
    store.load(write("g.txt", text.replace("\n", "\r\n")))
    assert set(store.show("g").graph.edges) == {("a", "c"), ("b", "c"), ("c", "d")}


def test_a_hyphen_belongs_to_the_name(store, write):
    store.load(write("g.txt", "dag { dose -> side-effect; a-b->dose }"))
    assert list(store.show("g").states) == ["dose", "side-effect", "a-b"]


@pytest.mark.parametrize(
    ("file", "variables", "latent"),
    [
        ("dagitty/bike_theft.dag.txt", 13, 2),
        ("dagitty/diabetes.dag.txt", 22, 0),
        ("dagitty/education_latents.dag.txt", 22, 5),
        ("dot/earthquake.pyagrum.dot", 5, 0),
        ("dot/marathon.dot", 4, 0),
        ("tetrad/asia.graph.txt", 8, 0),
    ],
)
@pytest.mark.parametrize("suffix", ["dot", "dagitty"])
def test_published_graphs_load_and_survive_a_round_trip(
    store, shared, file, variables, latent, suffix
):
    store.load(shared / "formats" / file, "g")
    graph = store.show("g").graph
    assert (len(graph.nodes), len(graph.latent)) == (variables, latent)
    store.export("g", f"again.{suffix}")
    store.load(f"again.{suffix}")
    again = store.show("again").graph
    assert (set(again.edges), again.latent) == (set(graph.edges), graph.latent)


@pytest.mark.parametrize(
    ("file", "message"),
    [
        ("feedback", "line 7: the arc X2 -> X1 closes a cycle"),
        ("search_output", "line 5: the edge X1 -- X3"),
    ],
)
def test_published_graphs_that_are_refused(store, shared, file, message):
    with pytest.raises(InputError, match=message):
        store.load(shared / f"formats/tetrad/{file}.graph.txt")


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("dag {\na -> b\nb ->\n}", 4),
        ("dag {\na -> b\n", 3),
        ("dag {\na -> a\n}", 2),
        ("dag {\na -> b\n}\nb -> c", 4),
        ("digraph {\na -> b [color=red\n}", 3),
        ("Graph Nodes:\na;b\n\nGraph Edges:\n1. a x-> b\n", 5),
        ("Graph Nodes:\na;b\n\nGraph Edges:\n1. a --> c\n", 5),
        ("[a]\n[b|c]", 2),
        ("[a]\n[b|a", 2),
        ("a -> b\nb -> c\n", 1),
    ],
)
def test_a_malformed_graph_names_its_line(store, write, text, line):
    with pytest.raises(InputError, match=f"line {line}:"):
        store.load(write("g.dag", text))


def texts_in(svg):
    return {text.text.strip() for text in ElementTree.parse(svg).iterfind(".//{*}text")}


def test_pictures(store):
    store.load(EXAMPLES / "commute.bif")
    store.export("commute", "network.svg")
    assert texts_in("network.svg") >= {"day", "late", "mode=bike", "day=weekend"}
    store.export("commute", "around.svg", around="day")
    assert texts_in("around.svg") & {"weather", "late"} == {"weather"}
    store.export("commute", "tree.svg", tree="late")
    assert texts_in("tree.svg") >= {"mode", "traffic", "bike", "no: 0.92, yes: 0.08"}
    store.export("commute", "moral.png", moral=True)
    assert Path("moral.png").read_bytes().startswith(b"\x89PNG")


def test_the_moral_graph_and_typed_markov_networks_export_as_graphs(store):
    store.load(EXAMPLES / "trial.dagitty")
    store.export("trial", "moral.dot", moral=True)
    store.load("moral.dot")
    assert store.compare("moral", "trial").relation == "weaker"
    store.add("typed", "a _||_ c | b")
    store.export("typed", "drawn.dot")
    store.load("drawn.dot")
    assert store.show("drawn").graph.edges == (("a", "b"), ("b", "c"))


def test_a_picture_needs_no_program_on_the_path(store, monkeypatch):
    store.load(EXAMPLES / "trial.dagitty")
    monkeypatch.setenv("PATH", "")
    store.export("trial", "g.svg")
    assert ">treatment</text>" in Path("g.svg").read_text()


def numbered(ends):
    nodes = "0 [label=A]; 1 [label=B]; 2 [label=C]"
    return f"digraph {{ {nodes}; 0 -> 1 [{ends}]; 1 -> 2 [{ends}] }}"


@pytest.mark.parametrize(
    ("text", "edges"),
    [
        (numbered("dir=both, arrowtail=none, arrowhead=normal"), "A>B B>C"),
        (numbered("dir=both, arrowtail=vee, arrowhead=none"), "B>A C>B"),
        (numbered("dir=both, arrowtail=none, arrowhead=none"), "A-B B-C"),
        (numbered("arrowtail=none, arrowhead=none"), "A-B B-C"),
        ("digraph { 0 [label=A]; 1 [label=A]; 0 -> 1 }", "0>1"),
        ("digraph { edge [arrowtail=vee]; a -> b }", "a>b"),
        ("digraph { subgraph s {a b} c -> subgraph s {d} }", "c>a c>b c>d"),
        ("digraph { subgraph s { edge [dir=back] } subgraph s { a -> b } }", "b>a"),
        ("digraph { a -> b; b -> c [style=invis]; c -> a }", "a>b c>a"),
        ("strict digraph { a -> b; a -> b [dir=back] }", "b>a"),
        ('dag { a -> b\n graph [bb="0,0,1,1"] }', "a>b"),
        ("Graph Nodes:\na;b;b c\nGraph Edges:\n1. a --> b c dd\n2. b --> a", "a>b_c b>a"),
    ],
)
def test_edges_are_read_as_they_are_drawn(store, write, text, edges):
    store.load(write("g.txt", text))
    graph = store.show("g").graph
    found = {(">" if graph.directed else "-").join(edge).replace(" ", "_") for edge in graph.edges}
    assert found == set(edges.split())
    assert set(graph.nodes) == {node for edge in graph.edges for node in edge}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (numbered("arrowtail=normal, arrowhead=none"), "does not draw without dir"),
        (numbered("lhead=cluster_1"), "whole cluster"),
        ("digraph { j [style=invis]; a -> j -> b }", "invisible node"),
        ("Graph Nodes:\na;b\nGraph Edges:\n1. a --> b\n" * 2, "line 5: a second graph"),
    ],
)
def test_a_drawing_whose_meaning_is_unclear_is_refused(store, write, text, message):
    with pytest.raises(InputError, match=message):
        store.load(write("g.txt", text))


@pytest.mark.parametrize("edges", ["a -- b -- c -- d -- a", "a; b"])
def test_a_markov_network_is_written_as_the_pdag_that_dagitty_can_query(store, write, edges):
    store.load(write("g.dot", f"graph {{ {edges} }}"))
    store.export("g", "again.dagitty")
    assert Path("again.dagitty").read_text().startswith("pdag {")
    store.load("again.dagitty")
    assert store.show("again").graph == store.show("g").graph


def test_control_characters_leave_an_svg_valid(store, write):
    store.load(write("g.dag", 'dag { "a\x01" -> "b\x1b" -> "&c;" }'))
    store.export("g", "g.svg")
    assert texts_in("g.svg") == {"a\\u0001", "b\\u001b", "&c;"}
