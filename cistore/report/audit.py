"""An audit: the adjustment sets, and how each assumption stands."""

from collections import Counter
from collections.abc import Iterator, Sequence

from cistore.model.audit import Assumption, Audit, Standing
from cistore.model.spelling import assignments, counted, labels
from cistore.report.document import (
    Block,
    EffectRow,
    Effects,
    Explorer,
    Items,
    Record,
    Report,
    Section,
    Table,
)
from cistore.report.records import plain
from cistore.report.statistics import bound_text, effect_text, p_text

_MOST_SETS = 8
_MOST_ROWS = 25


def audited(audit: Audit) -> Report:
    return Report(
        blocks(audit),
        lambda: [_record(one) for one in audit.assumptions],
        lambda: {
            **{key: value for key, value in plain(audit).items() if key != "graph"},
            "assumptions": [{**_record(one), **plain(one)} for one in audit.assumptions],
        },
        ["absent", "statement", "verdict", "p", "effect", "effect_at_most"],
        audit.notes,
    )


def _record(one: Assumption) -> Record:
    numbers = {
        key: one.test and getattr(one.test, key) for key in ("p", "effect", "effect_at_most")
    }
    return {"absent": one.absent, "statement": one.statement, "verdict": one.verdict, **numbers}


def blocks(audit: Audit, picture: str | None = None) -> Iterator[Block]:
    yield from _findings(audit)
    if picture:
        key = "The exposure is green, the outcome blue, and what is adjusted for yellow."
        yield Section("The graph", [Explorer(picture), key])
    if [*audit.adjustment_sets] != [audit.adjusted_for]:
        sets = Items([*map(_set_text, audit.adjustment_sets)], _MOST_SETS)
        yield Section("Minimal adjustment sets", [sets])
    by_standing = {s: [one for one in audit.assumptions if one.verdict == s] for s in Standing}
    if refuted := by_standing[Standing.REFUTED]:
        yield Section("Refuted: the data shows a dependence", list(_refuted(refuted)))
    for standing, title in (
        (
            Standing.INCONCLUSIVE,
            "Inconclusive: the test decides nothing, or sees the edge only through other variables",
        ),
        (Standing.SUPPORTED, "Supported, up to the effect shown (effects run from 0 to 1)"),
    ):
        if own := by_standing[standing]:
            rows = [
                [
                    one.absent,
                    bound_text(one.test.effect_at_most if one.test else None),
                    one.statement,
                ]
                for one in own
            ]
            yield Section(title, [Table(["absent", "at most", "tested by"], rows, _MOST_ROWS)])
    if rows := [[one.absent, one.statement] for one in by_standing[Standing.NOT_TESTED]]:
        yield Section("Testable, given data", [Table(["absent", "tested by"], rows, _MOST_ROWS)])
    trusted = Items([one.absent for one in by_standing[Standing.TAKEN_ON_TRUST]], _MOST_ROWS)
    yield Section("Taken on trust: no data on these variables can test them", [trusted])
    if picture:
        tested = {
            one.test.statement: (one.test, one.verdict) for one in audit.assumptions if one.test
        }
        plotted = [
            EffectRow(str(test.statement), test.effect or 0, test.effect_at_most, verdict)
            for test, verdict in tested.values()
            if test.effect_at_most is not None
        ]
        yield Section("Each test's effect, with its upper bound", [Effects(plotted)])


def _findings(audit: Audit) -> Iterator[str]:
    effect, chosen = (
        f"effect of {labels(audit.exposure)} on {labels(audit.outcome)}",
        audit.adjusted_for,
    )
    if audit.obstacle:
        what = (
            "No adjustment set gives"
            if chosen is None
            else f"Adjusting for {_set_text(chosen)} does not give"
        )
        yield f"{what} the {effect}, as {audit.obstacle}."
        return
    yield f"If the graph is right, adjusting for {_set_text(chosen or [])} gives the {effect}."
    if not audit.assumptions:
        return
    counts = Counter(one.verdict for one in audit.assumptions)
    standings = ", ".join(f"{counts[one]:,} {one}" for one in Standing if counts[one])
    yield f"That rests on {counted(len(audit.assumptions), 'absent edge')}: {standings}."
    if (remaining := audit.remaining_sets) is not None:
        found = f"adjust for {_set_text(remaining[0])}" if remaining else "no set is valid"
        others = f", or for one of {len(remaining) - 1:,} other sets" if len(remaining) > 1 else ""
        yield f"With every refuted edge added, {found}{others}."
        if counts[Standing.REFUTED] > 1:
            yield "Fewer may be needed: where edges share a test, any one of them can explain it."
    yield "An arc is written a -> b, and a hidden cause of both a <-> b."


def _refuted(refuted: Sequence[Assumption]) -> Iterator[Block]:
    """One test often speaks against several edges, of which any one would explain it."""
    tests = {one.test.statement: one.test for one in refuted if one.test}
    rows = [
        [
            effect_text(test.effect),
            p_text(test.p),
            statement,
            test.strongest_in and assignments(test.strongest_in.states.items()),
        ]
        for statement, test in tests.items()
    ]
    width = 4 if any(row[-1] for row in rows) else 3
    header = ["effect", "p", "rejected", "strongest in"][:width]
    yield Table(header, [row[:width] for row in rows], _MOST_ROWS)
    explained = [
        [
            one.absent,
            one.statement,
            _set_text(one.sets_with_it[0]) if one.sets_with_it else "no valid set",
        ]
        for one in refuted
    ]
    yield Section(
        "", [Table(["absent", "would explain", "with it, adjust for"], explained, _MOST_ROWS)]
    )


def _set_text(names: Sequence[str]) -> str:
    return labels(names) or "nothing"
