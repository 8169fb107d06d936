"""Graphs in DOT, and in dagitty's text, which is a dialect of it."""

import re
from collections.abc import Iterator
from itertools import product

from cistore.errors import InputError, located
from cistore.formats.graph_builder import GraphBuilder, hidden_causes
from cistore.formats.scanner import Scanner
from cistore.model import limits
from cistore.model.graph import Graph

HEADER = re.compile(
    r'^[ \t]*(?:[\w.]+\s*(?:<-|=)\s*)?(?:dagitty\(\s*["\'])?(?:strict\s+)?'
    r'(dag|pdag|mag|pag|digraph|graph)\b\s*+(?:"[^"\n]*"|[\w.-]+)?\s*\{',
    re.IGNORECASE | re.MULTILINE,
)
_EDGE = r"<->|@->|<-@|@-@|--@|@--|-->|<--|->|<-|--"
_NAME = r'"(?:[^"\\]|\\.)*+"|(?:[\w.]|[^\x00-\x7f\s“”]|-(?![->@]))++'
_HTML = r"<(?!-)(?:[^<>]|<[^<>]*+>)*+>"
_COMMENT = r"//[^\n]*|/\*.*?\*/|#[^\n]*"
_IS_EDGE, _IS_NAME = re.compile(_EDGE), re.compile(f"{_NAME}|{_HTML}", re.DOTALL)
_DIRECTIONS = {"forward": "->", "back": "<-", "both": "<->", "none": "--"}
_LATENT = ("latent", "unobserved", "l", "u")
PARTIAL = "cistore_partial"
_FALSE = ("false", "no", "0")

Attributes = dict[str, str]


def read_dot(text: str) -> Graph:
    uncommented = re.sub(r"/\*.*?\*/", lambda found: " " * len(found[0]), text, flags=re.DOTALL)
    header = HEADER.search(uncommented)
    if not header:
        raise InputError('expected a graph inside "dag { }", "digraph { }" or "graph { }".', 1)
    scanner = Scanner(text, f"{_EDGE}|{_NAME}|{_HTML}", _COMMENT, header.end())
    parser = _Parser(scanner, keywords=header[1].lower() in ("digraph", "graph"))
    parser.block({}, {}, depth=1)
    while scanner.peek() in ("'", '"', ")", ";"):
        scanner.take()
    if scanner.peek():
        scanner.fail("the end of the file after the graph")
    return parser.builder.graph(directed_if_empty=header[1].lower() != "graph")


class _Parser:
    """DOT has `keywords` that set defaults. In dagitty's text they are names like any other."""

    def __init__(self, scanner: Scanner, keywords: bool) -> None:
        self._scanner, self._keywords = scanner, keywords
        self.builder = GraphBuilder()
        self._seen: set[str] = set()

    def block(self, node: Attributes, edge: Attributes, depth: int) -> list[str]:
        """Read up to the closing brace, and return the nodes inside."""
        limits.require_at_most(depth, limits.NESTING, "levels of nesting")
        scanner = self._scanner
        defaults = {"node": dict(node), "edge": dict(edge), "graph": {}}
        inside: dict[str, None] = {}
        while not scanner.accept("}"):
            with located(line=scanner.line):
                if self._keywords and scanner.peek().lower() in defaults:
                    keyword = scanner.take().lower()
                    defaults[keyword].update(self._attributes())
                elif not (scanner.accept(";") or scanner.accept(",")):
                    nodes = self._statement(defaults["node"], defaults["edge"], depth)
                    inside.update(dict.fromkeys(nodes))
        return list(inside)

    def _statement(self, node: Attributes, edge: Attributes, depth: int) -> list[str]:
        scanner = self._scanner
        groups, marks = [self._group(node, edge, depth)], []
        while _IS_EDGE.fullmatch(scanner.peek()):
            marks.append((scanner.line, scanner.take()))
            groups.append(self._group(node, edge, depth))
        attributes = self._attributes()
        if not marks:
            for name in groups[0]:
                self._describe(name, attributes)
        direction = _DIRECTIONS.get({**edge, **attributes}.get("dir", ""))
        for left, (line, mark), right in zip(groups, marks, groups[1:], strict=False):
            mark = {"-->": "->", "<--": "<-"}.get(mark, mark)
            for one, other in product(left, right):
                self.builder.add_edge(one, direction or mark, other, line)
        return [name for group in groups for name in group]

    def _group(self, node: Attributes, edge: Attributes, depth: int) -> list[str]:
        scanner = self._scanner
        if self._keywords and scanner.accept("subgraph") and scanner.peek() != "{":
            self._name()
        if scanner.accept("{"):
            return self.block(node, edge, depth + 1)
        names: list[str] = []
        while not names or scanner.accept(","):
            name = self._name()
            if scanner.accept("="):
                if name == PARTIAL:
                    raise InputError(
                        "this is a picture of part of a model, and as a graph it would claim "
                        "false independencies. Load the whole model."
                    )
                self._name()
                return []
            while self._keywords and scanner.accept(":"):
                self._name()
            names.append(self.builder.add_node(name))
            if names[-1] not in self._seen:
                self._seen.add(names[-1])
                self._describe(names[-1], node)
        return names

    def _describe(self, name: str, attributes: Attributes) -> None:
        hidden = any(attributes.get(key, "no") not in _FALSE for key in _LATENT)
        if hidden or attributes.get("observed") in _FALSE:
            self.builder.latent.add(name)

    def _attributes(self) -> Attributes:
        scanner = self._scanner
        attributes = {}
        while scanner.accept("["):
            while not scanner.accept("]"):
                if not (scanner.accept(",") or scanner.accept(";")):
                    key = self._name().lower()
                    attributes[key] = self._name().lower() if scanner.accept("=") else "true"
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


def dot_string(text: str) -> str:
    if "\r" in text:
        raise InputError("DOT and dagitty cannot hold a name with a carriage return in it.")
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def write_dagitty(graph: Graph) -> Iterator[str]:
    def written(name: str) -> str:
        return (
            name if name.isascii() and name.isidentifier() and graph.directed else dot_string(name)
        )

    causes = hidden_causes(graph)
    yield "dag {\n" if graph.directed else "graph {\n"
    for node in graph.nodes:
        if node not in causes:
            yield f"{written(node)}{' [latent]' if node in graph.latent else ''}\n"
    for left, right in graph.edges:
        if left not in causes:
            yield f"{written(left)} {'->' if graph.directed else '--'} {written(right)}\n"
    for left, right in causes.values():
        yield f"{written(left)} <-> {written(right)}\n"
    yield "}\n"
