"""Ordinary questions that the lattices leave open: bounded searches for a proof or a
counterexample, the cheap ones first."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain, islice

from cistore.logic.graphs.separation import find_open_path
from cistore.logic.ordinary.causal_list import find_implied_dag
from cistore.logic.ordinary.elementary import MOST_VARIABLES
from cistore.logic.ordinary.linear import find_sums
from cistore.logic.ordinary.model_search import find_models
from cistore.logic.ordinary.problem import MOST_PREMISES, Implication
from cistore.logic.ordinary.rules import SHANNON, Derivation
from cistore.logic.ordinary.sample_spaces import SampleSpace, common_spaces, rare_spaces
from cistore.logic.ordinary.semigraphoid import prove_by_semigraphoid
from cistore.logic.ordinary.shannon import find_shannon_proof, find_sparse_proof
from cistore.logic.ordinary.triples import Proof, chain_of
from cistore.logic.ordinary.witnesses import Checker, along_path, from_coins, from_columns
from cistore.logic.stable.cover_index import CoverIndex
from cistore.model.statement import Statement
from cistore.model.verdict import Answer, Counterexample, Step, Verdict
from cistore.progress import Deadline

# A method gives None if it cannot decide.
Method = Callable[[], Verdict | None]

# Among so few variables, the beam search finds linear counterexamples faster than SAT does.
_FEW_VARIABLES = 6
# Refuting any elementary part refutes the question, but each takes a beam search of its own.
_MOST_GOALS_TO_REFUTE = 4
# Each part is proved by a search of its own, so a question with so many is not split.
_TOO_MANY_PARTS = 26
# The implied DAG may be nearly complete, so its arcs grow with the square of this.
_MOST_DAG_NODES = 2_000


@dataclass
class OrdinarySearch:
    """The methods for one question. A stable premise says nothing of observing a `hidden` variable.
    `may_refute` is false when the index holds only some of the premises. If `explain`, a verdict
    comes with its evidence."""

    index: CoverIndex
    question: Statement
    hidden: Collection[str]
    may_refute: bool
    explain: bool
    deadline: Deadline

    def decide(self, *, quick: bool = False) -> Verdict:
        """The first verdict that a method gives, or `unknown`. If `quick`, without the methods that
        can take a large part of a second."""
        for method in chain(self._quick_methods(), () if quick else self._slow_methods()):
            if (verdict := method()) is not None:
                return verdict
        return Verdict(self.question, Answer.UNKNOWN, "none", (self._why_unknown(),))

    def _quick_methods(self) -> Iterator[Method]:
        is_small = len(self._implication.names) <= MOST_VARIABLES
        if not is_small:
            yield self._by_implied_dag
        # Among a few variables the rules are faster and complete, but their proofs are longer.
        if self.explain:
            yield self._by_semigraphoid
        if len(self._implication.names) > _FEW_VARIABLES:
            yield partial(self._by_sums, coins=2)
        yield self._by_rules

    def _slow_methods(self) -> Iterator[Method]:
        is_small = len(self._implication.names) <= MOST_VARIABLES
        if not is_small and not self.explain:
            yield self._by_semigraphoid
        if len(self._implication.names) > _FEW_VARIABLES:
            yield partial(self._by_sums, coins=3)
        if not is_small:
            yield self._by_parts
        yield lambda: self._by_models(common_spaces())
        yield self._by_shannon
        yield self._by_implied_dag if is_small else self._by_sparse_shannon
        yield lambda: self._by_models(rare_spaces())
        yield self._by_completeness

    @cached_property
    def _implication(self) -> Implication:
        return Implication.of(self.index, self.question, self.hidden, self.deadline)

    @cached_property
    def _window(self) -> tuple[Implication, Derivation] | None:
        """The implication on the variables nearest the question, closed under the rules."""
        implication = self._implication.nearest(MOST_VARIABLES)
        if implication is None:
            return None
        derivation = Derivation(len(implication.names), implication.premises)
        derivation.close(self.deadline)
        return implication, derivation

    def _by_implied_dag(self) -> Verdict | None:
        implication = self._implication
        if len(implication.names) > _MOST_DAG_NODES:
            return None
        dag, vouchers = find_implied_dag(implication.premises, implication.names)
        question = implication.goal.statement(implication.names)
        path = find_open_path(dag, question)
        if path is None:
            needed = dag.ancestors(question.variables) & vouchers.keys()
            rows = {vouchers[node] for node in needed}
            return self._implied(Proof("d-separation in a DAG that the premises hold", rows))
        distribution = along_path(self.index.table.names, dag, path, question.given)
        return self._refuted("linear counterexample", distribution)

    def _by_semigraphoid(self) -> Verdict | None:
        implication = self._implication
        source = self.index.table.statement
        proof = prove_by_semigraphoid(
            implication.premises, implication.goal, implication.statement, source, self.deadline
        )
        return None if proof is None else self._implied(proof)

    def _by_rules(self) -> Verdict | None:
        if self._window is None:
            return None
        implication, derivation = self._window
        if derivation.unproved(implication.goal):
            return None
        source = self.index.table.statement
        return self._implied(derivation.proof(implication.goal, implication.statement, source))

    def _by_shannon(self) -> Verdict | None:
        # On four variables the rules already give all that the inequalities could.
        if self._window is None or len(self._implication.names) <= 4:
            return None
        implication, derivation = self._window
        goals = derivation.unproved(implication.goal)
        terms = derivation.space.entropy_terms
        used = find_shannon_proof(terms, derivation.holds, goals, self.deadline)
        if used is None:
            return None
        derivation.add(goals, SHANNON, used)
        return self._by_rules()

    def _by_parts(self) -> Verdict | None:
        """A part of the question names fewer variables, so more that matter fit in its window."""
        triples = islice(chain_of(self._implication.goal), _TOO_MANY_PARTS)
        parts = [self._implication.statement(triple) for triple in triples]
        if len(parts) == 1 or len(parts) == _TOO_MANY_PARTS:
            return None
        support: dict[Statement, None] = {}
        steps: list[Step] = []
        for part in parts:
            search = replace(self, question=part)
            verdict = search._by_rules()
            if verdict is None:
                verdict = search._by_semigraphoid()
            if verdict is None:
                return None
            support |= dict.fromkeys(verdict.support or ())
            steps += verdict.steps
        verdict = Verdict(self.question, Answer.IMPLIED, "a proof for each part")
        if not self.explain:
            return verdict
        steps.append(Step(self.question, "contraction", tuple(parts)))
        return replace(verdict, support=tuple(support), steps=tuple(dict.fromkeys(steps)))

    def _by_sparse_shannon(self) -> Verdict | None:
        rows = find_sparse_proof(self._implication.premises, self._implication.goal, self.deadline)
        return None if rows is None else self._implied(Proof(SHANNON, rows))

    def _by_sums(self, coins: int) -> Verdict | None:
        sums = find_sums(self._implication, coins, self.deadline) if self.may_refute else None
        if sums is None:
            return None
        return self._refuted("linear counterexample", from_coins(self.index.table.names, sums))

    def _by_models(self, spaces: Iterable[SampleSpace]) -> Verdict | None:
        if self._window is None or not self.may_refute:
            return None
        implication, derivation = self._window
        space, holds = derivation.space, derivation.holds
        for outcomes in spaces:
            for goal in derivation.unproved(implication.goal)[:_MOST_GOALS_TO_REFUTE]:
                for model in find_models(space, holds, goal, outcomes, self.deadline):
                    columns = {name: model[i] for i, name in enumerate(implication.names)}
                    distribution = from_columns(self.index.table.names, columns, outcomes.weights)
                    verdict = self._refuted("counterexample search", distribution)
                    if verdict is not None:
                        return verdict
        return None

    def _by_completeness(self) -> Verdict | None:
        if len(self._implication.names) > 4 or not self._implication.whole or not self.may_refute:
            return None
        note = (
            "At most four variables matter here, and the rules of Matúš and Studený, which are "
            "complete on four, do not derive it."
        )
        return Verdict(self.question, Answer.NOT_IMPLIED, "four-variable theorem", (note,))

    def _why_unknown(self) -> str:
        size = len(self._implication.names)
        if not self._implication.whole:
            reason = f"More than {MOST_PREMISES:,} premises bear on it, which is past the limit."
        elif size > MOST_VARIABLES:
            reason = (
                f"{size:,} variables bear on it, and the strongest methods stop at "
                f"{MOST_VARIABLES}."
            )
        else:
            return "No method finds a proof or a counterexample. More premises may settle it."
        return f"{reason} Ask it of a structure with fewer statements."

    def _implied(self, proof: Proof) -> Verdict:
        if not self.explain:
            return Verdict(self.question, Answer.IMPLIED, proof.method)
        support = tuple(map(self.index.table.statement, sorted(proof.rows)))
        steps = tuple(proof.steps)
        return Verdict(self.question, Answer.IMPLIED, proof.method, support=support, steps=steps)

    def _refuted(self, method: str, distribution: Counterexample | None) -> Verdict | None:
        if distribution is None or not self.may_refute:
            return None
        if not Checker(distribution).refutes(self.index.table, self.question):
            return None
        shown = distribution if self.explain else None
        return Verdict(self.question, Answer.NOT_IMPLIED, method, counterexample=shown)
