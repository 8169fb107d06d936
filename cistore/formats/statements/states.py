"""The states that a statement names, as its variables have them."""

from collections.abc import Mapping
from dataclasses import replace

from cistore.data.coding.states import state_for
from cistore.errors import InputError
from cistore.model.spelling import label, labels, quoted
from cistore.model.statement import Statement

States = Mapping[str, tuple[str, ...]]


def with_known_states(statement: Statement, states: States) -> Statement:
    """Each value becomes the state that it stands for. A variable with no `states` may have any."""

    def known(name: str, value: str) -> str:
        return state_for(name, value, states[name]) if states.get(name) else value

    context = tuple((name, known(name, value)) for name, value in statement.context)
    within = []
    for among in statement.within:
        chosen = {known(among.variable, state) for state in among.states}
        own = states.get(among.variable, ())
        if among.outside and len(chosen) == len(own):
            raise InputError(f"{among.text()} leaves no state.")
        in_state_order = tuple(state for state in own or among.states if state in chosen)
        within.append(among._replace(states=in_state_order))
    return replace(statement, context=context, within=tuple(within))


def refuse_other_operators(csi: Statement, states: States) -> None:
    """Where any state goes, `c!=1` would be read as the variable `c!` in the state 1."""
    for name, state in csi.context:
        if not states.get(name) and (name[-1] in "!<>~" or state[0] == "=" or state == "*"):
            raise InputError(
                f"{quoted(f'{name}={state}')} is not understood. Write c=1, c in {{1, 2}} or "
                f"c not in {{1}}. If {quoted(state)} is a state of {label(name)}, declare its "
                "states."
            )


def declaration(name: str, states: tuple[str, ...]) -> str:
    """The line that declares them."""
    return f"states: {label(name)} = {labels(states)}"
