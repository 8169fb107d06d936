"""`sample`."""

from pathlib import Path

from cistore.data.cells import MISSING_MARKS
from cistore.data.sampling import sample_coins, sample_network, sample_spins
from cistore.errors import InputError
from cistore.files import replacing
from cistore.logic.perfect_model import model_for
from cistore.model.dataset import Dataset
from cistore.model.results import Written
from cistore.model.spelling import counted, label
from cistore.model.structure import Kind
from cistore.operations import lookup
from cistore.operations.exporting import refuse_source, writers_for
from cistore.operations.snapshot import Snapshot
from cistore.options import SampleOptions
from cistore.usage import option


def sample(snapshot: Snapshot, file: Path, options: SampleOptions) -> Written:
    """Write rows that are drawn from the structure."""
    rows, seed = options["rows"], options["seed"]
    refuse_source(snapshot, file)
    write = writers_for(file).get(Kind.DATA)
    if write is None:
        raise InputError("rows are written to a file that ends in .csv, .tsv or .parquet.")
    snapshot.database.refuse_own_file(file)
    with replacing(file, options["replace"]) as scratch:
        dataset, notes = _drawn(snapshot, rows, seed)
        write(dataset, scratch)
    if marks := {s for states in dataset.states.values() for s in states} & {*MISSING_MARKS}:
        notes.append(f"{label(min(marks))} is a state here: load it with {option('missing', '')}.")
    return Written(file, counted(rows, "row"), notes)


def _drawn(snapshot: Snapshot, rows: int, seed: int) -> tuple[Dataset, list[str]]:
    structure = snapshot.structure
    if structure.has_cpts:
        notes = lookup.notes_on_untabled(snapshot.untabled_arcs)
        return sample_network(snapshot.network, rows, seed), notes
    if structure.csis:
        raise InputError(
            f"rows cannot be drawn from the stated CSIs of {label(structure.name)}, as it has no "
            "tables. Type those as trees, and load them."
        )
    model, notes = model_for(snapshot.logic.beliefs().premises), []
    if not model.is_perfect:
        notes.append(
            "The perfect model is too large, so these rows are from a simpler one. All that the "
            "structure implies holds in it, but so may more."
        )
    if structure.states_to_declare:
        notes.append("The variables have the model's states, and not those that were declared.")
    parts = sample_coins(model.coins, rows, seed), sample_spins(model.graph, rows, seed)
    states, codes = {**parts[0].states, **parts[1].states}, {**parts[0].codes, **parts[1].codes}
    names = structure.variables
    return Dataset({v: states[v] for v in names}, {v: codes[v] for v in names}), notes
