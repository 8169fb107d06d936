"""Evidence as people give it."""

import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np

from cistore.data.coding.states import state_for
from cistore.errors import InputError
from cistore.model.arrays import Floats
from cistore.model.spelling import first_labels, label, quoted
from cistore.model.structure import Structure
from cistore.operations import lookup
from cistore.options import Likelihoods, States
from cistore.usage import option


def read_states(structure: Structure, given: States, name_of_option: str) -> dict[str, str]:
    """For each variable that is given, the state that its value stands for."""
    if isinstance(given, Mapping):
        pairs = list(given.items())
    else:
        pairs = [_split(structure, text, name_of_option) for text in given]
    states: dict[str, str] = {}
    for variable, value in pairs:
        name = lookup.known_variable(structure, variable)
        state = state_for(name, value, structure.states[name])
        if states.setdefault(name, state) != state:
            raise InputError(f"{label(variable)} is given in two states.")
    return states


def read_likelihoods(structure: Structure, given: Likelihoods) -> dict[str, Floats]:
    """For each variable that is given, a number for each of its states."""
    pairs = given.items() if isinstance(given, Mapping) else map(_split_likelihood, given)
    likelihoods = {}
    for variable, values in pairs:
        name = lookup.known_variable(structure, variable)
        likelihoods[name] = _likelihood(name, values, structure.states[name])
    return likelihoods


def _split_likelihood(text: str) -> tuple[str, Sequence[str]]:
    variable, _, numbers = text.rpartition("=")
    return variable or text, numbers.split(",")


def _likelihood(
    name: str, values: Sequence[object] | Mapping[str, float], states: Sequence[str]
) -> Floats:
    if isinstance(values, Mapping):
        by_state = {state_for(name, state, states): p for state, p in values.items()}
        values = [by_state[state] for state in states if state in by_state]
    with suppress(TypeError, ValueError):
        numbers = np.array(values, float)
        if numbers.shape == (len(states),) and numbers.min() >= 0 and 0 < numbers.max() < math.inf:
            return numbers
    raise InputError(
        f"the likelihood of {label(name)} needs a number from 0 for each of its states, in this "
        f"order, and not only zeros: {first_labels(states, 20)}."
    )


def _split(structure: Structure, text: str, name_of_option: str) -> tuple[str, str]:
    """X=x, spelt as in a statement or plainly. Both names may have = in them."""
    for name, states in structure.states.items():
        for start in (f"{name}=", f"{label(name)}="):
            if text.startswith(start):
                state = text.removeprefix(start)
                spellings = {label(s): s for s in states} | {s: s for s in states}
                if state in spellings:
                    return name, spellings[state]
    variable, sign, state = text.partition("=")
    if not sign or not variable.strip() or re.search(r",[^,]+=", state):
        raise InputError(
            f"each {option(name_of_option)} takes one VARIABLE=STATE, and one got {quoted(text)}."
        )
    return variable, state
