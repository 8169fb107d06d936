"""`load`: what was read becomes a structure."""

from collections.abc import Sequence

from cistore.errors import InputError
from cistore.model.names import first_repeat
from cistore.model.results import Loaded
from cistore.model.spelling import first_labels, in_words, label
from cistore.model.structure import Contents
from cistore.operations import reloading
from cistore.operations.cache import Cache
from cistore.operations.reading import Incoming
from cistore.storage import structures
from cistore.storage.contents import write_contents
from cistore.storage.database import Connection
from cistore.usage import option


def write(cache: Cache, incoming: Incoming) -> Loaded:
    """A structure that came from the same source keeps its edits, unless it is to be replaced."""
    database, name, contents = cache.database, incoming.name, incoming.contents
    overwrite = incoming.options["replace"]
    updates = None if overwrite else reloading.reload(cache, incoming)
    discarded = []
    if updates is None:
        with database.changing(name, "load", create=True) as change:
            discarded = make_way(change.connection, name, overwrite)
            write_contents(change.connection, name, contents)
            reloading.record_load(change.connection, incoming)
            summary = structures.read_summary(change.connection, name)
            change.summary = in_place_of(f"loaded {contents.source}", discarded)
    else:
        with database.reading() as connection:
            summary = structures.read_summary(connection, name)
    if contents.remote:
        cache.frames[name] = incoming.origin
    cases = contents.dataset.cases if contents.dataset and not contents.remote else None
    notes = [*incoming.notes, *(updates or ()), *_notes(contents)]
    return Loaded(
        summary,
        updates is not None,
        [*contents.states],
        incoming.columns,
        cases,
        notes,
        discarded,
        updated=bool(updates),
    )


def make_way(connection: Connection, name: str, overwrite: bool) -> list[str]:
    """What writing under the name discards, which only `overwrite` allows."""
    holdings = structures.describe_holdings(connection, name)
    if holdings and not overwrite:
        raise InputError(
            f"{label(name)} already holds something else. Choose another name. Or pass "
            f"{option('replace', True)} to discard {in_words(holdings)}."
        )
    return holdings


def in_place_of(what: str, discarded: Sequence[str]) -> str:
    """The summary of a change that did `what`."""
    return f"{what}, in place of {in_words(discarded)}" if discarded else what


def _notes(contents: Contents) -> list[str]:
    notes = []
    if twin := first_repeat(name.casefold() for name in contents.states):
        alike = [name for name in contents.states if name.casefold() == twin]
        notes.append(f"These are different variables, as case counts: {first_labels(alike)}")
    network = contents.model.network if contents.model else None
    if network and network.without_table:
        notes.append(
            f"There is no table for {first_labels(network.without_table)}, so the file claims "
            "its CSIs and no other independence."
        )
    return notes
