"""`prune`: computed with no lock held, and written only if the structure is still the same."""

from itertools import compress

import numpy as np

from cistore.logic.premises import Premises
from cistore.logic.pruning import find_redundant, find_redundant_dependences
from cistore.model.results import Pruned
from cistore.model.table import StatementTable
from cistore.operations.cache import Ready
from cistore.progress import Deadline
from cistore.storage import statements, structures
from cistore.storage.database import Database
from cistore.usage import command

SECONDS = 60.0
_EXAMPLES = 10


def prune(
    ready: Ready, dry_run: bool, purge: bool, timeout: float
) -> tuple[Pruned, StatementTable]:
    """What pruning did, and the independences that it kept."""
    structure, name, deadline = ready.structure, ready.structure.name, Deadline(timeout)
    dependences = ready.beliefs(timeout).dependences
    stored = ready.stored
    with ready.reading() as connection:
        denials = own = stored.numbers[:0]
        if dependences:
            denials = statements.read_statements(connection, structure, dependent=True).numbers
        if structure.graph_in_force:
            own = statements.read_flagged_as_own(connection, name)
    premises = Premises(stored.table, structure.active_graph, structure.latent)
    redundant, undecided = find_redundant(premises, deadline)
    implied, doubtful = find_redundant_dependences(ready.premises, dependences, deadline)
    marked = redundant & ~np.isin(stored.numbers, own)
    numbers = np.concatenate([stored.numbers[marked], denials[implied]])
    deleted = 0
    if not dry_run:
        with ready.writing() as connection:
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
    total = len({*stored.numbers.tolist(), *own.tolist()}) + len(denials)
    pruned = Pruned(total, len(numbers), undecided + doubtful, examples[:_EXAMPLES], deleted, notes)
    return pruned, stored.table.where(~marked)


def undo(database: Database, name: str) -> Pruned:
    with database.writing() as connection:
        structures.read_structure(connection, name)
        statements.mark_redundant(connection, name, np.zeros(0, np.int64), pruned=True)
        return Pruned(structures.read_summary(connection, name).statements, 0, 0)
