"""Slow and plain versions of the mathematics, written from the definitions."""

from collections import Counter
from functools import cache
from itertools import chain, combinations, product

import numpy as np

from cistore.formats.statements.syntax import parse_statement
from cistore.logic.beliefs import Beliefs
from cistore.logic.comparison import entailment
from cistore.logic.premises import Premises
from cistore.model.cpt import Cpt, Network
from cistore.model.graph import Graph
from cistore.model.statement import Statement
from cistore.model.table import StatementTable


def subsets(items):
    items = list(items)
    return map(
        frozenset, chain.from_iterable(combinations(items, k) for k in range(len(items) + 1))
    )


def lattice(statement, names):
    return {
        members
        for members in subsets(names)
        if members >= set(statement.given)
        and not members >= set(statement.a)
        and not members >= set(statement.b)
    }


def lattice_of_all(statements, names):
    return set().union(*(lattice(statement, names) for statement in statements))


def holds(distribution, statement, observable=None):
    """p(abc) p(c) = p(ac) p(bc) for all values, under every larger set if it is stable."""
    if statement.stable:
        others = set(observable or distribution.variables) - set(statement.variables)
        return all(
            holds(distribution, Statement.of(statement.a, statement.b, [*statement.given, *extra]))
            for extra in subsets(others)
        )
    joint, with_a, with_b, alone = Counter(), Counter(), Counter(), Counter()
    for row, weight in zip(distribution.rows, distribution.weights, strict=True):
        value = dict(zip(distribution.variables, row, strict=True))
        parts = statement.a, statement.b, statement.given
        a, b, c = (tuple(value[name] for name in part) for part in parts)
        joint[a, b, c] += weight
        with_a[a, c] += weight
        with_b[b, c] += weight
        alone[c] += weight
    return all(
        joint[a, b, c] * alone[c] == with_a[a, c] * with_b[b, c]
        for (a, c), (b, other) in product(with_a, with_b)
        if c == other
    )


def names_for(size):
    return [f"v{i}" for i in range(size)]


def statement_of(triple, stable=False):
    return Statement.of(*([f"v{i}" for i in part] for part in triple), stable=stable)


def letters(text, stable=False):
    """Statements written as "ab|cd ac|": the first two letters are the sides."""
    return [Statement.of(one[0], one[1], one[3:], stable=stable) for one in text.split()]


def premises_of(statements, names=(), graph=None):
    parsed = [parse_statement(one) if isinstance(one, str) else one for one in statements]
    return Premises(StatementTable.of(parsed, graph.nodes if graph else names), graph)


def entailment_of(holder, other, timeout):
    return entailment(Beliefs(holder, ()), Beliefs(other, ()), timeout)


def elementary(names):
    return [
        Statement.of([a], [b], given)
        for a, b in combinations(names, 2)
        for given in subsets(name for name in names if name not in (a, b))
    ]


def random_dag(rng, size, density=0.4):
    names = rng.sample(names_for(size), size)
    return Graph(tuple(names), tuple(e for e in combinations(names, 2) if rng.random() < density))


def planted_table(generator, shape, states):
    """A random CPT in which some contexts make a parent vacuous."""
    table = generator.dirichlet(np.ones(states), shape)
    for _ in range(generator.integers(0, 4) if shape else 0):
        parent = generator.integers(len(shape))
        context = tuple(
            slice(k, k + 1) if axis != parent and generator.random() < 0.6 else slice(None)
            for axis, k in enumerate(generator.integers(shape))
        )
        table[context] = table[context].take([0], parent)
    return table


def random_network(rng, size):
    generator = np.random.default_rng(rng.randrange(2**32))
    dag = random_dag(rng, size, 0.6)
    states = {name: tuple("xyz"[: rng.randint(2, 3)]) for name in dag.nodes}
    cpts = {}
    for name, parents in dag.parents.items():
        shape = tuple(len(states[parent]) for parent in parents)
        cpts[name] = Cpt(name, tuple(parents), planted_table(generator, shape, len(states[name])))
    return Network(states, cpts)


def full_joint(network):
    """An array with an axis for each variable."""
    axes = {name: axis for axis, name in enumerate(network.states)}
    operands = []
    for cpt in network.cpts.values():
        operands += [cpt.table, [axes[name] for name in (*cpt.parents, cpt.variable)]]
    return np.einsum(*operands, list(axes.values()))


def minimal_contexts(table):
    """Pairs of a parent and a context, which is a set of (parent, state) pairs."""
    shape = table.shape[:-1]

    def is_vacuous(parent, context):
        part = table[
            tuple(
                slice(k, k + 1) if (k := dict(context).get(i)) is not None else slice(None)
                for i in range(len(shape))
            )
        ]
        return (part == part.take([0], parent)).all()

    found = set()
    for parent in range(len(shape)):
        for fixed in subsets(set(range(len(shape))) - {parent}):
            for states in product(*(range(shape[axis]) for axis in fixed)):
                context = frozenset(zip(fixed, states, strict=True))
                wider = (context - {pair} for pair in context)
                if is_vacuous(parent, context) and not any(is_vacuous(parent, w) for w in wider):
                    found.add((parent, context))
    return found


def fewest_leaves(table):
    @cache
    def best(context):
        part = table[tuple(slice(None) if k is None else k for k in context)]
        if len(np.unique(part.reshape(-1, table.shape[-1]), axis=0)) == 1:
            return 1
        return min(
            sum(best((*context[:i], k, *context[i + 1 :])) for k in range(table.shape[i]))
            for i, state in enumerate(context)
            if state is None
        )

    return best((None,) * (table.ndim - 1))


def algorithm_1_leaves(table):
    if table.ndim == 1:
        return 1
    return sum(map(algorithm_1_leaves, table[:1] if (table == table[0]).all() else table))
