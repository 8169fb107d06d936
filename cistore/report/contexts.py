"""CSIs and CPT trees."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from cistore.model.cpt import ENOUGH_OBSERVATIONS, Csi, GroupedTree, Leaf
from cistore.model.results import CsiReport, TableReport
from cistore.model.spelling import counted, label, labels
from cistore.model.statement import Statement
from cistore.report.document import (
    Block,
    Group,
    Items,
    Number,
    Record,
    Report,
    Section,
    Table,
    TreeDrawing,
)
from cistore.report.records import plain
from cistore.report.statistics import bound_text
from cistore.report.text import shortened
from cistore.usage import option

_MOST_TABLES = 10
_MOST_CSIS = 6
_MOST_BRANCHES = 24
MOST_STATES = 3
_COLUMNS = (
    "statement",
    "variable",
    "independent_of",
    "given",
    "context",
    "observations",
    "thin",
    "effect_at_most",
    "possible",
)


def listed(report: CsiReport, everything: bool) -> Report:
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
    return {
        **plain(replace(report, grouped_trees={})),
        "tables": tables,
        "csis": [_record(csi) for csi in report.csis],
        "grouped_trees": {name: tree_data(tree) for name, tree in report.grouped_trees.items()},
    }


def tree_data(tree: GroupedTree) -> Record:
    if isinstance(tree, Leaf):
        return {"distribution": tree.distribution}
    branches = [{"states": states, **tree_data(one)} for states, one in tree.branches.items()]
    return {"parent": tree.parent, "branches": branches}


def csi_text(csi: Csi) -> str:
    remarks = [] if csi.context else ["vacuous arc"]
    if csi.observations is not None:
        remarks.append(counted(csi.observations, "case"))
    if csi.effect_at_most is not None:
        remarks.append(f"effect at most {bound_text(csi.effect_at_most)}")
    if csi.thin:
        remarks.append(f"thin: only {csi.fewest_observations:.0f} in one configuration")
    return f"{shortened(csi, 200)}  ({'; '.join(remarks)})" if remarks else str(csi)


def csi_texts(report: CsiReport, variable: str, most_states: int | None) -> list[str]:
    """A learned CSI comes with its evidence, so those are not merged."""
    learned = [
        one for one in report.csis if one.variable == variable and one.observations is not None
    ]
    if learned:
        return [*map(csi_text, learned)]
    return [
        _from_the_table(one, variable, most_states) for one in report.grouped_csis.get(variable, ())
    ]


def simplest_texts(report: CsiReport) -> list[str]:
    """The first of each table before the second of any, and the short before the long."""
    ranked = []
    for variable, csis in report.grouped_csis.items():
        texts = [_from_the_table(one, variable, MOST_STATES) for one in csis if one.has_states]
        ranked += [(rank, len(text), text) for rank, text in enumerate(sorted(texts, key=len))]
    return [text for *_, text in sorted(ranked)]


def _from_the_table(csi: Statement, variable: str, most_states: int | None) -> str:
    turned = csi if csi.a == (variable,) else replace(csi, a=csi.b, b=csi.a)
    return turned.text(most_states) + ("" if csi.has_states else "  (vacuous arc)")


def savings_lines(report: CsiReport, with_algorithm_1: bool = True) -> Iterator[str]:
    tables, csis = report.tables, [csi for csi in report.csis if csi.possible]
    vacuous, impossible = sum(not csi.context for csi in csis), len(report.csis) - len(csis)
    rows, parameters = sum(t.rows for t in tables), sum(t.parameters for t in tables)
    smallest, grouped = (
        sum(t.smallest_leaves for t in tables),
        sum(t.grouped_leaves for t in tables),
    )

    def saving(saved: int) -> str:
        return f"{saved:,} of {counted(parameters, 'parameter')} ({saved / max(parameters, 1):.0%})"

    if report.csis:
        holders = len({csi.variable for csi in csis})
        yield (
            f"{counted(len(csis) - vacuous, 'CSI' if report.refined else 'minimal CSI')} and "
            f"{counted(vacuous, 'vacuous arc')} in {holders:,} of {counted(len(tables), 'table')}."
            + (f" Left out: {impossible:,} in contexts that cannot occur." if impossible else "")
        )
        yield (
            f"The {'smallest' if all(t.exact for t in tables) else 'greedy'} trees have "
            f"{smallest:,} leaves for {counted(rows, 'row')}, and save "
            f"{saving(sum(t.parameters_saved for t in tables))}."
        )
    elif report.refined and any(t.refined_leaves < t.rows for t in tables):
        yield "Algorithm 1 finds CSIs only in trees that are too large to list."
    elif report.refined or grouped == smallest:
        none = "Algorithm 1 finds no" if report.refined else "There is no"
        yield f"{none} CSI in {counted(len(tables), 'table')}."
    if grouped < smallest and not report.refined:
        yield (
            f"With a set of states on a branch, {counted(grouped, 'leaf', 'leaves')} will do for "
            f"{counted(rows, 'row')}, and save {saving(sum(map(_saved, tables)))}."
        )
    if with_algorithm_1 and report.csis:
        refined = counted(sum(t.refined_leaves for t in tables), "leaf", "leaves")
        yield f"With the parents in a fixed order (Algorithm 1), the trees have {refined}."


def _saved(table: TableReport) -> int:
    return (table.rows - table.grouped_leaves) * (table.states - 1)


def by_saving(report: CsiReport) -> list[TableReport]:
    """The tables that have something to show."""
    shown = report.grouped_csis.keys() | report.grouped_trees.keys()
    tables = [t for t in report.tables if t.variable in shown]
    return tables if report.refined else sorted(tables, key=lambda t: -_saved(t))


def savings_table(report: CsiReport, most: int) -> Table:
    rows = [
        [label(t.variable), *(Number(f"{n:,}") for n in (t.rows, t.grouped_leaves, _saved(t)))]
        for t in by_saving(report)
        if _saved(t)
    ]
    return Table(["variable", "rows", "leaves", "parameters saved"], rows, most)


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
    if report.posterior_moved is not None:
        cases = counted(report.sampled_cases, "sampled case")
        yield f"In {cases}, no posterior moved by more than {report.posterior_moved:.2g}."
    if report.dropped:
        arcs = [f"{label(parent)} -> {label(child)}" for parent, child in report.dropped]
        yield Group(
            "These arcs became vacuous, and are dropped:",
            [Items(arcs, None if everything else _MOST_CSIS)],
        )
    yield from savings_lines(report)
    tables, most_states = by_saving(report), None if everything else MOST_STATES
    cut = not everything and len(tables) > _MOST_TABLES
    for one in tables[: None if everything else _MOST_TABLES]:
        texts = csi_texts(report, one.variable, most_states)
        shown = texts if everything else texts[:_MOST_CSIS]
        blocks: list[Block] = [Items(shown, total=len(texts))]
        cut |= len(shown) < len(texts)
        if tree := report.grouped_trees.get(one.variable):
            if everything or _branches(tree) <= _MOST_BRANCHES:
                blocks.append(Section("", [TreeDrawing(tree, most_states)]))
            else:
                cut = True
        yield Section(table_heading(one, report.refined), blocks)
    remarks = list(thin_note(report.csis))
    if cut:
        remarks.append(f"Name a variable, or pass {option('all', True)}, to see the rest.")
    yield Section("", remarks)


def _branches(tree: GroupedTree) -> int:
    return 0 if isinstance(tree, Leaf) else sum(1 + _branches(b) for b in tree.branches.values())


def table_heading(one: TableReport, refined: bool) -> str:
    leaves = one.refined_leaves if refined else one.grouped_leaves
    family = (
        f"{label(one.variable)} | {labels(one.parents)}" if one.parents else label(one.variable)
    )
    greedy = "" if one.exact or refined else " (greedy)"
    return f"p({family}): {counted(one.rows, 'row')}, {counted(leaves, 'leaf', 'leaves')}{greedy}"
