"""Verdicts, pruning, comparisons and closures."""

from collections.abc import Iterator, Sequence
from typing import Any

from cistore.model.results import Closure, Comparison, Pruned, Relation, RowDifference
from cistore.model.spelling import assignments, counted, label, labels
from cistore.model.statement import Statement
from cistore.model.verdict import STRONG_CONTRACTION, Answer, Counterexample, Verdict
from cistore.report.document import Block, Group, Items, Number, Proof, Record, Report, Table
from cistore.report.records import plain

# A counterexample with more variables is too wide to read, so equal ones share a column.
_MOST_COLUMNS = 12
# Longer lists of premises and of differences are cut short, as they can run to thousands.
_MOST_PREMISES = 40
_MOST_DIFFERENCES = _MOST_CASES = 10


def answered(verdicts: Sequence[Verdict]) -> Report:
    """The report of `implies`, with a record for each question."""
    return Report(
        map(verdict_block, verdicts), lambda: [_verdict_record(verdict) for verdict in verdicts]
    )


def pruned(result: Pruned, *, dry_run: bool | None, undo: bool, purge: bool) -> Report:
    """`dry_run` is None where it is not known what was asked."""
    blocks: list[Block] = ["Cleared the marks."]
    if not undo:
        blocks = [
            Group(pruning_summary(result), [redundant_items(result)]),
            *undecided_note(result),
        ]
    if result.redundant and dry_run is not None:
        blocks.append(_fate(result, dry_run, purge))
    record = {**plain(result), "kept": result.kept}
    return Report(blocks, lambda: [record], lambda: record)


def compared(comparison: Comparison, first: str, second: str, everything: bool) -> Report:
    """The report of `compare`, for the structures named `first` and `second`. Unless `everything`,
    its text has only the first differences."""
    return Report(
        _comparison(comparison, first, second, None if everything else _MOST_DIFFERENCES),
        lambda: _differences(comparison, first, second),
        lambda: {"relation": comparison.relation, **plain(comparison)},
        ["statement", "of", "in_the_other"],
        comparison.notes,
    )


def closed(closure: Closure) -> Report:
    """The report of `closure`, with a record for each implied or undecided statement."""
    count = counted(len(closure.implied), "elementary statement")
    blocks = [Group(f"It implies {count}.", [Items(closure.implied)])]
    if closure.undecided:
        blocks.append(Group("These are undecided:", [Items(closure.undecided)]))
    return Report(
        [*blocks, *markov_lines(closure)],
        lambda: _closure_records(closure),
        lambda: closure,
        ["statement", "answer"],
        closure.notes,
    )


def _closure_records(closure: Closure) -> list[Record]:
    answers = {Answer.IMPLIED: closure.implied, Answer.UNKNOWN: closure.undecided}
    return [
        {"statement": statement, "answer": answer}
        for answer, statements in answers.items()
        for statement in statements
    ]


def _verdict_record(verdict: Verdict) -> Record:
    record: dict[str, Any] = {
        "statement": verdict.statement,
        "answer": verdict.answer,
        "method": verdict.method,
        "notes": verdict.notes,
    }
    for field in ("support", "path", "counterexample", "fails_as", "test"):
        if (evidence := getattr(verdict, field)) is not None:
            record[field] = evidence
    if verdict.steps:
        record["steps"] = verdict.steps
    if verdict.cases:
        record["cases"] = verdict.cases
    if verdict.context:
        record["context"] = [among.text() for among in verdict.context]
    if verdict.origins:
        record["origins"] = verdict.origins
    return record


def verdict_block(verdict: Verdict) -> Group:
    """The answer on one line, with any evidence under it."""
    method = "" if verdict.answer == Answer.UNKNOWN else f"  (by {verdict.method})"
    return Group(f"{verdict.answer}: {verdict.statement}{method}", list(_evidence(verdict)))


def _evidence(verdict: Verdict) -> Iterator[Block]:
    if verdict.fails_as:
        yield f"It fails with more observed: {verdict.fails_as}"
    if verdict.steps:
        yield from proof_blocks(verdict)
    elif verdict.cases:
        most = _MOST_CASES if len(verdict.cases) > _MOST_CASES else None
        yield Group("It rests on these cases:", [Items(verdict.cases, most)])
    elif verdict.support == (verdict.statement,):
        yield f"The structure states it{_origin_text(verdict, verdict.statement, ' ')}."
    elif verdict.support:
        most = _MOST_PREMISES if len(verdict.support) > _MOST_PREMISES else None
        premises = [f"{own}{_origin_text(verdict, own, '  ')}" for own in verdict.support]
        yield Group("It follows from:", [Items(premises, most)])
    if verdict.counterexample:
        lead = "Every premise holds in this distribution, and the statement does not:"
        yield Group(lead, list(_distribution(verdict.counterexample)))
    yield from verdict.notes


def _origin_text(verdict: Verdict, premise: Statement, gap: str) -> str:
    return f"{gap}({verdict.origins[premise]})" if premise in verdict.origins else ""


def proof_blocks(verdict: Verdict) -> Iterator[Block]:
    """The proof as numbered lines: the premises, and then each step with the lines that it uses."""
    yield Proof(list(_proof_lines(verdict)))
    if any(step.rule == STRONG_CONTRACTION for step in verdict.steps):
        yield (
            "Strong contraction: what holds given x, and also given y, holds without them if x and "
            "y are independent."
        )


def _proof_lines(verdict: Verdict) -> Iterator[tuple[Statement, str]]:
    reasons = {own: f"premise{_origin_text(verdict, own, ' ')}" for own in verdict.support or ()}
    if verdict.statement.dependent:
        # A dependence is proved by contradiction, from a premise that is only supposed.
        conclusions = [step.conclusion for step in verdict.steps]
        derived = {statement.as_ordinary() for statement in (*reasons, *conclusions)}
        for step in verdict.steps:
            for premise in step.premises:
                if premise.as_ordinary() not in derived:
                    reasons[premise] = "suppose"
    numbers = {premise.as_ordinary(): i for i, premise in enumerate(reasons, 1)}
    for step in verdict.steps:
        used = sorted({numbers[premise.as_ordinary()] for premise in step.premises})
        if step.conclusion not in reasons and step.conclusion not in numbers:
            sources = f", from {', '.join(map(str, used))}" if used else ""
            reasons[step.conclusion] = f"{step.rule}{sources}"
            numbers[step.conclusion.as_ordinary()] = len(reasons)
    yield from reasons.items()


def _distribution(distribution: Counterexample) -> Iterator[Block]:
    """Variables that are copies of each other share a column, if there are many."""
    columns = zip(distribution.variables, zip(*distribution.rows, strict=True), strict=True)
    shown: dict[object, tuple[list[str], tuple[int | str, ...]]] = {}
    merged = len(distribution.variables) > _MOST_COLUMNS
    constants = []
    for name, numbers in columns:
        states = distribution.states.get(name)
        column = tuple(label(states[k]) if states else k for k in numbers)
        if merged and states and len(set(column)) == 1:
            constants.append((name, states[numbers[0]]))
        elif not merged or len(set(column)) > 1:
            names, _ = shown.setdefault(column if merged else name, ([], column))
            names.append(name)
    total = sum(distribution.weights)
    header = [label(names[0]) for names, _ in shown.values()]
    shares = (Number(f"{weight}/{total}") for weight in distribution.weights)
    rows = zip(*(column for _, column in shown.values()), shares, strict=True)
    yield Table([*header, "probability"], list(rows))
    for (first, *copies), _ in shown.values():
        if copies:
            yield f"Equal to {label(first)}: {labels(copies)}"
    if constants:
        yield f"Constant: {assignments(constants)}"
    named = len(constants) + sum(len(names) for names, _ in shown.values())
    if named < len(distribution.variables):
        yield "Every other variable is constant."


def pruning_summary(result: Pruned) -> str:
    """The sentence on how many statements are redundant. If any are, it ends in a colon."""
    statements = counted(result.statements, "statement")
    if not result.redundant:
        return f"None of the {statements} was found redundant."
    verb, pronoun = ("is", "it") if result.redundant == 1 else ("are", "them")
    others = "one implies" if result.kept == 1 else f"{result.kept:,} imply"
    return (
        f"{result.redundant:,} of {statements} ({result.redundant / result.statements:.0%}) "
        f"{verb} redundant, as the other {others} {pronoun}:"
    )


def redundant_items(result: Pruned) -> Items:
    """The examples of redundant statements, with a count of the others."""
    return Items(result.examples, len(result.examples), result.redundant)


def undecided_note(result: Pruned) -> Iterator[str]:
    """A sentence on any statements that could not be decided, and then the result's notes."""
    if result.undecided:
        yield f"{counted(result.undecided, 'statement')} could not be decided, and stayed."
    yield from result.notes


def _fate(result: Pruned, dry_run: bool, purge: bool) -> str:
    if dry_run:
        return "Nothing was marked."
    if not purge:
        return "Marked, and not deleted."
    if result.deleted < result.redundant:
        return f"Deleted {result.deleted:,}. Typed ones stay, as what was learned can change."
    return "Deleted."


def _comparison(
    comparison: Comparison, first: str, second: str, most: int | None
) -> Iterator[Block]:
    a, b = label(first), label(second)
    meanings = {
        Relation.EQUIVALENT: f"{a} and {b} imply each other.",
        Relation.STRONGER: f"{a} implies {b}, and says more.",
        Relation.WEAKER: f"{b} implies {a}, and says more.",
        Relation.NEITHER: f"each of {a} and {b} says something that the other does not.",
        Relation.UNKNOWN: f"not all of the relation of {a} to {b} could be decided.",
    }
    yield f"{comparison.relation}: {meanings[comparison.relation]}"
    for holder, owner, entailment in (
        (b, a, comparison.second_implies_first),
        (a, b, comparison.first_implies_second),
    ):
        if entailment.not_implied:
            lead = f"In {owner}, and not implied by {holder}:"
            yield Group(lead, [Items(entailment.not_implied, most)])
        if entailment.undecided:
            lead = f"In {owner}, and undecided in {holder}:"
            yield Group(lead, [Items(entailment.undecided, most)])
        elif entailment.answer == Answer.UNKNOWN:
            yield f"{holder} implies what was asked, but {owner} says too much to ask it all."
        elif entailment.answer == Answer.IMPLIED and comparison.relation == Relation.UNKNOWN:
            yield f"{holder} implies {owner}."
    for owner, edges in ((a, comparison.edges_only_in_first), (b, comparison.edges_only_in_second)):
        if edges:
            yield Group(f"Edges only in {owner}:", [Items(edges, most)])
    if comparison.rows:
        rows = [*map(_row_difference, comparison.rows)]
        yield Group("The rows that differ most:", [Table(["probability", a, b], rows)])


def _row_difference(row: RowDifference) -> list[str]:
    """By the state that differs most, and of two the last."""
    state = max(
        reversed([*row.first]), key=lambda own: round(abs(row.first[own] - row.second[own]), 12)
    )
    given = f" | {assignments(row.parents.items())}" if row.parents else ""
    numbers = (Number(f"{own[state]:.4g}") for own in (row.first, row.second))
    return [f"{assignments([(row.variable, state)])}{given}", *numbers]


def _differences(comparison: Comparison, first: str, second: str) -> list[Record]:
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
    """Whether the structure is a Markov network: its edges if so, and otherwise the reason."""
    if graph := closure.markov_network:
        edges = ", ".join(f"{label(a)} -- {label(b)}" for a, b in graph.edges)
        described = f"the edges {edges}" if edges else "no edges"
        yield f"It is the Markov network with {described}."
    elif closure.obstacle is None:
        yield "Whether it is a Markov network is unknown."
    elif closure.obstacle in closure.implied:
        yield f"It is no Markov network: it implies {closure.obstacle},"
        yield "and the only graph that could fit has a path between those two."
    else:
        yield f"It is no Markov network: that would need {closure.obstacle}, which is not implied."
