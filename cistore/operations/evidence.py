"""Evidence as people give it."""

import math
import re
from collections.abc import Mapping, Sequence

import numpy as np

from cistore.data.coding.states import state_for
from cistore.errors import InputError
from cistore.model.arrays import Floats
from cistore.model.spelling import first_labels, label, quoted
from cistore.model.structure import Structure
from cistore.operations import lookup
from cistore.usage import option

# By name, or as texts such as "X=x".
States = Mapping[str, object] | Sequence[str]
Likelihoods = Mapping[str, Sequence[float] | Mapping[str, float]] | Sequence[str]


def read_states(structure: Structure, given: States, name_of_option: str) -> dict[str, str]:
    texts = [given] if isinstance(given, str) else given
    pairs = (
        texts.items()
        if isinstance(texts, Mapping)
        else [_split(structure, t, name_of_option) for t in texts]
    )
    found: dict[str, str] = {}
    for variable, value in pairs:
        name = lookup.known_variable(structure, variable)
        state = state_for(name, value, structure.states[name])
        if found.setdefault(name, state) != state:
            raise InputError(f"{label(variable)} is given in two states.")
    return found


def read_likelihoods(structure: Structure, given: Likelihoods) -> dict[str, Floats]:
    texts = [given] if isinstance(given, str) else given
    if not isinstance(texts, Mapping):
        texts = {t.rpartition("=")[0]: t.rpartition("=")[2].split(",") for t in texts}  # type: ignore[misc]
    found = {}
    for variable, values in texts.items():
        name = lookup.known_variable(structure, variable or "".join(map(str, values)))
        states = structure.states[name]
        if isinstance(values, Mapping):
            by_state = {state_for(name, state, states): p for state, p in values.items()}
            values = [by_state[state] for state in states if state in by_state]
        try:
            found[name] = numbers = np.array(values, float)
        except (TypeError, ValueError):
            numbers = np.zeros(0)
        if (
            numbers.shape != (len(states),)
            or not 0 <= numbers.min() <= numbers.max() < math.inf
            or not numbers.any()
        ):
            raise InputError(
                f"the likelihood of {label(name)} needs a number from 0 for each of its states, in "
                f"this order, and not only zeros: {first_labels(states, 20)}."
            )
    return found


def _split(structure: Structure, text: str, name_of_option: str) -> tuple[str, str]:
    """X=x, spelt as in a statement or plainly. Both names may have = in them."""
    for name, states in structure.states.items():
        for start in (f"{name}=", f"{label(name)}="):
            if text.startswith(start):
                state = text.removeprefix(start)
                if state in (spelt := {label(one): one for one in states} | {s: s for s in states}):
                    return name, spelt[state]
    variable, sign, state = text.partition("=")
    if not sign or not variable.strip() or re.search(r",[^,]+=", state):
        raise InputError(
            f"each {option(name_of_option)} takes one VARIABLE=STATE, and one got {quoted(text)}."
        )
    return variable, state
