"""What a structure holds, as text."""

from collections.abc import Iterator, Sequence

from cistore.cli.output import shortened, table
from cistore.model.names import counted, label, labels
from cistore.model.results import ColumnReport, Loaded, Overview, Summary

_MOST_VARIABLES = 40


def summary_text(summary: Summary, cases: float | None = None) -> str:
    parts = [counted(summary.variables, "variable")]
    if summary.data_rows is not None:
        weighted = f" ({counted(cases, 'case')})" if cases not in (None, summary.data_rows) else ""
        parts.insert(0, counted(summary.data_rows, "row") + weighted)
    if summary.graph:
        parts.append(counted(summary.edges, "arc" if summary.graph == "dag" else "edge"))
    if summary.cpts:
        parts.append(counted(summary.cpts, "CPT"))
    if summary.statements or summary.kind == "statements":
        marks = {"stable": summary.stable, "redundant": summary.redundant}
        marked = ", ".join(f"{count:,} {mark}" for mark, count in marks.items() if count)
        parts.append(counted(summary.statements, "statement") + (f" ({marked})" if marked else ""))
    return ", ".join(parts)


def states_text(states: Sequence[str], most: int | None = 6) -> str:
    if most is None or len(states) <= most:
        return labels(states)
    return f"{labels(states[: most - 2])}, ... ({len(states):,} states)"


def loaded_lines(loaded: Loaded) -> Iterator[str]:
    summary = loaded.summary
    verb = "Already loaded" if loaded.unchanged else "Loaded"
    contents = summary_text(summary, loaded.cases)
    yield f"{verb} {summary.source} as {label(summary.structure)}: {contents}."
    if loaded.unchanged:
        yield "Any edits since are kept. --replace loads it afresh."
    if loaded.columns:
        yield ""
        yield from column_table(loaded.columns)


def column_table(columns: Sequence[ColumnReport]) -> Iterator[str]:
    rows = [
        [
            label(one.column),
            one.missing if one.states else None,
            "; ".join(filter(None, [states_text(one.states), one.note])),
        ]
        for one in columns
    ]
    return table(["column", "missing", "states"], rows)


def overview_lines(overview: Overview, everything: bool, with_variables: bool) -> Iterator[str]:
    summary = overview.summary
    yield f"{label(summary.structure)} ({summary.kind}, {summary.source}): {summary_text(summary)}."
    if with_variables:
        yield ""
        yield from _variable_lines(overview, everything)
    if overview.statements:
        yield ""
        rows = [
            [
                one.source,
                "redundant" if one.redundant else "",
                "stable: " * one.stable
                + (one.statement if everything else shortened(one.statement)),
            ]
            for one in overview.statements
        ]
        kept = [0, 1, 2] if any(one.redundant for one in overview.statements) else [0, 2]
        header = ["source", "mark", "statement"]
        yield from table([header[i] for i in kept], ([row[i] for i in kept] for row in rows))


def _variable_lines(overview: Overview, everything: bool) -> Iterator[str]:
    graph = overview.graph
    names = list(overview.states)[: None if everything else _MOST_VARIABLES]
    roles = {name: ", ".join(graph.roles_of(name)) if graph else "" for name in names}
    columns = {"variable": [f"{label(n)} ({roles[n]})" if roles[n] else label(n) for n in names]}
    if any(overview.states.values()):
        columns["states"] = [
            states_text(overview.states[n], None if everything else 6) for n in names
        ]
    if graph and graph.directed:
        columns["parents"] = [labels(graph.parents[name]) for name in names]
    elif graph:
        columns["neighbours"] = [labels(graph.parents[n] + graph.children[n]) for n in names]
    if len(columns) == 1:
        yield f"variables: {labels(names)}"
    else:
        yield from table(list(columns), zip(*columns.values(), strict=True))
    if more := len(overview.states) - len(names):
        yield f"... and {more:,} more variables: --all shows them."
