"""The grammar of DOT, and of dagitty's text, which is a dialect of it."""

import re
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from cistore.errors import InputError, located
from cistore.formats.scanner import Scanner
from cistore.model import limits
from cistore.model.names import clean

HEADER = re.compile(
    r'^[ \t]*(?:[\w.]+\s*(?:<-|=)\s*)?(?:dagitty\(\s*["\'])?(?P<strict>strict\s+)?'
    r'(?P<kind>dag|pdag|mag|pag|digraph|graph)\b\s*+(?:"[^"\n]*"|[\w.-]+)?\s*\{',
    re.IGNORECASE | re.MULTILINE,
)
_EDGE = r"<->|@->|<-@|@-@|--@|@--|-->|<--|->|<-|--"
_NAME = r'"(?:[^"\\]|\\.)*+"|(?:[\w.]|[^\x00-\x7f\s“”]|-(?![->@]))++'
_HTML = r"<(?!-)(?:[^<>]|<[^<>]*+>)*+>"
_COMMENT = r"//[^\n]*|/\*.*?\*/|#[^\n]*"
_IS_EDGE = re.compile(_EDGE)
_IS_NAME = re.compile(f"{_NAME}|{_HTML}", re.DOTALL)
_GRAPH_ATTRIBUTES = re.compile(r"graph\s*(?=\[)")

Attributes = dict[str, str]


class Link(NamedTuple):
    """An edge as it is written. `explicit` are the attributes in its own brackets, and `defaults`
    those that an `edge` statement set."""

    left: str
    mark: str
    right: str
    explicit: Attributes
    defaults: Attributes
    line: int


@dataclass
class Drawing:
    """What the text says, before it is given a meaning. `kind` is its keyword, such as "dag"."""

    kind: str
    attributes: Attributes = field(default_factory=dict)
    nodes: dict[str, Attributes] = field(default_factory=dict)
    links: list[Link] = field(default_factory=list)

    @property
    def is_dot(self) -> bool:
        """Whether it is Graphviz's language, and not dagitty's dialect."""
        return self.kind in ("digraph", "graph")


@dataclass
class _Scope:
    """A graph or subgraph. One with a name keeps its nodes and defaults when it is opened again."""

    parent: "_Scope | None" = None
    depth: int = 1
    nodes: dict[str, None] = field(default_factory=dict)
    subgraphs: dict[str, "_Scope"] = field(default_factory=dict)
    own_defaults: dict[str, Attributes] = field(default_factory=lambda: {"node": {}, "edge": {}})

    def defaults(self, of: str) -> Attributes:
        return (self.parent.defaults(of) if self.parent else {}) | self.own_defaults[of]


def parse_drawing(text: str) -> Drawing:
    """The graph that starts at the first header, which may be wrapped in R's call of dagitty."""
    uncommented = re.sub(r"/\*.*?\*/", lambda comment: " " * len(comment[0]), text, flags=re.DOTALL)
    header = HEADER.search(uncommented)
    if not header:
        raise InputError('expected a graph inside "dag { }", "digraph { }" or "graph { }".', 1)
    scanner = Scanner(text, f"{_EDGE}|{_NAME}|{_HTML}", _COMMENT, header.end())
    drawing = Drawing(header["kind"].lower())
    _Parser(scanner, drawing, strict=bool(header["strict"])).block(_Scope())
    while scanner.peek() in ("'", '"', ")", ";"):
        scanner.take()
    if scanner.peek():
        scanner.fail("the end of the file after the graph")
    return drawing


class _Parser:
    def __init__(self, scanner: Scanner, drawing: Drawing, strict: bool) -> None:
        self._scanner = scanner
        self._drawing = drawing
        self._strict = strict
        self._first_links: dict[tuple[str, str, str], Link] = {}

    def block(self, scope: _Scope) -> None:
        """Read up to the closing brace."""
        limits.require_at_most(scope.depth, limits.NESTING, "levels of nesting")
        scanner = self._scanner
        is_dot = self._drawing.is_dot
        while not scanner.accept("}"):
            with located(line=scanner.line):
                if scanner.match(_GRAPH_ATTRIBUTES) or (is_dot and scanner.accept("graph")):
                    self._drawing.attributes.update(self._attributes())
                elif is_dot and scanner.peek().lower() in scope.own_defaults:
                    keyword = scanner.take().lower()
                    scope.own_defaults[keyword].update(self._attributes())
                elif not (scanner.accept(";") or scanner.accept(",")):
                    self._statement(scope)

    def _statement(self, scope: _Scope) -> None:
        scanner = self._scanner
        groups = [self._group(scope)]
        marks = []
        while _IS_EDGE.fullmatch(scanner.peek()):
            marks.append((scanner.line, scanner.take()))
            groups.append(self._group(scope))
        attributes = self._attributes()
        if not marks:
            for name in groups[0]:
                self._drawing.nodes[name].update(attributes)
        defaults = scope.defaults("edge")
        for left_group, (line, mark), right_group in zip(groups, marks, groups[1:], strict=False):
            count = len(self._drawing.links) + len(left_group) * len(right_group)
            limits.require_at_most(count, limits.GRAPH_EDGES, "edges")
            for left, right in product(left_group, right_group):
                self._add(Link(left, mark, right, dict(attributes), defaults, line))

    def _add(self, link: Link) -> None:
        """In a strict graph, an edge that comes again only changes the first one's attributes."""
        first = link
        if self._strict:
            first = self._first_links.setdefault((link.left, link.mark, link.right), link)
        if first is link:
            self._drawing.links.append(link)
        else:
            first.explicit.update(link.explicit)

    def _group(self, scope: _Scope) -> list[str]:
        scanner = self._scanner
        inner = _Scope(scope, scope.depth + 1)
        if self._drawing.is_dot and scanner.accept("subgraph") and scanner.peek() != "{":
            inner = scope.subgraphs.setdefault(self._name(), inner)
        if scanner.accept("{"):
            self.block(inner)
            names = list(inner.nodes)
        else:
            names = self._nodes(scope)
        scope.nodes.update(dict.fromkeys(names))
        return names

    def _nodes(self, scope: _Scope) -> list[str]:
        scanner = self._scanner
        nodes = self._drawing.nodes
        names: list[str] = []
        while not names or scanner.accept(","):
            name = self._name()
            if scanner.accept("="):
                self._drawing.attributes[name.lower()] = self._name()
                break
            # What follows a colon says where on the node an edge ends.
            while self._drawing.is_dot and scanner.accept(":"):
                self._name()
            names.append(clean(name))
            if names[-1] not in nodes:
                nodes[names[-1]] = scope.defaults("node")
                limits.require_at_most(len(nodes), limits.VARIABLES, "variables")
        return names

    def _attributes(self) -> Attributes:
        scanner = self._scanner
        attributes = {}
        while scanner.accept("["):
            while not scanner.accept("]"):
                if not (scanner.accept(",") or scanner.accept(";")):
                    key = self._name().lower()
                    attributes[key] = self._name() if scanner.accept("=") else "true"
        return attributes

    def _name(self) -> str:
        if not _IS_NAME.fullmatch(self._scanner.peek()):
            self._scanner.fail(
                'a name, in straight double quotes if it has signs, or a closing "}"'
            )
        token = self._scanner.take()
        if not token.startswith('"'):
            return token
        return re.sub(r'\\(["\\])|\\\n', lambda escape: escape[1] or "", token[1:-1])
