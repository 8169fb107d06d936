"""The arcs that a context makes vacuous, for CSI-separation (Boutilier et al.).

An arc is vacuous if its parent changes none of the child's rows that agree with the context.
CSI-separation deletes those arcs and then tests d-separation. It is sound, and not complete.
"""

from cistore.context.extended import unchanged_along
from cistore.model.cpt import Network
from cistore.model.graph import Edge
from cistore.model.statement import Statement


def vacuous_arcs(network: Network, question: Statement) -> list[Edge]:
    """The arcs whose parent, being free, changes no row that agrees with the question's states."""
    fixed = {name: network.state_number(name, state) for name, state in question.context}
    sets = {
        among.variable: among.numbers(network.states[among.variable]) for among in question.within
    }
    arcs = []
    for cpt in network.cpts.values():
        classes = cpt.row_classes[tuple(fixed.get(p, slice(None)) for p in cpt.parents)]
        free = [parent for parent in cpt.parents if parent not in fixed]
        for axis, parent in enumerate(free):
            if parent in sets:
                classes = classes.take(sets[parent], axis)
        for axis, parent in enumerate(free):
            if unchanged_along(classes, axis).all():
                arcs.append((parent, cpt.variable))
    return arcs


def holds_in_one_table(network: Network, question: Statement, vacuous: list[Edge]) -> bool:
    """Whether a single CPT shows it: one side is the variable, the other is vacuous parents, and
    the question names nothing but parents, and all that are not vacuous."""
    for child, others in ((question.a, question.b), (question.b, question.a)):
        if len(child) == 1 and (cpt := network.cpts.get(child[0])):
            observed = set(question.variables) - {*child, *others}
            free = set(cpt.parents) - observed
            named_only_parents = observed <= set(cpt.parents) and set(others) <= free
            if named_only_parents and all((parent, child[0]) in vacuous for parent in free):
                return True
    return False


def as_csis(network: Network, question: Statement, vacuous: list[Edge]) -> tuple[Statement, ...]:
    """The statement that deletes each vacuous arc that can bear on the question."""
    above = network.graph.ancestors(network.states if question.stable else question.variables)
    csis = []
    for parent, child in vacuous:
        if child in above:
            others = set(network.cpts[child].parents) - {parent}
            context = {name: state for name, state in question.context if name in others}
            given = others - context.keys()
            within = [among for among in question.within if among.variable in (*others, parent)]
            csis.append(
                Statement.of([child], [parent], given, context=context.items(), within=within)
            )
    return tuple(csis)
