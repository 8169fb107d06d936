"""Loading the source that a structure came from.

If it is read as before, nothing changes. If this release reads it in another way, the structure
gets the new contents and keeps the user's edits.
"""

import json
from collections.abc import Collection
from dataclasses import replace

from cistore.data.comparison import are_same_rows, recoded_variables
from cistore.data.counting.addresses import open_engine
from cistore.data.counting.in_place import InPlace
from cistore.data.counting.memory import Counts
from cistore.data.counting.source import DataSource
from cistore.declaring import changed
from cistore.errors import InputError, SourceError
from cistore.formats.statements.lists import read_statements
from cistore.formats.statements.syntax import parse_statement
from cistore.model.cpt import Network
from cistore.model.dataset import Dataset
from cistore.model.remote import Address
from cistore.model.spelling import counted, first_labels, label
from cistore.model.structure import Kind, Model, Structure
from cistore.operations.cache import Cache
from cistore.operations.csi_editing import require_states_of
from cistore.operations.reading import Incoming, model_of
from cistore.operations.snapshot import Snapshot
from cistore.options import CodingOptions
from cistore.storage import graphs, remotes, statements, structures, tests
from cistore.storage.contents import rewrite_contents, write_contents
from cistore.storage.cpts import write_cpts
from cistore.storage.database import Connection
from cistore.storage.stated_csis import read_stated_csis
from cistore.usage import command, option
from cistore.version import VERSION

_UPDATED = "updated it, as its source is now read in another way"


def reload(cache: Cache, incoming: Incoming) -> list[str] | None:
    """Notes on what was updated, or None unless the structure came from this source."""
    if not cache.database.exists:
        return None
    with cache.database.reading() as connection:
        stored = structures.find_structure(connection, incoming.name)
        if stored is None or stored.kind != incoming.contents.kind:
            return None
        loaded_with = structures.read_loaded_with(connection, incoming.name)
        source = structures.read_summary(connection, incoming.name).source
    contents = incoming.contents
    if stored.fingerprint == contents.fingerprint:
        model = None if stored.reshaped else contents.model
        if model and not _has_model(cache[incoming.name], model):
            return _update(cache[incoming.name], incoming)
        if contents.remote and contents.source != source and cache.database.is_writable:
            _reconnect(cache[incoming.name], contents.remote.address)
        return []
    if stored.reshaped:
        return None
    if contents.dataset is None or bool(stored.source_rows) != bool(contents.remote):
        return None
    snapshot = cache[incoming.name]
    if loaded_with.get("options", _options_of(incoming)) != _options_of(incoming):
        return None
    if incoming.options["columns"] and stored.states.keys() != contents.states.keys():
        return None
    is_same_reader = loaded_with.get("release") == VERSION
    if contents.remote and is_same_reader and contents.source == source:
        if stored.states.keys() != contents.states.keys():
            return None
        raise _changed(contents.remote.address)
    if contents.remote:
        is_same = _has_same_source(snapshot, incoming, is_same_place=contents.source == source)
    else:
        # The same release gives other contents only for another file.
        is_newer = not is_same_reader and contents.source == source
        is_same = is_newer and are_same_rows(snapshot.data.source().sample(), contents.dataset)
    return _update(snapshot, incoming) if is_same else None


def _reconnect(snapshot: Snapshot, address: Address) -> None:
    with snapshot.changing("load", f"reconnected to {address}") as connection:
        remote = remotes.read_remote(connection, snapshot.structure)
        remotes.write_remote(connection, snapshot.structure.name, replace(remote, address=address))


def record_load(connection: Connection, incoming: Incoming) -> None:
    """Keep what a later load needs to tell a newer release from another file."""
    loaded_with = json.dumps({"release": VERSION, "options": _options_of(incoming)})
    structures.update_structure(connection, incoming.name, loaded_with=loaded_with)
    if incoming.columns:
        structures.write_load_report(connection, incoming.name, incoming.columns, incoming.notes)


def _options_of(incoming: Incoming) -> str:
    """Those that bear on what the cells mean. Which columns were taken shows in the variables."""
    options: dict[str, object] = dict(incoming.options)
    names = [name for name in changed(options, CodingOptions) if name != "columns"]
    return json.dumps({name: options[name] for name in names}, default=list)


def _has_model(snapshot: Snapshot, model: Model) -> bool:
    stored, graph = snapshot.structure.graph, model.graph
    if stored is None or not _has_edges(snapshot, model) or stored.roles != graph.roles:
        return False
    if (stored.reversible, set(stored.pag)) != (graph.reversible, set(graph.pag)):
        return False
    if model.network is None:
        return True
    return model.network.states == snapshot.network.states and all(
        cpt.parents == snapshot.network.cpts[name].parents
        and (cpt.table == snapshot.network.cpts[name].table).all()
        for name, cpt in model.network.cpts.items()
    )


def _has_edges(snapshot: Snapshot, model: Model) -> bool:
    stored, graph = snapshot.structure.graph, model.graph
    if stored is None or (stored.nodes, stored.directed) != (graph.nodes, graph.directed):
        return False
    return set(stored.edges) == set(graph.edges)


def _has_same_source(snapshot: Snapshot, incoming: Incoming, is_same_place: bool) -> bool:
    """Whether the stored Codings give the stored checksum there."""
    new = incoming.contents.remote
    assert new is not None
    with snapshot.reading() as connection:
        old = remotes.read_remote(connection, snapshot.structure)
        counts = remotes.read_counts(connection, incoming.name)
    sample = Counts(snapshot.data.source().sample())
    there = InPlace(sample, old, counts, lambda: open_engine(new.address, incoming.origin))
    try:
        is_same = old.rows == new.rows and there.has_same_rows()
    except SourceError:
        is_same = False
    if is_same_place and not is_same:
        raise _changed(new.address)
    return is_same


def _changed(address: Address) -> SourceError:
    return SourceError(
        f"{address} has changed since it was loaded. Load it under another name, or with "
        f"{option('replace', True)}, which discards all that was typed, learned and tested."
    )


def _update(snapshot: Snapshot, incoming: Incoming) -> list[str]:
    if not snapshot.database.is_writable:
        return ["It is now read in another way, but the store is read-only, so it stays as it was."]
    structure, contents = snapshot.structure, incoming.contents
    require_states_of(structure.csis, contents.states)
    notes = ["It is now read in another way, so it was updated. Your edits are kept."]
    has_same_shape = structure.variables == tuple(contents.states) and (
        contents.model is None or _has_edges(snapshot, contents.model)
    )
    if not has_same_shape:
        _load_afresh_with_edits(snapshot, incoming)
        return notes
    if contents.dataset is not None:
        return notes + _update_data(snapshot, incoming, contents.dataset)
    with snapshot.changing("load", _UPDATED) as connection:
        rewrite_contents(connection, incoming.name, contents)
        record_load(connection, incoming)
    return notes


def _update_data(snapshot: Snapshot, incoming: Incoming, dataset: Dataset) -> list[str]:
    """A learned graph stays, and its tables are fitted again."""
    structure, name, contents = snapshot.structure, incoming.name, incoming.contents
    relabelled = {v for v, states in structure.states.items() if states != dataset.states[v]}
    if contents.remote:
        # The samples differ, but the same states give the same counts.
        rescaled = {v for v, measure in structure.measures.items() if measure != dataset.measure(v)}
        is_redesigned = structure.design != (dataset.units and dataset.units.design)
        recoded = set(structure.states) if is_redesigned else relabelled | rescaled
    else:
        recoded = recoded_variables(snapshot.data.source().sample(), dataset)
    network = _refitted(snapshot, _source_of(incoming, dataset)) if structure.has_cpts else None
    with snapshot.changing("load", _UPDATED) as connection:
        rewrite_contents(connection, name, contents)
        record_load(connection, incoming)
        if network:
            structures.delete_rows(connection, name, structures.CPT_TABLES)
            write_cpts(connection, name, network, model_of(network).analyses)
        tested = tests.read_tested_statements(connection, name)
        outdated = [text for text in tested if _is_outdated(text, recoded, relabelled)]
        tests.delete_tests(connection, name, outdated)
    notes = []
    if differing := [v for v in structure.variables if v in recoded | relabelled]:
        notes.append(f"The states or values of these have changed: {first_labels(differing)}")
    if outdated:
        notes.append(
            f"The tests of {counted(len(outdated), 'statement')} no longer apply, and are gone."
        )
    if recoded and structure.learned:
        notes.append(
            f"What was learned is kept. To learn from the new values: {command('learn', name)}"
        )
    return notes


def _source_of(incoming: Incoming, dataset: Dataset) -> DataSource:
    if (remote := incoming.contents.remote) is None:
        return Counts(dataset)
    counts = incoming.contents.counts
    return InPlace(
        Counts(dataset), remote, counts, lambda: open_engine(remote.address, incoming.origin)
    )


def _refitted(snapshot: Snapshot, source: DataSource) -> Network:
    from cistore.learning.network import fit

    network = snapshot.network
    return fit(source, network.graph.among(network.cpts))


def _is_outdated(text: str, recoded: Collection[str], relabelled: Collection[str]) -> bool:
    statement = parse_statement(text)
    names = set(statement.variables if statement else ())
    names_states = bool(statement and statement.has_states)
    return not names.isdisjoint(recoded) or (names_states and not names.isdisjoint(relabelled))


def _load_afresh_with_edits(snapshot: Snapshot, incoming: Incoming) -> None:
    """With other variables or edges, only what the user typed and told still applies."""
    name, contents = incoming.name, incoming.contents
    with snapshot.changing("load", _UPDATED) as connection:
        typed = [row.claim for row in statements.read_claims(connection, name) if row.is_stated]
        typed += read_stated_csis(connection, name).values()
        knowledge = graphs.read_knowledge(connection, name)
        named = {v for claim in typed for v in claim.statement.variables} | knowledge.variables
        if gone := sorted(named - contents.states.keys()):
            raise InputError(
                f"{first_labels(gone)} would no longer be a variable of {label(name)}, and your "
                f"edits name it. Keep it with {option('columns')}, or choose another name."
            )
        if snapshot.structure.learned or tests.read_tested_statements(connection, name):
            raise _has_other_variables(snapshot.structure, contents.states)
        write_contents(connection, name, contents)
        record_load(connection, incoming)
        graphs.write_knowledge(connection, name, knowledge)
        if typed:
            listed = read_statements(map(str, typed), label(name), names=list(contents.states))
            statements.add_statements(connection, name, listed, "typed")
        if contents.kind == Kind.GRAPH:
            structures.write_states(connection, name, snapshot.structure.states_to_declare)


def _has_other_variables(structure: Structure, new: Collection[str]) -> InputError:
    differing = sorted(set(new).symmetric_difference(structure.variables))
    return InputError(
        f"the variables of {label(structure.name)} would now differ in {first_labels(differing)}, "
        f"and what was learned and tested rests on the old ones. To keep that, list the old ones "
        f"in {option('columns')}. Otherwise choose another name."
    )
