"""Answers questions with all that a structure says: its statements, its graph and its CSIs."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from cistore.errors import LimitError
from cistore.logic.beliefs import Beliefs
from cistore.logic.contexts import proofs
from cistore.logic.contexts.alphabet import Alphabet, Narrowed
from cistore.logic.contexts.borrowing import borrowed
from cistore.logic.contexts.carriers import Carrier, CarrierSearch
from cistore.logic.contexts.distributions import breaking
from cistore.logic.contexts.hidden import hidden_independences
from cistore.logic.contexts.labelled import LabelledDag
from cistore.logic.contexts.on_dag import CERTAINTY, DagInquiry, Failure
from cistore.logic.contexts.premises import ContextPremises
from cistore.logic.contexts.proofs import Proof
from cistore.logic.contexts.within import RuleInquiry
from cistore.logic.reasoner import drawn_path, out_of_time, selection_note
from cistore.model.cpt import Network
from cistore.model.names import in_order
from cistore.model.statement import Statement
from cistore.model.verdict import Answer, Verdict
from cistore.progress import Deadline, OutOfTime
from cistore.usage import option

_SECONDS_FOR_A_GUESS = 0.2


class ContextReasoner:
    """`states` are empty for a variable that may have any. The `network` is None where there are no
    CPTs, and is called only once an answer needs them. If the states `are_premises`, a
    counterexample must fit them even where there is no CSI."""

    def __init__(
        self,
        beliefs: Beliefs,
        states: Mapping[str, tuple[str, ...]],
        csis: Sequence[Statement],
        network: Callable[[], Network] | None,
        are_premises: bool = False,
    ) -> None:
        self._are_premises = are_premises
        self.beliefs, self._states, self._csis, self._network = beliefs, states, csis, network

    def ask(
        self, question: Statement, *, explain: bool = False, timeout: float | None = None
    ) -> Verdict:
        """As `Beliefs.ask`, and the question may have states."""
        deadline, beliefs = Deadline(timeout), self.beliefs
        general = question.in_every_context() if question.has_states else question
        plain = beliefs.ask(general, explain=explain, timeout=timeout)
        if plain.answer == Answer.IMPLIED and question.has_states:
            return replace(plain, statement=question).noting("It holds in every context.")
        has_contexts = question.has_states or self._csis or self._network or self._are_premises
        if plain.answer == Answer.IMPLIED or not has_contexts:
            return plain
        if question.dependent and not (beliefs.dependences and plain.answer == Answer.NOT_IMPLIED):
            return plain
        premises = self._premises
        is_simple = not (question.has_states or question.stable or explain or beliefs.dependences)
        if is_simple and not beliefs.premises.selected and premises.is_plainly_open(question):
            return plain
        if not premises.alphabet.has_states_of(question):
            premises = self._premises_with([question])
        try:
            inquiry = _Inquiry(beliefs, premises, question, plain, explain, deadline)
            verdict = inquiry.decide(must_fit=self._are_premises)
        except OutOfTime:
            return out_of_time(question, timeout)
        if verdict is plain or beliefs.premises.selected.issubset(general.given):
            return verdict
        return verdict.noting(selection_note(beliefs.premises))

    def hidden_independences(self) -> Iterator[Statement]:
        """Some that follow from its DAG with the CSIs, and not from the DAG alone."""
        premises = self._premises
        if not (premises.has_dag and premises.dag):
            return iter(())
        return hidden_independences(premises.dag, self._is_quickly_implied)

    def _is_quickly_implied(self, statement: Statement) -> bool:
        return self.ask(statement, timeout=_SECONDS_FOR_A_GUESS).answer == Answer.IMPLIED

    @cached_property
    def _premises(self) -> ContextPremises:
        return self._premises_with([])

    def _premises_with(self, questions: Sequence[Statement]) -> ContextPremises:
        alphabet = Alphabet(self._states, [*self._csis, *questions])
        network = self._network() if self._network else None
        return ContextPremises(self.beliefs.premises, alphabet, self._csis, network)


@dataclass
class _Inquiry:
    """`plain` is the verdict without the CSIs, on the question in every context."""

    beliefs: Beliefs
    premises: ContextPremises
    question: Statement
    plain: Verdict
    explain: bool
    deadline: Deadline
    doubt: str = "no method finds a proof, or a counterexample that has all the CSIs and states"

    def decide(self, must_fit: bool) -> Verdict:
        premises, question = self.premises, self.question
        if (claim := self._claim_of(question)) is None:
            note = "Only one state is left to one of its sides."
            return Verdict(question, Answer.IMPLIED, "a constant side", (note,))
        is_pure = premises.has_dag and not premises.has_further_premises
        if (self.beliefs.dependences or not is_pure) and not must_fit and self._has_no_csi():
            return self.plain
        if question.dependent:
            verdict = self._by_borrowing(claim)
            return self._unknown() if verdict is None else verdict
        outcome = self._on_dag(claim)
        if isinstance(outcome, Proof):
            return self._implied(outcome)
        if outcome and self._suits_the_rest(outcome):
            return self._refuted(outcome)
        if proof := self._by_safe_dags(claim) or self._by_rules(claim, None):
            return self._implied(proof)
        if (verdict := self._by_borrowing(claim)) is not None:
            return verdict
        if proof := self._by_rules(claim, self._follows):
            return self._implied(proof)
        return self._unknown()

    def _has_no_csi(self) -> bool:
        tables = self.premises.tables
        has_tied_rows = any(map(tables.family, tables.graph.nodes))
        return not (self.question.has_states or self.premises.stated or has_tied_rows)

    def _claim_of(self, statement: Statement) -> Narrowed | None:
        selected = self.beliefs.premises.selected
        if not statement.has_states and not selected:
            return Narrowed(statement, {})
        if (claim := self.premises.alphabet.narrowed(statement)) is None:
            return None
        given = tuple(in_order(selected.union(claim.statement.given)))
        general = replace(claim.statement, given=given, dependent=statement.dependent)
        return Narrowed(general, claim.region)

    def _inquiry(self, dag: LabelledDag) -> DagInquiry:
        premises = self.premises
        if dag is not premises.dag:
            return DagInquiry(dag, CarrierSearch(dag), premises.is_possible, None, self.deadline)
        is_allowed = premises.allows if premises.has_further_premises else None
        return DagInquiry(dag, premises.carriers, premises.is_possible, is_allowed, self.deadline)

    def _on_dag(self, claim: Narrowed) -> Proof | Failure | None:
        """In the DAG that can refute. A proof is returned only if it counts."""
        premises = self.premises
        if premises.dag is None:
            return None
        try:
            outcome = self._inquiry(premises.dag).decide(claim)
        except LimitError as error:
            self.doubt = error.message
            return None
        if isinstance(outcome, Failure) or outcome.rule == proofs.IMPOSSIBLE:
            return outcome
        if premises.has_dag and (self.beliefs.positive or premises.dag in premises.safe_readings):
            return outcome
        if premises.has_dag:
            self.doubt = (
                "it needs CSIs of one variable that overlap, and those combine only if no "
                f"probability is zero: see {option('positive', True)}"
            )
        return None

    def _suits_the_rest(self, failure: Failure) -> bool:
        """Almost all distributions of a labelled DAG break whatever one of them does, and have no
        zero. But further premises hold only in some."""
        premises, dependences = self.premises, self.beliefs.dependences
        if premises.has_further_premises:
            return bool(failure.carrier) and not dependences and not self.beliefs.positive
        for dependence in dependences:
            opposite = self._claim_of(dependence.negated())
            if opposite is None or not isinstance(outcome := self._on_dag(opposite), Failure):
                if isinstance(outcome, Proof):
                    self.doubt = f"the CSIs contradict {dependence}. Remove that, or one of them"
                return False
        return True

    def _by_safe_dags(self, claim: Narrowed) -> Proof | None:
        premises = self.premises
        for dag in (*premises.safe_readings, *premises.single_tables(claim.statement)):
            with suppress(LimitError):
                outcome = None if dag is premises.dag else self._inquiry(dag).decide(claim)
                if isinstance(outcome, Proof):
                    is_one_table = not premises.has_dag and outcome.rule == proofs.SEPARATION
                    return outcome._replace(rule="CSI in one table") if is_one_table else outcome
        return None

    def _by_rules(
        self, claim: Narrowed, follows: Callable[[Narrowed], Proof | None] | None
    ) -> Proof | None:
        premises = self.premises
        rules = RuleInquiry(
            self.beliefs, premises.stated, premises.alphabet, self.deadline, follows
        )
        return rules.prove(claim)

    def _follows(self, claim: Narrowed) -> Proof | None:
        seconds = max(self.deadline.remaining, 0)
        verdict = self.beliefs.ask(claim.statement, timeout=seconds)
        if verdict.answer == Answer.IMPLIED:

            def support() -> Sequence[Statement]:
                return self.beliefs.ask(claim.statement, explain=True).support or ()

            return Proof(claim.statement, verdict.method, premises=support)
        self.deadline.check()
        doubt, outcome = self.doubt, self._on_dag(claim)
        self.doubt = doubt
        return outcome if isinstance(outcome, Proof) else self._by_safe_dags(claim)

    def _by_borrowing(self, claim: Narrowed) -> Verdict | None:
        premises = self.premises
        found = borrowed(self.beliefs, premises.stated, premises.tables, claim, self.deadline)
        if found is None:
            return None
        distribution, failing = found
        verdict = self._failing_as(
            "a counterexample with the CSIs", Narrowed(failing, claim.region)
        )
        return replace(verdict, counterexample=distribution if self.explain else None)

    def _implied(self, proof: Proof) -> Verdict:
        verdict = proofs.verdict_of(self.question, proof, self.explain)
        is_random = any(line.rule == proofs.IDENTITY for line in proof.lines())
        return verdict.noting(CERTAINTY) if is_random else verdict

    def _failing_as(self, method: str, failing: Narrowed) -> Verdict:
        verdict = Verdict(self.question, Answer.NOT_IMPLIED, method)
        asked = {*self.question.variables, *self.beliefs.premises.selected}
        if asked.issuperset(failing.statement.given):
            return verdict
        more = set(failing.statement.given) - asked
        given = tuple(in_order(more.union(self.question.given)))
        return replace(verdict, fails_as=replace(self.question, given=given, stable=False))

    def _refuted(self, failure: Failure) -> Verdict:
        dag, (claim, carrier) = self.premises.dag, failure
        assert dag is not None
        if carrier:
            return self._along(dag, claim, carrier)
        verdict = self._failing_as("a counterexample with the CSIs", claim)
        if not self.explain:
            return verdict
        if not self.beliefs.dependences and (distribution := breaking(dag, claim, self.deadline)):
            return replace(verdict, counterexample=distribution)
        return verdict.noting("Almost any tables with these CSIs break it. None is listed here.")

    def _along(self, dag: LabelledDag, claim: Narrowed, carrier: Carrier) -> Verdict:
        is_plain = not carrier.constants and not self.question.has_states
        was_refuted = self.plain.answer == Answer.NOT_IMPLIED
        if is_plain and was_refuted and not self.explain and not self.question.stable:
            return self.plain
        method = self.plain.method if is_plain and was_refuted else "an open path"
        verdict = self._failing_as(method, claim)
        if not self.explain:
            return verdict
        fixed = in_order(carrier.constants)
        context = tuple(dag.alphabet.among(name, carrier.constants[name]) for name in fixed)
        where = f"Where {', '.join(among.text() for among in context)}, this" if fixed else "This"
        note = f"{where} path is open: {drawn_path(dag.graph, carrier.path)}"
        return replace(verdict, path=tuple(carrier.path), context=context).noting(note)

    def _unknown(self) -> Verdict:
        if self.plain.answer == Answer.UNKNOWN and not self.question.has_states:
            return self.plain
        return Verdict(self.question, Answer.UNKNOWN, "none", (f"It is undecided: {self.doubt}.",))
