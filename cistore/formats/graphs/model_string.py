"""bnlearn's model strings, such as [A][B|A][C|A:B]."""

import re

from cistore.errors import InputError, located
from cistore.formats.graphs.builder import GraphBuilder
from cistore.formats.scanner import Scanner
from cistore.model.graph import Graph
from cistore.model.names import clean
from cistore.model.spelling import label
from cistore.model.suggestions import unknown_name

# R prints a string after its index, and in quotes.
HEADER = re.compile(r'\s*(?:\[1\]\s+(?=")|)"?(?=\[[^\[\]\n]+\]\s*(?:\[|"|$))')
_FAMILY = re.compile(r"\[([^\[\]|]+)(?:\|([^\[\]|]+))?\]")


def read_model_string(text: str) -> Graph:
    """The DAG in which each bracket gives a node and then its parents, in any order of nodes."""
    header = HEADER.match(text)
    scanner = Scanner(text, r'[^\s"]+', '"', start=header.end() if header else 0)
    families: dict[str, tuple[list[str], int]] = {}
    while scanner.peek():
        line = scanner.line
        with located(line=line):
            family = scanner.match(_FAMILY)
            if family is None:
                scanner.fail("a node, such as [C|A:B]")
            child = clean(family[1])
            if child in families:
                raise InputError(f"{label(child)} is listed twice. Keep one.")
            parents = [clean(parent) for parent in family[2].split(":")] if family[2] else []
            families[child] = parents, line
    builder = GraphBuilder()
    for child in families:
        builder.add_node(child)
    for child, (parents, line) in families.items():
        with located(line=line):
            for parent in parents:
                if parent not in families:
                    raise unknown_name(parent, "a node of the model", families)
                builder.add_edge(parent, "->", child, line)
    return builder.graph()
