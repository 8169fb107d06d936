"""`prune`: computed with no lock held, and written only if the structure is still the same."""

import numpy as np

from cistore.errors import LimitError
from cistore.logic.premises import Premises
from cistore.logic.pruning import find_redundant
from cistore.model.progress import Deadline, OutOfTime
from cistore.model.results import Pruned
from cistore.model.table import StatementTable
from cistore.storage import statements, structures
from cistore.storage.database import Database
from cistore.usage import option

_EXAMPLES = 10


def prune(
    database: Database, name: str, dry_run: bool, purge: bool, timeout: float | None
) -> Pruned:
    return prune_and_keep(database, name, dry_run, purge, timeout)[0]


def prune_and_keep(
    database: Database, name: str, dry_run: bool, purge: bool, timeout: float | None
) -> tuple[Pruned, StatementTable]:
    """What pruning did, and the statements that it kept."""
    with database.reading() as connection:
        structure = structures.read_structure(connection, name)
        total = structures.read_summary(connection, name).statements
        stored = statements.read_statements(connection, structure)
        own = statements.read_flagged_as_own(connection, name)
    try:
        premises = Premises(stored.table, structure.active_graph, structure.latent)
        redundant, undecided = find_redundant(premises, Deadline(timeout))
    except OutOfTime:
        message = f"pruning did not finish in {timeout:g} s. Raise {option('timeout')}."
        raise LimitError(message) from None
    marked = redundant & ~np.isin(stored.numbers, own)
    rows = np.flatnonzero(marked)
    deleted = 0
    if not dry_run:
        with database.writing() as connection:
            structures.require_unchanged(connection, structure)
            statements.mark_redundant(connection, name, stored.numbers[rows])
            structures.update_structure(connection, name, pruned=True)
            deleted = statements.purge_redundant(connection, structure) if purge else 0
    examples = list(stored.table.take(rows[:_EXAMPLES]))
    return Pruned(total, len(rows), undecided, examples, deleted), stored.table.where(~marked)


def undo(database: Database, name: str) -> Pruned:
    with database.writing() as connection:
        structures.read_structure(connection, name)
        statements.mark_redundant(connection, name, np.zeros(0, np.int64))
        structures.update_structure(connection, name, pruned=True)
        return Pruned(structures.read_summary(connection, name).statements, 0, 0)
