"""What a store and its structures hold."""

from collections.abc import Iterator, Sequence

from cistore.model.results import ColumnReport, ListedStatement, Loaded, Overview, Rows, Summary
from cistore.model.spelling import counted, in_words, label, labels
from cistore.report.document import Block, Number, Report, Section, Table
from cistore.report.records import plain
from cistore.report.text import shortened
from cistore.usage import command, option

_MOST_VARIABLES = 40
_MOST_STATES = 6
_LISTED = ("structure", "kind", "variables", "statements", "edges", "cpts", "data_rows", "source")


def listed(summaries: Sequence[Summary], store: str) -> Report:
    if not summaries:
        start = f"{store} holds nothing yet. Start with: {command('analyze', 'FILE')}"
        return Report([], list, notes=[start])
    rows = [[getattr(summary, column) for column in _LISTED] for summary in summaries]
    return Report([Table(_LISTED, rows)], lambda: plain(summaries))


def queried(rows: Rows) -> Report:
    table = Table(rows.columns, [list(row.values()) for row in rows])
    return Report([table], lambda: rows, columns=rows.columns)


def loaded(result: Loaded) -> Report:
    summary = result.summary
    verb = "Already loaded" if result.unchanged else "Loaded"
    contents = summary_text(summary, result.cases)
    blocks: list[Block] = [f"{verb} {summary.source} as {label(summary.structure)}: {contents}."]
    if result.unchanged:
        blocks.append(
            f"All that was typed, learned and tested since is kept. {option('replace', True)} "
            "discards that, and loads it afresh."
        )
    blocks += discarded_lines(result)
    if result.columns:
        blocks.append(Section("", [column_table(result.columns)]))
    return Report(blocks, lambda: [plain(summary)], lambda: result, notes=result.notes)


def discarded_lines(result: Loaded) -> list[str]:
    return [f"Discarded {in_words(result.discarded)}."] if result.discarded else []


def shown(overview: Overview, everything: bool, with_variables: bool) -> Report:
    return Report(
        _overview(overview, everything, with_variables),
        lambda: plain(overview.statements),
        lambda: overview,
        notes=overview.notes,
    )


def summary_text(summary: Summary, cases: float | None = None) -> str:
    parts = [counted(summary.variables, "variable")]
    if summary.data_rows is not None:
        weighted = f" ({counted(cases, 'case')})" if cases not in (None, summary.data_rows) else ""
        parts.insert(0, counted(summary.source_rows or summary.data_rows, "row") + weighted)
        parts[0] += " in place" if summary.source_rows else ""
    if summary.graph:
        parts.append(counted(summary.edges, "arc" if summary.graph == "dag" else "edge"))
    if summary.cpts:
        parts.append(counted(summary.cpts, "CPT"))
    if summary.statements or (summary.kind == "statements" and not summary.dependences):
        marks = {"stable": summary.stable, "redundant": summary.redundant}
        marked = ", ".join(f"{count:,} {mark}" for mark, count in marks.items() if count)
        parts.append(counted(summary.statements, "statement") + (f" ({marked})" if marked else ""))
    if summary.dependences:
        parts.append(counted(summary.dependences, "dependence"))
    return ", ".join(parts)


def column_table(columns: Sequence[ColumnReport]) -> Table:
    rows = [
        [
            label(one.column),
            one.scale,
            one.missing if one.states else None,
            "; ".join(filter(None, [_states_text(one.states), one.note])),
        ]
        for one in columns
    ]
    return Table(["column", "scale", "missing", "states"], rows)


def _states_text(states: Sequence[str], everything: bool = False) -> str:
    if everything or len(states) <= _MOST_STATES:
        return labels(states)
    return f"{labels(states[: _MOST_STATES - 2])}, ... ({len(states):,} states)"


def _overview(overview: Overview, everything: bool, with_variables: bool) -> Iterator[Block]:
    summary, statements = overview.summary, overview.statements
    yield f"{label(summary.structure)} ({summary.kind}, {summary.source}): {summary_text(summary)}."
    if with_variables:
        yield Section("", list(_variables(overview, everything)))
    yield Section("", list(statement_table(statements, everything)))


def statement_table(statements: Sequence[ListedStatement], whole: bool) -> Iterator[Table]:
    if statements:
        columns = {"source": [one.source for one in statements]}
        if any(one.redundant for one in statements):
            columns["mark"] = ["redundant" if one.redundant else "" for one in statements]
        if any(one.weight != 1 for one in statements):
            columns["weight"] = [Number(f"{one.weight:g}") for one in statements]
        texts = (f"stable: {one.statement}" if one.stable else one.statement for one in statements)
        columns["statement"] = [text if whole else shortened(text) for text in texts]
        yield Table(list(columns), list(zip(*columns.values(), strict=True)))


def _variables(overview: Overview, everything: bool) -> Iterator[Block]:
    graph = overview.graph
    names = list(overview.states)[: None if everything else _MOST_VARIABLES]
    roles = {name: ", ".join(graph.roles_of(name)) if graph else "" for name in names}
    columns = {"variable": [f"{label(n)} ({roles[n]})" if roles[n] else label(n) for n in names]}
    if any(overview.states.values()):
        columns["states"] = [_states_text(overview.states[name], everything) for name in names]
    if graph and graph.pag:
        columns["edges"] = [
            ", ".join(f"{mark} {label(b)}" for a, mark, b in graph.pag if a == n) for n in names
        ]
    elif graph and graph.directed:
        settled = graph.without(graph.reversible)
        columns["parents"] = [labels(settled.parents[name]) for name in names]
        if graph.reversible:
            free = graph.without(settled.edges)
            columns["either way"] = [labels(free.parents[n] + free.children[n]) for n in names]
    elif graph:
        columns["neighbours"] = [labels(graph.parents[n] + graph.children[n]) for n in names]
    if len(columns) == 1:
        yield f"variables: {labels(names)}"
    else:
        yield Table(list(columns), list(zip(*columns.values(), strict=True)))
    if more := len(overview.states) - len(names):
        yield f"... and {more:,} more variables: {option('all', True)} shows them."
