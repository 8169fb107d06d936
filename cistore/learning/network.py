"""A Bayesian network learned from data, or fitted to a DAG."""

import math
from collections.abc import Iterator
from functools import cache, partial

from cistore.data.counts import Counts
from cistore.data.source import DataSource
from cistore.errors import InputError
from cistore.learning.fewest_leaves import Estimator, LeafSearch
from cistore.learning.imputation import Imputation
from cistore.learning.order_search import OrderSearch
from cistore.learning.pooling import estimate_cpt
from cistore.learning.support import Parents, Support
from cistore.model import limits
from cistore.model.bits import mask, members
from cistore.model.cpt import Network
from cistore.model.dataset import Scale
from cistore.model.findings import REJECTION_LEVEL
from cistore.model.graph import Graph
from cistore.model.knowledge import Knowledge
from cistore.model.names import in_order
from cistore.model.progress import tracked
from cistore.model.spelling import counted, label
from cistore.stats.scores import Scores

FEWEST_CASES = 20
_ROUNDS = 3
# The first fillings of missing cells know little of the network, so these rounds are added.
_ROUNDS_TO_IMPUTE = 2


def learn(source: DataSource, knowledge: Knowledge | None = None, seed: int = 0) -> Network:
    estimate = cache(partial(estimate_cpt, source))
    return _network(
        source, find_parents(source, knowledge or Knowledge(), seed, estimate), estimate
    )


def fit(source: DataSource, dag: Graph) -> Network:
    """Variables that are not in the DAG get no table."""
    parents = {name: frozenset(own) for name, own in dag.parents.items()}
    _require_room(source, dag)
    return _network(source, parents, partial(estimate_cpt, source))


def find_parents(
    source: DataSource, knowledge: Knowledge, seed: int, estimate: Estimator
) -> Parents:
    """The search takes the variables by name, so the order of the columns cannot matter."""
    if source.rows_in(()) < FEWEST_CASES:
        cases = counted(source.rows_in(()), "case")
        raise InputError(
            f"learning needs at least {FEWEST_CASES} cases, and this data has {cases}."
        )
    names = in_order(source.states)
    _require_room(source, Graph(tuple(names), tuple(knowledge.required)))
    search, imputation = OrderSearch(names, knowledge, seed), Imputation(source.sample(), seed)

    def parents() -> Parents:
        return {
            names[v]: frozenset(names[p] for p in members(search.parents[v])) for v in search.order
        }

    complete = Counts(imputation.completed()) if imputation.is_needed else source
    scores, support = Scores(complete, names), Support(source, knowledge)
    search.improve(scores)
    for _ in range(_ROUNDS - 1 + (_ROUNDS_TO_IMPUTE if imputation.is_needed else 0)):
        if imputation.is_needed:
            # An arc that only the drawn cells support would otherwise go on to support itself.
            supported = support.without_unsupported(parents())
            imputation.redraw({name: in_order(own) for name, own in supported.items()})
            complete = Counts(imputation.completed())
            scores = Scores(complete, names)
        search.improve(scores)
    search.consider_everyone()
    found = support.without_unsupported(parents())
    found = support.with_rejected(found, partial(_suggestions, source, names, search, scores))
    found = LeafSearch(complete, estimate, knowledge).improved(support.without_unsupported(found))
    return support.without_unsupported(found)


def _suggestions(
    source: DataSource,
    names: list[str],
    search: OrderSearch,
    scores: Scores,
    child: str,
    parents: frozenset[str],
) -> Iterator[str]:
    v, above = names.index(child), mask(map(names.index, parents))
    earlier = mask(search.order[: search.order.index(v)])
    for other in members(search.pool[v] & earlier & ~above):
        scales = {source.measure(name).scale for name in (child, names[other], *parents)}
        if Scale.CONTINUOUS not in scales or scores.hint(v, above, other) < REJECTION_LEVEL:
            yield names[other]


def _require_room(source: DataSource, dag: Graph) -> None:
    probabilities = 0
    for child, parents in dag.parents.items():
        rows = math.prod(len(source.states[parent]) for parent in parents)
        limits.require_at_most(rows, limits.CPT_ROWS, f"rows in the table of {label(child)}")
        probabilities += rows * len(source.states[child])
    limits.require_at_most(probabilities, limits.PROBABILITIES, "probabilities")


def _network(source: DataSource, parents: Parents, estimate: Estimator) -> Network:
    names = tracked("Fitting the tables", in_order(parents))
    return Network(source.states, {name: estimate(name, parents[name]) for name in names})
