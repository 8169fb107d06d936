"""GeNIe's .xdsl files."""

from cistore.errors import located
from cistore.formats.network_builder import NetworkBuilder, Order, parse_numbers, unsupported
from cistore.formats.xml_tree import Element
from cistore.model.cpt import Network
from cistore.model.names import clean
from cistore.model.spelling import label
from cistore.model.suggestions import unknown_name

_KINDS = {"noisymax": "noisy-MAX", "noisyadder": "noisy-adder", "equation": "continuous"}


def read_xdsl(root: Element) -> Network:
    nodes, builder = root.one("nodes").children, NetworkBuilder()
    # Against GeNIe's order, aGrUM lets the first parent vary fastest.
    programs = [genie for part in root.all("extensions") for genie in part.all("genie")]
    by_agrum = any(genie.attributes.get("app", "").startswith("aGrUM") for genie in programs)
    order = Order.CHILD_THEN_FIRST_PARENT if by_agrum else Order.CHILD_THEN_LAST_PARENT
    for node in nodes:
        with located(line=node.line):
            name = clean(node.attributes.get("id", ""))
            if node.tag not in ("cpt", "deterministic"):
                raise unsupported(name, _KINDS.get(node.tag, label(node.tag)), node.line)
            if "dynamic" in node.attributes:
                raise unsupported(name, "temporal", node.line)
            states = [state.attributes.get("id", "") for state in node.all("state")]
            builder.declare(name, states, node.line)
    for node in nodes:
        with located(line=node.line):
            parents = [name for listed in node.all("parents") for name in listed.text.split()]
            table = builder.start_table(node.attributes["id"], parents, node.line)
            numbers = _probabilities(node, builder.states[table.variable])
            table.set_all(numbers, node.line, order)
    return builder.network()


def _probabilities(node: Element, states: tuple[str, ...]) -> list[float]:
    if node.tag == "cpt":
        numbers = node.one("probabilities")
        return parse_numbers(numbers.text.split(), numbers.line)
    results = [clean(word) for word in node.one("resultingstates").text.split()]
    if unknown := set(results).difference(states):
        raise unknown_name(min(unknown), "a state of this node", states)
    return [float(result == state) for result in results for state in states]
