"""A small file of each format, and random damage to it."""

from conftest import EXAMPLES

from cistore.data.coding.tabulation import tabulate
from cistore.files import Source
from cistore.formats.networks.bif import read_bif
from cistore.formats.networks.xmlbif import write_xmlbif
from cistore.formats.table import read_file
from cistore.model.raw import RawTable
from cistore.options import data_options

SAMPLES = {
    **{
        name: (EXAMPLES / name).read_bytes()
        for name in ("commute.bif", "figure1.csv", "trial.dagitty")
    },
    "forms.ci": 'variables: a, b, c, "d"\nI(a, b|cd)\nstable: (a ⟂ {b, c} | d) # x\n'.encode(),
    "commute.xml": "".join(write_xmlbif(read_bif((EXAMPLES / "commute.bif").read_text()))).encode(),
    "two.net": b"""net { name = "x"; } node a { states = ("t" "f"); } node b { states = ("t" "f"); }
        potential (a) { data = (0.5 0.5); } % a comment
        potential (b | a) { data = ((0.1 0.9) (0.2 0.8)); }""",
    "one.xdsl": b"""<?xml version="1.0" encoding="ISO-8859-1"?><smile><nodes><cpt id="a">
        <state id="t"/><state id="f"/><probabilities>0.3 0.7</probabilities></cpt>
        </nodes></smile>""",
    "graph.dot": b'digraph { node [shape=box]; a -> {b "c d"} [dir=both]; subgraph s { b -> e } }',
    "tetrad.txt": b"Graph Nodes:\na;b;(c)\n\nGraph Edges:\n1. a --> b\n2. c --> b\n3. a <-> b\n",
    "model.txt": b"[a][b|a][c|a:b]",
    "wide.csv": b"A;B;yes;no\n0;0;0,1;0,9\n0;1;20%;80%\n1;0;1;0\n1;1;0,5;0,5\n",
}
_PIECES = [
    *(bytes([b]) for b in b"\"'(){}[]|,;=\\<>-/*#%&.0\n\r\x00\xff "),
    b"1e999",
    b"nan",
    b"9" * 5000,
]


def damaged(rng, content):
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(content) + 1)
        stop = start + rng.choice([0, 1, 1, 5, 30, len(content)])
        other = rng.randrange(len(content) + 1)
        patch = rng.choice([b"", rng.choice(_PIECES), content[other : other + rng.randint(1, 40)]])
        content = content[:start] + patch + content[stop:]
    return content


def read_without_storing(path):
    content = read_file(Source.checked(path))
    return tabulate(content, data_options()) if isinstance(content, RawTable) else content
