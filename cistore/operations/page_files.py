"""Writing a report's page, and telling whether one may be written over."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cistore.errors import InputError, located
from cistore.files import Source, replacing, require_replaceable, write_text
from cistore.model.results import Written
from cistore.model.spelling import label
from cistore.storage.database import Database

_SEAL = "<!-- Written by cistore. Checksum: "


def is_page(file: Path) -> bool:
    """Whether its extension names HTML."""
    return file.suffix.lower() in (".html", ".htm")


def _require_writable(database: Database, file: Path, overwrite: bool) -> None:
    database.refuse_own_file(file)
    if not is_page(file):
        raise InputError(f"a report is a file that ends in .html, and {file} does not.")
    with located(file=file):
        require_replaceable(file, overwrite)


def make_way(database: Database, file: Path, name: str, overwrite: bool) -> list[str]:
    """`analyze` writes over its own page on this structure, as long as no one has edited it. Any
    other file needs `overwrite`, and is returned as what that discards."""
    _require_writable(database, file, overwrite=True)
    if not file.exists():
        return []
    with located(file=file):
        content = Source(file).content().decode(errors="replace").replace("\r\n", "\n")
        if content == sealed(name, content.rpartition(_SEAL)[0]):
            return []
        if not overwrite:
            raise InputError(
                f"it exists already, and is not the report on {label(name)} as cistore wrote it. "
                "Delete it, or name another file."
            )
    return [f"the file {file}"]


def sealed(name: str, text: str) -> str:
    """The page on the structure `name`, with a checksum by which an edit can be told."""
    digest = hashlib.sha256(f"{name}\n{text}".encode()).hexdigest()
    return f"{text}{_SEAL}{digest} -->\n"


def write(database: Database, file: Path, text: str, overwrite: bool) -> Written:
    """Write the page, whole or not at all."""
    _require_writable(database, file, overwrite)
    with replacing(file, overwrite) as scratch:
        write_text(scratch, [text], gzipped=False)
    return Written(file, "the report")


@contextmanager
def written_after(file: Path | None, name: str, text: str) -> Iterator[None]:
    """The page is on the disk before the work inside begins, and in its place once that is done."""
    if file is None:
        yield
        return
    with replacing(file, allowed=True) as scratch:
        write_text(scratch, [sealed(name, text)], gzipped=False)
        yield
