"""CSIs and CPT trees."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from cistore.model.cpt import ENOUGH_OBSERVATIONS, Csi, Leaf, Tree
from cistore.model.results import CsiReport, TableReport
from cistore.model.spelling import counted, label, labels
from cistore.report.document import Block, Drawing, Items, Number, Record, Report, Section, Table
from cistore.report.records import plain
from cistore.report.statistics import bound_text
from cistore.report.text import shortened
from cistore.usage import option

_MOST_TABLES = 10
_MOST_CSIS = 6
_MOST_BRANCHES = 24
_COLUMNS = (
    "statement",
    "variable",
    "independent_of",
    "given",
    "context",
    "observations",
    "thin",
    "effect_at_most",
)


def found(report: CsiReport, everything: bool) -> Report:
    return Report(
        _blocks(report, everything),
        lambda: [_record(csi) for csi in report.csis],
        lambda: _data(report),
        _COLUMNS,
        report.notes,
    )


def _record(csi: Csi) -> Record:
    return {"statement": str(csi), **plain(csi), "thin": csi.thin}


def _data(report: CsiReport) -> Record:
    tables = [{**plain(t), "parameters_saved": t.parameters_saved} for t in report.tables]
    return {**plain(report), "tables": tables, "csis": [_record(csi) for csi in report.csis]}


def csi_text(csi: Csi) -> str:
    remarks = [] if csi.context else ["vacuous arc"]
    if csi.observations is not None:
        remarks.append(counted(csi.observations, "case"))
    if csi.effect_at_most is not None:
        remarks.append(f"effect at most {bound_text(csi.effect_at_most)}")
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
            none = "Algorithm 1 finds no" if report.refined else "There is no"
            yield f"{none} CSI in {counted(len(tables), 'table')}."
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


def savings_table(report: CsiReport, most: int) -> Table:
    counts = {name: len(own) for name, own in _by_variable(report.csis).items()}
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
    return Table(["variable", "rows", "leaves", "parameters saved", "CSIs"], rows, most)


def thin_note(csis: Sequence[Csi]) -> Iterator[str]:
    if any(csi.thin for csi in csis):
        yield (
            f"A thin CSI has under {ENOUGH_OBSERVATIONS} cases in some configuration: a difference "
            "there could go unnoticed."
        )


def _blocks(report: CsiReport, everything: bool) -> Iterator[Block]:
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
        shown = texts if everything else texts[:_MOST_CSIS]
        blocks: list[Block] = [Items(shown, total=len(texts))]
        cut |= len(shown) < len(texts)
        if tree := report.trees.get(one.variable):
            if everything or _branches(tree) <= _MOST_BRANCHES:
                blocks.append(Section("", [Drawing(tree)]))
            else:
                cut = True
        yield Section(table_heading(one, report.refined), blocks)
    remarks = list(thin_note(report.csis))
    if cut:
        remarks.append(f"Name a variable, or pass {option('all', True)}, to see the rest.")
    yield Section("", remarks)


def _branches(tree: Tree) -> int:
    return 0 if isinstance(tree, Leaf) else sum(1 + _branches(b) for b in tree.branches.values())


def table_heading(one: TableReport, refined: bool) -> str:
    leaves = one.refined_leaves if refined else one.smallest_leaves
    family = (
        f"{label(one.variable)} | {labels(one.parents)}" if one.parents else label(one.variable)
    )
    greedy = "" if one.exact or refined else " (greedy)"
    return f"p({family}): {counted(one.rows, 'row')}, {counted(leaves, 'leaf', 'leaves')}{greedy}"


def _by_variable(csis: Sequence[Csi]) -> dict[str, list[Csi]]:
    grouped = defaultdict(list)
    for csi in csis:
        grouped[csi.variable].append(csi)
    return dict(grouped)
