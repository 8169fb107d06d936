"""A diagram as HTML: its controls, its key, and the data from which the page's script draws it."""

from collections.abc import Iterator, Mapping

from cistore.model.diagram import Diagram, DrawnEdge, EdgeKind
from cistore.model.direction import marked
from cistore.model.graph import link_text
from cistore.model.spelling import assignments, printable
from cistore.report import markup
from cistore.report.document import Record
from cistore.report.panels import remark_on
from cistore.report.statistics import effect_text

# More contexts, or longer ones, would hide the arcs that they stand on.
_MOST_LABELLED, _LONGEST_LABEL = 5, 24
_KEYS = {
    EdgeKind.VANISHING: "vanishes in some context",
    EdgeKind.VACUOUS: "changes no probability",
    EdgeKind.UNSUPPORTED: "not shown by its own test",
    EdgeKind.MISSING: "not in the graph, but the data points to it",
}
_MARK_KEYS = {"--": "no arrowhead: no direction is known", "<->": "two heads: a hidden cause"}


def figure(diagram: Diagram) -> str:
    """It is empty until the script has run."""
    slider = ""
    if diagram.shown < len(diagram.edges):
        slider = (
            f'<label class="strongest"><input type="range" min="0" max="{len(diagram.edges)}" '
            f'value="{diagram.shown}" autocomplete="off"> <output></output></label>'
        )
    return f"""<figure data-graph='{markup.data(_data(diagram))}'>
<div class="controls">
<input type="search" list="variables" aria-label="Find a variable" placeholder="Find a variable">
<datalist id="variables"></datalist>
<button type="button" name="out" aria-label="Zoom out">−</button>
<button type="button" name="in" aria-label="Zoom in">+</button>
<button type="button" name="fit">Fit</button>
{slider}
</div>
<div class="view" tabindex="0" aria-label="The graph"><div class="sheet"><div class="canvas">
<svg aria-hidden="true"></svg></div></div></div>
<noscript>The graph needs JavaScript.</noscript>
<figcaption>{" ".join(_key(diagram))}</figcaption>
</figure>"""


def _data(diagram: Diagram) -> Record:
    number = {name: place for place, name in enumerate(diagram.roles)}
    is_labelled = sum(bool(edge.contexts) for edge in diagram.edges) <= _MOST_LABELLED
    return {
        "nodes": [
            {"name": printable(name), "address": markup.address_of(name), "roles": roles}
            for name, roles in diagram.roles.items()
        ],
        "edges": [_edge(edge, number, is_labelled) for edge in (*diagram.edges, *diagram.missing)],
        "rows": [[(number[name], place) for name, place in row.items()] for row in diagram.rows],
    }


def _edge(edge: DrawnEdge, number: Mapping[str, int], is_labelled: bool) -> Record:
    left, mark, right = edge.link
    title = printable(". ".join(filter(None, [link_text(edge.link), remark_on(edge)])))
    record = {"ends": (number[left], number[right]), "mark": mark, "kind": edge.kind}
    if edge.test and edge.test.effect is not None:
        record |= {"strength": f"{edge.test.strength:.2f}", "effect": effect_text(edge.test.effect)}
    if is_labelled and len(edge.contexts) == 1:
        context = printable(assignments(edge.contexts[0].items()))
        record |= {"context": marked(context)} if len(context) <= _LONGEST_LABEL else {}
    return record | {"title": marked(title)}


def _key(diagram: Diagram) -> Iterator[str]:
    if not diagram.rows:
        yield "<span>It is too large to draw whole, so this is one variable's neighbourhood.</span>"
    if any(edge.test for edge in diagram.edges):
        yield '<span class="line">thicker is stronger</span>'
    kinds = {edge.kind for edge in (*diagram.edges, *diagram.missing)}
    yield from (
        f'<span class="line {k}">{words}</span>' for k, words in _KEYS.items() if k in kinds
    )
    marks = {edge.link[1] for edge in diagram.edges}
    if marks != {"--"}:
        yield from (f"<span>{words}</span>" for mark, words in _MARK_KEYS.items() if mark in marks)
    if any("o" in mark for mark in marks):
        yield "<span>a circle: this end may or may not be an arrowhead</span>"
    for role in dict.fromkeys(role for roles in diagram.roles.values() for role in roles):
        yield f'<span class="role {role}">{role}</span>'
