"""Which format a file is in, and the reader for it."""

import re
from functools import cache, partial

from cistore.errors import InputError
from cistore.formats import dot, dot_syntax, model_string, tetrad
from cistore.formats.bif import read_bif
from cistore.formats.cpt_csv import read_cpt_csv
from cistore.formats.cpt_tables import looks_like_cpts
from cistore.formats.delimited import read_rows
from cistore.formats.files import Source, format_suffix, stem
from cistore.formats.hugin import read_hugin
from cistore.formats.statement_syntax import INDEPENDENT
from cistore.formats.xdsl import read_xdsl
from cistore.formats.xml_tree import parse_xml
from cistore.formats.xmlbif import read_xmlbif
from cistore.model.cells import is_bare_formula, without_guard
from cistore.model.cpt import Network
from cistore.model.dataset import DataOptions
from cistore.model.graph import Graph
from cistore.model.names import clean
from cistore.model.structure import Kind

_BY_SUFFIX = {
    ".ci": Kind.STATEMENTS,
    **dict.fromkeys([".bif", ".net", ".xdsl", ".xml", ".bifxml", ".xmlbif"], Kind.NETWORK),
    **dict.fromkeys([".dot", ".gv", ".dag", ".dagitty"], Kind.GRAPH),
}
_SPREADSHEETS = (".xlsx", ".xls", ".ods", ".numbers")
_XML = re.compile(r"\s*<[?!a-zA-Z]")
_BIF = re.compile(r"^[ \t]*(?:network|variable)\s[^{};]*\{", re.MULTILINE)
_HUGIN = re.compile(r"^[ \t]*(?:net\s*\{|node\s+\w+\s*\{)", re.MULTILINE)
_EDGE_LINE = re.compile(r"^[^,;\t\n]+(?:->|<-| -- )", re.MULTILINE)
_STATEMENT = re.compile(rf"{INDEPENDENT}|(?:^|[\r:])[ \t]*I\(|^variables\s*:", re.MULTILINE)


def detect_kind(source: Source, options: DataOptions) -> Kind:
    suffix = format_suffix(source.path)
    if suffix in _SPREADSHEETS:
        raise InputError("workbooks are not read. Save the sheet as CSV.")
    if suffix in _BY_SUFFIX:
        return _BY_SUFFIX[suffix]
    if is_parquet(source):
        return Kind.DATA
    head = source.head()
    if suffix not in (".csv", ".tsv"):
        if _STATEMENT.search(head):
            return Kind.STATEMENTS
        if _XML.match(head) or _BIF.search(head) or _HUGIN.search(head):
            return Kind.NETWORK
        if (
            dot_syntax.HEADER.search(head)
            or tetrad.HEADER.search(head)
            or model_string.HEADER.match(head)
        ):
            return Kind.GRAPH
        if 2 * len(_EDGE_LINE.findall(head)) > head.count("\n"):
            return Kind.GRAPH
    elif 2 * head.count(" _||_ ") > head.count("\n"):
        return Kind.STATEMENTS
    rows = read_rows(source, options.delimiter, options.skip)
    return Kind.CPT if looks_like_cpts(rows) else Kind.DATA


def is_parquet(source: Source) -> bool:
    return source.path.suffix.lower() in (".parquet", ".pq")


def read_network(source: Source) -> Network:
    head, suffix = source.head(), format_suffix(source.path)
    if _XML.match(head) or suffix in (".xdsl", ".xml", ".bifxml", ".xmlbif"):
        # XML names its own encoding.
        root = parse_xml(source.text() if source.encoding else source.content())
        if root.tag not in ("bif", "smile"):
            raise InputError("this XML is neither XMLBIF nor GeNIe's .xdsl.", root.line)
        return read_xmlbif(root) if root.tag == "bif" else read_xdsl(root)
    if suffix == ".net" or (suffix != ".bif" and _HUGIN.search(head)):
        return read_hugin(source.text())
    return read_bif(source.text())


def read_cpts(source: Source, options: DataOptions) -> Network:
    read = partial(read_rows, source, options.delimiter, options.skip)
    rows = read()
    if not any(map(is_bare_formula, {cell.strip() for _, cells in read() for cell in cells})):
        unguarded = cache(lambda cell: without_guard(cell.strip()))
        rows = ((line, [*map(unguarded, cells)]) for line, cells in rows)
    try:
        return read_cpt_csv(rows, clean(stem(source.path)))
    except InputError as error:
        error.message += " (If this file is data, and not CPTs, pass --as data.)"
        raise


def read_graph(source: Source) -> Graph:
    text = source.text()
    if tetrad.HEADER.search(text):
        return tetrad.read_tetrad(text)
    if model_string.HEADER.match(text) or text.lstrip().startswith("["):
        return model_string.read_model_string(text)
    return dot.read_dot(text)
