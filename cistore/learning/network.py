"""A Bayesian network learned from data, or fitted to a DAG."""

import math
from collections.abc import Iterator, Sequence
from functools import cache, partial

import numpy as np

from cistore.data.counting.memory import Counts
from cistore.data.counting.source import DataSource
from cistore.errors import InputError
from cistore.learning.context_scores import ContextScores
from cistore.learning.derived import with_derived
from cistore.learning.imputation import Imputation
from cistore.learning.order_search import OrderSearch
from cistore.learning.pooling import estimate_cpt
from cistore.learning.revision import revised
from cistore.learning.support import Parents, Support
from cistore.logic.contexts.ties import TableCsi
from cistore.model import limits
from cistore.model.bits import mask, members
from cistore.model.cpt import Network
from cistore.model.dataset import Scale
from cistore.model.findings import REJECTION_LEVEL
from cistore.model.graph import Graph
from cistore.model.knowledge import Knowledge
from cistore.model.names import in_order
from cistore.model.spelling import counted, label
from cistore.progress import tracked
from cistore.stats.scores import Scores
from cistore.threads import one_blas_thread

FEWEST_CASES = 20
_ROUNDS = 3
# The rounds that range widely score thousands of tables, and need only the strong arcs.
_ROWS_TO_EXPLORE = 10_000
# The first fillings of missing cells know little of the network, so these rounds are added.
_ROUNDS_TO_IMPUTE = 2


def learn(
    source: DataSource,
    knowledge: Knowledge | None = None,
    seed: int = 0,
    alpha: float = REJECTION_LEVEL,
) -> Network:
    """Where the rows are not all at hand, the search is on the sample."""
    sample, knowledge = source.source_for((), needs_rows=True), knowledge or Knowledge()
    knowledge = with_derived(knowledge, sample.sample())
    parents = find_parents(sample, knowledge, seed, alpha)
    # Counts of all rows do not say which of them belong together.
    if sample is not source and sample.sample().units is None:
        parents = revised(source, parents, knowledge, alpha)
    return _network(source, parents)


def fit(source: DataSource, dag: Graph, stated: Sequence[TableCsi] = ()) -> Network:
    """Variables that are not in the DAG get no table. Rows are pooled as the `stated` CSIs say."""
    parents = {name: frozenset(own) for name, own in dag.parents.items()}
    _require_room(source, dag)
    return _network(source, parents, stated)


@one_blas_thread()
def find_parents(source: DataSource, knowledge: Knowledge, seed: int, alpha: float) -> Parents:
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

    support = Support(source, knowledge, alpha)
    complete = Counts(imputation.completed()) if imputation.is_needed else source
    scores = Scores(_thinned(complete, seed), names)
    search.improve(scores)
    for _ in range(_ROUNDS - 1 + (_ROUNDS_TO_IMPUTE if imputation.is_needed else 0)):
        if imputation.is_needed:
            # An arc that only the drawn cells support would otherwise go on to support itself.
            supported = support.without_unsupported(parents())
            imputation.redraw({name: in_order(own) for name, own in supported.items()})
            complete = Counts(imputation.completed())
            scores = Scores(_thinned(complete, seed), names)
        search.improve(scores)
    if len(complete.sample()) > _ROWS_TO_EXPLORE and not scores.is_mixed:
        scores = Scores(complete, names)
    search.consider_everyone(scores.of)
    # The evidence for a switch counts each row as a case.
    has_units = complete.sample().units is not None
    search.reorder(
        cache(scores.with_care) if has_units else ContextScores(complete, names, scores).of
    )
    chosen = support.without_unsupported(parents())
    chosen = support.with_rejected(chosen, partial(_suggestions, source, names, search, scores))
    return support.without_unsupported(chosen)


def _thinned(source: DataSource, seed: int) -> DataSource:
    dataset = source.sample()
    if len(dataset) <= _ROWS_TO_EXPLORE:
        return source
    rows = np.random.default_rng([seed, 2]).choice(len(dataset), _ROWS_TO_EXPLORE, replace=False)
    return Counts(dataset.take(rows))


def _suggestions(
    source: DataSource,
    names: list[str],
    search: OrderSearch,
    scores: Scores,
    child: str,
    parents: frozenset[str],
) -> Iterator[str]:
    v, above = names.index(child), mask(map(names.index, parents))
    for other in members(search.pool[v] & ~above):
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


def _network(source: DataSource, parents: Parents, stated: Sequence[TableCsi] = ()) -> Network:
    source.prepare({name, *own} for name, own in parents.items())
    cpts = {}
    for name in tracked("Fitting the tables", in_order(parents)):
        own = [csi for csi in stated if csi.child == name]
        cpts[name] = estimate_cpt(source, name, parents[name], own)
    return Network(source.states, cpts)
