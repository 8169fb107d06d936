"""Conflicts, their proofs and their repair."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from cistore.model.conflicts import Conflicts, Consistency
from cistore.model.spelling import counted
from cistore.model.statement import Statement
from cistore.report.document import Block, Group, Number, Record, Report, Section, Table
from cistore.report.reasoning import proof_blocks
from cistore.report.text import shortened

# Each conflict comes with its proof, so a few of them fill a screen.
_MOST_CONFLICTS = 3
_MEANINGS = {
    Consistency.CONSISTENT: "these statements can all hold together.",
    Consistency.CONFLICT: "these statements cannot all hold.",
    Consistency.UNKNOWN: "no conflict was found, but one is not ruled out.",
}
_BY_SAT = "whatever else is observed, one of them applies. SAT shows that, without steps"


def weighed(result: Conflicts, everything: bool = False) -> Report:
    """The report of `conflicts`. Unless `everything`, its text has only the first few."""
    return Report(
        blocks(result, None if everything else _MOST_CONFLICTS),
        lambda: records(result),
        lambda: result,
        ["conflict", "statement", "source", "weight", "give_up", "stated_by"],
        result.notes,
    )


def records(result: Conflicts) -> list[Record]:
    """A record for each statement of each conflict. Conflicts are numbered from 1."""
    return [
        {
            "conflict": number,
            "statement": str(statement),
            "source": result.sources[statement],
            "weight": result.weights[statement],
            "give_up": statement in result.repair,
            "stated_by": "; ".join(map(str, result.origins.get(statement, ()))),
        }
        for number, conflict in enumerate(result.conflicts, 1)
        for statement in conflict
    ]


def blocks(result: Conflicts, most: int | None = _MOST_CONFLICTS) -> Iterator[Block]:
    """The answer, the repair, and the first `most` conflicts with their proofs. Without a `most`,
    no statement is shortened either."""
    statements = list(result.sources)
    texts = shortened(statements) if most else map(str, statements)
    table = partial(_table, result, dict(zip(statements, texts, strict=True)))
    yield f"{result.answer}: {_MEANINGS[result.answer]}"
    if result.repair:
        what = f"Give up {counted(len(result.repair), 'statement')}, at a cost of {result.cost:g}."
        how = "No repair is cheaper." if result.optimal else "That is not proved to be enough."
        yield Section(f"{what} {how}", [table(result.repair)])
    if result.undecided:
        yield Section("Undecided: these may be in conflict", [table(result.undecided)])
    pairs = list(zip(result.conflicts, result.proofs, strict=True))
    for number, (conflict, proof) in enumerate(pairs[:most], 1):
        why: list[Block] = [*proof.notes]
        lead = f"The others imply {proof.statement}"
        if proof.steps:
            why.append(Group(f"{lead}:", list(proof_blocks(proof))))
        elif conflict[0].as_ordinary() != proof.statement:
            is_by_sat = proof.method == "SAT"
            why.append(f"{lead}: {_BY_SAT}." if is_by_sat else f"{lead}, by {proof.method}.")
        yield Section(f"Conflict {number}", [table(conflict), *why])
    if most and len(pairs) > most:
        yield Section("", [f"... and {counted(len(pairs) - most, 'more conflict')}."])


def _table(
    result: Conflicts, texts: Mapping[Statement, str], statements: Sequence[Statement]
) -> Table:
    rows = [
        [texts[statement], Number(f"{result.weights[statement]:g}"), result.sources[statement]]
        for statement in statements
    ]
    if not any(map(result.origins.get, statements)):
        return Table(["statement", "weight", "source"], rows)
    for row, statement in zip(rows, statements, strict=True):
        row.append("; ".join(map(str, result.origins.get(statement, ()))))
    return Table(["statement", "weight", "source", "stated by"], rows)
