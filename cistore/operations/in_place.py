"""Loading data that stays where it is."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from cistore.data.counting.engines import open_engine
from cistore.data.counting.first_look import survey
from cistore.data.counting.in_place import InPlace
from cistore.data.counting.memory import Counts
from cistore.declaring import changed
from cistore.errors import InputError
from cistore.files import stem
from cistore.model.remote import Address
from cistore.model.results import ColumnReport
from cistore.model.structure import Contents, Kind
from cistore.operations.reading_data import fingerprint
from cistore.options import DataOptions
from cistore.storage.database import Database
from cistore.storage.remotes import read_counts
from cistore.storage.structures import find_structure
from cistore.usage import option

_FOR_COPIES = ("header", "skip", "sheet", "decimal", "dates", "where")


def default_name(address: Address) -> str | None:
    """The table's, the file's, or for a pattern its folder's."""
    if address.table:
        return address.table.rpartition(".")[2].strip('"`')
    parts = reversed(Path(address.place).parts)
    plain = (part for part in parts if not set(part) & set("*?["))
    return next((stem(Path(part)) for part in plain), None)


def read(
    address: Address, frame: object, options: DataOptions
) -> tuple[Contents, Sequence[ColumnReport], Sequence[str]]:
    for name in _FOR_COPIES:
        if name in changed(options, DataOptions):
            raise InputError(
                f"{option(name)} does not go with data that stays where it is. Do that in a view, "
                "or load a copy."
            )
    (sample, columns, notes), remote = survey(open_engine(address, frame), address, options)
    digest = hashlib.sha256(ascii([fingerprint(sample), remote.rows, remote.codings]).encode())
    contents = Contents(
        Kind.DATA,
        sample.states,
        str(address),
        f"in place {digest.hexdigest()}",
        dataset=sample,
        remote=remote,
    )
    kept = "its address, " if address.place else ""
    note = (
        f"The rows stay where they are. The store keeps {kept}a sample of {len(sample):,} rows, "
        "and the counts that are made. Bins and the column of missing cells come from the sample."
    )
    return contents, columns, [*notes, note]


def require_same_rows(database: Database, name: str, contents: Contents, frame: object) -> None:
    """Before a reload keeps the counts: an equal sample does not make the other rows equal."""
    remote, sample = contents.remote, contents.dataset
    if remote is None or sample is None or not database.exists:
        return
    with database.reading() as connection:
        existing = find_structure(connection, name)
        is_reload = existing and existing.fingerprint == contents.fingerprint
        tables = read_counts(connection, name) if is_reload else {}
    source = InPlace(Counts(sample), remote, tables, lambda: open_engine(remote.address, frame))
    source.require_same_rows()
