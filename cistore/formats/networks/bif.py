"""BIF, as bnlearn, JavaBayes and aGrUM write it."""

import re
from collections.abc import Iterator
from itertools import product

from cistore.errors import InputError, located
from cistore.formats.networks.builder import (
    NetworkBuilder,
    Order,
    TableBuilder,
    parse_numbers,
    require_whole,
    unsupported,
)
from cistore.formats.networks.plain_names import exact_names, plain_network, with_exact_names
from cistore.formats.scanner import Scanner
from cistore.model.cpt import Network
from cistore.model.spelling import label, quoted

_WORD = r'(?:[^\s{}()\[\],;|"/]|/(?![/*]))++'
_TOKEN = rf'"[^"\n]*"|{_WORD}'
_COMMENT = r"//[^\n]*|/\*.*?\*/"
_PUNCTUATION = set('{}()[],;|"/') | {""}
# Some programs leave the semicolon off a property.
_PROPERTY = re.compile(r'property\b(?:(?:"[^"]*"|[^;\n"])*+;|[^\n]*)', re.IGNORECASE)
_FUNCTION = re.compile(r"property\s+function\s*=?\s*(\w+)", re.IGNORECASE)
# These two take a run of numbers in one match, which is faster than a token at a time.
_PLAIN_ROW = re.compile(r'\(([^()"/]*+)\)([-+.,\s\deE]*+);')
_PLAIN_NUMBERS = re.compile(r"[-+.,\s\deE]*+(?=;)")
# The properties in which `write_bif` keeps the names that it had to respell.
_EXACT = re.compile(r"property\s+(cistore_(?:name|states))\s*=([^;]*)")
# bnlearn writes R's factor levels as they are, brackets and all.
_UNQUOTED_STATES = re.compile(r'((?:[^{}";/]|/(?![/*]))*+)\}')


def read_bif(text: str) -> Network:
    """The network in the text, with any exact names that `write_bif` kept in its properties."""
    scanner = Scanner(text, _TOKEN, _COMMENT)
    builder = NetworkBuilder()
    exact: dict[str, dict[str, str]] = {}
    while scanner.peek():
        with located(line=scanner.line):
            if scanner.accept("network"):
                _names(scanner, "{")
                while not scanner.accept("}"):
                    if not scanner.match(_PROPERTY):
                        scanner.fail('a property or "}"')
            elif scanner.accept("variable"):
                _read_variable(scanner, builder, exact)
            elif scanner.accept("probability"):
                _read_table(scanner, builder)
            else:
                scanner.fail('"variable" or "probability"')
    return with_exact_names(builder.network(), exact) if exact else builder.network()


def _names(scanner: Scanner, *ends: str) -> tuple[list[str], str]:
    """The names up to one of `ends`, and that end. Where there are commas, a name may have
    spaces in it."""
    groups: list[list[str]] = [[]]
    while (token := scanner.peek()) not in ends:
        if token == "," and groups[-1]:
            groups.append([])
        elif token in _PUNCTUATION:
            scanner.fail(f"a name or {quoted(ends[-1])}")
        else:
            groups[-1].append(token.strip('"'))
        scanner.take()
    names = groups[0] if len(groups) == 1 else [" ".join(group) for group in groups if group]
    return names, scanner.take()


def _read_variable(
    scanner: Scanner, builder: NetworkBuilder, exact: dict[str, dict[str, str]]
) -> None:
    line = scanner.line
    name = " ".join(_names(scanner, "{")[0])
    states: list[str] = []
    while not scanner.accept("}"):
        if entry := scanner.match(_PROPERTY):
            if spelling := _EXACT.match(entry[0]):
                key, text = spelling.groups()
                exact.setdefault(name, {}).update(exact_names(name, key, text))
            continue
        if states:
            scanner.fail('a property or "}"')
        scanner.expect("type")
        if not scanner.accept("discrete"):
            raise unsupported(name, label(scanner.take()), scanner.line)
        scanner.expect("[")
        count = scanner.take("the number of states")
        scanner.expect("]")
        scanner.expect("{")
        if listed := scanner.match(_UNQUOTED_STATES):
            pieces = listed[1].split("," if "," in listed[1] else None)
            states = [" ".join(piece.split()) for piece in pieces if piece.strip()]
        else:
            states = _names(scanner, "}")[0]
        if count != str(len(states)):
            raise InputError(
                f"{label(name)} is said to have {label(count)} states, but lists {len(states)}."
            )
        scanner.accept(";")
    builder.declare(name, states, line)


def _read_table(scanner: Scanner, builder: NetworkBuilder) -> None:
    line = scanner.line
    scanner.expect("(")
    family, end = _names(scanner, "|", ")")
    if end == "|":
        parents = _names(scanner, ")")[0]
        family = [" ".join(family), *_joined_if_known(parents, builder)]
    if not family:
        raise InputError("this table names no variable.")
    variable, *parents = _joined_if_known(family, builder) if end == ")" else family
    table = builder.start_table(variable, parents, line)
    scanner.expect("{")
    while True:
        line = scanner.line
        if row := scanner.match(_PLAIN_ROW):
            states = row[1].split("," if "," in row[1] or len(parents) == 1 else None)
            table.set_row(states, parse_numbers(row[2].replace(",", " ").split(), line), line)
        elif scanner.accept("}"):
            return
        else:
            _read_entry(scanner, table)


def _joined_if_known(words: list[str], builder: NetworkBuilder) -> list[str]:
    """Words with no comma between them are several names, unless together they are one."""
    joined = " ".join(words)
    return [joined] if joined in builder.states and words[0] not in builder.states else words


def _read_entry(scanner: Scanner, table: TableBuilder) -> None:
    line = scanner.line
    if entry := scanner.match(_PROPERTY):
        if function := _FUNCTION.match(entry[0]):
            raise unsupported(table.variable, f"noisy-{function[1].upper()}", line)
    elif scanner.accept("table"):
        table.set_all(_numbers(scanner), line, Order.LAST_PARENT)
    elif scanner.accept("default"):
        table.set_default(_numbers(scanner), line)
    elif scanner.accept("("):
        table.set_row(_names(scanner, ")")[0], _numbers(scanner), line)
    else:
        scanner.fail('a row, "table", "default" or "}"')


def _numbers(scanner: Scanner) -> list[float]:
    line = scanner.line
    plain = scanner.match(_PLAIN_NUMBERS)
    words = [plain[0]] if plain else []
    words += _names(scanner, ";")[0]
    return parse_numbers(" ".join(words).replace(",", " ").split(), line)


def write_bif(network: Network) -> Iterator[str]:
    """The file's text, in pieces. Names that other programs cannot read get stand-ins."""
    require_whole(network, "BIF")
    names, states, properties = plain_network(network)
    yield "network unknown {\n}\n"
    for name, plain_states in states.items():
        yield f"variable {names[name]} {{\n"
        yield f"  type discrete [ {len(plain_states)} ] {{ {', '.join(plain_states.values())} }};\n"
        yield from (f"  property {key} = {text} ;\n" for key, text in properties[name].items())
        yield "}\n"
    for name in network.states:
        cpt = network.cpts[name]
        parents = f" | {', '.join(names[parent] for parent in cpt.parents)}" if cpt.parents else ""
        yield f"probability ( {names[name]}{parents} ) {{\n"
        configurations = product(*(states[parent].values() for parent in cpt.parents))
        for configuration, row in zip(configurations, cpt.rows.tolist(), strict=True):
            start = f"({', '.join(configuration)})" if configuration else "table"
            yield f"  {start} {', '.join(map(repr, row))};\n"
        yield "}\n"
