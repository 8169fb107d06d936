"""Loading what a structure was loaded from. That keeps its edits, and fills in what the store's
format had no room for when it was first loaded."""

from collections.abc import Callable, Sequence

import numpy as np

from cistore.errors import InputError
from cistore.model.dataset import Dataset
from cistore.model.graph import Graph
from cistore.model.spelling import first_labels, label
from cistore.model.structure import Contents, Model, Structure
from cistore.storage import structures
from cistore.storage.cpts import read_network
from cistore.storage.database import Database
from cistore.storage.datasets import read_dataset, write_measures
from cistore.storage.remotes import write_remote
from cistore.usage import option

# The fingerprint of a data set that was loaded in format 1, without its numbers.
_WITHOUT_NUMBERS = "data "


def reload(
    database: Database, name: str, contents: Contents, reread: Callable[[Sequence[str]], Dataset]
) -> list[str] | None:
    """Notes, if the structure holds these contents. `reread` gives the data with other columns."""
    if not database.exists:
        return None
    with database.reading() as connection:
        existing = structures.find_structure(connection, name)
        source = structures.read_summary(connection, name).source if existing else None
    if existing is None:
        return None
    if existing.fingerprint == contents.fingerprint:
        if contents.remote and database.is_writable and contents.source != source:
            # The same rows have moved.
            with database.writing() as connection:
                write_remote(connection, name, contents.remote)
        if contents.model:
            _require_same_model(database, existing, contents.model)
        return []
    if (
        contents.dataset
        and not contents.remote
        and (existing.fingerprint or "").startswith(_WITHOUT_NUMBERS)
    ):
        return _restore_numbers(database, existing, contents.dataset, contents.fingerprint, reread)
    return None


def _require_same_model(database: Database, existing: Structure, model: Model) -> None:
    graph, kept = model.graph, existing.graph
    same = kept is not None and _drawn(graph) == _drawn(kept)
    if same and model.network:
        with database.reading() as connection:
            stored = read_network(connection, existing).cpts
        same = all((cpt.table == stored[v].table).all() for v, cpt in model.network.cpts.items())
    if not same or kept is None:
        raise InputError(
            f"{label(existing.name)} came from this file, but the cistore that loaded it misread "
            f"it. {option('replace', True)} loads it afresh, and discards any edits."
        )
    if any(graph.roles_of(node) != kept.roles_of(node) for node in graph.nodes):
        with database.writing() as connection:
            structures.require_unchanged(connection, existing)
            structures.write_roles(connection, existing.name, graph)


def _drawn(graph: Graph) -> tuple[object, ...]:
    return graph.nodes, set(graph.edges), graph.reversible, set(graph.pag)


def _restore_numbers(
    database: Database,
    existing: Structure,
    dataset: Dataset,
    fingerprint: str | None,
    reread: Callable[[Sequence[str]], Dataset],
) -> list[str] | None:
    with database.reading() as connection:
        stored = read_dataset(connection, existing)
    new = [name for name in dataset.states if name not in stored.states]
    if len(stored) != len(dataset) or len(new) == len(dataset.states):
        return None
    if not stored.states.keys() <= dataset.states.keys():
        try:
            dataset = reread(list(stored.states))
        except InputError:
            return None
    same = [name for name in stored.states if _is_same(stored, dataset, name)]
    respelled = [name for name in stored.states if name not in same]
    same_weights = np.array_equal(stored.weights, dataset.weights)  # type: ignore[arg-type]
    if not (same and same_weights and all(_is_respelled(stored, dataset, n) for n in respelled)):
        return None
    measures = {**existing.measures, **{name: dataset.measure(name) for name in same}}
    values = {name: dataset.values[name] for name in same if name in dataset.values}
    notes = []
    if database.is_writable:
        with database.writing() as connection:
            structures.require_unchanged(connection, existing)
            write_measures(connection, existing.name, measures, values, existing.weight)
            kind = dataset.weight_kind.value
            structures.update_structure(
                connection, existing.name, fingerprint=fingerprint, weight_kind=kind
            )
        if values:
            notes.append(f"Restored the numbers behind the bins of {first_labels(list(values))}.")
    if new or respelled:
        notes.append(
            f"Kept as they were first loaded, though now read otherwise: "
            f"{first_labels([*respelled, *new])}. {option('replace', True)} loads them afresh, "
            "and discards all that was typed, learned and tested."
        )
    return notes


def _is_same(stored: Dataset, dataset: Dataset, name: str) -> bool:
    same_states = stored.states[name] == dataset.states[name]
    return same_states and np.array_equal(stored.codes[name], dataset.codes[name])


def _is_respelled(stored: Dataset, dataset: Dataset, name: str) -> bool:
    """Whether each stored state is now read as one thing, as NULL is now read as missing."""
    pairs = np.unique(np.stack([stored.codes[name], dataset.codes[name]]), axis=1)
    return not stored.measure(name).binned and len(np.unique(pairs[0])) == pairs.shape[1]
