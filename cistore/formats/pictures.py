"""Graphs and CPT trees as DOT, and through Graphviz as SVG or PNG."""

import shutil
import subprocess
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from pathlib import Path

from cistore.errors import InputError, LimitError
from cistore.formats.dot import ANCESTRAL, PARTIAL, dot_string
from cistore.formats.graph_builder import links_of
from cistore.model.cpt import Csi, Leaf, Tree
from cistore.model.graph import Edge, Graph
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
}
_ENDS = {
    "--": "dir=none",
    "<->": "dir=both, style=dashed",
    "o->": "dir=both, arrowtail=odot",
    "o-o": "dir=both, arrowtail=odot, arrowhead=odot",
    "--o": "arrowhead=odot",
}
_MOST_CONTEXTS = 3
_MOST_SECONDS = 120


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
) -> Iterator[str]:
    """A graph whose arcs are labelled with the contexts in which they vanish.

    It loads again unless it is `partial`: then its missing edges are no claims.
    """

    def node_id(name: str) -> str:
        # Graphviz copies IDs into an SVG, where a control character or an entity breaks the XML.
        return dot_string(label(name).replace("&", "&amp;") if for_image else name)

    contexts: defaultdict[Edge, list[str]] = defaultdict(list)
    for csi in csis:
        context = ", ".join(f"{name}={state}" for name, state in csi.context.items())
        contexts[csi.independent_of, csi.variable].append(context or "always")
    (nodes, links), arrow = links_of(graph), "->" if graph.directed else "--"
    yield f"{'digraph' if graph.directed else 'graph'} {{\n{_STYLE}"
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
        roles = "".join(f", {role}=true{_LOOKS.get(role, '')}" for role in graph.roles_of(node))
        marked = ', fillcolor="#ffe9b3"' if node == focus else ""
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
    yield "}\n"


def draw_tree(variable: str, tree: Tree) -> Iterator[str]:
    numbers = count()

    def draw(node: Tree, number: int) -> Iterator[str]:
        if isinstance(node, Leaf):
            lines = (f"{state}: {p:.4g}" for state, p in node.distribution.items())
            yield f"  {number} [label={_caption(lines)}, style=solid, fontsize=10];\n"
            return
        yield f"  {number} [label={_caption([node.parent])}];\n"
        for state, branch in node.branches.items():
            child = next(numbers)
            yield f"  {number} -> {child} [label={_caption([f' {state} '])}];\n"
            yield from draw(branch, child)

    yield f"digraph {{\n{_STYLE}  rankdir=LR; ordering=out; labelloc=t; "
    yield f'fontname="Helvetica"; label={_caption([f"The distribution of {variable}"])};\n'
    yield from draw(tree, next(numbers))
    yield "}\n"


def render(dot: Iterable[str], image_format: str, target: Path) -> None:
    program = shutil.which("dot")
    if program is None:
        raise InputError(
            "drawing needs Graphviz. Install it (apt install graphviz, brew install graphviz or "
            "winget install graphviz), or export to .dot."
        )
    command = [program, f"-T{image_format}"]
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
        raise InputError(f"Graphviz failed: {result.stderr.decode(errors='replace').strip()}")
    target.write_bytes(result.stdout)
