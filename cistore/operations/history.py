"""`history`, `undo` and `copy`."""

from contextlib import closing
from pathlib import Path

from cistore.errors import InputError, StoreError
from cistore.model.history import Changes, Edited, Undone
from cistore.model.spelling import label, printable
from cistore.model.structure import Kind
from cistore.model.suggestions import unknown_name
from cistore.operations.renaming import require_free_name
from cistore.options import CopyOptions
from cistore.storage import copying, datasets, history, past, structures
from cistore.storage.database import Connection, Database
from cistore.storage.history import Entry
from cistore.storage.renaming import rename_structure
from cistore.usage import command

_ERASED = "What came before it was erased by compact, or is older than the log."


def changes(database: Database, name: str | None) -> Changes:
    """Those of the store, or of every structure that has had this name."""
    if not database.exists and name is None:
        return Changes()
    with database.reading() as connection:
        if name is not None:
            _require_logged(connection, name)
        return Changes(history.read_changes(connection, name))


def _require_logged(connection: Connection, name: str) -> None:
    if name not in (names := history.logged_names(connection)):
        raise unknown_name(name, "a structure in this store's log", names)


def undo(database: Database, name: str | None) -> Undone:
    """Take back the last change that still stands, in the store or to this structure."""
    with database.writing() as connection:
        entry = _to_undo(connection, name)
        undone, now = (
            entry.change,
            history.of_lineage(connection, entry.lineage)[0].change.structure,
        )
        if not entry.has_past:
            raise InputError(
                f"change {undone.change} ({undone.summary}) cannot be undone. {_ERASED}"
            )
        is_there = now in structures.structure_names(connection)
        if is_there and history.lineage_of(connection, now) != entry.lineage:
            raise InputError(
                f"change {undone.change} dropped {label(now)}, and another structure has that name "
                "now. Rename that one first."
            )
        with history.recording(connection, now, "undo") as change:
            change.summary = f"undid change {undone.change}: {undone.summary}"
            change.undoes, change.lineage = undone.change, entry.lineage
            if entry.former_name is None:
                history.go_back(connection, now, undone.change)
            else:
                require_free_name(connection, entry.former_name)
                rename_structure(
                    connection, structures.read_structure(connection, now), entry.former_name
                )
                change.new_name = entry.former_name
    return Undone(undone)


def _to_undo(connection: Connection, name: str | None) -> Entry:
    standing = history.standing_changes(connection)
    if name in structures.structure_names(connection):
        lineage = history.lineage_of(connection, name or "")
        standing = [entry for entry in standing if entry.lineage == lineage]
    elif name is not None:
        _require_logged(connection, name)
        standing = [own for own in standing if name in (own.change.structure, own.former_name)]
    if not standing:
        what = "" if name is None else f" of {label(name)}"
        raise InputError(f"there is no change{what} to undo. See: {command('history')}")
    return standing[0]


def copy(database: Database, name: str, new: str, options: CopyOptions) -> Edited:
    """The structure as it is or as it was, from this store or from another."""
    at, file = options["at"], options["from_store"]
    what = f"copied {label(name)}" + ("" if at is None else f" as it was after change {at}")
    if file is None or database.is_own_file(Path(file)):
        with database.changing(new, "copy") as change:
            change.summary = what
            require_free_name(change.connection, new)
            _copy_version(change.connection, change.connection, name, new, at)
        return Edited(new, what)
    if not Path(file).exists():
        raise StoreError(f"there is no store at {file}.")
    what += f" from {printable(Path(file).name)}"
    with (
        closing(Database(Path(file), is_ours=False)) as other,
        other.reading() as source,
        database.changing(new, "copy", create=True) as change,
    ):
        change.summary = what
        require_free_name(change.connection, new)
        _copy_version(source, change.connection, name, new, at)
        copying.stamp_statements(change.connection, new)
    return Edited(new, what)


def _copy_version(
    source: Connection, target: Connection, name: str, new: str, at: int | None
) -> None:
    later: list[Entry] = []
    now: str | None = name
    if at is None:
        structures.require_structure(source, name)
    else:
        now, later = _changes_since(source, name, at)
    if now is not None:
        copying.copy_rows(source, target, now, new)
    for entry in later:
        past.take_back(source, target, entry.change.change, new)
    if (structure := structures.find_structure(target, new)) is None:
        raise InputError(
            f"{label(name)} did not exist after change {at}. See: {command('history', name)}"
        )
    if structure.kind == Kind.DATA:
        replaced = [e.change.change for e in later if past.has_other_data(source, e.change.change)]
        owner = datasets.retired_by(replaced[-1]) if replaced else now or name
        datasets.copy_data(source, target, owner, structure)
    structures.update_structure(target, new)


def _changes_since(connection: Connection, name: str, at: int) -> tuple[str | None, list[Entry]]:
    """The structure's present name if it is still there, and its changes after that one."""
    _require_logged(connection, name)
    if not 1 <= at <= (last := history.last_change(connection)):
        raise InputError(f"there is no change {at}. The log has changes 1 to {last}.")
    # The name means the structure that had it then, or else the one that had it last.
    lineage = history.lineage_of(connection, name, at) or 0
    entries = history.of_lineage(connection, lineage)
    if next((e.change.structure for e in entries if e.change.change <= at), None) != name:
        lineage = history.lineage_of(connection, name) or 0
        entries = history.of_lineage(connection, lineage)
    later = [entry for entry in entries if entry.change.change > at]
    if erased := [entry.change.change for entry in later if not entry.has_past]:
        raise InputError(
            f"the earliest version that is kept is that of change {erased[0]}. {_ERASED}"
        )
    now = entries[0].change.structure
    is_there = now in structures.structure_names(connection)
    return (now if is_there and history.lineage_of(connection, now) == lineage else None), later
