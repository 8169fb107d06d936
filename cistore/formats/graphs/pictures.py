"""Graphs and CPT trees as DOT, and through Graphviz as SVG or PNG."""

import subprocess
import sys
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from cistore.errors import InputError, LimitError
from cistore.formats.graphs.dot import ANCESTRAL, PARTIAL, dot_string
from cistore.model.cpt import Csi, GroupedSplit, GroupedTree, Leaf, cases_text
from cistore.model.direction import marked
from cistore.model.graph import Edge, Graph
from cistore.model.spelling import assignments, label, printable
from cistore.usage import option

_STYLE = (
    '  node [shape=box, style="rounded,filled", fillcolor="#eef3f8", color="#4a6785", '
    'fontname="Helvetica", fontsize=12];\n'
    '  edge [color="#4a6785", fontname="Helvetica", fontsize=10];\n'
)
_VANISHING_STYLE = 'style=dashed, color="#b5482a", fontcolor="#b5482a"'
_ROLE_STYLES = {
    "latent": ', style="rounded,dashed"',
    "selected": ", peripheries=2",
    "exposure": ', fillcolor="#d9ecc8"',
    "outcome": ', fillcolor="#c9def5"',
    "adjusted": ', fillcolor="#ffe9b3"',
}
_MARK_STYLES = {
    "--": "dir=none",
    "<->": "dir=both, style=dashed",
    "o->": "dir=both, arrowtail=odot",
    "o-o": "dir=both, arrowtail=odot, arrowhead=odot",
    "--o": "arrowhead=odot",
}
# Long labels push the nodes apart, so further contexts are only counted.
_MOST_CONTEXTS_ON_AN_ARC = 3
# A larger graph is wider than a page, so it is turned to run down it.
_MOST_NODES_TOP_DOWN = 40
# These keep a tree's captions small enough to read when it is scaled to a page.
_MOST_STATES_ON_A_BRANCH = 4
_MOST_PROBABILITIES_IN_A_LEAF = 8
_CAPTION_WIDTH, _NAME_WIDTH = 56, 28
# The layout of a large graph may take longer than anyone would wait.
_MOST_GRAPHVIZ_SECONDS = 120
_GRAPHVIZ_SCRIPT = """import sys, pygraphviz
graph = pygraphviz.AGraph(string=sys.stdin.buffer.read().decode())
graph.graph_attr["dpi"] = 192 if sys.argv[1] == "png" else 72
sys.stdout.buffer.write(graph.draw(format=sys.argv[1], prog="dot"))"""


def _caption(lines: Iterable[str], keeps_order: bool = True) -> str:
    """A label that Graphviz shows as it is: it would expand entities and backslashes."""
    texts = (marked(printable(line)) if keeps_order else printable(line) for line in lines)
    escaped = (dot_string(text.replace("&", "&amp;"))[1:-1] for text in texts)
    return '"' + "\\n".join(escaped) + '"'


def _name_lines(name: str) -> list[str]:
    return _lines(printable(name), _NAME_WIDTH)


def draw_graph(
    graph: Graph,
    csis: Sequence[Csi] = (),
    focus: str | None = None,
    partial: bool = False,
    *,
    for_image: bool = False,
) -> Iterator[str]:
    """A graph whose arcs are labelled with the contexts in which they vanish.

    It loads again unless it is `partial`: then its missing edges are no claims. The `focus` node is
    highlighted. `for_image` suits the text to Graphviz, and not to being loaded again.
    """

    def node_id(name: str) -> str:
        # Graphviz copies IDs into an SVG, where a control character or an entity breaks the XML.
        return dot_string(label(name).replace("&", "&amp;") if for_image else name)

    contexts: defaultdict[Edge, list[str]] = defaultdict(list)
    for csi in csis:
        context = assignments(csi.context.items())
        contexts[csi.independent_of, csi.variable].append(context or "always")
    nodes, links = graph.as_drawn()
    arrow = "->" if graph.directed else "--"
    yield f"{'digraph' if graph.directed else 'graph'} {{\n{_STYLE}"
    if for_image and len(nodes) > _MOST_NODES_TOP_DOWN:
        yield "  rankdir=LR; nodesep=0.08; node [height=0.3];\n"
    if partial:
        yield f"  {PARTIAL}=true;\n"
    if graph.pag:
        yield f"  {ANCESTRAL}=true;\n"
    legend = ["A dashed arc vanishes in each context on its label."] if contexts else []
    if graph.reversible and not graph.pag:
        legend.append("An edge with no arrowhead could run either way.")
    if legend:
        yield f'  label={_caption(["", *legend])}; fontname="Helvetica"; fontsize=10;\n'
    for node in nodes:
        roles = "".join(
            f", {role}=true{_ROLE_STYLES.get(role, '')}" for role in graph.roles_of(node)
        )
        highlight = ', fillcolor="#ffe9b3"' if node == focus else ""
        caption = _caption(_name_lines(node) if for_image else [node], keeps_order=False)
        yield f"  {node_id(node)} [label={caption}{roles}{highlight}];\n"
    for left, mark, right in links:
        styles = [_MARK_STYLES[mark]] if graph.directed and mark != "->" else []
        shown = contexts.get((left, right), [])
        if len(shown) > _MOST_CONTEXTS_ON_AN_ARC + 1:
            shown = [
                *shown[:_MOST_CONTEXTS_ON_AN_ARC],
                f"and {len(shown) - _MOST_CONTEXTS_ON_AN_ARC} more",
            ]
        if lines := [line for text in shown for line in _lines(text)]:
            styles.append(f"{_VANISHING_STYLE}, label={_caption(f' {line} ' for line in lines)}")
        style = f" [{', '.join(styles)}]" if styles else ""
        yield f"  {node_id(left)} {arrow} {node_id(right)}{style};\n"
    yield "}\n"


def draw_tree(variable: str, tree: GroupedTree) -> Iterator[str]:
    """The variable's CPT tree as DOT. Equal subtrees are drawn once, and a large picture is scaled
    to fit a page."""
    numbers: dict[tuple[object, ...], int] = {}
    lines: list[str] = []

    def draw(node: GroupedTree) -> int:
        if isinstance(node, Leaf):
            probabilities = [
                f"{label(state)}: {p:.3g}" for state, p in node.distribution.items() if p
            ]
            caption = _wrapped(probabilities, _MOST_PROBABILITIES_IN_A_LEAF)
            caption += [] if node.cases is None else [cases_text(node)]
            style = ", style=solid, fontsize=10"
            key: tuple[object, ...] = (*node.distribution.values(), node.cases)
            branches = {}
        else:
            caption = _name_lines(node.parent)
            style = ""
            branches = {states: draw(branch) for states, branch in node.branches.items()}
            key = (node.parent, *branches.items())
        if key not in numbers:
            numbers[key] = number = len(numbers)
            lines.append(f"  {number} [label={_caption(caption)}{style}];\n")
            named = node.captions() if isinstance(node, GroupedSplit) else []
            for (states, child), name in zip(branches.items(), named, strict=True):
                text = (
                    [name]
                    if name == "otherwise"
                    else _wrapped([*map(label, states)], _MOST_STATES_ON_A_BRANCH)
                )
                lines.append(f"  {number} -> {child} [label={_caption(f' {t} ' for t in text)}];\n")
        return numbers[key]

    draw(tree)
    yield f"digraph {{\n{_STYLE}  rankdir=LR; ordering=out; labelloc=t; nodesep=0.1; "
    yield 'size="7.5,10"; '
    yield f'fontname="Helvetica"; label={_caption(_lines(f"The distribution of {variable}"))};\n'
    yield from lines
    yield "}\n"


def _wrapped(texts: Sequence[str], most: int) -> list[str]:
    more = f" and {len(texts) - most} more" if len(texts) > most else ""
    return _lines(", ".join(texts[:most]) + more)


def _lines(text: str, width: int = _CAPTION_WIDTH) -> list[str]:
    return textwrap.wrap(text, width, break_on_hyphens=False)


def render(dot: Iterable[str], image_format: str) -> bytes:
    """The DOT in a format such as "svg" or "png". Graphviz runs in a process of its own, which
    can be stopped and whose warnings stay there."""
    command = [sys.executable, "-P", "-c", _GRAPHVIZ_SCRIPT, image_format]
    try:
        process = subprocess.run(
            command,
            input="".join(dot).encode(),
            capture_output=True,
            timeout=_MOST_GRAPHVIZ_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise LimitError(
            f"Graphviz did not finish in {_MOST_GRAPHVIZ_SECONDS} s. Draw a part with "
            f"{option('around', 'VARIABLE')}."
        ) from None
    if process.returncode:
        last_line = process.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise InputError(f"Graphviz failed: {last_line}")
    return process.stdout
