"""`prune`: computed with no lock held, and written only if the structure is still the same."""

from itertools import compress

import numpy as np

from cistore.errors import InputError
from cistore.logic.premises import Premises
from cistore.logic.pruning import find_redundant, find_redundant_dependences
from cistore.model.results import Pruned
from cistore.model.spelling import counted
from cistore.model.table import StatementTable
from cistore.operations.cache import Cache
from cistore.operations.snapshot import Snapshot
from cistore.options import SECONDS, PruneOptions
from cistore.progress import Deadline
from cistore.storage import statements, structures
from cistore.storage.database import Database
from cistore.usage import command, option

_EXAMPLES = 10


def prune(cache: Cache, name: str, options: PruneOptions) -> Pruned:
    """Mark, delete or unmark the redundant statements, as the options say."""
    dry_run, undo, purge = options["dry_run"], options["undo"], options["purge"]
    if dry_run + undo + purge > 1:
        names = ", ".join(option(name, True) for name in ("dry_run", "undo", "purge"))
        raise InputError(f"give only one of {names}.")
    if not undo:
        return mark_redundant(cache[name], dry_run, purge, options["timeout"] or SECONDS)[0]
    if options["timeout"] is not None:
        raise InputError(f"{option('timeout')} does not go with {option('undo', True)}.")
    return _clear_marks(cache.database, name)


def mark_redundant(
    snapshot: Snapshot, dry_run: bool, purge: bool, timeout: float
) -> tuple[Pruned, StatementTable]:
    """What pruning did, and the independences that it kept."""
    structure, name, deadline = snapshot.structure, snapshot.structure.name, Deadline(timeout)
    dependences = snapshot.logic.beliefs(timeout).dependences
    stored = snapshot.logic.stored
    with snapshot.reading() as connection:
        denials = own = stored.numbers[:0]
        if dependences:
            denials = statements.read_statements(connection, structure, dependent=True).numbers
        if structure.graph_in_force:
            own = statements.read_flagged_as_own(connection, name)
    premises = Premises(stored.table, structure.active_graph, structure.latent)
    redundant, undecided = find_redundant(premises, deadline)
    implied, doubtful = find_redundant_dependences(snapshot.logic.premises, dependences, deadline)
    marked = redundant & ~np.isin(stored.numbers, own)
    numbers = np.concatenate([stored.numbers[marked], denials[implied]])
    deleted = 0
    if not dry_run:
        summary = (
            f"{'purged' if purge else 'marked'} {counted(len(numbers), 'redundant statement')}"
        )
        with snapshot.changing("prune", summary) as connection:
            statements.mark_redundant(connection, name, numbers, pruned=True)
            deleted = statements.purge_redundant(connection, structure) if purge else 0
    examples = [
        *stored.table.take(np.flatnonzero(marked)[:_EXAMPLES]),
        *compress(dependences, implied),
    ]
    notes = []
    if undecided + doubtful and deadline.remaining <= 0:
        longer = command("prune", name, timeout=10 * timeout)
        notes.append(f"Pruning stopped after {timeout:g} s. To decide more, run: {longer}")
    if structure.csis:
        notes.append("Stated CSIs are left out: none is marked, or makes another redundant.")
    total = len({*stored.numbers.tolist(), *own.tolist()}) + len(denials)
    pruned = Pruned(total, len(numbers), undecided + doubtful, examples[:_EXAMPLES], deleted, notes)
    return pruned, stored.table.where(~marked)


def _clear_marks(database: Database, name: str) -> Pruned:
    with database.changing(name, "prune") as change:
        connection, change.summary = change.connection, "cleared the marks"
        structures.read_structure(connection, name)
        statements.mark_redundant(connection, name, np.zeros(0, np.int64), pruned=True)
        return Pruned(structures.read_summary(connection, name).statements, 0, 0)
