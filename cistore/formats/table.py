"""The formats: how each is recognised, read and written."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from cistore.data.reading.delimited import read_rows
from cistore.data.reading.parquet import PARQUET, read_parquet
from cistore.data.reading.r_files import read_r
from cistore.data.reading.stata_spss import read_spss, read_stata
from cistore.data.reading.text_tables import read_text_table
from cistore.data.reading.workbooks import read_workbook, sheet_rows
from cistore.declaring import changed
from cistore.errors import InputError
from cistore.files import Source, format_suffix, stem
from cistore.formats.data_csv import write_data_csv
from cistore.formats.foreign import refuse_foreign
from cistore.formats.graphs import dot, dot_syntax, model_string, tetrad
from cistore.formats.graphs.graph_csv import looks_like_a_graph, read_graph_csv
from cistore.formats.networks import bif, hugin, uai, xdsl, xmlbif
from cistore.formats.networks.cpt_csv import read_cpt_csv, read_cpt_workbook, write_cpt_csv
from cistore.formats.networks.cpt_tables import is_headed_as_cpts, looks_like_cpts
from cistore.formats.networks.xml_tree import read_xml
from cistore.formats.statements import table_files
from cistore.formats.statements.lists import read_statements, write_statements
from cistore.formats.statements.syntax import DEPENDENT, INDEPENDENT
from cistore.model.graph import Graph
from cistore.model.spelling import label
from cistore.model.structure import Kind
from cistore.options import DataOptions, data_options

Reader = Callable[[Source, DataOptions], Any]
Recogniser = Callable[[Source, DataOptions], bool]


@dataclass(frozen=True)
class Format:
    """A file with one of the `suffixes` is of this `kind`. `recognise` tells formats apart where
    the suffix does not. `write` makes a file with a suffix in `written`. `layout` names the
    options that say how to read it.

    By its kind, a format reads to and writes from a Network, Graph or Dataset. One for data reads
    to a RawTable. Statements are read to a StatementList, and written
    from their variables and claims.
    """

    name: str
    kind: Kind
    suffixes: tuple[str, ...]
    read: Reader
    recognise: Recogniser | None = None
    write: Callable[[Any], Iterable[str]] | None = None
    written: tuple[str, ...] = ()
    layout: tuple[str, ...] = ("encoding",)


def _of_text(read: Callable[[str], Any]) -> Reader:
    return lambda source, _: read(source.text())


def _starting(pattern: str | re.Pattern[str]) -> Recogniser:
    return lambda source, _: bool(re.match(pattern, source.head()))


def _having(pattern: str | re.Pattern[str]) -> Recogniser:
    return lambda source, _: bool(re.search(pattern, source.head()))


def _is_most_lines(count: int, text: str) -> bool:
    return count > text.count("\n") / 2


def _has_statements(source: Source, _: DataOptions) -> bool:
    head = source.head()
    if format_suffix(source.path) in _TABLE_SUFFIXES:
        return _is_most_lines(head.count(" _||_ "), head)
    declaration = r"^(?:variables(?: only)?|states)\s*:"
    return bool(
        re.search(rf"(?m){INDEPENDENT}|{DEPENDENT}|(?:^|[\r:])[ \t]*I\(|{declaration}", head)
    )


def _has_drawing(source: Source, _: DataOptions) -> bool:
    """Bare edges count too, so that they get the reader's message and are not taken for data."""
    head = source.head()
    edges = re.findall(r"(?m)^[^,;\t\n]+(?:->|<-| -- )", head)
    return bool(dot_syntax.HEADER.search(head)) or _is_most_lines(len(edges), head)


def _has_arcs(source: Source, options: DataOptions) -> bool:
    if format_suffix(source.path) not in (*_TABLE_SUFFIXES, ".txt"):
        return False
    # Text that is no table at all gets the message of the format that it is taken for.
    with suppress(InputError):
        return looks_like_a_graph(read_rows(source, options["delimiter"], options["skip"]))
    return False


def _read_arcs(source: Source, options: DataOptions) -> Graph:
    return read_graph_csv(read_rows(source, options["delimiter"], options["skip"]))


def _has_cpts(source: Source, options: DataOptions) -> bool:
    return looks_like_cpts(read_rows(source, options["delimiter"], options["skip"]))


def _has_cpt_sheet(source: Source, options: DataOptions) -> bool:
    """A sheet is read whole, which is quick only for a small one."""
    is_small = source.path.stat().st_size <= _LARGEST_CPT_WORKBOOK
    is_plain = set(changed(options, DataOptions)) <= set(_CPT_WORKBOOK.layout)
    return is_small and is_plain and is_headed_as_cpts(sheet_rows(source, options)())


# In bytes. A larger one is read as CPTs only on request.
_LARGEST_CPT_WORKBOOK = 2**18
# These say nothing of the kind but that it comes in rows.
_TABLE_SUFFIXES = (".csv", ".tsv")
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_ROW_OPTIONS = ("encoding", "skip", "delimiter")
_XML_SUFFIXES = (".xml", ".bifxml", ".xmlbif")
_ARCS = Format("arcs", Kind.GRAPH, (), _read_arcs, _has_arcs, layout=_ROW_OPTIONS)

_STATEMENT_CSV = Format(
    "a table of statements", Kind.STATEMENTS, (), table_files.read_csv, layout=_ROW_OPTIONS
)
_STATEMENT_PARQUET = Format("Parquet", Kind.STATEMENTS, (), table_files.read_parquet, layout=())
_CPT_WORKBOOK = Format("a workbook", Kind.CPT, (), read_cpt_workbook, layout=("skip", "sheet"))

# Where several recognise a file, the first has it.
FORMATS = (
    Format(
        "causal-learn's tests",
        Kind.STATEMENTS,
        (),
        table_files.read_causal_learn,
        _starting(table_files.CAUSAL_LEARN),
    ),
    Format(
        "statements",
        Kind.STATEMENTS,
        (".ci",),
        lambda source, _: read_statements(source.lines(), label(stem(source.path))),
        _has_statements,
        lambda listed: write_statements(*listed),
        (".ci", ".txt"),
    ),
    Format(
        "GeNIe",
        Kind.NETWORK,
        (".xdsl",),
        lambda source, _: xdsl.read_xdsl(read_xml(source, "smile")),
        _starting(r"(?is)\s*(?:<[?!].*?)?<smile\b"),
        xdsl.write_xdsl,
        (".xdsl",),
    ),
    Format(
        "XMLBIF",
        Kind.NETWORK,
        _XML_SUFFIXES,
        lambda source, _: xmlbif.read_xmlbif(read_xml(source, "bif")),
        _starting(r"\s*<[?!a-zA-Z]"),
        xmlbif.write_xmlbif,
        _XML_SUFFIXES,
    ),
    Format(
        "BIF",
        Kind.NETWORK,
        (".bif",),
        _of_text(bif.read_bif),
        _having(r"(?m)^[ \t]*(?:network|variable)\s[^{};]*\{"),
        bif.write_bif,
        (".bif",),
    ),
    Format(
        "Hugin",
        Kind.NETWORK,
        (".net",),
        _of_text(hugin.read_hugin),
        _having(r"(?m)^[ \t]*(?:net\s*\{|node\s+\w+\s*\{)"),
        hugin.write_hugin,
        (".net",),
    ),
    Format(
        "UAI",
        Kind.NETWORK,
        (".uai",),
        _of_text(uai.read_uai),
        _starting(uai.HEADER),
        uai.write_uai,
        (".uai",),
    ),
    Format("Tetrad", Kind.GRAPH, (), _of_text(tetrad.read_tetrad), _having(tetrad.HEADER)),
    Format(
        "bnlearn",
        Kind.GRAPH,
        (),
        _of_text(model_string.read_model_string),
        _starting(model_string.HEADER),
    ),
    _ARCS,
    Format(
        "DOT and dagitty",
        Kind.GRAPH,
        (".dot", ".gv", ".dag", ".dagitty"),
        _of_text(dot.read_dot),
        _has_drawing,
        dot.write_dagitty,
        (".dagitty", ".dag"),
    ),
    Format("Parquet", Kind.DATA, PARQUET, read_parquet, layout=()),
    Format(
        "a workbook",
        Kind.DATA,
        _WORKBOOKS,
        read_workbook,
        layout=("skip", "header", "sheet"),
    ),
    Format("a Stata file", Kind.DATA, (".dta",), read_stata, layout=("encoding",)),
    Format("an SPSS file", Kind.DATA, (".sav", ".zsav"), read_spss, layout=("encoding",)),
    Format(
        "an R file", Kind.DATA, (".rds", ".rda", ".rdata"), read_r, layout=("encoding", "sheet")
    ),
    *(
        Format(
            "a text table",
            kind,
            (),
            read,
            recognise,
            partial(write, delimiter=delimiter),
            (suffix,),
            layout,
        )
        for kind, read, recognise, write, layout in (
            (Kind.CPT, read_cpt_csv, _has_cpts, write_cpt_csv, _ROW_OPTIONS),
            (Kind.DATA, read_text_table, None, write_data_csv, (*_ROW_OPTIONS, "header")),
        )
        for suffix, delimiter in ((".tsv", "\t"), (".csv", ","))
    ),
)


def format_of(source: Source, options: DataOptions, kind: Kind | None = None) -> Format:
    """The format to read the file in, judged by its suffix and then by how it starts.

    A `kind` narrows the choice. A file that nothing recognises is taken for the format of its
    suffix, or else for the last of the FORMATS that it could be.
    """
    suffix = format_suffix(source.path)
    if suffix != ".json" or not table_files.CAUSAL_LEARN.match(source.head()):
        refuse_foreign(source, suffix)
    if suffix in _TABLE_SUFFIXES and (
        kind == Kind.GRAPH or (kind is None and _is_plain(options) and _has_arcs(source, options))
    ):
        return _ARCS
    if suffix in PARQUET and kind == Kind.STATEMENTS:
        return _STATEMENT_PARQUET
    if suffix in _TABLE_SUFFIXES and _has_statement_rows(source, options, kind):
        return _STATEMENT_CSV
    if suffix in _WORKBOOKS and kind == Kind.STATEMENTS:
        raise InputError("statements are not read from a workbook. Save the sheet as CSV.")
    if suffix in _WORKBOOKS and (
        kind == Kind.CPT or (not kind and _has_cpt_sheet(source, options))
    ):
        return _CPT_WORKBOOK
    named = _named_by(suffix, kind)
    if named and named.recognise is None:
        return named
    if named:
        kinds = [named.kind]
    elif kind:
        kinds = [Kind(kind)]
    elif suffix in _TABLE_SUFFIXES:
        kinds = [Kind.STATEMENTS, Kind.CPT, Kind.DATA]
    else:
        kinds = list(Kind)
    candidates = [candidate for candidate in FORMATS if candidate.kind in kinds]
    # CSV and TSV share their recogniser, which need not read the file twice.
    tried = set()
    for candidate in candidates:
        if candidate.recognise and candidate.recognise not in tried:
            if candidate.recognise(source, options):
                return candidate
            tried.add(candidate.recognise)
    return named or candidates[-1]


def _has_statement_rows(source: Source, options: DataOptions, kind: Kind | None) -> bool:
    if kind is None:
        return table_files.is_exported_table(source, options)
    # A list of statements may be saved as .csv too, and has no header.
    lines = (line.partition("#")[0] for line in source.head().splitlines()[options["skip"] :])
    first = next(filter(str.strip, lines), "")
    return kind == Kind.STATEMENTS and not re.search(rf"{INDEPENDENT}|{DEPENDENT}|I\(|:", first)


def _named_by(suffix: str, kind: Kind | None) -> Format | None:
    for candidate in FORMATS:
        if suffix in candidate.suffixes and kind in (None, candidate.kind):
            return candidate
    return None


def _is_plain(options: DataOptions) -> bool:
    """An option for data says that it is data."""
    return set(changed(options, DataOptions)) <= set(_ROW_OPTIONS)


def read_file(source: Source, options: DataOptions | None = None) -> Any:
    """What the file holds, in the type that `Format` gives for its kind."""
    options = options or data_options()
    return format_of(source, options).read(source, options)


def writers_of(path: Path) -> dict[Kind, Callable[[Any], Iterable[str]]]:
    """The writer for each kind of content that a file of this name can hold."""
    suffix = ".dag" if path.name.lower().endswith(".dag.txt") else format_suffix(path)
    return {
        candidate.kind: candidate.write
        for candidate in FORMATS
        if candidate.write and suffix in candidate.written
    }
