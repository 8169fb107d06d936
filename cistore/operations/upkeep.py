"""`check` and `compact`."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from cistore.context.analysis import analyse_network
from cistore.errors import CistoreError, InputError
from cistore.logic.graphs.statements import own_statements
from cistore.logic.premises import Premises
from cistore.logic.pruning import doubtful_marks
from cistore.model.arrays import Ints
from cistore.model.results import Checked, Compacted, Problem
from cistore.model.structure import Kind, Structure
from cistore.model.verdict import Answer
from cistore.progress import tracked
from cistore.storage import cpts, maintenance, schema, statements, structures
from cistore.storage.database import Connection, Database
from cistore.storage.datasets import read_dataset
from cistore.usage import command

_MOST_MARKS_REPORTED = 10


def check(database: Database, timeout: float | None) -> Checked:
    """Damage in the tables first, and then in each structure whose tables are sound."""
    marked = []
    with database.reading() as connection:
        problems = maintenance.find_table_problems(connection)
        damaged = {problem.structure for problem in problems}
        names = [] if None in damaged else structures.structure_names(connection)
        for name in tracked("Checking", [name for name in names if name not in damaged]):
            try:
                with database.reading() as own:
                    structure = structures.read_structure(own, name)
                    stored = statements.read_statements(own, structure)
                    problems += [Problem(name, text) for text in _mismatches(own, structure)]
            except CistoreError as error:
                cause = str(error).removesuffix(f" Run {command('check')}.")
                problems.append(Problem(name, f"It cannot be read: {cause}"))
                continue
            if stored.redundant.any():
                marked.append((structure, stored))
    undecided: list[Problem] = []
    # Marks can take long to confirm, so the lock is let go first.
    for structure, stored in marked:
        premises = Premises(stored.table, structure.active_graph, structure.latent)
        doubtful = doubtful_marks(premises, stored.redundant, timeout)
        for statement, answer in islice(doubtful, _MOST_MARKS_REPORTED):
            text = f"{statement} is marked redundant, but is {answer}. Run prune again."
            listed = undecided if answer == Answer.UNKNOWN else problems
            listed.append(Problem(structure.name, text))
    return Checked(problems, undecided)


def _mismatches(connection: Connection, structure: Structure) -> Iterator[str]:
    """Where rows that were derived from others no longer agree with them."""
    name = structure.name
    if structure.graph and structure.graph.directed:
        structure.graph.topological_order()
    own: Ints = np.zeros(0, np.int64)
    if (graph := structure.graph) and structure.graph_in_force:
        stored = statements.find_own(connection, name, own_statements(graph, structure.variables))
        own = np.array([-1]) if stored is None else stored
    if sorted(own) != sorted(statements.read_flagged_as_own(connection, name)):
        yield "Its graph and the graph's own statements do not agree."
    if structure.has_cpts:
        network = cpts.read_network(connection, structure)
        if not cpts.holds_analyses(connection, name, network, analyse_network(network)):
            yield "Its CSIs or smallest trees are not those of its CPTs."
    if structure.kind == Kind.DATA:
        read_dataset(connection, structure)
        if not maintenance.has_all_data_rows(connection, name):
            yield "Its table of data has gained or lost rows."


def compact(database: Database) -> Compacted:
    """Copy the store, less what it keeps for `undo`, to a new file that then takes its place."""
    if (file := database.file) is None:
        raise InputError("a store in memory has no file to compact.")
    replacement = file.new_replacement()
    with database.reported():
        try:
            with database.exclusive() as connection:
                before = file.path.stat()
                schema.upgrade(connection, schema.stored_format(connection, database.place)[0])
                maintenance.copy_without_past(connection, file, replacement, before.st_mode)
            file.replace_with(replacement)
        finally:
            replacement.unlink(missing_ok=True)
            Path(f"{replacement}.wal").unlink(missing_ok=True)
        return Compacted(before.st_size, file.path.stat().st_size)
