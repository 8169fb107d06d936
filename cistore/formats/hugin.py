"""Hugin's .net files."""

import re

from cistore.errors import InputError, located
from cistore.formats.network_builder import NetworkBuilder, parse_numbers, unsupported
from cistore.formats.scanner import Scanner
from cistore.model.cpt import Network
from cistore.model.names import label

_TOKEN = r'"(?:[^"\\]|\\.)*+"|[^\s{}()=;|"%]++'
_COMMENT = r"%[^\n]*"
_PLAIN_NUMBERS = re.compile(r"[-+.\s\deE()]*+(?=;)")
_OTHER_NODES = ("continuous", "decision", "utility", "function", "instance", "temporal", "class")


def read_hugin(text: str) -> Network:
    scanner, builder = Scanner(text, _TOKEN, _COMMENT), NetworkBuilder()
    while scanner.peek():
        with located(line=(line := scanner.line)):
            scanner.accept("discrete")
            if scanner.accept("net"):
                _attributes(scanner)
            elif scanner.accept("node"):
                name = scanner.take("a name")
                builder.declare(name, _attributes(scanner).get("states", []), line)
            elif scanner.accept("potential"):
                _read_potential(scanner, builder)
            elif scanner.peek().lower() in _OTHER_NODES:
                kind = scanner.take().lower()
                scanner.accept("node")
                raise unsupported(scanner.take("a name"), kind, line)
            else:
                scanner.fail('"node" or "potential"')
    return builder.network()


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
    table.set_all(parse_numbers(attributes["data"], line), line, child_fastest=True)


def _attributes(scanner: Scanner) -> dict[str, list[str]]:
    """A block of `name = value;`, with each value's brackets flattened."""
    attributes: dict[str, list[str]] = {}
    scanner.expect("{")
    while not scanner.accept("}"):
        values = attributes[scanner.take('"}"').lower()] = []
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
