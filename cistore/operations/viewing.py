"""`list` and `show`."""

from itertools import islice

from cistore.logic.testable_claims import first_testable
from cistore.model.results import ListedStatement, Overview, Summaries
from cistore.model.structure import Structure
from cistore.operations import lookup
from cistore.operations.snapshot import Snapshot
from cistore.storage import structures
from cistore.storage.database import Database
from cistore.storage.stated_csis import read_stated_csis
from cistore.storage.statements import list_statements
from cistore.usage import option

FIRST_STATEMENTS = 20


def list_structures(database: Database) -> Summaries:
    """None, where there is no store yet."""
    if not database.exists:
        return Summaries()
    with database.reading() as connection:
        return Summaries(structures.read_summaries(connection))


def show(
    database: Database,
    name: str,
    everything: bool,
    testable: bool,
    most: int | None = None,
    *,
    of_graph: bool = True,
) -> Overview:
    """With `everything`, up to `most` statements. Unless `of_graph`, not those of its graph."""
    with database.reading() as connection:
        structure = structures.read_structure(connection, name)
        summary = structures.read_summary(connection, name)
        limit = 0 if testable else most if everything else FIRST_STATEMENTS
        csis = read_stated_csis(connection, name) if structure.csis else {}
        listed = [
            ListedStatement(
                str(c.statement.as_ordinary()),
                c.statement.stable,
                False,
                c.source,
                c.weight,
                c.note,
            )
            for c in islice(csis.values(), limit)
        ]
        room = None if limit is None else limit - len(listed)
        listed += list_statements(
            connection, name, room, with_redundant=everything, of_graph=of_graph
        )
    notes = lookup.notes_on(structure)
    if testable:
        claims, capped = first_testable(lookup.active_graph(structure), everything)
        listed = [ListedStatement(str(s.as_ordinary()), s.stable, False, "graph") for s in claims]
        notes += capped
    elif len(listed) < (total := summary.statements + summary.dependences + len(csis)):
        rest = f"{option('all', True)} shows the rest."
        notes.append(f"{len(listed):,} of {total:,} statements: {rest}")
    if structure.selected and not testable:
        notes.append("The graph's own statements are about all cases, before any is selected.")
    if structure.graph and not structure.graph_in_force:
        notes.append("The graph answers no questions, as not all of its statements are stored.")
    return Overview(summary, structure.states, structure.graph, listed, notes)


def show_stable(snapshot: Snapshot, everything: bool) -> Overview:
    """Its stable part: a Markov network if it has a graph, and further statements."""
    structure, part = snapshot.structure, snapshot.stable_part()
    with snapshot.reading() as connection:
        summary = structures.read_summary(connection, structure.name)
    listed = [
        ListedStatement(str(own.as_ordinary()), True, False, "implied") for own in part.statements
    ]
    notes = [*lookup.notes_on(structure), *notes_on_stable_part(structure, part.is_whole)]
    if not everything and len(listed) > FIRST_STATEMENTS:
        rest = f"{option('all', True)} shows the rest."
        notes.append(f"{FIRST_STATEMENTS} of {len(listed):,} stable statements: {rest}")
        del listed[FIRST_STATEMENTS:]
    states = {
        v: own for v, own in structure.states.items() if v in snapshot.logic.premises.observable
    }
    left_over = [*part.left_over, *snapshot.logic.dependences]
    return Overview(summary, states, part.graph, listed, notes, left_over)


def notes_on_stable_part(structure: Structure, is_whole: bool) -> list[str]:
    """What it may lack."""
    notes = [] if is_whole else ["More may be stable, from several statements or CSIs together."]
    return notes + ["Its tables are left over too, with any CSIs in them."] * structure.has_cpts
