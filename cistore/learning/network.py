"""A Bayesian network learned from data, or fitted to a DAG."""

import math
from collections.abc import Sequence
from dataclasses import replace

from cistore.data.counting.source import DataSource
from cistore.errors import InputError
from cistore.learning.dag_search import DagSearch
from cistore.learning.derived import with_derived
from cistore.learning.pooling import estimate_cpt
from cistore.learning.revision import revised
from cistore.learning.support import Parents
from cistore.learning.tabled import tabled_parents
from cistore.logic.contexts.ties import TableCsi
from cistore.model import limits
from cistore.model.cpt import Network
from cistore.model.findings import REJECTION_LEVEL
from cistore.model.graph import Edge, Graph
from cistore.model.knowledge import Knowledge
from cistore.model.names import in_order
from cistore.model.spelling import counted, label
from cistore.progress import tracked
from cistore.threads import one_blas_thread

FEWEST_CASES = 20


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
    tabled = {v: frozenset(tabled_parents(sample, v, own)) for v, own in parents.items()}
    untabled = tuple((p, v) for v in in_order(parents) for p in in_order(parents[v] - tabled[v]))
    return replace(_network(source, tabled, untabled=untabled), untabled_arcs=untabled)


def fit(source: DataSource, dag: Graph, stated: Sequence[TableCsi] = ()) -> Network:
    """Variables that are not in the DAG get no table. Rows are pooled as the `stated` CSIs say."""
    parents = {name: frozenset(own) for name, own in dag.parents.items()}
    _require_room(source, dag)
    return _network(source, parents, stated)


@one_blas_thread()
def find_parents(source: DataSource, knowledge: Knowledge, seed: int, alpha: float) -> Parents:
    """The search takes the variables by name, so the order of the columns cannot matter."""
    require_enough_cases(source)
    return DagSearch(source, knowledge, seed, alpha).run()


def require_enough_cases(source: DataSource) -> None:
    """To learn anything from."""
    if source.rows_in(()) < FEWEST_CASES:
        cases = counted(source.rows_in(()), "case")
        raise InputError(
            f"learning needs at least {FEWEST_CASES} cases, and this data has {cases}."
        )


def _require_room(source: DataSource, dag: Graph) -> None:
    probabilities = 0
    for child, parents in dag.parents.items():
        rows = math.prod(len(source.states[parent]) for parent in parents)
        limits.require_at_most(rows, limits.CPT_ROWS, f"rows in the table of {label(child)}")
        probabilities += rows * len(source.states[child])
    limits.require_at_most(probabilities, limits.PROBABILITIES, "probabilities")


def _network(
    source: DataSource,
    parents: Parents,
    stated: Sequence[TableCsi] = (),
    untabled: Sequence[Edge] = (),
) -> Network:
    source.prepare({name, *own} for name, own in parents.items())
    cpts = {}
    for name in tracked("Fitting the tables", in_order(parents)):
        own = [csi for csi in stated if csi.child == name]
        # A CSI is about all of a variable's parents.
        is_whole = all(child != name for _, child in untabled)
        cpts[name] = estimate_cpt(source, name, parents[name], own, seeks_csis=is_whole)
    return Network(source.states, cpts)
