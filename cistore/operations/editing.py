"""`add`, `remove` and `drop`."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from cistore.errors import InputError
from cistore.formats.statements.knowledge import is_edge, parse_links
from cistore.formats.statements.lists import read_statements
from cistore.formats.statements.states import declaration
from cistore.formats.statements.syntax import parse_states
from cistore.logic.graphs.statements import own_statements
from cistore.model.graph import Link, link_text
from cistore.model.names import clean_note, in_order
from cistore.model.results import Added, Conflicts, Removed
from cistore.model.spelling import first_labels, in_words, label, labels
from cistore.model.statement import Statement
from cistore.model.structure import Contents, Kind, Structure
from cistore.model.table import StatementList, StatementTable
from cistore.operations import csi_editing
from cistore.operations.cache import Cache
from cistore.operations.conflicts import of_own_statements
from cistore.operations.lookup import (
    about_typed,
    known_variable,
    not_stored,
    questions_for,
    require_some,
)
from cistore.operations.snapshot import Snapshot
from cistore.options import AddOptions, RemoveOptions
from cistore.storage import schema, statements, structures
from cistore.storage.contents import delete_structure
from cistore.storage.database import Connection, Database
from cistore.storage.history import OpenChange
from cistore.usage import option

# An edit must stay quick. `conflicts` searches for longer.
_SECONDS_FOR_CONFLICTS = 5.0
_MOST_IN_A_SUMMARY = 3
_TABLES_OF_STATEMENTS = (
    "stored_structures",
    "stored_variables",
    "stored_statements",
    "stored_stated_csis",
)


def add(cache: Cache, name: str, typed: Sequence[str], options: AddOptions) -> Added:
    """Store the edges and the statements, and say whether they bring a conflict."""
    links, typed = _links_and_others(typed)
    if options["sql"] is not None:
        typed += _lines_of_query(cache, options["sql"])
    note = None if options["note"] is None else clean_note(options["note"])
    if options["stable"] and links and not typed:
        raise InputError(f"{option('stable', True)} applies to statements, and not to edges.")
    if not cache.database.exists and not links:
        # Bad input is refused before a file is made.
        _parse(name, None, typed, options["stable"])
    with cache.database.changing(name, "add", create=True) as change:
        connection, result, shown = change.connection, Added(0, 0, 0, ()), [*map(link_text, links)]
        structure = structures.find_structure(connection, name)
        may_conflict = bool(structure and structure.has_dependences)
        if links:
            structure, result = _add_edges(connection, name, structure, links)
        if typed or not links:
            listed = _parse(name, structure, typed, options["stable"])
            if note is not None:
                noted = dict.fromkeys(range(len(listed.table)), note)
                csis = [csi._replace(note=csi.note or note) for csi in listed.csis]
                listed = replace(listed, notes=noted | dict(listed.notes), csis=csis)
            stored = store_statements(change, name, structure, listed, "typed")
            new = (*result.new_variables, *stored.new_variables)
            notes = [*result.notes, *stored.notes]
            result = replace(stored, edges=result.edges, new_variables=new, notes=notes)
            shown += _first_texts(listed) or [f"the variables {labels(in_order(listed.declared))}"]
            may_conflict |= bool(listed.dependent.any())
        is_new = result.added or result.edges or result.new_variables or result.declared
        verb = "added" if is_new else "changed"
        count = (
            len(links) + result.added + result.made_stable + result.changed + result.already_there
        ) + len(result.declared)
        change.summary = _summary(verb, shown, count) + (f" ({note})" if note else "")
    return with_conflicts(cache, name, result, may_conflict)


def _lines_of_query(cache: Cache, query: str) -> list[str]:
    from cistore.formats.statements.table_files import naming_rows
    from cistore.formats.statements.tables import as_lines
    from cistore.operations.querying import sql

    if not (rows := sql(cache, query, {})):
        raise InputError("the query gave no row.")
    if "structure" in rows.columns:
        selecting = sql(cache, "SELECT DISTINCT structure FROM variables WHERE selected", {})
        named = {str(row["structure"]) for row in rows}
        if found := [row["structure"] for row in selecting if row["structure"] in named]:
            raise InputError(
                f"the cases of {label(found[0])} are selected, which its statements do not say by "
                "themselves. Leave its rows out."
            )
    with naming_rows():
        return list(as_lines(rows.columns, enumerate(([*row.values()] for row in rows), 1)))


def _links_and_others(typed: Sequence[str]) -> tuple[list[Link], list[str]]:
    links = [link for text in typed if is_edge(text) for link in parse_links(text)]
    return links, [text for text in typed if not is_edge(text)]


def _first_texts(listed: StatementList) -> list[str]:
    pairs = islice(zip(listed.table, listed.dependent, strict=True), _MOST_IN_A_SUMMARY)
    return [
        *(str(statement.negated() if denied else statement) for statement, denied in pairs),
        *(str(csi.statement) for csi in listed.csis[:_MOST_IN_A_SUMMARY]),
        *(declaration(*own) for own in listed.states.items()),
    ]


def _summary(verb: str, texts: Sequence[str], count: int) -> str:
    shown = texts[:_MOST_IN_A_SUMMARY]
    more = f"; and {count - len(shown):,} more" if count > len(shown) else ""
    return f"{verb} {'; '.join(shown)}{more}"


def _add_edges(
    connection: Connection, name: str, structure: Structure | None, links: Sequence[Link]
) -> tuple[Structure, Added]:
    from cistore.operations.graph_editing import add_edges

    if structure is None:
        structures.create_structure(connection, name, Contents(Kind.GRAPH, {}, "typed"))
        structure = structures.read_structure(connection, name)
    count, notes = add_edges(connection, structure, links)
    after = structures.read_structure(connection, name)
    new = [v for v in after.variables if v not in structure.states and v not in after.latent]
    return after, Added(0, 0, len(set(links)) - count, tuple(new), notes, edges=count)


def store_statements(
    change: OpenChange, name: str, structure: Structure | None, listed: StatementList, origin: str
) -> Added:
    """With any new variables, in a structure that is created if it is None."""
    connection = change.connection
    if structure is None:
        structures.create_structure(connection, name, Contents(Kind.STATEMENTS, {}, "typed"))
    elif structure.graph is None:
        change.tables, change.only_if_stamped = _TABLES_OF_STATEMENTS, True
    known = len(structure.states) if structure else 0
    new = listed.table.names[known:]
    structures.add_variables(connection, name, dict.fromkeys(new, ()), known, incidental=True)
    structures.declare_variables(connection, name, listed.declared, listed.closed)
    declared = csi_editing.new_states(structure, listed.states)
    structures.write_states(connection, name, declared)
    added, made_stable, changed = statements.add_statements(connection, name, listed, origin)
    notes = csi_editing.notes_on_csis(structure, [csi.statement for csi in listed.csis])
    for variable in declared:
        if structure and (old := structure.states.get(variable)):
            notes.append(f"The states of {label(variable)} were: {first_labels(old)}")
    if structure and structure.has_cpts and added + made_stable:
        notes.append("Added statements count as premises. The CPTs are not checked against them.")
    if structure and not structure.graph_in_force and _review_graph(connection, structure):
        notes.append("All of the graph's statements are stored, so the graph answers again.")
    already_there = len(listed.table) + len(listed.csis) - added - made_stable - changed
    return Added(
        added, made_stable, already_there, new, notes, changed=changed, declared=[*declared]
    )


def with_conflicts(cache: Cache, name: str, result: Added, may_conflict: bool) -> Added:
    """The result of an addition, with any conflicts that the structure now has."""
    return replace(result, conflicts=conflict_in(cache[name])) if may_conflict else result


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
            states=structure.states if structure else None,
        )
    require_fit(name, structure, listed)
    has_new_names = len(listed.table.names) > (len(structure.states) if structure else 0)
    if not (has_new_names or listed.csis or listed.states):
        require_some(listed.table)
    return listed


def require_fit(name: str, structure: Structure | None, listed: StatementList) -> None:
    """The statements must be about variables that the structure has, or can gain."""
    if structure is None:
        return
    if not structure.is_open and (new := listed.table.names[len(structure.states) :]):
        fixer = 'list, as after "variables only:"' if structure.closed else structure.kind
        raise InputError(
            f"the variables of {label(name)} are fixed by its {fixer}, and lack {label(new[0])}. "
            "To combine it with more, merge them all under a new name."
        )
    if structure.latent or structure.selected:
        _require_measured(structure, listed)


def _require_measured(structure: Structure, listed: StatementList) -> None:
    """Only a statement of the graph itself may be about more than the measured, selected cases."""
    own = set(own_statements(structure.graph, listed.table.names)) if structure.graph else set()
    pairs = zip(listed.table, listed.dependent, strict=True)
    for statement, denied in (*pairs, *((csi.statement, False) for csi in listed.csis)):
        is_own = statement in own and not denied
        if is_own and not (structure.selected and structure.graph_in_force):
            continue
        if hidden := structure.latent.intersection(statement.variables):
            raise InputError(
                f"{label(min(hidden))} is latent, and added statements are about observed "
                "variables. Change the graph instead."
            )
        if unnamed := structure.selected.difference(statement.in_every_context().given):
            raise InputError(
                f"{label(min(unnamed))} is selected, so it is always given. List it after the bar "
                f"of {statement}."
            )


def remove(database: Database, name: str, typed: Sequence[str], options: RemoveOptions) -> Removed:
    """Delete the statements, then the edges, then the variables. Each must be stored."""
    links, typed = _links_and_others(typed)
    with database.changing(name, "remove") as change:
        connection, result, shown = change.connection, Removed(0), []
        structure = structures.read_structure(connection, name)
        variables = [known_variable(structure, own) for own in options["variable"] or ()]
        with about_typed(typed):
            declared = dict(filter(None, map(parse_states, typed)))
        if len(typed) > len(declared) or not (links or variables or declared):
            wanted = questions_for(structure, typed)
            result, shown = _remove_statements(connection, structure, wanted), [*map(str, wanted)]
        if declared:
            csi_editing.undeclare(connection, structures.read_structure(connection, name), declared)
            result = replace(result, undeclared=[*declared])
            shown += (declaration(*own) for own in declared.items())
        if links:
            from cistore.operations.graph_editing import remove_edges

            count, notes = remove_edges(
                connection, structures.read_structure(connection, name), links
            )
            result = replace(result, edges=count, notes=[*result.notes, *notes])
            shown += map(link_text, links)
        if variables:
            _remove_variables(connection, structures.read_structure(connection, name), variables)
            result = replace(result, variables=list(dict.fromkeys(variables)))
            shown.append(f"the variable {labels(result.variables)}")
        if structure.graph is None:
            change.tables = _TABLES_OF_STATEMENTS
        change.summary = _summary("removed", shown, len(shown))
    return result


def _remove_statements(
    connection: Connection, structure: Structure, wanted: Sequence[Statement]
) -> Removed:
    name = structure.name
    require_some(wanted)
    csis = [statement for statement in wanted if statement.has_states]
    removed = csi_editing.remove_csis(connection, structure, csis) if csis else 0
    distinct = list(dict.fromkeys(own.as_ordinary() for own in wanted if not own.has_states))
    table = StatementTable.of(distinct, structure.variables)
    listed = StatementList.of(table, [statement.dependent for statement in distinct])
    own = len(statements.read_flagged_as_own(connection, name))
    if distinct and (absent := statements.remove_statements(connection, name, listed)):
        raise not_stored(distinct[absent[0]], structure)
    notes = []
    named = {variable for statement in wanted for variable in statement.variables}
    if unused := structures.unused_variables(connection, name, named, only_incidental=True):
        structures.delete_variables(connection, structure, unused)
        former = list(dict.fromkeys([*structure.former_variables, *unused]))
        structures.update_structure(connection, name, former_variables=former)
        notes.append(f"No statement names these variables now, so they go: {labels(unused)}")
    if len(statements.read_flagged_as_own(connection, name)) < own:
        statements.set_graph_in_force(connection, name, None)
        notes.append(
            "That was one of the graph's own statements. Until it is added again, answers "
            "come from the remaining statements, and not from the graph."
        )
    return Removed(removed + len(distinct), notes)


def _remove_variables(connection: Connection, structure: Structure, names: Sequence[str]) -> None:
    name, graph = structure.name, structure.graph
    present = [variable for variable in dict.fromkeys(names) if variable in structure.states]
    if structure.kind == Kind.DATA:
        raise InputError(f"the data has {label(names[0])}. Load it with {option('columns')}.")
    if structure.has_cpts:
        raise InputError(f"a table names {label(names[0])}, and would no longer fit.")
    if graph is None:
        structures.delete_variables(connection, structure, present)
        statements.mark_redundant(connection, name, np.zeros(0, np.int64), reshaped=True)
    elif edges := [link for link in graph.as_drawn()[1] if {link[0], link[2]} & {*present}]:
        raise InputError(f"the edge {link_text(edges[0])} names it. Remove that first.")
    else:
        from cistore.operations.graph_editing import remove_nodes

        remove_nodes(connection, structure, present)
    former = [variable for variable in structure.former_variables if variable not in names]
    structures.update_structure(connection, name, former_variables=former)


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
    with database.changing(name, "drop") as change:
        # The structure is not read, so that a damaged one can be dropped.
        structures.require_structure(change.connection, name)
        change.summary = (
            f"dropped {in_words(structures.describe_holdings(change.connection, name))}"
        )
        delete_structure(change.connection, name)
        schema.reclaim_name(change.connection, name)
