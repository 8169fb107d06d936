"""Bayesian networks in the format of the UAI competitions, which has numbers in place of names."""

import re
from collections.abc import Iterator

from cistore.errors import InputError, located
from cistore.formats.networks.builder import NetworkBuilder, Order, parse_numbers, require_whole
from cistore.formats.scanner import Scanner
from cistore.model import limits
from cistore.model.cpt import Network

HEADER = re.compile(r"\s*(?:BAYES|MARKOV)\s*(?:#.*\s*)*[0-9]")
_BY_AGRUM = re.compile(r"(?m)^1 [0-9]+   # \S")


def read_uai(text: str) -> Network:
    """The variables are named v0, v1 and so on, and the states 0, 1 and so on."""
    scanner, builder = Scanner(text, r"[^\s#]+", r"#[^\n]*"), NetworkBuilder()
    if scanner.accept("markov"):
        raise InputError("this UAI file holds a Markov network's factors. Only BAYES is read.", 1)
    if not scanner.accept("bayes"):
        scanner.fail('"BAYES"')

    def count(most: int, what: str) -> int:
        if not re.fullmatch(r"[0-9]{1,18}", scanner.peek()):
            scanner.fail("a whole number")
        with located(line=scanner.line):
            limits.require_at_most(number := int(scanner.take()), most, what)
        return number

    sizes = [count(limits.STATES, "states") for _ in range(count(limits.VARIABLES, "variables"))]
    # States are only counted here, so a short file could ask for gigabytes of names.
    if sum(sizes) > len(text):
        raise InputError(
            f"it declares {sum(sizes):,} states, and is too short to hold their tables."
        )
    for number, size in enumerate(sizes):
        builder.declare(f"v{number}", [*map(str, range(size))], scanner.line)
    tables = []
    for _ in range(count(limits.VARIABLES, "tables")):
        with located(line=(line := scanner.line)):
            size = count(limits.PARENTS + 1, "variables in a table")
            family = [f"v{count(limits.VARIABLES, 'variables')}" for _ in range(size)]
            if not family:
                raise InputError("a table names no variable.")
            tables.append(builder.start_table(family[-1], family[:-1], line))
    if _BY_AGRUM.search(text) and any(len(table.parents) > 1 for table in tables):
        raise InputError(
            "pyAgrum wrote this file, and it orders a table's rows against UAI's rule. Save the "
            "network as BIF, or pass it from Python."
        )
    for table in tables:
        line, size = scanner.line, count(limits.PROBABILITIES, "probabilities")
        words = [scanner.take("a probability") for _ in range(size)]
        table.set_all(parse_numbers(words, line), line, Order.CHILD_THEN_LAST_PARENT)
    if scanner.peek():
        scanner.fail("the end of the file")
    return builder.network()


def write_uai(network: Network) -> Iterator[str]:
    """The lines of the file. Names are lost."""
    require_whole(network, "UAI's format")
    number = {name: str(place) for place, name in enumerate(network.states)}
    cpts = [network.cpts[name] for name in network.states]
    sizes = " ".join(str(len(states)) for states in network.states.values())
    yield f"BAYES\n{len(cpts)}\n{sizes}\n{len(cpts)}\n"
    for cpt in cpts:
        family = [number[name] for name in (*cpt.parents, cpt.variable)]
        yield f"{len(family)} {' '.join(family)}\n"
    for cpt in cpts:
        yield f"\n{cpt.table.size}\n"
        yield from (" ".join(map(repr, row)) + "\n" for row in cpt.rows.tolist())
