"""Tetrad's text graphs."""

import re

from cistore.errors import InputError, located
from cistore.formats.graphs.builder import GraphBuilder
from cistore.model import limits
from cistore.model.graph import Graph
from cistore.model.names import clean
from cistore.model.suggestions import unknown_name

HEADER = re.compile(r"^\s*Graph Nodes:", re.MULTILINE)
_EDGE = re.compile(r"(?:\d+\.\s+)?(.+?)\s+([-<o]-[->o])\s+(.+)")
_MARKS = {"-->": "->", "<--": "<-", "---": "--"}
_NODES = "Graph Nodes:"
_EDGES = "Graph Edges:"


def read_tetrad(text: str) -> Graph:
    """The graph in the sections of nodes and of edges. A node in parentheses is latent."""
    builder = GraphBuilder()
    # The headings so far. What comes before the first is in a section with no name.
    sections = [""]
    nodes: set[str] = set()
    for number, raw in enumerate(text.split("\n"), 1):
        line = raw.strip()
        with located(line=number):
            if line in (_NODES, _EDGES) and line in sections:
                raise InputError("a second graph starts here. Save each in a file of its own.")
            edge = _EDGE.fullmatch(line)
            if edge and sections[-1] == _EDGES:
                left, mark, rest = edge.groups()
                left, right = clean(left), _leading_node(rest, nodes)
                for name in (left, right):
                    if name not in nodes:
                        raise unknown_name(name, "among the graph's nodes", sorted(nodes))
                builder.add_edge(left, _MARKS.get(mark, mark), right, number)
            elif line.endswith(":"):
                sections.append(line)
            elif line and sections[-1] == _EDGES:
                raise InputError('expected an edge, such as "1. X1 --> X2".')
            elif line and sections[-1] == _NODES:
                for name in filter(str.strip, re.split("[;,]", line)):
                    if latent := re.fullmatch(r"\s*\((.*)\)\s*", name):
                        nodes.add(builder.add_node(latent[1], "latent"))
                    else:
                        nodes.add(builder.add_node(name))
    if _EDGES not in sections:
        raise InputError(f'it has no line "{_EDGES}".', text.count("\n") + 1)
    return builder.graph()


def _leading_node(text: str, nodes: set[str]) -> str:
    """The longest name that the text starts with. An edge's properties may follow it."""
    gaps = re.finditer(r"\s+|$", text[: limits.NAME_CHARACTERS])
    starts = [clean(text[: gap.start()]) for gap in gaps]
    return next((start for start in reversed(starts) if start in nodes), starts[0])
