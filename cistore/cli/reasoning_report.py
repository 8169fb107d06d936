"""Verdicts, pruning, comparisons and closures as text."""

from collections.abc import Iterator
from typing import Any

from cistore.cli.output import Number, Record, first_of, table
from cistore.model.names import counted, label, labels
from cistore.model.results import Closure, Comparison, Pruned, Relation
from cistore.model.verdict import Answer, Counterexample, Verdict

_MOST_COLUMNS = 12


def verdict_record(verdict: Verdict) -> Record:
    record: dict[str, Any] = {
        "statement": verdict.statement,
        "answer": verdict.answer,
        "method": verdict.method,
        "notes": verdict.notes,
    }
    for field in ("support", "path", "counterexample", "fails_as"):
        if (evidence := getattr(verdict, field)) is not None:
            record[field] = evidence
    if verdict.steps:
        record["steps"] = verdict.steps
    return record


def verdict_lines(verdict: Verdict) -> Iterator[str]:
    method = "" if verdict.answer == Answer.UNKNOWN else f"  (by {verdict.method})"
    yield f"{verdict.answer}: {verdict.statement}{method}"
    if verdict.fails_as:
        yield f"  It fails with more observed: {verdict.fails_as}"
    if verdict.steps:
        yield from _proof_lines(verdict)
    elif verdict.support == (verdict.statement,):
        yield "  The structure states it."
    elif verdict.support:
        yield "  It follows from:"
        yield from first_of(verdict.support, None if len(verdict.support) < 40 else 30, "    ")
    if verdict.counterexample:
        yield "  Every premise holds in this distribution, and the statement does not:"
        yield from _distribution_lines(verdict.counterexample)
    yield from (f"  {note}" for note in verdict.notes)


def _proof_lines(verdict: Verdict) -> Iterator[str]:
    reasons = dict.fromkeys(verdict.support or (), "premise")
    numbers = {premise.as_ordinary(): i for i, premise in enumerate(reasons, 1)}
    for step in verdict.steps:
        cited = sorted({numbers[premise.as_ordinary()] for premise in step.premises})
        if step.conclusion not in numbers:
            reasons[step.conclusion] = f"{step.rule}, from {', '.join(map(str, cited))}"
            numbers[step.conclusion] = len(reasons)
    width = min(max(len(str(statement)) for statement in reasons), 48)
    for number, (statement, reason) in enumerate(reasons.items(), 1):
        yield f"  {number:>3}. {statement!s:<{width}}  {reason}"


def _distribution_lines(distribution: Counterexample) -> Iterator[str]:
    """Variables that are copies of each other share a column, if there are many."""
    columns = zip(distribution.variables, zip(*distribution.rows, strict=True), strict=True)
    shown: dict[object, tuple[list[str], tuple[int, ...]]] = {}
    merged = len(distribution.variables) > _MOST_COLUMNS
    for name, column in columns:
        if not merged or len(set(column)) > 1:
            shown.setdefault(column if merged else name, ([], column))[0].append(name)
    total = sum(distribution.weights)
    header = [label(names[0]) for names, _ in shown.values()]
    shares = (Number(f"{weight}/{total}") for weight in distribution.weights)
    rows = zip(*(column for _, column in shown.values()), shares, strict=True)
    yield from table([*header, "probability"], rows, "    ")
    for (first, *copies), _ in shown.values():
        if copies:
            yield f"    Equal to {label(first)}: {labels(copies)}"
    if sum(len(names) for names, _ in shown.values()) < len(distribution.variables):
        yield "    Every other variable is constant."


def pruned_lines(pruned: Pruned) -> Iterator[str]:
    if not pruned.redundant:
        yield f"None of the {counted(pruned.statements, 'statement')} was found redundant."
    else:
        share = pruned.redundant / pruned.statements
        yield (
            f"{pruned.redundant:,} of {counted(pruned.statements, 'statement')} "
            f"({share:.0%}) {'is' if pruned.redundant == 1 else 'are'} redundant, "
            f"as the other {pruned.kept:,} imply {'it' if pruned.redundant == 1 else 'them'}:"
        )
        yield from first_of(pruned.examples, len(pruned.examples))
        if more := pruned.redundant - len(pruned.examples):
            yield f"  ... and {more:,} more"
    if pruned.undecided:
        yield f"{counted(pruned.undecided, 'statement')} could not be decided, and stayed."


def comparison_lines(
    comparison: Comparison, first: str, second: str, most: int | None
) -> Iterator[str]:
    one, other = label(first), label(second)
    yield (
        f"{comparison.relation}: "
        + {
            Relation.EQUIVALENT: f"{one} and {other} imply each other.",
            Relation.STRONGER: f"{one} implies {other}, and says more.",
            Relation.WEAKER: f"{other} implies {one}, and says more.",
            Relation.NEITHER: f"each of {one} and {other} says something that the other does not.",
            Relation.UNKNOWN: f"not all of the relation of {one} to {other} could be decided.",
        }[comparison.relation]
    )
    for holder, owner, entailment in (
        (other, one, comparison.second_implies_first),
        (one, other, comparison.first_implies_second),
    ):
        if entailment.not_implied:
            yield f"In {owner}, and not implied by {holder}:"
            yield from first_of(entailment.not_implied, most)
        if entailment.undecided:
            yield f"In {owner}, and undecided in {holder}:"
            yield from first_of(entailment.undecided, most)
        elif entailment.answer == Answer.UNKNOWN:
            yield f"{holder} implies what was asked, but {owner} says too much to ask it all."
        elif entailment.answer == Answer.IMPLIED and comparison.relation == Relation.UNKNOWN:
            yield f"{holder} implies {owner}."


def difference_records(comparison: Comparison, first: str, second: str) -> list[Record]:
    return [
        {"statement": statement, "of": owner, "in_the_other": answer}
        for owner, entailment in (
            (first, comparison.second_implies_first),
            (second, comparison.first_implies_second),
        )
        for answer, statements in (
            (Answer.NOT_IMPLIED, entailment.not_implied),
            (Answer.UNKNOWN, entailment.undecided),
        )
        for statement in statements
    ]


def markov_lines(closure: Closure) -> Iterator[str]:
    if graph := closure.markov_network:
        edges = ", ".join(f"{label(a)} -- {label(b)}" for a, b in graph.edges)
        yield f"It is the Markov network with {f'the edges {edges}' if edges else 'no edges'}."
    elif closure.obstacle is None:
        yield "Whether it is a Markov network is unknown."
    elif closure.obstacle in closure.implied:
        yield f"It is no Markov network: it implies {closure.obstacle},"
        yield "and the only graph that could fit has a path between those two."
    else:
        yield f"It is no Markov network: that would need {closure.obstacle}, which is not implied."


def closure_lines(closure: Closure) -> Iterator[str]:
    yield f"It implies {counted(len(closure.implied), 'elementary statement')}."
    yield from first_of(closure.implied, None)
    if closure.undecided:
        yield "These are undecided:"
        yield from first_of(closure.undecided, None)
    yield from markov_lines(closure)
