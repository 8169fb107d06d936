"""CSIs and CPT trees as text."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from cistore.cli.output import Number, Record, first_of, plain, shortened, table
from cistore.model.cpt import ENOUGH_OBSERVATIONS, Csi, Leaf, Tree
from cistore.model.names import assignments, counted, label, labels
from cistore.model.results import CsiReport, TableReport

_MOST_TABLES = 10
_MOST_CSIS = 6
_MOST_TREE_LINES = 24


def csi_record(csi: Csi) -> Record:
    return {"statement": str(csi), **plain(csi), "thin": csi.thin}


def csi_document(report: CsiReport) -> Record:
    tables = [{**plain(t), "parameters_saved": t.parameters_saved} for t in report.tables]
    return {**plain(report), "tables": tables, "csis": [csi_record(csi) for csi in report.csis]}


def csi_text(csi: Csi) -> str:
    remarks = [] if csi.context else ["vacuous arc"]
    if csi.observations is not None:
        remarks.append(counted(csi.observations, "case"))
    if csi.thin:
        remarks.append(f"thin: only {csi.fewest_observations:.0f} in one configuration")
    return f"{shortened(csi, 200)}  ({'; '.join(remarks)})" if remarks else str(csi)


def savings_lines(report: CsiReport, with_algorithm_1: bool = True) -> Iterator[str]:
    tables, csis = report.tables, report.csis
    vacuous = sum(not csi.context for csi in csis)
    holders = len({csi.variable for csi in csis})
    if not csis:
        if report.refined and any(t.refined_leaves < t.rows for t in tables):
            yield "Algorithm 1 finds CSIs only in trees that are too large to list."
        else:
            found = "Algorithm 1 finds no" if report.refined else "There is no"
            yield f"{found} CSI in {counted(len(tables), 'table')}."
        return
    yield (
        f"{counted(len(csis) - vacuous, 'CSI' if report.refined else 'minimal CSI')} and "
        f"{counted(vacuous, 'vacuous arc')} in {holders:,} of {counted(len(tables), 'table')}."
    )
    rows, parameters = sum(t.rows for t in tables), sum(t.parameters for t in tables)
    smallest, saved = (
        sum(t.smallest_leaves for t in tables),
        sum(t.parameters_saved for t in tables),
    )
    yield (
        f"The {'smallest' if all(t.exact for t in tables) else 'greedy'} trees have {smallest:,} "
        f"leaves for {counted(rows, 'row')}, and save {saved:,} of "
        f"{counted(parameters, 'parameter')} ({saved / max(parameters, 1):.0%})."
    )
    if with_algorithm_1:
        refined = counted(sum(t.refined_leaves for t in tables), "leaf", "leaves")
        yield f"With the parents in a fixed order (Algorithm 1), the trees have {refined}."


def savings_table(report: CsiReport, most: int) -> Iterator[str]:
    counts = {name: len(found) for name, found in _by_variable(report.csis).items()}
    rows = [
        [
            label(t.variable),
            *(
                Number(f"{n:,}")
                for n in (t.rows, t.smallest_leaves, t.parameters_saved, counts[t.variable])
            ),
        ]
        for t in report.tables
        if t.variable in counts
    ]
    yield from table(["variable", "rows", "leaves", "parameters saved", "CSIs"], rows[:most], "  ")
    if len(rows) > most:
        yield f"  ... and {len(rows) - most:,} more"


def thin_note(csis: Sequence[Csi]) -> Iterator[str]:
    if any(csi.thin for csi in csis):
        yield (
            f"A thin CSI has under {ENOUGH_OBSERVATIONS} cases in some configuration: too few to "
            "have shown a difference."
        )


def csi_lines(report: CsiReport, everything: bool) -> Iterator[str]:
    if report.moved == 0:
        yield "No further rows are within the tolerance, so nothing changed."
    elif report.moved is not None:
        yield f"After simplifying, in which no probability moved by more than {report.moved:.3g}:"
    yield from savings_lines(report)
    csis = _by_variable(report.csis)
    tables = [t for t in report.tables if t.variable in csis or t.variable in report.trees]
    cut = not everything and len(tables) > _MOST_TABLES
    for one in tables[: None if everything else _MOST_TABLES]:
        texts = [csi_text(csi) for csi in csis.get(one.variable, [])]
        tree = report.trees.get(one.variable)
        drawing = (
            list(islice(tree_lines(tree), None if everything else _MOST_TREE_LINES + 1))
            if tree
            else []
        )
        too_long = not everything and len(drawing) > _MOST_TREE_LINES
        cut |= too_long or (not everything and len(texts) > _MOST_CSIS)
        yield ""
        yield table_heading(one, report.refined)
        yield from (f"  {text}" for text in texts[: None if everything else _MOST_CSIS])
        if not everything and len(texts) > _MOST_CSIS:
            yield f"  ... and {len(texts) - _MOST_CSIS:,} more"
        if drawing and not too_long:
            yield ""
            yield from first_of(drawing, None)
    remarks = [*thin_note(report.csis), *["Name a variable, or pass --all, to see the rest."] * cut]
    yield from ["", *remarks] * bool(remarks)


def table_heading(one: TableReport, refined: bool) -> str:
    leaves = one.refined_leaves if refined else one.smallest_leaves
    family = (
        f"{label(one.variable)} | {labels(one.parents)}" if one.parents else label(one.variable)
    )
    greedy = "" if one.exact or refined else " (greedy)"
    return f"p({family}): {counted(one.rows, 'row')}, {counted(leaves, 'leaf', 'leaves')}{greedy}"


def tree_lines(tree: Tree, indent: str = "") -> Iterator[str]:
    if isinstance(tree, Leaf):
        yield _distribution(tree)
        return
    for place, (state, branch) in enumerate(tree.branches.items(), 1):
        last = place == len(tree.branches)
        line = f"{indent}{'└─' if last else '├─'} {assignments([(tree.parent, state)])}"
        if isinstance(branch, Leaf):
            yield f"{line}  →  {_distribution(branch)}"
        else:
            yield line
            yield from tree_lines(branch, indent + ("   " if last else "│  "))


def _distribution(leaf: Leaf) -> str:
    """Of many states, those that are impossible are left out."""
    many = len(leaf.distribution) > 4
    return ", ".join(f"{label(s)}: {p:.4g}" for s, p in leaf.distribution.items() if p or not many)


def _by_variable(csis: Sequence[Csi]) -> dict[str, list[Csi]]:
    grouped = defaultdict(list)
    for csi in csis:
        grouped[csi.variable].append(csi)
    return dict(grouped)
