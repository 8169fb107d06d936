"""A graph's nodes in rows, from Graphviz's layout. A page fits the rows to its window."""

import math
from collections.abc import Mapping, Sequence
from itertools import groupby

from cistore.formats.graphs.pictures import render
from cistore.model.graph import Link

# With more layers than this, a window leaves no room for the arrows between them.
_MOST_LAYERS = 10
# In inches, at Graphviz's default size of type. A page wraps a longer name.
_LETTER_WIDTH, _WIDEST_NODE = 0.1, 2.0

_Places = Mapping[str, tuple[float, float]]


def arrange(nodes: Sequence[str], links: Sequence[Link]) -> list[dict[str, float]]:
    """Each row has its nodes' places, from 0 at the left to 1. A shallow DAG is in layers, with
    its arcs running down. Any other graph has its neighbours near each other."""
    places = _places(nodes, links, "dot") if any(mark != "--" for _, mark, _ in links) else {}
    if 0 < len({y for _, y in places.values()}) <= _MOST_LAYERS:
        downward = sorted(nodes, key=lambda node: -places[node][1])
        rows = [list(row) for _, row in groupby(downward, lambda node: places[node][1])]
    else:
        places = _places(nodes, links, "neato")
        downward = sorted(nodes, key=lambda node: -places[node][1])
        length = max(math.isqrt(len(nodes) // 2), 1)
        rows = [downward[start : start + length] for start in range(0, len(nodes), length)]
    left, right = min(x for x, _ in places.values()), max(x for x, _ in places.values())
    across = {
        node: round((x - left) / (right - left), 3) if right > left else 0.5
        for node, (x, _) in places.items()
    }
    return [{node: across[node] for node in sorted(row, key=across.__getitem__)} for row in rows]


def _places(nodes: Sequence[str], links: Sequence[Link], layout: str) -> _Places:
    """Graphviz gets numbers, so that no name needs escaping."""
    number = {node: place for place, node in enumerate(nodes)}
    lines = [f'digraph {{ layout={layout}; overlap=scale; splines=false; node [label=""];']
    lines += (
        f"{number[node]} [width={min(_LETTER_WIDTH * len(node), _WIDEST_NODE):.1f}];"
        for node in nodes
    )
    lines += (f"{number[left]} -> {number[right]};" for left, _, right in links)
    fields = (line.split() for line in render([*lines, "}"], "plain").decode().splitlines())
    return {
        nodes[int(own[1])]: (float(own[2]), float(own[3])) for own in fields if own[0] == "node"
    }
