"""Whether a statement holds for all the numbers that a labelled DAG's tables can have.

With its given variables fixed, a _||_ b says that E[f(a) g(b)] E[1] = E[f(a)] E[g(b)] for all f and
g. Both sides are polynomials in the tables' free numbers. They are evaluated at random values
modulo a prime, by variable elimination. A difference refutes the statement. If it is false, they
agree with a chance of at most their degree over the prime: the Schwartz-Zippel lemma.
"""

import math
from collections.abc import Sequence

import numpy as np

from cistore.errors import LimitError
from cistore.inference.contraction import aligned
from cistore.inference.order import good_order
from cistore.logic.contexts.alphabet import Narrowed, Region
from cistore.logic.contexts.labelled import LabelledDag
from cistore.logic.graphs.separation import component, moral_neighbours
from cistore.model.arrays import Ints
from cistore.model.graph import Graph
from cistore.model.statement import Statement
from cistore.progress import Deadline

# The product of two residues fits in 64 bits.
_PRIME = 2**31 - 1
BITS_OF_CERTAINTY = 100
# One evaluation then takes about a second.
MOST_CELLS = 2**25
# The number of an axis whose four places are for the expectations of 1, f, g and f g.
_MOMENT = -1

_Factor = tuple[tuple[int, ...], Ints]


def bearing_on(dag: Graph, statement: Statement) -> list[str]:
    """The nodes whose tables can matter to the statement."""
    above = dag.ancestors(statement.variables)
    sides = (*statement.a, *statement.b)
    free = component(moral_neighbours(dag, above), sides, statement.given)
    return [v for v in dag.nodes if v in above and not free.isdisjoint([v, *dag.parents[v]])]


def is_identity(
    dag: LabelledDag, claim: Narrowed, deadline: Deadline, supports: Region | None = None
) -> bool:
    """Each given variable is in its first state of the region. A variable takes only the states in
    its `supports`, if it has any. Raises a LimitError if that is too much work."""
    statement, region = claim
    graph = dag.graph.without(dag.vacuous_arcs(dag.graph.ancestors(statement.variables), region))
    children = bearing_on(graph, statement)
    names = list(dict.fromkeys(v for child in children for v in (child, *graph.parents[child])))
    possible = {name: dag.alphabet.allowed(name, supports or {}) for name in names}
    counted = {name: [k for k in possible[name] if k in region.get(name, (k,))] for name in names}
    counted |= {name: counted[name][:1] for name in statement.given if name in counted}
    number = {name: v for v, name in enumerate(names)}
    sizes = {number[name]: len(counted[name]) for name in names} | {_MOMENT: 4}
    scopes = [tuple(number[v] for v in (*graph.parents[child], child)) for child in children]
    scopes += [(number[name], _MOMENT) for name in (*statement.a, *statement.b)]
    scopes = [tuple(v for v in scope if sizes[v] != 1) for scope in scopes]
    order = good_order(scopes, [_MOMENT], sizes)
    if order.cells > MOST_CELLS:
        raise LimitError("its tables are too large to multiply out")
    random = np.random.default_rng(0)

    def table_of(child: str) -> Ints:
        classes = _classes(dag, child, graph.parents[child], counted, region)
        rows = random.integers(_PRIME, size=(classes.max() + 1, len(possible[child])))
        rows[:, 0] = (1 - rows[:, 1:].sum(axis=1)) % _PRIME
        return rows[:, [possible[child].index(k) for k in counted[child]]][classes]

    def function_of(name: str) -> Ints:
        moments = np.ones((len(counted[name]), 4), np.int64)
        in_use = [1, 3] if name in statement.a else [2, 3]
        moments[:, in_use] = random.integers(_PRIME, size=(len(moments), 1))
        return moments

    for _ in range(math.ceil(BITS_OF_CERTAINTY / math.log2(_PRIME / (2 * len(scopes))))):
        tables = [*map(table_of, children), *map(function_of, (*statement.a, *statement.b))]
        factors = [(scope, table.squeeze()) for scope, table in zip(scopes, tables, strict=True)]
        one, f, g, both = _eliminated(factors, order.variables, sizes, deadline).tolist()
        if (one * both - f * g) % _PRIME:
            return False
    return True


def _classes(
    dag: LabelledDag,
    child: str,
    parents: Sequence[str],
    counted: dict[str, list[int]],
    region: Region,
) -> Ints:
    """With an axis for each of the `parents`. Any other is vacuous in the region."""
    shape = [len(counted[parent]) for parent in parents]
    if (family := dag.family(child)) is None:
        return np.arange(math.prod(shape)).reshape(shape)
    allowed = tuple(
        tuple(counted[p]) if p in parents else region.get(p, (0,))[:1] for p in family.parents
    )
    axes = sorted(range(len(allowed)), key=lambda axis: _place(family.parents[axis], parents))
    return family.inside(allowed).transpose(axes).reshape(shape)


def _place(name: str, names: Sequence[str]) -> int:
    return names.index(name) if name in names else -1


def _eliminated(
    factors: list[_Factor], order: Sequence[int], sizes: dict[int, int], deadline: Deadline
) -> Ints:
    for variable in order:
        deadline.check()
        involved = [factor for factor in factors if variable in factor[0]]
        factors = [factor for factor in factors if variable not in factor[0]]
        rest = tuple({v for scope, _ in involved for v in scope} - {variable})
        factors.append((rest, _product(involved, (*rest, variable), sizes).sum(axis=-1) % _PRIME))
    return _product(factors, (_MOMENT,), sizes)


def _product(factors: Sequence[_Factor], whole: tuple[int, ...], sizes: dict[int, int]) -> Ints:
    product = np.ones([1] * len(whole), np.int64)
    for scope, table in factors:
        product = product * aligned(table, scope, whole, sizes) % _PRIME
    return product
