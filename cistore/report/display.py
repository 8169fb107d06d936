"""Results in a notebook, from the same documents as their text."""

import json
from collections.abc import Callable, Mapping
from typing import Any

from cistore.model import results
from cistore.model.spelling import counted
from cistore.model.verdict import Verdict, Verdicts
from cistore.report import (
    analysis,
    audit,
    changes,
    conflicts,
    contexts,
    inference,
    reasoning,
    statistics,
    structures,
)
from cistore.report.document import Group, Report
from cistore.report.html import fragment
from cistore.report.records import plain
from cistore.report.text import shortened, text_lines

_REPORTS: Mapping[type, Callable[[Any], Report]] = {
    results.Analysis: lambda one: analysis.analyzed(one, {}),
    results.Audit: audit.audited,
    results.Checked: lambda one: changes.checked(one, "The store"),
    results.CiTests: lambda one: statistics.tested(one, any(t.adjusted_p is not None for t in one)),
    results.Closure: reasoning.closed,
    results.Comparison: lambda one: reasoning.compared(one, "first", "second", False),
    results.Conflicts: conflicts.weighed,
    results.CsiReport: lambda one: contexts.listed(one, False),
    results.Inference: inference.inferred,
    results.Learned: statistics.learned,
    results.Loaded: structures.loaded,
    results.Overview: lambda one: structures.shown(one, False, True),
    results.Pruned: lambda one: reasoning.pruned(one, dry_run=None, undo=False, purge=False),
    results.Rows: structures.queried,
    results.Summaries: lambda one: structures.listed(one, "The store"),
    Verdict: lambda one: reasoning.answered([one]),
    Verdicts: reasoning.answered,
}


class Views:
    def __init__(self, result: object) -> None:
        self._result, self._report = result, _REPORTS[type(result)](result)

    def headline(self) -> str:
        first = next(iter(self._report.blocks), None)
        if isinstance(self._result, Verdicts) or not isinstance(first, str | Group):
            return counted(len(self._report.records()), "row")
        return shortened(next(text_lines([first])).rstrip(":"), 160)

    def html(self) -> str:
        return fragment([*self._report.blocks, *self._report.notes])

    def records(self) -> list[dict[str, Any]]:
        records = self._report.records()
        columns = list(dict.fromkeys(key for record in records for key in record))
        return [{key: _flat(record.get(key)) for key in columns} for record in records]


def _flat(value: object) -> object:
    found = plain(value)
    if isinstance(found, list | dict):
        return json.dumps(found, ensure_ascii=False)
    return str(found) if isinstance(found, str) else found
