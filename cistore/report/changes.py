"""What was edited, written or checked."""

from collections.abc import Sequence

from cistore.model.results import (
    Added,
    Changes,
    Checked,
    Compacted,
    Edited,
    Removed,
    Undone,
    Written,
)
from cistore.model.spelling import counted, in_words, label, labels
from cistore.report.document import Block, Group, Items, Report, Table
from cistore.report.records import plain
from cistore.usage import command, kept_for_undo

_BYTES_A_MEGABYTE = 1e6


def _with_one_record(result: object, lines: Sequence[Block], notes: Sequence[str] = ()) -> Report:
    return Report(lines, lambda: [plain(result)], lambda: result, notes=notes)


def _amounts(statements: int, edges: int, variables: int = 0) -> str:
    counts = {"statement": statements, "edge": edges, "variable": variables}
    return in_words([counted(n, noun) for noun, n in counts.items() if n]) or "0 statements"


def added(result: Added, name: str) -> Report:
    """The report of `add`. If the structure is now in conflict, it shows the first conflict."""
    lines: list[Block] = []
    if result.added or result.edges or not result.declared:
        lines.append(f"Added {_amounts(result.added, result.edges)} to {label(name)}.")
    if result.declared:
        lines.append(f"Declared the states of {labels(result.declared)}.")
    if result.changed:
        lines.append(
            f"Changed the weight or note of {counted(result.changed, 'stored statement')}."
        )
    if result.made_stable:
        lines.append(f"Made {counted(result.made_stable, 'stored statement')} stable.")
    if result.already_there:
        lines.append(f"Already there: {result.already_there:,}.")
    if result.new_variables:
        lines.append(f"New variables: {labels(result.new_variables)}")
    if conflicts := result.conflicts:
        clash = Items(conflicts.conflicts[0] if conflicts.conflicts else [])
        lines.append(Group(f"{label(name)} is now in conflict. These cannot all hold:", [clash]))
        lines.append(f"See why, and what to remove, with: {command('conflicts', name)}")
    return _with_one_record(result, lines, result.notes)


def removed(result: Removed, name: str) -> Report:
    """The report of `remove`, for the structure `name`."""
    what = _amounts(result.removed, result.edges, len(result.variables))
    lines = []
    if result.removed or result.edges or result.variables:
        lines.append(f"Removed {what} from {label(name)}.")
    if result.undeclared:
        lines.append(f"These may now have any states: {labels(result.undeclared)}")
    return _with_one_record(result, lines, result.notes)


def dropped(name: str) -> Report:
    """The report of `drop`."""
    return _with_one_record({"dropped": name}, [f"Dropped {label(name)}. {kept_for_undo()}"])


def edited(result: Edited, is_copy: bool = False) -> Report:
    """The report of `rename` and `copy`."""
    target = f" to {label(result.structure)}" if is_copy else ""
    line = f"{result.summary[0].upper()}{result.summary[1:]}{target}."
    return _with_one_record(result, [line], result.notes)


def logged(changes: Changes) -> Report:
    """The report of `history`."""
    header = ["change", "structure", "changed_at", "author", "command", "summary"]
    rows = [[getattr(change, column) for column in header] for change in changes]
    shown = ["change", "structure", "when (UTC)", *header[3:]]
    blocks = [Table(shown, rows)] if rows else ["Nothing has been changed yet."]
    return Report(blocks, lambda: plain(changes), columns=header)


def undone(result: Undone) -> Report:
    """The report of `undo`."""
    change = result.undone
    what = f"change {change.change} to {label(change.structure)}, by {change.author}"
    return _with_one_record(result, [f"Undid {what}: {change.summary}"])


def written(result: Written) -> Report:
    """The report of a command that wrote a file."""
    return _with_one_record(result, [f"Wrote {result.what} to {result.file}."], result.notes)


def checked(result: Checked, store: str) -> Report:
    """The report of `check`. `store` is how the text refers to the store."""
    problems = [*result.problems, *result.undecided]
    lines = []
    for problem in problems:
        place = label(problem.structure) if problem.structure else store
        lines.append(f"{place}: {problem.problem}")
    return Report(
        lines or [f"{store} is sound."], lambda: plain(problems), columns=["structure", "problem"]
    )


def compacted(result: Compacted, store: str) -> Report:
    """The report of `compact`. `store` is how the text refers to the store."""
    before, after = (
        f"{size / _BYTES_A_MEGABYTE:,.1f} MB" for size in (result.bytes_before, result.bytes_after)
    )
    erased = "What was kept for undo is erased, and the log stays."
    return _with_one_record(result, [f"{store} went from {before} to {after}. {erased}"])
