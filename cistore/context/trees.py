"""A CPT tree rebuilt from its leaves, and the CSIs that its missing parents show."""

from collections.abc import Iterator, Mapping, Sequence

from cistore.model.cpt import Csi, Leaf, Split, Tree


def build_tree(leaves: Sequence[Leaf], parents: Mapping[str, Sequence[str]]) -> Tree:
    """Each node tests the first of `parents`, given with their states, that all its leaves fix."""
    if len(leaves) == 1 and not any(parent in leaves[0].context for parent in parents):
        return leaves[0]
    parent = next(p for p in parents if all(p in leaf.context for leaf in leaves))
    branches: dict[str, list[Leaf]] = {state: [] for state in parents[parent]}
    for leaf in leaves:
        branches[leaf.context[parent]].append(leaf)
    rest = {other: states for other, states in parents.items() if other != parent}
    return Split(parent, {state: build_tree(below, rest) for state, below in branches.items()})


def csis_of_tree(variable: str, parents: Sequence[str], tree: Tree) -> list[Csi]:
    """The csi-detection of Boutilier et al.: a parent that is on no path below a node is vacuous
    in that node's context. Each is reported at the highest such node."""

    def visit(node: Tree, context: Mapping[str, str], candidates: list[str]) -> Iterator[Csi]:
        tested = _tested(node)
        for parent in candidates:
            if parent not in tested:
                given = [other for other in parents if other != parent and other not in context]
                yield Csi(variable, parent, given, context)
        if isinstance(node, Split):
            remaining = [p for p in candidates if p in tested and p != node.parent]
            for state, branch in node.branches.items():
                yield from visit(branch, {**context, node.parent: state}, remaining)

    return list(visit(tree, {}, list(parents)))


def _tested(tree: Tree) -> set[str]:
    if isinstance(tree, Leaf):
        return set()
    return {tree.parent}.union(*map(_tested, tree.branches.values()))
