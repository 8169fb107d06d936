"""What a model claims of a data set's variables. Those that the data lacks count as latent."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from cistore.data.coding.states import state_for
from cistore.errors import InputError
from cistore.logic.graphs.statements import testable_statements
from cistore.logic.premises import Premises
from cistore.model.cpt import Csi
from cistore.model.graph import Graph
from cistore.model.spelling import counted, first_labels, label
from cistore.model.statement import Among, Statement
from cistore.model.structure import Structure
from cistore.progress import report
from cistore.usage import option

# A graph has one for each pair, and this many take a few seconds to find and to test.
MOST_TESTABLE = 2_000


def first_testable(graph: Graph, everything: bool = False) -> tuple[list[Statement], list[str]]:
    """The statements by which a graph can be tested, and a notice if they are capped."""
    listed: list[Statement] = []
    for statement in islice(testable_statements(graph), None if everything else MOST_TESTABLE + 1):
        report("Finding testable statements", len(listed))
        listed.append(statement)
    if everything or len(listed) <= MOST_TESTABLE:
        return listed, []
    rest = f"{option('all', True)} gives the rest."
    return listed[:-1], [f"These are the first {MOST_TESTABLE:,} testable statements: {rest}"]


def claims_of(
    model: Structure, premises: Premises, csis: Sequence[Csi], data: Structure
) -> tuple[list[Statement], list[str]]:
    """The claims of the model, which has these premises and CSIs, and notes on them."""
    name = label(model.name)
    absent = [v for v in model.variables if v not in data.states and v not in model.selected]
    if len(model.variables) - len(absent) - len(model.selected) < 2:
        raise InputError(
            f"{name} and {label(data.name)} have fewer than two variables in common. "
            "Their names must match, in case too."
        )
    claims, notes = _statements(model, premises, data, absent)
    listed = [*model.csis, *(csi.statement for csi in csis if csi.context and csi.possible)]
    testable_csis = [own for csi in listed if (own := in_the_datas_states(csi, model, data))]
    claims += testable_csis[:MOST_TESTABLE]
    if len(testable_csis) > MOST_TESTABLE:
        notes.append(f"Only the first {MOST_TESTABLE:,} of {len(testable_csis):,} CSIs are tested.")
    elif untested := [csi for csi in listed if not in_the_datas_states(csi, model, data)]:
        notes.append(
            f"Not tested: {counted(len(untested), 'CSI')}, as the data lacks their variables or "
            f"states, or has only bins. The first is {untested[0]}"
        )
    notes += notes_on_states(model, data)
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
    model: Structure, premises: Premises, data: Structure, absent: Sequence[str]
) -> tuple[list[Statement], list[str]]:
    claims: list[Statement] = []
    notes = []
    if graph := premises.graph:
        claims, capped = first_testable(replace(graph, latent=frozenset(absent) | model.latent))
        if capped:
            notes.append(
                f"Only the graph's first {MOST_TESTABLE:,} testable statements are tested."
            )
    for premise in premises.table:
        a, b = ([v for v in side if v in data.states] for side in (premise.a, premise.b))
        given = set(premise.given) - model.selected
        if a and b and given <= data.states.keys() and model.selected.issubset(premise.given):
            claims.append(Statement.of(a, b, given, stable=premise.stable))
    # Where a selected variable varies in the data, the claims are made given it.
    selection = model.selected.intersection(data.states)
    return [
        Statement.of(c.a, c.b, selection.union(c.given), stable=c.stable) for c in claims
    ], notes


def in_the_datas_states(csi: Statement, model: Structure, data: Structure) -> Statement | None:
    """None where the data lacks one of its variables, or all the states that it needs of one."""
    unmeasured = model.selected.difference(data.states)
    if not data.states.keys() >= set(csi.variables) - unmeasured.intersection(csi.given):
        return None
    sets = []
    for among in csi.sets_of_states:
        name, states = among.variable, data.states.get(among.variable, ())
        if among.outside and model.states[name] and _undeclared(model, data, name):
            # It says nothing of a state that only the data has.
            among = Among(
                name, tuple(model.states[name][k] for k in among.numbers(model.states[name]))
            )
        found = {_state_in(data, name, state) for state in among.states}
        # A state that is left out may be in the data under another name.
        if among.outside and None in found:
            return None
        if not (kept := tuple(state for state in states if (state in found) != among.outside)):
            return None
        named = tuple(state for state in states if state in found)
        sets.append(Among(name, named, outside=True) if among.outside else Among(name, kept))
    fixed = [own for own in sets if own.is_one_state]
    if any(own.variable in (*csi.a, *csi.b) for own in fixed):
        return None
    return Statement.of(
        csi.a,
        csi.b,
        set(csi.given) - unmeasured - {own.variable for own in fixed},
        stable=csi.stable,
        context=[(own.variable, own.states[0]) for own in fixed],
        within=[own for own in sets if not own.is_one_state],
    )


def notes_on_states(model: Structure, data: Structure) -> list[str]:
    """Where the data has states that the model declares not to exist."""
    return [
        f"In the data, {label(name)} has states that {label(model.name)} does not declare: "
        f"{first_labels(others)}. No CSI says anything of those."
        for name in model.states_to_declare
        if name not in data.binned and (others := _undeclared(model, data, name))
    ]


def _undeclared(model: Structure, data: Structure, name: str) -> list[str]:
    declared = {_state_in(data, name, state) for state in model.states[name]}
    return [state for state in data.states.get(name, ()) if state not in declared]


def _state_in(data: Structure, name: str, state: str) -> str | None:
    # A state that is one number is not the bin that holds it.
    if name not in data.states or (name in data.binned and state not in data.states[name]):
        return None
    try:
        return state_for(name, state, data.states[name])
    except InputError:
        return None
