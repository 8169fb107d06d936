"""What a store and its structures hold."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from cistore.model.results import ColumnReport, ListedStatement, Loaded, Overview, Rows, Summary
from cistore.model.spelling import counted, in_words, label, labels
from cistore.report.document import Block, Items, Number, Report, Section, Table
from cistore.report.records import plain
from cistore.report.text import shortened
from cistore.usage import command, kept_for_undo, option

# Unless all are asked for, the variables are cut to about a screen, and their states to a line.
_MOST_VARIABLES = 40
_MOST_STATES = 6
_MOST_LEFT_OVER = 20
# A list that is cut names fewer, to leave room for the count of its states.
_STATES_BEFORE_A_CUT = 4
_SUMMARY_COLUMNS = (
    "structure",
    "kind",
    "variables",
    "statements",
    "edges",
    "cpts",
    "data_rows",
    "source",
)


def listed(summaries: Sequence[Summary], store: str) -> Report:
    """The report of `list`. `store` is how the text refers to a store that is empty."""
    if not summaries:
        start = f"{store} holds nothing yet. Start with: {command('analyze', 'FILE')}"
        return Report([], list, notes=[start])
    shown = (replace(own, statements=own.statements + own.stated_csis) for own in summaries)
    rows = [[getattr(summary, column) for column in _SUMMARY_COLUMNS] for summary in shown]
    return Report([Table(_SUMMARY_COLUMNS, rows)], lambda: plain(summaries))


def queried(rows: Rows) -> Report:
    """The report of `sql` and `query`, with every row."""
    table = Table(rows.columns, [list(row.values()) for row in rows])
    return Report([table], lambda: rows, columns=rows.columns)


def loaded(result: Loaded) -> Report:
    """The report of `load`, with what became of each column if it read data."""
    summary = result.summary
    verb = "Already loaded" if result.unchanged else "Loaded"
    contents = summary_text(summary, result.cases)
    blocks: list[Block] = [f"{verb} {summary.source} as {label(summary.structure)}: {contents}."]
    if result.unchanged and not result.updated:
        blocks.append(
            f"All that was typed, learned and tested since is kept. {option('replace', True)} "
            "discards that, and loads it afresh."
        )
    blocks += discarded_lines(result)
    if result.columns:
        blocks.append(Section("", [column_table(result.columns)]))
    return Report(blocks, lambda: [plain(summary)], lambda: result, notes=result.notes)


def discarded_lines(result: Loaded) -> list[str]:
    """A sentence on what the load replaced, if it replaced anything."""
    return (
        [f"Discarded {in_words(result.discarded)}. {kept_for_undo()}"] if result.discarded else []
    )


def shown(overview: Overview, everything: bool, with_variables: bool) -> Report:
    """The report of `show`. Unless `everything`, long lists and statements are cut short."""
    return Report(
        _overview(overview, everything, with_variables),
        lambda: plain(overview.statements),
        lambda: overview,
        notes=overview.notes,
    )


def summary_text(summary: Summary, cases: float | None = None) -> str:
    """What a structure holds, such as "8 variables, 8 arcs, 8 CPTs". The `cases` are named only if
    weights make them differ from the rows."""
    parts = [counted(summary.variables, "variable")]
    if summary.data_rows is not None:
        weighted = f" ({counted(cases, 'case')})" if cases not in (None, summary.data_rows) else ""
        rows = counted(summary.source_rows or summary.data_rows, "row")
        place = " in place" if summary.source_rows else ""
        parts.insert(0, f"{rows}{weighted}{place}")
    if summary.graph:
        parts.append(counted(summary.edges, "arc" if summary.graph == "dag" else "edge"))
    if summary.cpts:
        parts.append(counted(summary.cpts, "CPT"))
    if summary.statements or (
        summary.kind == "statements" and not summary.dependences + summary.stated_csis
    ):
        marks = {"stable": summary.stable, "redundant": summary.redundant}
        marked = ", ".join(f"{count:,} {mark}" for mark, count in marks.items() if count)
        parts.append(counted(summary.statements, "statement") + (f" ({marked})" if marked else ""))
    if summary.stated_csis:
        parts.append(counted(summary.stated_csis, "stated CSI"))
    if summary.dependences:
        parts.append(counted(summary.dependences, "dependence"))
    return ", ".join(parts)


def column_table(columns: Sequence[ColumnReport]) -> Table:
    """What became of each column of the data."""
    rows = [
        [
            label(column.column),
            column.scale,
            column.missing if column.states else None,
            "; ".join(filter(None, [_states_text(column.states), column.note])),
        ]
        for column in columns
    ]
    return Table(["column", "scale", "missing", "states"], rows)


def _states_text(states: Sequence[str], everything: bool = False) -> str:
    if everything or len(states) <= _MOST_STATES:
        return labels(states)
    return f"{labels(states[:_STATES_BEFORE_A_CUT])}, ... ({len(states):,} states)"


def _overview(overview: Overview, everything: bool, with_variables: bool) -> Iterator[Block]:
    summary, statements = overview.summary, overview.statements
    yield f"{label(summary.structure)} ({summary.kind}, {summary.source}): {summary_text(summary)}."
    if with_variables:
        yield Section("", list(_variables(overview, everything)))
    yield Section("", list(statement_table(statements, everything)))
    left_over = Items(overview.left_over, None if everything else _MOST_LEFT_OVER)
    yield Section("Left over, as they are not stable", [left_over])


def statement_table(statements: Sequence[ListedStatement], whole: bool) -> Iterator[Table]:
    """A table of the statements, or nothing if there are none. Unless `whole`, long ones are
    shortened."""
    if statements:
        columns = {"source": [row.source for row in statements]}
        if any(row.redundant for row in statements):
            columns["mark"] = ["redundant" if row.redundant else "" for row in statements]
        if any(row.weight != 1 for row in statements):
            columns["weight"] = [Number(f"{row.weight:g}") for row in statements]
        texts = (f"stable: {row.statement}" if row.stable else row.statement for row in statements)
        columns["statement"] = list(texts) if whole else shortened(texts)
        if any(row.note for row in statements):
            columns["note"] = [row.note or "" for row in statements]
        yield Table(list(columns), list(zip(*columns.values(), strict=True)))


def _variables(overview: Overview, everything: bool) -> Iterator[Block]:
    graph = overview.graph
    names = list(overview.states)[: None if everything else _MOST_VARIABLES]
    roles = {name: ", ".join(graph.roles_of(name)) if graph else "" for name in names}
    columns = {
        "variable": [
            f"{label(name)} ({roles[name]})" if roles[name] else label(name) for name in names
        ]
    }
    if any(overview.states.values()):
        columns["states"] = [_states_text(overview.states[name], everything) for name in names]
    if graph and graph.pag:
        columns["edges"] = [
            ", ".join(f"{mark} {label(b)}" for a, mark, b in graph.pag if a == name)
            for name in names
        ]
    elif graph and graph.directed:
        settled = graph.without(graph.reversible)
        columns["parents"] = [labels(settled.parents[name]) for name in names]
        if graph.reversible:
            free = graph.without(settled.edges)
            columns["either way"] = [
                labels(free.parents[name] + free.children[name]) for name in names
            ]
    elif graph:
        columns["neighbours"] = [
            labels(graph.parents[name] + graph.children[name]) for name in names
        ]
    if len(columns) == 1:
        yield f"variables: {labels(names)}"
    else:
        yield Table(list(columns), list(zip(*columns.values(), strict=True)))
    if more := len(overview.states) - len(names):
        yield f"... and {more:,} more variables: {option('all', True)} shows them."
