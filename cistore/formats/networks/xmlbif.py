"""XMLBIF 0.3."""

from collections.abc import Iterator
from html import escape

from cistore.errors import InputError, located
from cistore.formats.networks.builder import (
    NetworkBuilder,
    Order,
    parse_numbers,
    require_whole,
    unsupported,
)
from cistore.formats.networks.xml_tree import Element
from cistore.model.cpt import Network
from cistore.model.spelling import label, quoted


def read_xmlbif(root: Element) -> Network:
    """The network under a <BIF> element."""
    # Earlier versions list the numbers of a table in another order.
    if (version := root.attributes.get("version", "0.3")) != "0.3":
        raise InputError(f"this is XMLBIF {label(version)}. Save it as version 0.3.", root.line)
    network = root.only("network")
    builder = NetworkBuilder()
    for variable in network.all("variable"):
        with located(line=variable.line):
            name = variable.only("name").text.strip()
            kind = variable.attributes.get("type", "nature").lower()
            if kind not in ("nature", "discrete", "chance"):
                raise unsupported(name, label(kind), variable.line)
            builder.declare(name, [state.text for state in variable.all("outcome")], variable.line)
    for definition in network.all("definition"):
        with located(line=definition.line):
            parents = [parent.text for parent in definition.all("given")]
            table = builder.start_table(definition.only("for").text, parents, definition.line)
            numbers = definition.only("table")
            values = parse_numbers(numbers.text.split(), numbers.line)
            table.set_all(values, numbers.line, Order.CHILD_THEN_LAST_PARENT)
    return builder.network()


def write_xmlbif(network: Network) -> Iterator[str]:
    """The file's text, in pieces, with every name as it is."""
    require_whole(network, "XMLBIF")
    yield '<?xml version="1.0" encoding="UTF-8"?>\n'
    yield '<BIF VERSION="0.3">\n<NETWORK>\n<NAME>unknown</NAME>\n'
    for name, states in network.states.items():
        yield f'<VARIABLE TYPE="nature">\n{_element("NAME", name)}'
        yield from (_element("OUTCOME", state) for state in states)
        yield "</VARIABLE>\n"
    for name in network.states:
        cpt = network.cpts[name]
        yield f"<DEFINITION>\n{_element('FOR', name)}"
        yield from (_element("GIVEN", parent) for parent in cpt.parents)
        yield "  <TABLE>\n"
        yield from (f"    {' '.join(map(repr, row))}\n" for row in cpt.rows.tolist())
        yield "  </TABLE>\n</DEFINITION>\n"
    yield "</NETWORK>\n</BIF>\n"


def _element(tag: str, text: str) -> str:
    if any(character < " " or character in "\ufffe\uffff" for character in text):
        raise InputError(
            f"XMLBIF cannot hold the control character in {quoted(text)}. Export to .csv instead."
        )
    return f"  <{tag}>{escape(text, quote=False)}</{tag}>\n"
