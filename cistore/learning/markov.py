"""A stable structure from data: a Markov network, and further statements that the data supports.

A variable's neighbours are the fewest others that leave it independent of all the rest. They are
chosen by score, as parents are, and each edge must then pass its test.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, islice
from typing import NamedTuple

from cistore.data.counting.memory import Counts
from cistore.data.counting.source import DataSource
from cistore.learning.families import Families
from cistore.learning.imputation import Imputation
from cistore.learning.network import require_enough_cases
from cistore.learning.pools import most_alike, widened
from cistore.learning.screening import thinned
from cistore.learning.support import Parents, Support
from cistore.logic.graphs.separation import Neighbours, border, component, moral_neighbours
from cistore.model.bits import members
from cistore.model.findings import CiTest, Finding
from cistore.model.graph import Edge, Graph
from cistore.model.knowledge import Knowledge
from cistore.model.names import in_order
from cistore.model.statement import Statement
from cistore.progress import tracked
from cistore.stats.choosing import gather_evidence
from cistore.stats.effects import fewest_cases
from cistore.stats.scores import Scores
from cistore.stats.testing import Rules, run_tests
from cistore.stats.verdicts import shows_dependence
from cistore.threads import one_blas_thread

_ROUNDS = 3
# Further statements are first tested on at least so many of the rows.
_ROWS_TO_SCREEN = 15_000
# Of the sets of a pair's common neighbours, so many are tried, the smallest first.
_MOST_SETS_A_PAIR = 16
# What two edges carry together is about the product of their effects. A statement says that they
# carry nothing, so the data must exclude this share of that.
_SHARE_EXCLUDED = 0.5


class StableStructure(NamedTuple):
    """The `tests` are those of the further `statements`."""

    graph: Graph
    statements: list[Statement]
    tests: list[CiTest]


@one_blas_thread()
def learn_stable(source: DataSource, seed: int, alpha: float) -> StableStructure:
    """Where the rows are not all at hand, it is learned on the sample."""
    sample = source.source_for((), needs_rows=True)
    require_enough_cases(sample)
    # Each pair is tested from both ends, and the whole network is to have one level.
    support = Support(sample, Knowledge(), alpha / len(source.states))
    chosen = support.without_unsupported(support.with_many_states(_blankets(sample, seed)))
    graph = Graph(tuple(source.states), _edges(support, chosen, alpha), directed=False)
    tests = _further_tests(sample, moral_neighbours(graph))
    return StableStructure(graph, [test.statement for test in tests], tests)


def _blankets(source: DataSource, seed: int) -> Parents:
    names, imputation = in_order(source.states), Imputation(source.sample(), seed)
    complete = Counts(imputation.completed()) if imputation.is_needed else source
    scores, everyone = Scores(complete, names, is_additive=True), 2 ** len(names) - 1
    none, others = [0] * len(names), [everyone ^ 1 << v for v in range(len(names))]
    pools, blankets = most_alike(scores.regression.associations(), others), none
    for _ in range(_ROUNDS):
        pools = widened(pools, blankets, scores)
        families = Families(scores.flexible, none, others, pools)
        starts = tracked("Finding neighbours", enumerate(blankets))
        blankets = [families.best(v, own, everyone).parents for v, own in starts]
    return {
        v: frozenset(names[u] for u in members(own)) for v, own in zip(names, blankets, strict=True)
    }


def _edges(support: Support, chosen: Parents, alpha: float) -> tuple[Edge, ...]:
    """An edge that only one end chose may stand in for a neighbour that this end missed. So it is
    tested once more, given the neighbours of both ends."""
    pairs = sorted(
        {(x, y) for v, own in chosen.items() for u in own for x, y in [in_order([u, v])]}
    )
    beside = moral_neighbours(Graph(tuple(chosen), tuple(pairs), directed=False))
    doubtful = {
        (x, y): Statement.of([x], [y], {*beside[x], *beside[y]} - {x, y})
        for x, y in pairs
        if x not in chosen[y] or y not in chosen[x]
    }
    evidence = support.evidence(doubtful.values())
    failed = {
        pair
        for pair, own in doubtful.items()
        if evidence[own].p is not None and not shows_dependence(evidence[own], alpha)
    }
    return tuple(pair for pair in pairs if pair not in failed)


def _further_tests(source: DataSource, neighbours: Neighbours) -> list[CiTest]:
    """Those that pass, of statements by which a common neighbour carries no dependence. Most
    are false, and a part of the rows shows it."""
    edges = {
        frozenset((v, u)): Statement.of([v], [u], set(own) - {u})
        for v, own in neighbours.items()
        for u in own
    }
    part = thinned(source, len(source.sample()) // _ROWS_TO_SCREEN)
    evidence = gather_evidence(part, list(edges.values()))
    effects = {edge: own.effect or 0.0 for edge, own in zip(edges, evidence, strict=True)}
    candidates = {
        statement: carried
        for statement, carried in _candidates(neighbours, effects)
        if part.cases >= fewest_cases(_SHARE_EXCLUDED * carried, _sizes(part, statement))
    }
    screened = zip(candidates, gather_evidence(part, list(candidates)), strict=True)
    likely = [
        statement.as_stable()
        for statement, own in screened
        if own.p is not None and own.effect_at_most < _SHARE_EXCLUDED * candidates[statement]
    ]
    passed: list[CiTest] = []
    for statement in tracked("Testing stable statements", likely):
        is_weaker = any(
            (test.statement.a, test.statement.b) == (statement.a, statement.b)
            and set(test.statement.given) <= set(statement.given)
            for test in passed
        )
        if not is_weaker:
            around = {u for v in (*statement.a, *statement.b) for u in neighbours[v]}
            # The level is shared, so that a true statement is seldom lost among many.
            rules = Rules(variables=around, alpha=Rules().alpha / len(likely))
            (test,) = run_tests(part, [statement], rules)
            if part is not source and test.verdict != Finding.DEPENDENT:
                (test,) = run_tests(source, [statement], rules)
            passed += [test] if test.verdict == Finding.INDEPENDENT else []
    return passed


def _sizes(source: DataSource, statement: Statement) -> list[int]:
    return [len(source.states[name]) for name in (*statement.a, *statement.b)]


def _candidates(
    neighbours: Neighbours, effects: Mapping[frozenset[str], float]
) -> Iterator[tuple[Statement, float]]:
    """For pairs two steps apart: a separation once some common neighbours are deleted, and the
    least that one of those would carry. For each pair, the strongest statement comes first."""
    for x in in_order(neighbours):
        two_steps = {y for middle in neighbours[x] for y in neighbours[middle] if y > x}
        for y in in_order(two_steps.difference(neighbours[x])):
            common = in_order(set(neighbours[x]).intersection(neighbours[y]))
            sets = (own for size in range(len(common)) for own in combinations(common, size + 1))
            for deleted in reversed(list(islice(sets, _MOST_SETS_A_PAIR))):
                carried = min(
                    effects[frozenset((x, v))] * effects[frozenset((v, y))] for v in deleted
                )
                yield Statement.of([x], [y], _separator(neighbours, x, y, deleted)), carried


def _separator(neighbours: Neighbours, x: str, y: str, deleted: Sequence[str]) -> set[str]:
    """A minimal one among the neighbours of the one that has fewer."""
    near, far = sorted((x, y), key=lambda v: len(neighbours[v]))
    return border(neighbours, component(neighbours, [far], {*neighbours[near], *deleted})) - {
        *deleted
    }
