"""Conflicts, their proofs and their repair."""

from collections.abc import Iterator, Sequence

from cistore.model.conflicts import Conflicts, Consistency
from cistore.model.spelling import counted
from cistore.model.statement import Statement
from cistore.report.document import Block, Group, Lines, Number, Record, Report, Section, Table
from cistore.report.reasoning import proof_lines
from cistore.report.text import shortened

# Each conflict comes with its proof, so a few of them fill a screen.
_MOST_CONFLICTS = 3
_MEANINGS = {
    Consistency.CONSISTENT: "these statements can all hold together.",
    Consistency.CONFLICT: "these statements cannot all hold.",
    Consistency.UNKNOWN: "no conflict was found, but one is not ruled out.",
}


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
    """The answer, the repair, and the first `most` conflicts with their proofs."""
    yield f"{result.answer}: {_MEANINGS[result.answer]}"
    if result.repair:
        what = f"Give up {counted(len(result.repair), 'statement')}, at a cost of {result.cost:g}."
        how = "No repair is cheaper." if result.optimal else "That is not proved to be enough."
        yield Section(f"{what} {how}", [_table(result, result.repair)])
    if result.undecided:
        yield Section("Undecided: these may be in conflict", [_table(result, result.undecided)])
    pairs = list(zip(result.conflicts, result.proofs, strict=True))
    for number, (conflict, proof) in enumerate(pairs[:most], 1):
        why: list[Block] = [*proof.notes]
        lead = f"The others imply {proof.statement}, by {proof.method}"
        if proof.steps:
            why.append(Group(f"{lead}:", [Lines(list(proof_lines(proof)))]))
        elif conflict[0].as_ordinary() != proof.statement:
            why.append(f"{lead}.")
        yield Section(f"Conflict {number}", [_table(result, conflict), *why])
    if most and len(pairs) > most:
        yield Section("", [f"... and {counted(len(pairs) - most, 'more conflict')}."])


def _table(result: Conflicts, statements: Sequence[Statement]) -> Table:
    rows = [
        [shortened(statement), Number(f"{result.weights[statement]:g}"), result.sources[statement]]
        for statement in statements
    ]
    if not any(map(result.origins.get, statements)):
        return Table(["statement", "weight", "source"], rows)
    for row, statement in zip(rows, statements, strict=True):
        row.append("; ".join(map(str, result.origins.get(statement, ()))))
    return Table(["statement", "weight", "source", "stated by"], rows)
