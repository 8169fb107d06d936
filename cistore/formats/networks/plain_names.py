"""Stand-ins for the names that other programs cannot read, and a way to keep the exact ones."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import NamedTuple
from urllib.parse import quote, unquote

from cistore.formats.networks.builder import NetworkBuilder
from cistore.model.cpt import Cpt, Network
from cistore.model.names import clean

# The properties that hold a variable's exact name, and its exact states.
_NAME_PROPERTY = "cistore_name"
_STATES_PROPERTY = "cistore_states"
# pyAgrum's readers of BIF and of Hugin's files reserve these.
_KEYWORDS = (
    "data",
    "net",
    "node",
    "potential",
    "states",
    "default",
    "discrete",
    "network",
    "probability",
    "property",
    "table",
    "type",
    "variable",
)
_PLAIN_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_PLAIN_STATE = re.compile(rf"{_PLAIN_NAME.pattern}|[0-9]+")
_INTERVAL = re.compile(r"[(\[](.+), (.+)[)\]]")
_WORDS_FOR_SIGNS = {"<=": "le_", ">=": "ge_", "<": "lt_", ">": "gt_", "+": "_plus"}


def plain_names(names: Iterable[str], *, states: bool = False) -> dict[str, str]:
    """A distinct identifier for each name. A name that is one already stays, and so does a whole
    number if the names are `states`."""
    pattern = _PLAIN_STATE if states else _PLAIN_NAME
    listed = list(names)
    plain = {name: name for name in listed if pattern.fullmatch(name) and name not in _KEYWORDS}
    taken = set(plain)
    for name in listed:
        if name not in plain:
            candidate = base = _spelled_out(name)
            repeats = 1
            while candidate in taken:
                repeats += 1
                candidate = f"{base}_{repeats}"
            taken.add(candidate)
            plain[name] = candidate
    return {name: plain[name] for name in listed}


def _spelled_out(name: str) -> str:
    if interval := _INTERVAL.fullmatch(name):
        name = f"from_{interval[1]}_to_{interval[2]}"
    name = re.sub(r"(?<![A-Za-z0-9])-(?=[0-9.])", "minus_", name)
    for sign, word in _WORDS_FOR_SIGNS.items():
        name = name.replace(sign, word)
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    text = re.sub(r"[^A-Za-z0-9]+", "_", letters).strip("_")
    return text if text[:1].isalpha() and text not in _KEYWORDS else f"x_{text}"


class PlainNetwork(NamedTuple):
    """Each by the variable's exact name. Its `properties` restore what the stand-ins lose."""

    names: dict[str, str]
    states: dict[str, dict[str, str]]
    properties: dict[str, dict[str, str]]


def plain_network(network: Network, *, digits: bool = True) -> PlainNetwork:
    """Stand-ins for all of a network's names. If `digits`, a state may be a whole number."""
    names = plain_names(network.states)
    states = {
        name: plain_names(exact_states, states=digits)
        for name, exact_states in network.states.items()
    }
    properties = {}
    for name in network.states:
        texts = {
            _NAME_PROPERTY: _as_property({name: names[name]}),
            _STATES_PROPERTY: _as_property(states[name]),
        }
        properties[name] = {key: text for key, text in texts.items() if text}
    return PlainNetwork(names, states, properties)


def _as_property(plain: Mapping[str, str]) -> str:
    """Each stand-in with its exact name, in signs that no reader gives a meaning to."""
    return " ".join(f"{new}:{quote(old, safe='')}" for old, new in plain.items() if new != old)


def exact_names(variable: str, key: str, text: str) -> dict[str, str]:
    """From a property: each stand-in's state, or for the empty name the variable's own. One that
    was since renamed or removed matches nothing."""
    pairs = (word.partition(":") for word in text.split())
    exact_of = {written: unquote(exact) for written, _, exact in pairs if written}
    if key == _NAME_PROPERTY:
        return {"": exact_of.get(variable, variable)}
    return exact_of if key == _STATES_PROPERTY else {}


def with_exact_names(network: Network, exact: Mapping[str, Mapping[str, str]]) -> Network:
    """The network with its stand-ins replaced. `exact` has what `exact_names` gave, by variable."""
    names = {name: clean(exact.get(name, {}).get("", name)) for name in network.states}
    renamed = NetworkBuilder()
    for name, states in network.states.items():
        exact_of = exact.get(name, {})
        renamed.declare(names[name], [exact_of.get(state, state) for state in states], 0)
    cpts = {
        names[name]: Cpt(names[name], tuple(names[parent] for parent in cpt.parents), cpt.table)
        for name, cpt in network.cpts.items()
    }
    return Network(renamed.states, cpts)
