"""`infer`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from cistore.errors import InputError
from cistore.inference import elimination
from cistore.model.results import Inference
from cistore.model.spelling import label, quoted
from cistore.model.states import state_for
from cistore.model.structure import Structure
from cistore.operations import lookup
from cistore.operations.cache import Ready
from cistore.usage import option

_ESTIMATES = (
    "The tables were estimated from data, with similar rows pooled. Where the data has no such "
    "case, they hold a variable's overall distribution."
)


def infer(
    ready: Ready, variables: Sequence[str], given: Mapping[str, object] | Sequence[str]
) -> Inference:
    structure, network = ready.structure, ready.network
    pairs = given.items() if isinstance(given, Mapping) else [_split(structure, t) for t in given]
    evidence: dict[str, str] = {}
    for variable, value in pairs:
        name = lookup.known_variable(structure, variable)
        state = state_for(name, value, structure.states[name])
        if evidence.setdefault(name, state) != state:
            raise InputError(f"{label(variable)} is given in two states.")
    asked = [lookup.known_variable(structure, variable) for variable in variables]
    notes = [_ESTIMATES] if structure.learned else []
    return replace(elimination.infer(network, asked, evidence), notes=notes)


def _split(structure: Structure, text: str) -> tuple[str, str]:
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
            f"each {option('given')} takes one VARIABLE=STATE, and one got {quoted(text)}."
        )
    return variable, state
