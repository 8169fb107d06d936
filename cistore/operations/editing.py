"""`add`, `remove` and `drop`."""

from collections.abc import Sequence

from cistore.errors import InputError
from cistore.formats.statements.lists import read_statements
from cistore.logic.graphs.statements import own_statements
from cistore.model.results import Added, Conflicts, Removed
from cistore.model.spelling import label, labels
from cistore.model.structure import Contents, Kind, Structure
from cistore.model.table import StatementList, StatementTable
from cistore.operations.cache import Cache
from cistore.operations.conflicts import of_own_statements
from cistore.operations.lookup import about_typed, questions_for, require_some
from cistore.operations.snapshot import Snapshot
from cistore.storage import statements, structures
from cistore.storage.contents import delete_structure
from cistore.storage.database import Connection, Database
from cistore.usage import command

# An edit must stay quick. `conflicts` searches for longer.
_SECONDS_FOR_CONFLICTS = 5.0


def add(cache: Cache, name: str, typed: Sequence[str], stable: bool) -> Added:
    """Store the statements, and say whether they bring the structure into conflict."""
    database = cache.database
    if not database.exists:
        # Bad input is refused before a file is made.
        _parse(name, None, typed, stable)
    with database.writing(create=True) as connection:
        structure = structures.find_structure(connection, name)
        listed = _parse(name, structure, typed, stable)
        if structure is None:
            structures.create_structure(connection, name, Contents(Kind.STATEMENTS, {}, "typed"))
        known = len(structure.states) if structure else 0
        new = listed.table.names[known:]
        structures.add_variables(connection, name, dict.fromkeys(new, ()), known, incidental=True)
        structures.declare_variables(connection, name, listed.declared, listed.closed)
        added, made_stable = statements.add_statements(connection, name, listed, "typed")
        notes = []
        if structure and structure.has_cpts and added + made_stable:
            notes.append(
                "Added statements count as premises. The CPTs are not checked against them."
            )
        if structure and not structure.graph_in_force and _review_graph(connection, structure):
            notes.append("All of the graph's statements are stored, so the graph answers again.")
    conflicts = None
    if listed.dependent.any() or (structure and structure.has_dependences):
        conflicts = conflict_in(cache[name])
    return Added(added, made_stable, len(listed.table) - added - made_stable, new, notes, conflicts)


def conflict_in(snapshot: Snapshot) -> Conflicts | None:
    """The conflicts among the structure's own statements, if a short search finds any."""
    if not snapshot.logic.is_in_conflict(_SECONDS_FOR_CONFLICTS):
        return None
    return of_own_statements(snapshot.database, snapshot.structure.name, _SECONDS_FOR_CONFLICTS)


def _parse(
    name: str, structure: Structure | None, typed: Sequence[str], stable: bool
) -> StatementList:
    with about_typed(typed):
        listed = read_statements(
            typed,
            label(name),
            stable=stable,
            names=structure.variables if structure else (),
            closed=bool(structure and not structure.is_open),
            declared=bool(structure and structure.declared),
        )
    known = len(structure.states) if structure else 0
    if structure and not structure.is_open and len(listed.table.names) > known:
        fixer = '"variables only:" line' if structure.closed else structure.kind
        raise InputError(f"the variables of {label(name)} are fixed by its {fixer}.")
    if len(listed.table.names) == known:
        require_some(listed.table)
    if structure and (structure.latent or structure.selected):
        _require_measured(structure, listed)
    return listed


def _require_measured(structure: Structure, listed: StatementList) -> None:
    """Only a statement of the graph itself may be about more than the measured, selected cases."""
    own = set(own_statements(structure.graph, listed.table.names)) if structure.graph else set()
    for statement, denied in zip(listed.table, listed.dependent, strict=True):
        is_own = statement in own and not denied
        if is_own and not (structure.selected and structure.graph_in_force):
            continue
        if hidden := structure.latent.intersection(statement.variables):
            raise InputError(
                f"{label(min(hidden))} is latent, and added statements are about observed "
                "variables. Change the graph instead."
            )
        if unnamed := structure.selected.difference(statement.given):
            raise InputError(
                f"{label(min(unnamed))} is selected, so it is always given. List it after the bar "
                f"of {statement}."
            )


def remove(database: Database, name: str, typed: Sequence[str]) -> Removed:
    """Delete the statements. Each must be stored."""
    with database.writing() as connection:
        structure = structures.read_structure(connection, name)
        wanted = questions_for(structure, typed)
        require_some(wanted)
        if csi := next((statement for statement in wanted if statement.has_states), None):
            raise InputError(f"{csi} has a context, and CSIs are stored as CPTs.")
        distinct = list(dict.fromkeys(statement.as_ordinary() for statement in wanted))
        table = StatementTable.of(distinct, structure.variables)
        listed = StatementList.of(table, [statement.dependent for statement in distinct])
        own = len(statements.read_flagged_as_own(connection, name))
        if absent := statements.remove_statements(connection, name, listed):
            raise InputError(
                f"{distinct[absent[0]]} is not stored in {label(name)}, even if it is implied. "
                f"{command('show', name, all=True)} lists what is."
            )
        notes = []
        named = {variable for statement in distinct for variable in statement.variables}
        if forgotten := structures.forget_unused_variables(connection, structure, named):
            notes.append(f"No statement names these variables now, so they go: {labels(forgotten)}")
        if len(statements.read_flagged_as_own(connection, name)) < own:
            statements.set_graph_in_force(connection, name, None)
            notes.append(
                "That was one of the graph's own statements. Until it is added again, answers "
                "come from the remaining statements, and not from the graph."
            )
    return Removed(len(distinct), notes)


def _review_graph(connection: Connection, structure: Structure) -> bool:
    """Put the graph in force, or out of it, by whether all its own statements are stored."""
    if structure.graph is None:
        return False
    own = own_statements(structure.graph, structure.variables)
    numbers = statements.find_own(connection, structure.name, own)
    statements.set_graph_in_force(connection, structure.name, numbers)
    return numbers is not None


def drop(database: Database, name: str) -> None:
    """Delete the structure."""
    with database.writing() as connection:
        # The structure is not read, so that a damaged one can be dropped.
        structures.require_structure(connection, name)
        delete_structure(connection, name)
