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
from cistore.usage import option

# A network can have thousands of CSIs, so these cut the text short unless all are asked for. A tree
# takes a line for each branch, and one with more than _MOST_BRANCHES is not drawn.
_MOST_TABLES = 10
_MOST_CSIS = 6
_MOST_BRANCHES = 24
# Of a set of states, this many are named and the others counted, which keeps a CSI on one line.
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
    """The report of `csi`. Unless `everything`, its text has only the first tables and CSIs."""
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
    tables = [
        {**plain(table), "parameters_saved": table.parameters_saved} for table in report.tables
    ]
    return {
        **plain(replace(report, grouped_trees={})),
        "tables": tables,
        "csis": [_record(csi) for csi in report.csis],
        "grouped_trees": {name: tree_data(tree) for name, tree in report.grouped_trees.items()},
    }


def tree_data(tree: GroupedTree) -> Record:
    """The tree for JSON. Its branches become a list, as a set of states cannot be a key."""
    if isinstance(tree, Leaf):
        evidence = {} if tree.cases is None else {"cases": tree.cases, "is_mean": tree.is_mean}
        return {"distribution": tree.distribution, **evidence}
    branches = [{"states": states, **tree_data(branch)} for states, branch in tree.branches.items()]
    return {"parent": tree.parent, "branches": branches}


def csi_text(csi: Csi) -> str:
    """The CSI, followed by the evidence for it if it was learned from data."""
    remarks = [] if csi.context else ["vacuous arc"]
    if csi.observations is not None:
        remarks.append(counted(csi.observations, "case"))
    if csi.effect_at_most is not None:
        remarks.append(f"effect at most {bound_text(csi.effect_at_most)}")
    if csi.thin:
        remarks.append(f"thin: only {csi.fewest_observations:.0f} in one configuration")
    return f"{csi}  ({'; '.join(remarks)})" if remarks else str(csi)


def csi_texts(report: CsiReport, variable: str, most_states: int | None) -> list[str]:
    """The CSIs of one variable's table. Those that differ only in a state are merged, unless they
    were learned, as each of those has its own evidence."""
    learned = [
        csi for csi in report.csis if csi.variable == variable and csi.observations is not None
    ]
    if learned:
        return [csi_text(csi) for csi in learned]
    return [
        _with_variable_first(csi, variable, most_states)
        for csi in report.grouped_csis.get(variable, ())
    ]


def simplest_texts(report: CsiReport) -> list[str]:
    """The first of each table before the second of any, and the short before the long."""
    ranked = []
    for variable, csis in report.grouped_csis.items():
        texts = [_with_variable_first(csi, variable, MOST_STATES) for csi in csis if csi.has_states]
        ranked += [(rank, len(text), text) for rank, text in enumerate(sorted(texts, key=len))]
    return [text for *_, text in sorted(ranked)]


def _with_variable_first(csi: Statement, variable: str, most_states: int | None) -> str:
    turned = csi if csi.a == (variable,) else replace(csi, a=csi.b, b=csi.a)
    return turned.text(most_states) + ("" if csi.has_states else "  (vacuous arc)")


def savings_lines(report: CsiReport, with_algorithm_1: bool = True) -> Iterator[str]:
    """Sentences on how many CSIs there are, and how many parameters the trees save."""
    tables = report.tables
    csis = [csi for csi in report.csis if csi.possible]
    vacuous = sum(not csi.context for csi in csis)
    impossible = len(report.csis) - len(csis)
    rows = sum(table.rows for table in tables)
    parameters = sum(table.parameters for table in tables)
    smallest = sum(table.smallest_leaves for table in tables)
    grouped = sum(table.grouped_leaves for table in tables)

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
            f"The {'smallest' if all(table.exact for table in tables) else 'greedy'} trees have "
            f"{smallest:,} leaves for {counted(rows, 'row')}, and save "
            f"{saving(sum(table.parameters_saved for table in tables))}."
        )
    elif report.refined and any(table.refined_leaves < table.rows for table in tables):
        yield "Algorithm 1 finds CSIs only in trees that are too large to list."
    elif report.refined or grouped == smallest:
        none = "Algorithm 1 finds no" if report.refined else "There is no"
        yield f"{none} CSI in {counted(len(tables), 'table')}."
    if grouped < smallest and not report.refined:
        yield (
            f"With a set of states on a branch, {counted(grouped, 'leaf', 'leaves')} will do for "
            f"{counted(rows, 'row')}, and save {saving(sum(map(_saved_by_grouping, tables)))}."
        )
    if with_algorithm_1 and report.csis:
        refined = counted(sum(table.refined_leaves for table in tables), "leaf", "leaves")
        yield f"With the parents in a fixed order (Algorithm 1), the trees have {refined}."


def _saved_by_grouping(table: TableReport) -> int:
    return (table.rows - table.grouped_leaves) * (table.states - 1)


def by_saving(report: CsiReport) -> list[TableReport]:
    """The tables that have a CSI or a tree to show, with those that save most first."""
    shown = report.grouped_csis.keys() | report.grouped_trees.keys()
    tables = [table for table in report.tables if table.variable in shown]
    if not report.refined:
        tables.sort(key=lambda table: -_saved_by_grouping(table))
    return tables


def savings_table(report: CsiReport, most: int) -> Table:
    """The `most` tables in which a tree over sets of states saves the most parameters."""
    rows = []
    for table in by_saving(report):
        if saved := _saved_by_grouping(table):
            counts = (table.rows, table.grouped_leaves, saved)
            rows.append([label(table.variable), *(Number(f"{count:,}") for count in counts)])
    return Table(["variable", "rows", "leaves", "parameters saved"], rows, most)


def thin_note(csis: Sequence[Csi]) -> Iterator[str]:
    """What "thin" means, if any of the CSIs is thin."""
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
    tables = by_saving(report)
    most_states = None if everything else MOST_STATES
    is_cut_short = not everything and len(tables) > _MOST_TABLES
    for table in tables[: None if everything else _MOST_TABLES]:
        texts = csi_texts(report, table.variable, most_states)
        shown = texts if everything else texts[:_MOST_CSIS]
        blocks: list[Block] = [Items(shown, total=len(texts))]
        is_cut_short |= len(shown) < len(texts)
        if tree := report.grouped_trees.get(table.variable):
            if everything or _branches(tree) <= _MOST_BRANCHES:
                blocks.append(Section("", [TreeDrawing(tree, most_states)]))
            else:
                is_cut_short = True
        yield Section(table_heading(table, report.refined), blocks)
    remarks = list(thin_note(report.csis))
    if is_cut_short:
        remarks.append(f"Name a variable, or pass {option('all', True)}, to see the rest.")
    yield Section("", remarks)


def _branches(tree: GroupedTree) -> int:
    if isinstance(tree, Leaf):
        return 0
    return sum(1 + _branches(branch) for branch in tree.branches.values())


def table_heading(table: TableReport, refined: bool) -> str:
    """Such as `p(d | a, b): 4 rows, 3 leaves`. If `refined`, the leaves are Algorithm 1's."""
    leaves = table.refined_leaves if refined else table.grouped_leaves
    family = label(table.variable)
    if table.parents:
        family += f" | {labels(table.parents)}"
    greedy = "" if table.exact or refined else " (greedy)"
    return f"p({family}): {counted(table.rows, 'row')}, {counted(leaves, 'leaf', 'leaves')}{greedy}"
