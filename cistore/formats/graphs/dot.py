"""What a drawing in DOT or in dagitty's text says, as a graph."""

from collections.abc import Iterator, Mapping

from cistore.errors import InputError, located
from cistore.formats.graphs.builder import GraphBuilder
from cistore.formats.graphs.dot_syntax import Attributes, Drawing, Link, parse_drawing
from cistore.model.graph import ROLES, Graph
from cistore.model.spelling import label

# The graph attributes by which cistore marks a picture of part of a model, and a MAG or PAG.
PARTIAL = "cistore_partial"
ANCESTRAL = "cistore_ancestral"
_FALSE = ("false", "no", "0")
_ROLES_IN_DOT = {role: role for role in ROLES} | dict.fromkeys(["unobserved", "l", "u"], "latent")
_ROLES_IN_DAGITTY = _ROLES_IN_DOT | {
    "s": "selected",
    "e": "exposure",
    "source": "exposure",
    "o": "outcome",
    "target": "outcome",
    "a": "adjusted",
}
# Whether Graphviz draws the shape of an edge's tail, and that of its head.
_ENDS_DRAWN = {
    "forward": (False, True),
    "back": (True, False),
    "both": (True, True),
    "none": (False, False),
}


def read_dot(text: str) -> Graph:
    """The graph as it is drawn, so without invisible nodes and edges."""
    drawing = parse_drawing(text)
    if PARTIAL in drawing.attributes:
        raise InputError(
            "this is a picture of part of a model, and as a graph it would claim false "
            "independencies. Load the whole model."
        )
    names = _names(drawing)
    builder = GraphBuilder()
    spellings = _ROLES_IN_DOT if drawing.is_dot else _ROLES_IN_DAGITTY
    for node, name in names.items():
        builder.add_node(name, *_roles(drawing.nodes[node], spellings))
    for link in drawing.links:
        if _is_invisible(link.defaults | link.explicit):
            continue
        with located(line=link.line):
            if link.left not in names or link.right not in names:
                raise InputError(f"{_shown(link)} ends at an invisible node. Join the variables.")
            builder.add_edge(names[link.left], _mark(link), names[link.right], link.line)
    return builder.graph(
        directed_if_empty=drawing.kind not in ("graph", "pdag"),
        ancestral=drawing.kind in ("mag", "pag") or ANCESTRAL in drawing.attributes,
    )


def _is_invisible(attributes: Attributes) -> bool:
    """Such nodes and edges only steer the layout."""
    return "invis" in attributes.get("style", "").lower()


def _names(drawing: Drawing) -> dict[str, str]:
    """Programs that number their nodes put the variables' names in the labels."""
    visible = {
        node: attributes
        for node, attributes in drawing.nodes.items()
        if not _is_invisible(attributes)
    }
    labels = {node: attributes.get("label", "").strip() for node, attributes in visible.items()}
    distinct = len(set(labels.values()) - {""}) == len(labels)
    if drawing.is_dot and distinct and all(node.isdecimal() for node in labels):
        return labels
    return {node: node for node in visible}


def _roles(attributes: Attributes, spellings: Mapping[str, str]) -> list[str]:
    roles = [
        spellings[key]
        for key, value in attributes.items()
        if key in spellings and value.lower() not in _FALSE
    ]
    if attributes.get("observed", "").lower() in _FALSE:
        roles.append("latent")
    return roles


def _mark(link: Link) -> str:
    """The edge's two ends, as they are drawn."""
    attributes = {key: value.lower() for key, value in (link.defaults | link.explicit).items()}
    if attributes.get("lhead") or attributes.get("ltail"):
        raise InputError(f"{_shown(link)} is drawn to a whole cluster. Draw it to each variable.")
    if link.mark not in ("->", "--"):
        return {"-->": "->", "<--": "<-"}.get(link.mark, link.mark).replace("@", "o")
    drawn = _ENDS_DRAWN.get(attributes.get("dir", ""), (False, link.mark == "->"))
    if "dir" not in attributes and link.explicit.get("arrowtail", "none").lower() != "none":
        raise InputError(
            f"{_shown(link)} has an arrowtail, which Graphviz does not draw without dir. Add "
            "dir=both or dir=back if it is meant, and otherwise remove it."
        )
    tail, head = (
        attributes.get(end, "normal") if is_drawn else "none"
        for end, is_drawn in zip(("arrowtail", "arrowhead"), drawn, strict=True)
    )
    ends = {"none": "", "odot": "o"}
    mark = f"{ends.get(tail, '<')}-{ends.get(head, '>')}"
    return {"-": "--", "o-": "o--", "-o": "--o"}.get(mark, mark)


def _shown(link: Link) -> str:
    return f"the edge {label(link.left)} {link.mark} {label(link.right)}"


def dot_string(text: str) -> str:
    """The text in double quotes, escaped as DOT and dagitty read it."""
    if "\r" in text:
        raise InputError("DOT and dagitty cannot hold a name with a carriage return in it.")
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def write_dagitty(graph: Graph) -> Iterator[str]:
    """The lines of dagitty's text, as the kind of graph that its edges call for."""

    def written(name: str) -> str:
        is_plain = name.isascii() and name.isidentifier() and name != "graph"
        return name if is_plain else dot_string(name)

    nodes, links = graph.as_drawn()
    # dagitty parses a `graph`, but answers questions about undirected edges only in a `pdag`.
    is_partial = not graph.directed or any(mark == "--" for _, mark, _ in links)
    kind = "pdag" if is_partial else "dag"
    if graph.pag:
        kind = "mag" if graph.is_mag else "pag"
    yield f"{kind} {{\n"
    for node in nodes:
        roles = ",".join(graph.roles_of(node))
        yield f"{written(node)} [{roles}]\n" if roles else f"{written(node)}\n"
    for left, mark, right in links:
        yield f"{written(left)} {mark.replace('o', '@')} {written(right)}\n"
    yield "}\n"
