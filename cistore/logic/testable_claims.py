"""What a model claims of a data set's variables. Those that the data lacks count as latent."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from cistore.data.coding.states import state_for
from cistore.errors import InputError
from cistore.model.cpt import Csi
from cistore.model.spelling import counted, first_labels, label
from cistore.model.statement import Statement
from cistore.model.structure import Structure
from cistore.operations.cache import Ready
from cistore.operations.testable import MOST_TESTABLE, first_testable
from cistore.storage.cpts import read_csis


def claims_of(ready: Ready, data: Structure) -> tuple[list[Statement], list[str]]:
    """The claims, and notes on them."""
    model, name = ready.structure, label(ready.structure.name)
    absent = [v for v in model.variables if v not in data.states and v not in model.selected]
    if len(model.variables) - len(absent) - len(model.selected) < 2:
        raise InputError(
            f"{name} and {label(data.name)} have fewer than two variables in common. "
            "Their names must match, in case too."
        )
    claims, notes = _statements(ready, data, absent)
    if model.has_cpts:
        with ready.reading() as connection:
            csis = [
                csi for csi in read_csis(connection, model.name) if csi.context and csi.possible
            ]
        found = _in_the_datas_states(csis, data)
        claims += found[:MOST_TESTABLE]
        if untested := len(csis) - len(found[:MOST_TESTABLE]):
            why = "the data lacks their variables or states"
            if len(found) > MOST_TESTABLE:
                why = f"only the first {MOST_TESTABLE:,} are"
            notes.append(f"Not tested: {counted(untested, 'CSI')}, as {why}.")
    if lacking := [v for v in absent if v not in model.latent]:
        notes.append(f"Not in the data, so not tested: {first_labels(lacking)}")
    if model.name == data.name and model.learned:
        notes.append("The model was learned from this same data, so the tests are lenient.")
    if model.has_dependences:
        notes.append(f"The dependences of {name} are not tested here. Name them to test them.")
    if not claims:
        notes.append(f"{name} claims no independence among the data's variables.")
    return claims, notes


def _statements(
    ready: Ready, data: Structure, absent: Sequence[str]
) -> tuple[list[Statement], list[str]]:
    model, graph = ready.structure, ready.premises.graph
    claims: list[Statement] = []
    notes = []
    if graph:
        claims, capped = first_testable(replace(graph, latent=frozenset(absent) | model.latent))
        if capped:
            notes.append(
                f"Only the graph's first {MOST_TESTABLE:,} testable statements are tested."
            )
    for one in ready.premises.table:
        a, b = ([v for v in side if v in data.states] for side in (one.a, one.b))
        given = set(one.given) - model.selected
        if a and b and given <= data.states.keys() and model.selected.issubset(one.given):
            claims.append(Statement.of(a, b, given))
    # Where a selected variable varies in the data, the claims are made given it.
    selection = model.selected.intersection(data.states)
    return [Statement.of(one.a, one.b, selection.union(one.given)) for one in claims], notes


def _in_the_datas_states(csis: Sequence[Csi], data: Structure) -> list[Statement]:
    found = []
    for csi in csis:
        if not data.states.keys() >= set(csi.statement.variables):
            continue
        # A state that is one number is not the bin that holds it.
        if any(data.measures[v].binned and s not in data.states[v] for v, s in csi.context.items()):
            continue
        with suppress(InputError):
            context = tuple((v, state_for(v, s, data.states[v])) for v, s in csi.statement.context)
            found.append(replace(csi.statement, context=context))
    return found
