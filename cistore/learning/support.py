"""Tests on the observed cells decide which arcs stay, and which the score wrongly left out."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from cistore.data.counting.source import DataSource
from cistore.learning.deletions import Deletions
from cistore.learning.screening import parts_of, screened_evidence
from cistore.model.dataset import Scale
from cistore.model.findings import NEGLIGIBLE_EFFECT
from cistore.model.graph import Graph
from cistore.model.knowledge import Knowledge
from cistore.model.names import in_order
from cistore.model.statement import Statement
from cistore.progress import report
from cistore.stats.blocks import has_many_states
from cistore.stats.choosing import AUTO, ON_ROWS, gather_evidence, method_for
from cistore.stats.method import Assessment
from cistore.stats.scores import MOST_CPT_ROWS
from cistore.stats.verdicts import shows_dependence

Parents = dict[str, frozenset[str]]
Evidence = dict[Statement, Assessment]
# Given a child, the variables that are worth testing as one more parent.
Suggestions = Callable[[str], Iterable[str]]
# Given a child, its parents and some others: a rough p for each parent, and each other as one more.
Hints = Callable[[str, frozenset[str], list[str]], Mapping[str, float]]

# A regression that is this sure of an arc is seldom overruled, so its test can wait.
_BEYOND_DOUBT = 1e-12
# A test on the rows is slow, so of a child's missing arcs only so many get one, with a p this low.
_MOST_REGRESSED, _WORTH_A_REGRESSION = 3, 0.001


class _Arc(NamedTuple):
    """The test of an arc. In this order the surest comes first, and one with no test last."""

    is_untested: bool
    p: float
    minus_effect: float
    parent: str


class Support:
    """The tests of arcs in one data set. Each is run once."""

    def __init__(self, source: DataSource, knowledge: Knowledge, alpha: float) -> None:
        self._source, self._knowledge, self._alpha = source, knowledge, alpha
        self._parts = parts_of(source)
        others = max(len(source.states) - 1, 1)
        # A variable that depends on nothing gets an arc with about this chance, and so does a
        # whole network get one that its score did not choose.
        self._to_keep = alpha / others
        self._to_add = alpha / math.comb(others + 1, 2)
        self._known: Evidence = {}
        # A score charges these for every state, and so misses even strong arcs of theirs.
        self._many_states = [
            name
            for name in in_order(source.states)
            if has_many_states(len(source.states[name]), source.measure(name).scale)
        ]

    def without_unsupported(self, parents: Parents, hints: Hints | None = None) -> Parents:
        """Each family loses its weakest arc, until the rest pass given each other. With `hints`,
        only the arcs that those leave in doubt are tested."""
        kept = dict(parents)

        def doubtful(child: str) -> list[str]:
            ps = hints(child, kept[child], []) if hints else dict.fromkeys(kept[child], 1.0)
            optional = (
                p for p in in_order(kept[child]) if (p, child) not in self._knowledge.required
            )
            return [parent for parent in optional if ps[parent] > _BEYOND_DOUBT]

        options = {child: doubtful(child) for child in kept}
        while options:
            report("Testing the arcs", len(kept) - len(options), len(kept))
            tested, options = _tested(kept, options, self._evidence_to_keep), {}
            for child, arcs in tested.items():
                failing = sorted(arc for arc in arcs if arc.p >= self._to_keep)
                if failing:
                    kept[child] -= {failing.pop().parent}
                # Those that passed are tested again only once no other fails.
                if failing or (rest := doubtful(child)) != [arc.parent for arc in arcs]:
                    options[child] = in_order(arc.parent for arc in failing) if failing else rest
        return kept

    def without_needless(self, parents: Parents) -> Parents:
        """The same claims and more, where an equivalent DAG has an arc that its test does not even
        hint at. The least supported goes first."""
        dag = Graph(tuple(parents), tuple((p, v) for v in parents for p in in_order(parents[v])))
        while True:
            deletions = Deletions(dag, self._knowledge)
            asked = {own: Statement.of([own.child], [own.parent], own.others) for own in deletions}
            evidence = self._evidence_to_keep(asked.values())
            arcs = {own: _arc(own.parent, evidence[asked[own]]) for own in asked}
            failing = [
                own for own in arcs if not arcs[own].is_untested and arcs[own].p >= self._alpha
            ]
            failing.sort(key=arcs.__getitem__, reverse=True)
            if (smaller := next(filter(None, map(deletions.after, failing)), None)) is None:
                return {v: frozenset(own) for v, own in dag.parents.items()}
            dag = smaller

    def with_rejected(self, parents: Parents, suggest: Suggestions, hints: Hints) -> Parents:
        """A score leaves out an arc that costs many parameters, however sure the data is of it. But
        each missing arc is a claim, so those that a test rejects are put in."""
        grown = dict(parents)
        waiting = list(grown)
        while waiting:
            report("Testing the missing arcs", len(grown) - len(waiting), len(grown))
            options = {}
            for child in waiting:
                below = descendants(grown, child)
                suggested = dict.fromkeys([*suggest(child), *self._many_states])
                options[child] = [
                    other
                    for other in suggested
                    if other not in below | grown[child]
                    and self._knowledge.allows(other, child)
                    and self._have_room(grown[child] | {other})
                ]
                options[child] = self._worth_testing(child, grown[child], options[child], hints)
            waiting = []
            tested = _tested(grown, options, self.evidence)
            surest = [(min(arcs), child) for child, arcs in tested.items() if arcs]
            # Of two arcs that would close a cycle, the surer is put in.
            for arc, child in sorted(surest):
                if arc.p < self._to_add:
                    waiting.append(child)
                    if arc.parent not in descendants(grown, child):
                        grown[child] |= {arc.parent}
        return grown

    def _have_room(self, parents: Collection[str]) -> bool:
        """A table can leave out a number, but not a category."""
        source = self._source
        discrete = (name for name in parents if source.measure(name).scale != Scale.CONTINUOUS)
        return math.prod(len(source.states[name]) for name in discrete) <= MOST_CPT_ROWS

    def with_many_states(self, neighbours: Parents) -> Parents:
        """Each variable gains those with many states that a test shows to add to its neighbours."""
        options = {
            v: [other for other in self._many_states if other != v and other not in own]
            for v, own in neighbours.items()
        }
        return {
            v: neighbours[v].union(arc.parent for arc in arcs if arc.p < self._to_keep)
            for v, arcs in _tested(neighbours, options, self.evidence).items()
        }

    def _worth_testing(
        self, child: str, parents: frozenset[str], others: list[str], hints: Hints
    ) -> list[str]:
        ps = hints(child, parents, others)
        regressed = [
            other
            for other in sorted(others, key=ps.__getitem__)
            if other not in self._many_states
            and method_for(self._source, Statement.of([child], [other], parents), AUTO) in ON_ROWS
        ]
        likeliest = [
            other for other in regressed[:_MOST_REGRESSED] if ps[other] < _WORTH_A_REGRESSION
        ]
        return [other for other in others if other in likeliest or other not in regressed]

    def evidence(self, statements: Collection[Statement]) -> Evidence:
        """That of each one's default test."""
        new = [own for own in dict.fromkeys(statements) if own not in self._known]
        self._known.update(zip(new, screened_evidence(self._source, self._parts, new), strict=True))
        return {own: self._known[own] for own in statements}

    def _evidence_to_keep(self, statements: Collection[Statement]) -> Evidence:
        """The values of a given number may leave so few rows in which the sides vary that the test
        can exclude no effect at all. That is no reason to drop an arc that the score chose. So then
        the bins decide, as they are all that a table has of the number. Nor does an arc go whose
        test is masked by missing cells, which the score had filled in."""
        evidence, source = self.evidence(statements), self._source
        blind = [
            own
            for own, test in evidence.items()
            if test.p is not None
            and test.effect_at_most >= 1
            and not shows_dependence(test, self._to_keep)
            and any(source.measure(name).has_values for name in own.given)
        ]
        on_bins = gather_evidence(source, blind, [method_for(source, own, "g") for own in blind])
        masked = {own: test._replace(p=0.0) for own, test in evidence.items() if test.is_masked}
        return evidence | masked | dict(zip(blind, on_bins, strict=True))


def _tested(
    parents: Parents,
    options: Mapping[str, Sequence[str]],
    gather: Callable[[Collection[Statement]], Evidence],
) -> dict[str, list[_Arc]]:
    """For each child, each of its options, tested given its other parents."""
    asked = {
        (child, other): Statement.of([child], [other], parents[child] - {other})
        for child, others in options.items()
        for other in others
    }
    evidence = gather(asked.values())
    return {
        child: [_arc(other, evidence[asked[child, other]]) for other in others]
        for child, others in options.items()
    }


def descendants(parents: Parents, node: str) -> set[str]:
    """The node and all that lie below it."""
    below, last = {node}, {node}
    while last:
        last = {child for child, own in parents.items() if not own.isdisjoint(last)} - below
        below |= last
    return below


def _arc(parent: str, evidence: Assessment) -> _Arc:
    if evidence.p is None:
        return _Arc(True, 1.0, 0.0, parent)
    # In a very large sample, the regression's own error can be significant.
    is_negligible = evidence.method in ON_ROWS and evidence.effect_at_most < NEGLIGIBLE_EFFECT
    if is_negligible or evidence.doubt:
        return _Arc(False, 1.0, 0.0, parent)
    return _Arc(False, evidence.p, -(evidence.effect or 0), parent)
