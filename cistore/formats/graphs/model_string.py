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
    header = HEADER.match(text)
    scanner = Scanner(text, r'[^\s"]+', '"', header.end() if header else 0)
    families: dict[str, tuple[list[str], int]] = {}
    while scanner.peek():
        with located(line=(line := scanner.line)):
            family = scanner.match(_FAMILY) or scanner.fail("a node, such as [C|A:B]")
            if (child := clean(family[1])) in families:
                raise InputError(f"{label(child)} is listed twice. Keep one.")
            families[child] = [*map(clean, family[2].split(":"))] if family[2] else [], line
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
