"""What was edited, written or checked."""

from collections.abc import Sequence

from cistore.model.results import Added, Checked, Compacted, Removed, Written
from cistore.model.spelling import counted, label, labels
from cistore.report.document import Block, Group, Items, Report
from cistore.report.records import plain
from cistore.usage import command


def _of_one(result: object, lines: Sequence[Block], notes: Sequence[str] = ()) -> Report:
    return Report(lines, lambda: [plain(result)], lambda: result, notes=notes)


def added(result: Added, name: str) -> Report:
    lines: list[Block] = [f"Added {counted(result.added, 'statement')} to {label(name)}."]
    if result.made_stable:
        lines.append(f"Made {counted(result.made_stable, 'stored statement')} stable.")
    if result.already_there:
        lines.append(f"Already there: {result.already_there:,}.")
    if result.new_variables:
        lines.append(f"New variables: {labels(result.new_variables)}")
    if found := result.conflicts:
        clash = Items(found.conflicts[0] if found.conflicts else [])
        lines.append(Group(f"{label(name)} is now in conflict. These cannot all hold:", [clash]))
        lines.append(f"See why, and what to remove, with: {command('conflicts', name)}")
    return _of_one(result, lines, result.notes)


def removed(result: Removed, name: str) -> Report:
    line = f"Removed {counted(result.removed, 'statement')} from {label(name)}."
    return _of_one(result, [line], result.notes)


def dropped(name: str) -> Report:
    return _of_one({"dropped": name}, [f"Dropped {label(name)}."])


def written(result: Written) -> Report:
    return _of_one(result, [f"Wrote {result.what} to {result.file}."], result.notes)


def checked(result: Checked, store: str) -> Report:
    found = [*result.problems, *result.undecided]
    lines = [f"{label(one.structure) if one.structure else store}: {one.problem}" for one in found]
    return Report(
        lines or [f"{store} is sound."], lambda: plain(found), columns=["structure", "problem"]
    )


def compacted(result: Compacted, store: str) -> Report:
    before, after = (f"{size / 1e6:,.1f} MB" for size in (result.bytes_before, result.bytes_after))
    return _of_one(result, [f"{store} went from {before} to {after}."])
