"""Tetrad's text graphs."""

import re

from cistore.errors import InputError, located
from cistore.formats.graph_builder import GraphBuilder
from cistore.model.graph import Graph
from cistore.model.names import clean, unknown_name

HEADER = re.compile(r"^\s*Graph Nodes:", re.MULTILINE)
_EDGE = re.compile(r"(?:\d+\.\s+)?(\S+)\s+([-<o]-[->o])\s+(\S+)(?:\s.*)?")
_MARKS = {"-->": "->", "<--": "<-", "---": "--"}


def read_tetrad(text: str) -> Graph:
    builder, section = GraphBuilder(), ""
    nodes: set[str] = set()
    for number, raw in enumerate(text.split("\n"), 1):
        line = raw.strip()
        with located(line=number):
            if line.endswith(":"):
                section = line
            elif line and section == "Graph Nodes:":
                for name in filter(str.strip, re.split("[;,]", line)):
                    latent = re.fullmatch(r"\s*\((.*)\)\s*", name)
                    nodes.add(node := builder.add_node(latent[1] if latent else name))
                    if latent:
                        builder.latent.add(node)
            elif line and section == "Graph Edges:":
                edge = _EDGE.fullmatch(line)
                if not edge:
                    raise InputError('expected an edge, such as "1. X1 --> X2".')
                for name in {clean(edge[1]), clean(edge[3])} - nodes:
                    raise unknown_name(name, "among the graph's nodes", sorted(nodes))
                builder.add_edge(edge[1], _MARKS.get(edge[2], edge[2]), edge[3], number)
    if not re.search(r"^\s*Graph Edges:\s*$", text, re.MULTILINE):
        raise InputError('it has no line "Graph Edges:".', text.count("\n") + 1)
    return builder.graph()
