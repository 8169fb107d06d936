"""What goes on a page, and writing it. Gathering it changes nothing in the store."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from cistore.errors import InputError, located
from cistore.files import Source, replacing, require_replaceable, write_text
from cistore.formats.graphs import pictures
from cistore.logic.premises import Premises
from cistore.logic.reasoner import decide
from cistore.model.audit import Audit, Standing
from cistore.model.cpt import Csi
from cistore.model.graph import Graph
from cistore.model.results import Analysis, ColumnReport, Loaded, Profile, Written
from cistore.model.spelling import label
from cistore.model.statement import Statement
from cistore.model.structure import Kind
from cistore.model.table import StatementTable
from cistore.model.verdict import Answer, Verdict
from cistore.operations import analysis, contexts, viewing
from cistore.operations.cache import Cache, Ready
from cistore.storage import structures
from cistore.storage.database import Database

MOST_DRAWN = 150
_MOST_LABELLED = 25
_MOST_STATEMENTS = 2_000
_SECONDS_FOR_A_PROOF = 1
_SEAL = "<!-- Written by cistore. Checksum: "


def is_page(file: Path) -> bool:
    return file.suffix.lower() in (".html", ".htm")


def require_writable(database: Database, file: Path, overwrite: bool) -> None:
    database.refuse_own_file(file)
    if not is_page(file):
        raise InputError(f"a report is a file that ends in .html, and {file} does not.")
    with located(file=file):
        require_replaceable(file, overwrite)


def require_refreshable(database: Database, file: Path, name: str, overwrite: bool) -> None:
    """`analyze` writes over its own page on this structure, as long as no one has edited it."""
    require_writable(database, file, overwrite=True)
    if overwrite or not file.exists():
        return
    with located(file=file):
        content = Source(file).content().decode(errors="replace").replace("\r\n", "\n")
        if content != _sealed(name, content.rpartition(_SEAL)[0]):
            raise InputError(
                f"it exists already, and is not the report on {label(name)} as cistore wrote it. "
                "Delete it, or name another file."
            )


def _sealed(name: str, text: str) -> str:
    digest = hashlib.sha256(f"{name}\n{text}".encode()).hexdigest()
    return f"{text}{_SEAL}{digest} -->\n"


def write(database: Database, file: Path, text: str, overwrite: bool) -> Written:
    require_writable(database, file, overwrite)
    with replacing(file, overwrite) as scratch:
        write_text(scratch, [text], gzipped=False)
    return Written(file, "the report")


def write_of_structure(
    database: Database, file: Path, name: str, text: str, overwrite: bool
) -> Written:
    return write(database, file, _sealed(name, text), overwrite)


@contextmanager
def written_after(file: Path | None, name: str, text: str) -> Iterator[None]:
    """The page is on the disk before the work inside begins, and in its place once that is done."""
    if file is None:
        yield
        return
    with replacing(file, allowed=True) as scratch:
        write_text(scratch, [_sealed(name, text)], gzipped=False)
        yield


def profile(kept: Cache, name: str, found: Analysis | None = None) -> Profile:
    ready, database = kept[name], kept.database
    structure = ready.structure
    found = found or analysis.describe(kept, _as_loaded(ready))
    # A graph's own statements are long, and say what its picture does.
    overview = viewing.show(database, name, True, False, _MOST_STATEMENTS, of_graph=False)
    csi = None
    if structure.has_cpts:
        csi = contexts.csi(database, name, contexts.CsiOptions(every_tree=True))
    picture = None
    if structure.graph and len(structure.graph.nodes) <= MOST_DRAWN:
        csis = [one for one in csi.csis if one.possible] if csi else []
        picture = _picture(structure.graph, structure.variables, csis)
    examples = found.pruned.examples if found.pruned else ()
    return Profile(found, overview, picture, csi, list(_proofs(ready, examples)))


def audit_picture(audit: Audit) -> str | None:
    if len(audit.graph.nodes) > MOST_DRAWN:
        return None
    edges = (one.edge for one in audit.assumptions if one.verdict == Standing.REFUTED)
    refuted = [(a, "--", b) for a, b in sorted({tuple(sorted([a, b])) for a, _, b in edges})]
    drawing = pictures.draw_graph(audit.graph, for_image=True, refuted=refuted)
    return pictures.render(drawing, "svg").decode()


def _picture(graph: Graph, names: Sequence[str], csis: Sequence[Csi]) -> str:
    links = {name: f"#v{number}" for number, name in enumerate(names)}
    shown = csis if len(csis) <= _MOST_LABELLED else ()
    drawing = pictures.draw_graph(graph, shown, for_image=True, links_to=links)
    return pictures.render(drawing, "svg").decode()


def _as_loaded(ready: Ready) -> Loaded:
    structure = ready.structure
    with ready.reading() as connection:
        summary = structures.read_summary(connection, structure.name)
        columns, notes = structures.read_load_report(connection, structure.name)
    if structure.kind == Kind.DATA and not columns:
        scales = {name: measure.scale for name, measure in structure.measures.items()}
        columns = [ColumnReport(v, s, None, scale=scales[v]) for v, s in structure.states.items()]
    return Loaded(summary, True, structure.variables, columns, notes=notes)


def _proofs(ready: Ready, redundant: Sequence[Statement]) -> Iterator[Verdict]:
    table = ready.stored.table
    if not redundant or len(table) > _MOST_STATEMENTS:
        return
    others = Premises(
        StatementTable.of([one for one in table if one not in redundant], table.names)
    )
    for one in (one for one in redundant if not one.dependent):
        verdict = decide(others, one, explain=True, timeout=_SECONDS_FOR_A_PROOF)
        if verdict.answer == Answer.IMPLIED:
            yield verdict
