"""The arcs that a context makes vacuous, for CSI-separation (Boutilier et al.)."""

from cistore.context.extended import unchanged_along
from cistore.model.cpt import Network
from cistore.model.graph import Edge
from cistore.model.statement import Statement


def vacuous_arcs(network: Network, question: Statement) -> list[Edge]:
    """The arcs whose parent, being free, changes no row that agrees with the question's states."""
    fixed = {name: network.state_number(name, state) for name, state in question.context}
    sets = {one.variable: one.numbers(network.states[one.variable]) for one in question.within}
    arcs = []
    for cpt in network.cpts.values():
        classes = cpt.row_classes[tuple(fixed.get(p, slice(None)) for p in cpt.parents)]
        free = [parent for parent in cpt.parents if parent not in fixed]
        for axis, parent in enumerate(free):
            classes = classes.take(sets[parent], axis) if parent in sets else classes
        arcs += [(p, cpt.variable) for i, p in enumerate(free) if unchanged_along(classes, i).all()]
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
            within = [one for one in question.within if one.variable in (*others, parent)]
            sides = [child], [parent]
            csis.append(Statement.of(*sides, given, context=context.items(), within=within))
    return tuple(csis)
