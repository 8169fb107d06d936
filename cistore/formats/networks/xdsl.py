"""GeNIe's .xdsl files."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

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
from cistore.formats.networks.xml_tree import Element
from cistore.model.cpt import ROW_SUM_TOLERANCE, Network
from cistore.model.names import clean
from cistore.model.spelling import label
from cistore.model.suggestions import unknown_name

_KINDS_IN_ERRORS = {"noisyadder": "noisy-adder", "equation": "continuous"}


def read_xdsl(root: Element) -> Network:
    """The network under a <smile> element. Deterministic and noisy-MAX nodes get full tables."""
    nodes = root.only("nodes").children
    builder = NetworkBuilder()
    exact: defaultdict[str, dict[str, str]] = defaultdict(dict)
    # Against GeNIe's order, aGrUM lets the first parent vary fastest.
    programs = [genie for part in root.all("extensions") for genie in part.all("genie")]
    by_agrum = any(genie.attributes.get("app", "").startswith("aGrUM") for genie in programs)
    order = Order.CHILD_THEN_FIRST_PARENT if by_agrum else Order.CHILD_THEN_LAST_PARENT
    for node in nodes:
        with located(line=node.line):
            name = clean(node.attributes.get("id", ""))
            if node.tag not in ("cpt", "deterministic", "noisymax"):
                raise unsupported(name, _KINDS_IN_ERRORS.get(node.tag, label(node.tag)), node.line)
            if "dynamic" in node.attributes:
                raise unsupported(name, "temporal", node.line)
            states = [state.attributes.get("id", "") for state in node.all("state")]
            builder.declare(name, states, node.line)
            for entry in node.all("property"):
                exact[name] |= exact_names(name, entry.attributes.get("id", ""), entry.text)
    for node in nodes:
        with located(line=node.line):
            parents = [name for listed in node.all("parents") for name in listed.text.split()]
            table = builder.start_table(node.attributes["id"], parents, node.line)
            node_states = builder.states[table.variable]
            if node.tag == "noisymax":
                sizes = [len(builder.states[parent]) for parent in table.parents]
                numbers = _noisy_max(node, sizes, len(node_states))
                table.set_all(numbers, node.line, Order.CHILD_THEN_LAST_PARENT)
            else:
                table.set_all(_probabilities(node, node_states), node.line, order)
    return with_exact_names(builder.network(), exact)


def write_xdsl(network: Network) -> Iterator[str]:
    """The file's text, in pieces. Names that GeNIe cannot read get stand-ins."""
    require_whole(network, "GeNIe's format")
    names, states, properties = plain_network(network, digits=False)
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<smile version="1.0" id="network">\n<nodes>\n'
    for name in network.graph.topological_order():
        cpt = network.cpts[name]
        yield f'  <cpt id="{names[name]}">\n'
        yield from (f'    <state id="{state}" />\n' for state in states[name].values())
        if cpt.parents:
            yield f"    <parents>{' '.join(names[parent] for parent in cpt.parents)}</parents>\n"
        yield f"    <probabilities>{' '.join(map(repr, cpt.table.ravel().tolist()))}"
        yield "</probabilities>\n"
        for key, text in properties[name].items():
            yield f'    <property id="{key}">{text}</property>\n'
        yield "  </cpt>\n"
    yield "</nodes>\n</smile>\n"


def _noisy_max(node: Element, sizes: Sequence[int], states: int) -> list[float]:
    """The whole table. Each parent, and the leak, causes a state by itself, and the node takes the
    earliest of those. A parent's states are listed strongest first, and its last causes nothing."""
    numbers = np.array(parse_numbers(node.only("parameters").text.split(), node.line))
    strengths = [word for listed in node.all("strengths") for word in listed.text.split()]
    if len(numbers) != (sum(sizes) + 1) * states or len(strengths) != sum(sizes):
        raise InputError("this noisy-MAX node has too few or too many strengths or parameters.")
    columns = numbers.reshape(-1, states)
    if not (columns.min() >= 0 and abs(columns.sum(axis=1) - 1).max() <= ROW_SUM_TOLERANCE):
        raise InputError("each column of a noisy-MAX node's parameters must be a distribution.")
    at_most = (columns / columns.sum(axis=1, keepdims=True))[:, ::-1].cumsum(axis=1)
    table = at_most[-1]
    for start, end in pairwise(accumulate(sizes, initial=0)):
        ranked = strengths[start:end]
        parent_states = [str(state) for state in range(end - start)]
        if set(ranked) != set(parent_states) or columns[end - 1, :-1].any():
            raise InputError(
                "a noisy-MAX node must rank each parent's states, and the last must cause nothing."
            )
        table = (
            table[..., None, :] * at_most[[start + ranked.index(state) for state in parent_states]]
        )
    probabilities: list[float] = np.diff(table, prepend=0)[..., ::-1].ravel().tolist()
    return probabilities


def _probabilities(node: Element, states: tuple[str, ...]) -> list[float]:
    if node.tag == "cpt":
        numbers = node.only("probabilities")
        return parse_numbers(numbers.text.split(), numbers.line)
    outcomes = [clean(word) for word in node.only("resultingstates").text.split()]
    if unknown := set(outcomes).difference(states):
        raise unknown_name(min(unknown), "a state of this node", states)
    return [float(outcome == state) for outcome in outcomes for state in states]
