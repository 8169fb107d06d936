"""What a page shows of the variable that its reader chose."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from cistore.model.cpt import GroupedSplit, GroupedTree, Leaf, leaves_of
from cistore.model.diagram import Diagram, DrawnEdge, EdgeKind
from cistore.model.results import CsiReport
from cistore.model.spelling import assignments, counted, labels, p_in_words
from cistore.report import contexts
from cistore.report.document import Block, Items, Neighbour, Neighbours, Section, TreeDrawing
from cistore.report.statistics import effect_text

# No one compares more bars than this.
_MOST_LEARNED_LEAVES = 24
_PARENTS, _CHILDREN, _JOINED = "Parents", "Children", "Joined, in no known direction"
_MISSING = "Edges that the graph lacks, but the data points to"


def panels(
    diagram: Diagram, states: Mapping[str, Sequence[str]], report: CsiReport | None
) -> dict[str, list[Block]]:
    """For each node: its edges, its table and its CSIs."""
    around: dict[str, defaultdict[str, list[Neighbour]]] = {
        name: defaultdict(list) for name in diagram.roles
    }
    for edge in sorted([*diagram.edges, *diagram.missing], key=_strength, reverse=True):
        left, mark, right = edge.link
        headings = (_CHILDREN, _PARENTS) if mark == "->" else (_JOINED, _JOINED)
        if edge.kind == EdgeKind.MISSING:
            headings = _MISSING, _MISSING
        effect = effect_text(edge.test.effect) if edge.test else None
        around[left][headings[0]].append(Neighbour(right, effect, remark_on(edge)))
        around[right][headings[1]].append(Neighbour(left, effect, remark_on(edge)))
    result: dict[str, list[Block]] = {}
    for name, roles in diagram.roles.items():
        facts = {"States": labels(states.get(name, ())), "Role": ", ".join(roles)}
        result[name] = [
            *(f"{what}: {text}" for what, text in facts.items() if text),
            *(
                Section(heading, [Neighbours(around[name][heading])])
                for heading in (_MISSING, _PARENTS, _CHILDREN, _JOINED)
            ),
            *(_of_table(report, name) if report else ()),
        ]
    return result


def _strength(edge: DrawnEdge) -> float:
    return edge.test.strength if edge.test else 0


def remark_on(edge: DrawnEdge) -> str:
    """Its test, with what that is conditional on, and where it vanishes."""
    remarks = ["A hidden cause of both."] if edge.link[1] == "<->" else []
    if test := edge.test:
        ends = {edge.link[0], edge.link[2]}
        if {*test.statement.a, *test.statement.b} != ends:
            remarks.append(f"It would explain why {test.statement} is rejected.")
        result = "it cannot be tested" if test.p is None else p_in_words(test.p)
        remarks.append(f"Given {labels(test.statement.given) or 'nothing'}: {result}.")
        if edge.kind == EdgeKind.UNSUPPORTED:
            remarks.append("This test shows no dependence.")
        elif test.is_local:
            remarks.append("The effect rests on few of the cases.")
    if edge.kind == EdgeKind.VACUOUS:
        remarks.append("It changes no probability.")
    elif len(edge.contexts) == 1:
        remarks.append(f"It vanishes where {assignments(edge.contexts[0].items())}.")
    elif edge.contexts:
        remarks.append(f"It vanishes in {counted(len(edge.contexts), 'context')}.")
    return " ".join(remarks)


def _of_table(report: CsiReport, name: str) -> Iterator[Block]:
    if tree := report.grouped_trees.get(name):
        title = "Its distribution" + ("" if isinstance(tree, Leaf) else " in each group")
        blocks: list[Block] = [TreeDrawing(tree)]
        if next(leaves_of(tree)).cases is not None:
            blocks = [*_which_cases(report, name), TreeDrawing(_cut(tree))]
        yield Section(title, blocks)
    yield Section("Independence in a context", [Items(contexts.csi_texts(report, name, None))])


def _which_cases(report: CsiReport, name: str) -> Iterator[str]:
    """A branch does not name the parents below it, but its cases must have them too."""
    (parents,) = (table.parents for table in report.tables if table.variable == name)
    if parents:
        yield f"Among the cases with no missing value in {labels([name, *parents])}."


def _cut(tree: GroupedTree) -> GroupedTree:
    """A learned tree with only its splits of the most cases, until it has enough leaves."""
    if isinstance(tree, Leaf):
        return tree
    kept, waiting, leaves = set[int](), [tree], 1
    while waiting:
        waiting.sort(key=_cases)
        split = waiting.pop()
        if not kept or leaves + len(split.branches) - 1 <= _MOST_LEARNED_LEAVES:
            kept.add(id(split))
            leaves += len(split.branches) - 1
            waiting += [own for own in split.branches.values() if isinstance(own, GroupedSplit)]

    def pruned(node: GroupedTree) -> GroupedTree:
        if isinstance(node, Leaf):
            return node
        if id(node) not in kept:
            return _mean(node)
        return replace(node, branches={key: pruned(own) for key, own in node.branches.items()})

    return pruned(tree)


def _cases(split: GroupedSplit) -> float:
    return sum(leaf.cases or 0 for leaf in leaves_of(split))


def _mean(split: GroupedSplit) -> Leaf:
    """Of its leaves, by their cases."""
    leaves, cases = list(leaves_of(split)), _cases(split)
    distribution = {
        state: sum(leaf.distribution[state] * (leaf.cases or 0) for leaf in leaves) / cases
        for state in leaves[0].distribution
    }
    return Leaf({}, distribution, cases, is_mean=True)
