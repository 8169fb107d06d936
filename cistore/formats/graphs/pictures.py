"""Graphs and CPT trees as DOT, and through Graphviz as SVG or PNG."""

import subprocess
import sys
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from cistore.errors import InputError, LimitError
from cistore.formats.graphs.dot import ANCESTRAL, PARTIAL, dot_string
from cistore.model.cpt import Csi, GroupedSplit, GroupedTree, Leaf
from cistore.model.graph import Edge, Graph, Link
from cistore.model.spelling import label, printable
from cistore.usage import option

_STYLE = (
    '  node [shape=box, style="rounded,filled", fillcolor="#eef3f8", color="#4a6785", '
    'fontname="Helvetica", fontsize=12];\n'
    '  edge [color="#4a6785", fontname="Helvetica", fontsize=10];\n'
)
_VANISHING = 'style=dashed, color="#b5482a", fontcolor="#b5482a"'
_LOOKS = {
    "latent": ', style="rounded,dashed"',
    "selected": ", peripheries=2",
    "exposure": ', fillcolor="#d9ecc8"',
    "outcome": ', fillcolor="#c9def5"',
    "adjusted": ', fillcolor="#ffe9b3"',
}
_ENDS = {
    "--": "dir=none",
    "<->": "dir=both, style=dashed",
    "o->": "dir=both, arrowtail=odot",
    "o-o": "dir=both, arrowtail=odot, arrowhead=odot",
    "--o": "arrowhead=odot",
}
_MOST_CONTEXTS = 3
# A larger graph is wider than a page, so it is turned to run down it.
_MOST_TOP_DOWN = 40
_MOST_STATES, _MOST_PROBABILITIES, _CAPTION_WIDTH = 4, 8, 56
_MOST_SECONDS = 120
_GRAPHVIZ = """import sys, pygraphviz
graph = pygraphviz.AGraph(string=sys.stdin.buffer.read().decode())
graph.graph_attr["dpi"] = 192 if sys.argv[1] == "png" else 72
sys.stdout.buffer.write(graph.draw(format=sys.argv[1], prog="dot"))"""
_REFUTED = 'color="#c0281c", style=dotted, penwidth=1.6, constraint=false'


def _caption(lines: Iterable[str]) -> str:
    """A label that Graphviz shows as it is: it would expand entities and backslashes."""
    escaped = (dot_string(printable(line).replace("&", "&amp;"))[1:-1] for line in lines)
    return '"' + "\\n".join(escaped) + '"'


def draw_graph(
    graph: Graph,
    csis: Sequence[Csi] = (),
    focus: str | None = None,
    partial: bool = False,
    *,
    for_image: bool = False,
    links_to: Mapping[str, str] | None = None,
    refuted: Sequence[Link] = (),
) -> Iterator[str]:
    """A graph whose arcs are labelled with the contexts in which they vanish.

    It loads again unless it is `partial`: then its missing edges are no claims. A node is a link
    if it is in `links_to`, and the `refuted` edges are drawn beside the graph's own.
    """

    def node_id(name: str) -> str:
        # Graphviz copies IDs into an SVG, where a control character or an entity breaks the XML.
        return dot_string(label(name).replace("&", "&amp;") if for_image else name)

    contexts: defaultdict[Edge, list[str]] = defaultdict(list)
    for csi in csis:
        context = ", ".join(f"{name}={state}" for name, state in csi.context.items())
        contexts[csi.independent_of, csi.variable].append(context or "always")
    (nodes, links), arrow = graph.as_drawn(), "->" if graph.directed else "--"
    yield f"{'digraph' if graph.directed else 'graph'} {{\n{_STYLE}"
    if for_image and len(nodes) > _MOST_TOP_DOWN:
        yield "  rankdir=LR; nodesep=0.08; node [height=0.3];\n"
    if partial:
        yield f"  {PARTIAL}=true;\n"
    if graph.pag:
        yield f"  {ANCESTRAL}=true;\n"
    legend = ["A dashed arc vanishes in each context on its label."] if contexts else []
    if graph.reversible and not graph.pag:
        legend.append("An edge with no arrowhead could run either way.")
    if refuted:
        legend.append("A dotted red edge is missing from the graph, and the data refutes that.")
    if legend:
        yield f'  label={_caption(["", *legend])}; fontname="Helvetica"; fontsize=10;\n'
    for node in nodes:
        roles = "".join(f", {role}=true{_LOOKS.get(role, '')}" for role in graph.roles_of(node))
        marked = ', fillcolor="#ffe9b3"' if node == focus else ""
        marked += f", URL={dot_string(links_to[node])}" if links_to and node in links_to else ""
        yield f"  {node_id(node)} [label={_caption([node])}{roles}{marked}];\n"
    for left, mark, right in links:
        styles = [_ENDS[mark]] if graph.directed and mark != "->" else []
        shown = contexts.get((left, right), [])
        if len(shown) > _MOST_CONTEXTS + 1:
            shown = [*shown[:_MOST_CONTEXTS], f"and {len(shown) - _MOST_CONTEXTS} more"]
        if shown:
            styles.append(f"{_VANISHING}, label={_caption(f' {c} ' for c in shown)}")
        style = f" [{', '.join(styles)}]" if styles else ""
        yield f"  {node_id(left)} {arrow} {node_id(right)}{style};\n"
    for left, mark, right in refuted:
        ends = "" if mark == "->" else ", dir=none"
        yield f"  {node_id(left)} -> {node_id(right)} [{_REFUTED}{ends}];\n"
    yield "}\n"


def draw_tree(variable: str, tree: GroupedTree) -> Iterator[str]:
    """Equal subtrees are drawn once, and a large picture is scaled to fit a page."""
    numbers: dict[tuple[object, ...], int] = {}
    lines: list[str] = []

    def draw(node: GroupedTree) -> int:
        if isinstance(node, Leaf):
            own = [f"{state}: {p:.3g}" for state, p in node.distribution.items() if p]
            caption, style = _wrapped(own, _MOST_PROBABILITIES), ", style=solid, fontsize=10"
            key: tuple[object, ...] = tuple(node.distribution.values())
            branches = {}
        else:
            caption, style = [node.parent], ""
            branches = {states: draw(branch) for states, branch in node.branches.items()}
            key = (node.parent, *branches.items())
        if key not in numbers:
            numbers[key] = number = len(numbers)
            lines.append(f"  {number} [label={_caption(caption)}{style}];\n")
            named = node.captions() if isinstance(node, GroupedSplit) else []
            for (states, child), name in zip(branches.items(), named, strict=True):
                text = [name] if name == "otherwise" else _wrapped(states, _MOST_STATES)
                lines.append(f"  {number} -> {child} [label={_caption(f' {t} ' for t in text)}];\n")
        return numbers[key]

    draw(tree)
    yield f"digraph {{\n{_STYLE}  rankdir=LR; ordering=out; labelloc=t; nodesep=0.1; "
    yield 'size="7.5,10"; '
    yield f'fontname="Helvetica"; label={_caption([f"The distribution of {variable}"])};\n'
    yield from lines
    yield "}\n"


def _wrapped(texts: Sequence[str], most: int) -> list[str]:
    more = f" and {len(texts) - most} more" if len(texts) > most else ""
    return textwrap.wrap(", ".join(texts[:most]) + more, _CAPTION_WIDTH, break_on_hyphens=False)


def render(dot: Iterable[str], image_format: str) -> bytes:
    """In a process of its own, which can be stopped and whose warnings stay there."""
    command = [sys.executable, "-P", "-c", _GRAPHVIZ, image_format]
    try:
        result = subprocess.run(
            command, input="".join(dot).encode(), capture_output=True, timeout=_MOST_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise LimitError(
            f"Graphviz did not finish in {_MOST_SECONDS} s. Draw a part with "
            f"{option('around', 'VARIABLE')}."
        ) from None
    if result.returncode:
        last = result.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise InputError(f"Graphviz failed: {last}")
    return result.stdout
