"""Independences together with dependences.

They can all hold exactly when the independences imply no dependence's opposite: the independent
product of one counterexample for each keeps every independence, and breaks what any of them breaks.
So while they are consistent, dependences change no answer about an independence.
"""

from collections.abc import Sequence
from dataclasses import replace

from cistore.logic.ordinary.witnesses import Checker, from_columns, product
from cistore.logic.positive import ask_of_positive
from cistore.logic.premises import Premises
from cistore.logic.reasoner import ask, with_selection
from cistore.model.statement import Statement
from cistore.model.verdict import Answer, Counterexample, Verdict
from cistore.progress import Deadline, tracked


class Beliefs:
    """Premises, and dependences that are to hold with them. If `positive`, only distributions with
    no zero count."""

    def __init__(
        self, premises: Premises, dependences: Sequence[Statement], positive: bool = False
    ) -> None:
        self.premises = premises
        self.dependences = dependences
        self.positive = positive
        self._ask = ask_of_positive if positive else ask
        self._opposites: dict[Statement, Verdict] = {}

    def with_answer(self, answer: Answer, timeout: float | None = None) -> Statement | None:
        """The first dependence whose opposite gets this answer. If `implied`, it is in conflict."""
        deadline = Deadline(timeout)
        for dependence in tracked("Looking for conflicts", self.dependences):
            verdict = self._opposites.get(dependence)
            if verdict is None:
                verdict = self._ask(
                    self.premises, dependence.negated(), timeout=_seconds_left(deadline)
                )
                if verdict.method != "timeout":
                    self._opposites[dependence] = verdict
            if verdict.answer == answer:
                return dependence
        return None

    def ask(
        self, question: Statement, *, explain: bool = False, timeout: float | None = None
    ) -> Verdict:
        """Whether an independence or a dependence follows. The beliefs must be known to be in no
        conflict."""
        if question.dependent:
            return self._ask_dependence(question, explain, timeout)
        verdict = self._ask(self.premises, question, explain=explain, timeout=timeout)
        if verdict.answer != Answer.NOT_IMPLIED or not self.dependences:
            return verdict
        return self._with_the_dependences(verdict, timeout)

    def _ask_dependence(self, question: Statement, explain: bool, timeout: float | None) -> Verdict:
        """It is implied if its opposite would cause a conflict."""
        opposite = with_selection(self.premises, question)
        supposed = Beliefs(self.premises.assuming(opposite), self.dependences, self.positive)
        if opposite.negated() in self.dependences:
            stated = (question,) if explain else None
            return Verdict(question, Answer.IMPLIED, "contradiction", support=stated)
        broken = supposed.with_answer(Answer.IMPLIED, timeout)
        if broken is None:
            constants = from_columns(self.premises.names, {}, [1]) if explain else None
            verdict = Verdict(question, Answer.NOT_IMPLIED, "consistency", counterexample=constants)
            return supposed._with_the_dependences(verdict, timeout)
        verdict = Verdict(question, Answer.IMPLIED, "contradiction")
        if explain:
            proof = self._ask(supposed.premises, broken.negated(), explain=True, timeout=timeout)
            support = (*(premise for premise in proof.support or () if premise != opposite), broken)
            verdict = replace(verdict, support=support, steps=proof.steps)
        return verdict.noting(f"Its opposite would contradict this statement: {broken}")

    def _with_the_dependences(self, verdict: Verdict, timeout: float | None) -> Verdict:
        """A counterexample must satisfy them too, and there may be none if they are in doubt."""
        if doubt := self.with_answer(Answer.UNKNOWN, timeout):
            note = f"It is not implied unless this is in conflict, which is unknown: {doubt}"
            return Verdict(verdict.statement, Answer.UNKNOWN, "none", (note,))
        if verdict.counterexample is None:
            return verdict
        distribution: Counterexample | None = verdict.counterexample
        for dependence in self.dependences:
            if distribution and Checker(distribution).holds(dependence):
                refutation = self._ask(
                    self.premises, dependence.negated(), explain=True, timeout=timeout
                )
                distribution = refutation.counterexample and product(
                    distribution, refutation.counterexample
                )
        if distribution is None:
            verdict = verdict.noting(
                "The counterexample is the product of several distributions, and is not listed."
            )
        return replace(verdict, counterexample=distribution)


def _seconds_left(deadline: Deadline) -> float:
    return max(deadline.remaining, 0)
