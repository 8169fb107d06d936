"""A proof from CSIs as a tree, and the verdict that shows it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from cistore.model.statement import Statement
from cistore.model.verdict import Answer, Step, Verdict

SEPARATION = "CSI-separation"
CASES = "cases"
CONTRACTION = "contraction"
IMPOSSIBLE = "an impossible context"
IDENTITY = "a polynomial identity, tested at random"


class Proof(NamedTuple):
    """The `rule` gives the `conclusion` from those of its `parts`, and from its `premises`. Those
    take time to find, and are asked for only to explain."""

    conclusion: Statement
    rule: str
    parts: Sequence["Proof"] = ()
    premises: Callable[[], Sequence[Statement]] = tuple

    def lines(self) -> Iterator["Proof"]:
        """Each after its parts."""
        for part in self.parts:
            yield from part.lines()
        yield self


def by_cases(conclusion: Statement, parts: Sequence[Proof]) -> Proof:
    """A single case is the whole."""
    return parts[0] if len(parts) == 1 else Proof(conclusion, CASES, parts)


def verdict_of(question: Statement, proof: Proof, explain: bool) -> Verdict:
    """The proof's conclusion may spell the question in another way."""
    lines = list(proof._replace(conclusion=question).lines())
    cases = [part.conclusion for line in lines if line.rule == CASES for part in line.parts]
    verdict = Verdict(question, Answer.IMPLIED, proof.rule, cases=tuple(dict.fromkeys(cases)))
    if proof.rule == IMPOSSIBLE:
        return verdict.noting("The context cannot occur, so anything holds in it.")
    if not explain:
        return verdict
    premises = [line.premises() for line in lines]
    support = tuple(dict.fromkeys(premise for own in premises for premise in own))
    steps = (
        Step(line.conclusion, line.rule, (*own, *(part.conclusion for part in line.parts)))
        for line, own in zip(lines, premises, strict=True)
    )
    return replace(verdict, support=support, steps=tuple(steps) if proof.parts else ())
