"""A network's own distribution has its graph and its CSIs, so it can refute a statement too."""

from dataclasses import replace

from cistore.errors import LimitError
from cistore.inference.calculator import Calculator, Impossible
from cistore.inference.dependence import largest_difference
from cistore.logic.contexts import proofs
from cistore.model.verdict import Answer, Verdict


def with_the_numbers(verdict: Verdict, calculator: Calculator) -> Verdict:
    """A verdict that is not `implied`, with two probabilities that differ if there are any."""
    question = verdict.statement
    try:
        difference = largest_difference(calculator, verdict.fails_as or question.as_ordinary())
    except Impossible:
        return proofs.verdict_of(question, proofs.Proof(question, proofs.IMPOSSIBLE), False)
    except LimitError:
        return verdict
    if difference is None:
        return verdict
    low, high = difference.probabilities
    digits = 4 if high - low > 1e-3 else 12
    pairs = zip(difference.events, difference.probabilities, strict=True)
    shown = ", but ".join(f"{event} = {p:.{digits}g}" for event, p in pairs)
    notes = (f"{shown}.", *(verdict.notes if verdict.answer == Answer.NOT_IMPLIED else ()))
    return replace(verdict, answer=Answer.NOT_IMPLIED, method="the network's numbers", notes=notes)
