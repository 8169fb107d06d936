"""Evidence that a network takes to say nothing of a target, though its own data says otherwise."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import islice

from cistore.errors import LimitError, SourceError
from cistore.logic.graphs.separation import find_open_path
from cistore.model.findings import REJECTION_LEVEL, Finding
from cistore.model.graph import Graph
from cistore.model.spelling import counted, p_in_words
from cistore.model.statement import Statement
from cistore.model.structure import Kind
from cistore.operations.snapshot import Snapshot

# Each is a test, and a question should be answered in a moment.
_MOST_TESTED = 50
_MOST_NAMED = 3


def notes_on_evidence(
    snapshot: Snapshot, targets: Sequence[str], observed: Collection[str]
) -> list[str]:
    """One for each of the first such independences that the data rejects."""
    graph = snapshot.structure.graph
    if snapshot.structure.kind != Kind.DATA or graph is None:
        return []
    graph = graph.without([*snapshot.structure.vacuous, *snapshot.untabled_arcs])
    assumed = tuple(islice(_assumed(graph, targets, observed), _MOST_TESTED))
    if assumed and assumed not in snapshot.data.notes_on_claims:
        with suppress(SourceError, LimitError):
            snapshot.data.notes_on_claims[assumed] = _rejections(snapshot, assumed)
    return snapshot.data.notes_on_claims.get(assumed, [])


def _assumed(
    graph: Graph, targets: Sequence[str], observed: Collection[str]
) -> Iterator[Statement]:
    """Each piece of evidence that changes nothing, given the pieces that do, and given all the
    others, as some may matter only together."""
    for target in targets:
        others = set(observed) - {target}
        ignored = {
            name
            for name in others
            if not find_open_path(graph, Statement.of([target], [name], others - {name}))
        }
        for name in sorted(ignored):
            yield Statement.of([target], [name], others - ignored)
            if len(ignored) > 1:
                yield Statement.of([target], [name], others - {name})


def _rejections(snapshot: Snapshot, assumed: Sequence[Statement]) -> list[str]:
    from cistore.stats.testing import Rules, run_tests

    rules = Rules(alpha=REJECTION_LEVEL, as_family=True)
    tests = run_tests(snapshot.data.source_of(assumed), assumed, rules)
    rejected = [test for test in tests if test.verdict == Finding.DEPENDENT and test.rejects]
    rejected.sort(key=lambda test: test.p or 0)
    notes = [
        f"The network assumes {test.statement}, but the data rejects that "
        f"({p_in_words(test.p or 0)}). So this answer ignores evidence that matters."
        for test in rejected[:_MOST_NAMED]
    ]
    if more := len(rejected[_MOST_NAMED:]):
        notes.append(f"The data rejects {counted(more, 'further assumption')} of this kind.")
    return notes
