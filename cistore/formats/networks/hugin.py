"""Hugin's .net files."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from cistore.errors import InputError, located
from cistore.formats.networks.builder import (
    NetworkBuilder,
    Order,
    parse_numbers,
    require_whole,
    unsupported,
)
from cistore.formats.networks.plain_names import exact_names, plain_network, with_exact_names
from cistore.formats.scanner import Scanner
from cistore.model.arrays import Floats
from cistore.model.cpt import Network
from cistore.model.spelling import label

_TOKEN = r'"(?:[^"\\]|\\.)*+"|[^\s{}()=;|"%]++'
_COMMENT = r"%[^\n]*"
# It takes a whole table in one match, which is faster than a token at a time.
_PLAIN_NUMBERS = re.compile(r"[-+.\s\deE()]*+(?=;)")
_OTHER_NODES = ("continuous", "decision", "utility", "function", "instance", "temporal")
_CLASS = re.compile(r"class\s+[^\s{]+\s*\{", re.IGNORECASE)
_CLASS_ATTRIBUTE = re.compile(r'\w+\s*=(?:"(?:[^"\\]|\\.)*+"|[^";{}])*+;', re.DOTALL)

Attributes = dict[str, list[str]]


def read_hugin(text: str) -> Network:
    """The network in the text, which may be wrapped in one class."""
    scanner = Scanner(text, _TOKEN, _COMMENT)
    builder = NetworkBuilder()
    exact: defaultdict[str, dict[str, str]] = defaultdict(dict)
    in_class = scanner.match(_CLASS) is not None

    def has_ended() -> bool:
        return scanner.accept("}") if in_class else not scanner.peek()

    while not has_ended():
        line = scanner.line
        with located(line=line):
            scanner.accept("discrete")
            if scanner.accept("net"):
                _attributes(scanner)
            elif scanner.accept("node"):
                name = scanner.take("a name")
                attributes = _attributes(scanner)
                builder.declare(name, _states(attributes), line)
                for key, values in attributes.items():
                    exact[name] |= exact_names(name, key, " ".join(values))
            elif scanner.accept("potential"):
                _read_potential(scanner, builder)
            elif scanner.peek().lower() in _OTHER_NODES:
                kind = scanner.take().lower()
                scanner.accept("node")
                raise unsupported(scanner.take("a name"), kind, line)
            elif not (in_class and scanner.match(_CLASS_ATTRIBUTE)):
                scanner.fail('"node" or "potential"')
    if scanner.peek():
        scanner.fail("the end of the file, as only one class is read")
    return with_exact_names(builder.network(), exact)


def write_hugin(network: Network) -> Iterator[str]:
    """The file's text, in pieces. Names that other programs cannot read get stand-ins."""
    require_whole(network, "Hugin's format")
    names, states, properties = plain_network(network)
    yield "net\n{\n}\n"
    for name, plain_states in states.items():
        listed = " ".join(f'"{state}"' for state in plain_states.values())
        yield f"node {names[name]}\n{{\n  states = ({listed});\n"
        yield from (f'  {key} = "{text}";\n' for key, text in properties[name].items())
        yield "}\n"
    for name in network.states:
        cpt = network.cpts[name]
        parents = f" | {' '.join(names[parent] for parent in cpt.parents)}" if cpt.parents else ""
        yield f"potential ( {names[name]}{parents} )\n{{\n  data = {_nested(cpt.table)};\n}}\n"


def _nested(table: Floats) -> str:
    if table.ndim == 1:
        # Some readers take no exponent.
        return f"({' '.join(np.format_float_positional(p, trim='0') for p in table)})"
    return "(" + "\n    ".join(map(_nested, table)) + ")"


def _states(attributes: Attributes) -> list[str]:
    """Numbered, interval and boolean nodes may leave their states without labels."""
    labels = attributes.get("states", [])
    if labels and all(labels):
        return labels
    values = attributes.get("state_values", [])
    subtype = "".join(attributes.get("subtype", [])).lower()
    if subtype == "number":
        return values
    if subtype == "interval":
        return [f"[{low}, {high})" for low, high in pairwise(values)]
    if subtype == "boolean":
        return ["false", "true"]
    return labels


def _read_potential(scanner: Scanner, builder: NetworkBuilder) -> None:
    line = scanner.line
    scanner.expect("(")
    variable = scanner.take("a name")
    parents = []
    if scanner.accept("|"):
        while scanner.peek() != ")":
            parents.append(scanner.take('")"'))
    scanner.expect(")")
    table = builder.start_table(variable, parents, line)
    attributes = _attributes(scanner)
    if "data" not in attributes:
        raise InputError(
            f"the potential of {label(variable)} has no data. If it is an expression, have Hugin "
            "generate the table before saving."
        )
    table.set_all(parse_numbers(attributes["data"], line), line, Order.CHILD_THEN_LAST_PARENT)


def _attributes(scanner: Scanner) -> Attributes:
    """A block of `name = value;`, with each value's brackets flattened."""
    attributes: Attributes = {}
    scanner.expect("{")
    while not scanner.accept("}"):
        key = scanner.take('"}"').lower()
        if key in attributes and key in ("data", "states", "state_values"):
            raise InputError(f"{key} is given twice. Keep one.", scanner.line)
        values = attributes[key] = []
        scanner.expect("=")
        if plain := scanner.match(_PLAIN_NUMBERS):
            values += re.findall(r"[^\s()]+", plain[0])
        while not scanner.accept(";"):
            if scanner.peek() in ("{", "}", '"'):
                scanner.fail('";"')
            token = scanner.take('";"')
            if token.startswith('"'):
                values.append(re.sub(r'\\(["\\])', r"\1", token[1:-1]))
            elif token not in "()":
                values.append(token)
    return attributes
