"""Results in a notebook, from the same documents as their text."""

import json
import textwrap
from collections.abc import Callable, Mapping
from functools import partial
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
from cistore.report.text import text_lines

# A repr is one line, even where the report opens with a long statement.
_LONGEST_HEADLINE = 160


def _tested(tests: results.CiTests) -> Report:
    return statistics.tested(tests, against=any(test.adjusted_p is not None for test in tests))


_REPORTS: Mapping[type, Callable[[Any], Report]] = {
    results.Analysis: partial(analysis.analyzed, common={}),
    results.Audit: audit.audited,
    results.Changes: changes.logged,
    results.Checked: partial(changes.checked, store="The store"),
    results.CiTests: _tested,
    results.Closure: reasoning.closed,
    results.Comparison: partial(
        reasoning.compared, first="first", second="second", everything=False
    ),
    results.Conflicts: conflicts.weighed,
    results.CsiReport: partial(contexts.listed, everything=False),
    results.Inference: inference.inferred,
    results.Learned: statistics.learned,
    results.Loaded: structures.loaded,
    results.Overview: partial(structures.shown, everything=False, with_variables=True),
    results.Pruned: partial(reasoning.pruned, dry_run=None, undo=False, purge=False),
    results.Rows: structures.queried,
    results.Summaries: partial(structures.listed, store="The store"),
    Verdict: lambda verdict: reasoning.answered([verdict]),
    Verdicts: reasoning.answered,
}


class Views:
    """The forms in which a result shows itself in Python. Make a new one for each use, as a
    report's blocks can be read only once."""

    def __init__(self, result: object) -> None:
        self._result, self._report = result, _REPORTS[type(result)](result)

    def headline(self) -> str:
        """The report's first sentence, or the number of its rows if it has no such sentence."""
        first = next(iter(self._report.blocks), None)
        if isinstance(self._result, Verdicts) or not isinstance(first, str | Group):
            return counted(len(self._report.records()), "row")
        return textwrap.shorten(next(text_lines([first])).rstrip(":"), _LONGEST_HEADLINE)

    def html(self) -> str:
        """The report with its notes, as HTML for a notebook."""
        return fragment([*self._report.blocks, *self._report.notes])

    def records(self) -> list[dict[str, Any]]:
        """The records, all with the same keys. A nested value becomes JSON text."""
        records = self._report.records()
        columns = list(dict.fromkeys(key for record in records for key in record))
        return [{key: _flat(record.get(key)) for key in columns} for record in records]


def _flat(value: object) -> object:
    data = plain(value)
    if isinstance(data, list | dict):
        return json.dumps(data, ensure_ascii=False)
    return str(data) if isinstance(data, str) else data
