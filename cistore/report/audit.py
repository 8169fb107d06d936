"""An audit: the adjustment sets, and how each assumption stands."""

from collections import Counter
from collections.abc import Iterator, Sequence

from cistore.model.audit import Assumption, Audit, Standing
from cistore.model.findings import CiTest, Finding
from cistore.model.spelling import assignments, counted, label, labels
from cistore.report.data_findings import claim_table
from cistore.report.document import (
    Block,
    Caution,
    EffectRow,
    Effects,
    Items,
    Record,
    Report,
    Section,
    Table,
)
from cistore.report.records import plain
from cistore.report.statistics import bound_text, effect_text, p_text, size_texts

# There can be hundreds of sets and of absent edges. JSON has them all.
_MOST_SETS = 8
_MOST_ROWS = 25
_REFUTED = "The absence of these edges is refuted: the data shows a dependence"
_INCONCLUSIVE = (
    "Inconclusive: the test decides nothing, or sees the edge only through other variables"
)
_UNTESTED = "Testable, given data"
_TRUSTED = "Taken on trust: no data on these variables can test them"
_OTHERS = "Other claims of the graph that the data rejects"
NOTATION = "An arc is written a -> b, and a hidden cause of both a <-> b."


def audited(audit: Audit) -> Report:
    """The report of `audit`, with a record for each assumption."""
    notation = [NOTATION] if audit.assumptions else []
    return Report(
        [*findings(audit), *notation, *sections(audit)],
        lambda: [_record(assumption) for assumption in audit.assumptions],
        lambda: _data(audit),
        ["absent", "statement", "verdict", "p", "effect", "effect_at_most"],
        audit.notes,
    )


def _data(audit: Audit) -> Record:
    data = {key: value for key, value in plain(audit).items() if key != "graph"}
    data["assumptions"] = [
        {**_record(assumption), **plain(assumption)} for assumption in audit.assumptions
    ]
    return data


def _record(assumption: Assumption) -> Record:
    test = assumption.test
    own = test if assumption.is_tested_directly else None
    return {
        "absent": assumption.absent,
        "statement": assumption.statement,
        "verdict": assumption.verdict,
        "p": test.p if test else None,
        "effect": own.effect if own else None,
        "effect_at_most": own.effect_at_most if own else None,
    }


def sections(audit: Audit) -> Iterator[Block]:
    """The assumptions by how they stand, and the graph's other claims that are rejected."""
    if list(audit.adjustment_sets) != [audit.adjusted_for]:
        sets = Items([_set_text(names) for names in audit.adjustment_sets], _MOST_SETS)
        yield Section("Minimal adjustment sets", [sets])
    yield from _by_standing(audit.assumptions)
    if rejected := _rejected_others(audit):
        yield Section(_OTHERS, [claim_table(rejected, _MOST_ROWS)])


def _rejected_others(audit: Audit) -> list[CiTest]:
    return [test for test in audit.other_tests if test.verdict == Finding.DEPENDENT]


def _by_standing(assumptions: Sequence[Assumption]) -> Iterator[Block]:
    groups: dict[Standing, list[Assumption]] = {standing: [] for standing in Standing}
    for assumption in assumptions:
        groups[assumption.verdict].append(assumption)
    if refuted := groups[Standing.REFUTED]:
        yield Section(_REFUTED, list(_refuted(refuted)))
    if inconclusive := groups[Standing.INCONCLUSIVE]:
        yield Section(_INCONCLUSIVE, [_bounds_table(inconclusive)])
    if supported := groups[Standing.SUPPORTED]:
        title = "Supported, up to the effect shown (effects run from 0 to 1)"
        yield Section(title, [_bounds_table(supported)])
    if untested := groups[Standing.NOT_TESTED]:
        rows = [[assumption.absent, assumption.statement] for assumption in untested]
        yield Section(_UNTESTED, [Table(["absent", "tested by"], rows, _MOST_ROWS)])
    trusted = [assumption.absent for assumption in groups[Standing.TAKEN_ON_TRUST]]
    yield Section(_TRUSTED, [Items(trusted, _MOST_ROWS)])


def _bounds_table(assumptions: Sequence[Assumption]) -> Table:
    rows = []
    for assumption in assumptions:
        bound = _record(assumption)["effect_at_most"]
        rows.append([assumption.absent, bound_text(bound), assumption.statement])
    return Table(["absent", "at most", "tested by"], rows, _MOST_ROWS)


def cautions(audit: Audit) -> Iterator[Caution]:
    """For a page: the assumptions that no test bears out."""
    counts = Counter(assumption.verdict for assumption in audit.assumptions)
    for standing, how, section in (
        (Standing.INCONCLUSIVE, "The data leaves open", _INCONCLUSIVE),
        (Standing.NOT_TESTED, "No data was given to test", _UNTESTED),
        (Standing.TAKEN_ON_TRUST, "No data on these variables can test", _TRUSTED),
    ):
        if counts[standing]:
            edges = counted(counts[standing], "edge")
            yield Caution(f"{how} the absence of {edges}.").told_in(section)


def effects(audit: Audit) -> Effects:
    """A test that several assumptions share is plotted once."""
    tested = {
        assumption.test.statement: (assumption.test, assumption.verdict)
        for assumption in audit.assumptions
        if assumption.test
    }
    rows = [
        EffectRow(str(test.statement), test.effect or 0, test.effect_at_most, verdict)
        for test, verdict in tested.values()
        if test.effect_at_most is not None
    ]
    return Effects(rows)


def findings(audit: Audit) -> Iterator[str]:
    """The sentences that open the report."""
    yield from _of_the_set(audit)
    if audit.data is not None:
        yield f"The data is {label(audit.data)}, of {counted(audit.data_rows or 0, 'row')}."
    if rejected := len(_rejected_others(audit)):
        others = counted(len(audit.other_tests), "other claim")
        yield Caution(f"The data rejects {rejected:,} of the graph's {others}.").told_in(_OTHERS)


def _of_the_set(audit: Audit) -> Iterator[str]:
    effect = f"effect of {labels(audit.exposure)} on {labels(audit.outcome)}"
    chosen = audit.adjusted_for
    if audit.obstacle:
        what = (
            "No adjustment set gives"
            if chosen is None
            else f"Adjusting for {_set_text(chosen)} does not give"
        )
        yield f"{what} the {effect}, as {audit.obstacle}."
        return
    yield f"If the graph is right, adjusting for {_set_text(chosen or [])} gives the {effect}."
    counts = Counter(assumption.verdict for assumption in audit.assumptions)
    if estimate := audit.estimate:
        value, low, high = size_texts(estimate.value, estimate.low, estimate.high)
        yield f"The adjusted change in {estimate.of}, is {value} (95% interval {low} to {high})."
        yield f"That is by {estimate.how}, on {counted(estimate.rows, 'row')}."
        if counts[Standing.REFUTED]:
            warning = "The estimate may be biased, as the data contradicts the graph."
            yield Caution(warning).told_in(_REFUTED)
    if not audit.assumptions:
        return
    standings = ", ".join(
        f"{counts[standing]:,} {standing}" for standing in Standing if counts[standing]
    )
    edges = counted(len(audit.assumptions), "edge")
    yield f"The set rests on the absence of {edges}: {standings}."
    if (remaining := audit.remaining_sets) is not None:
        advice = f"adjust for {_set_text(remaining[0])}" if remaining else "no set is valid"
        others = f", one of {len(remaining):,} minimal sets" if len(remaining) > 1 else ""
        yield f"If the graph gains the edges whose absence is refuted, {advice}{others}."
        if counts[Standing.REFUTED] > 1:
            yield "Fewer may be needed: where edges share a test, any one of them can explain it."


def _refuted(refuted: Sequence[Assumption]) -> Iterator[Block]:
    """One test often speaks against several edges, of which any one would explain it."""
    tests = {
        assumption.test.statement: assumption.test for assumption in refuted if assumption.test
    }
    rows = [
        [
            effect_text(test.effect),
            p_text(test.p),
            statement,
            test.strongest_in and assignments(test.strongest_in.states.items()),
        ]
        for statement, test in tests.items()
    ]
    header = ["effect", "p", "rejected", "strongest in"]
    if not any(subgroup for *_, subgroup in rows):
        header, rows = header[:-1], [row[:-1] for row in rows]
    yield Table(header, rows, _MOST_ROWS)
    explained = [
        [
            assumption.absent,
            assumption.statement,
            _set_text(assumption.sets_with_it[0]) if assumption.sets_with_it else "no valid set",
        ]
        for assumption in refuted
    ]
    yield Section(
        "", [Table(["absent", "would explain", "with it, adjust for"], explained, _MOST_ROWS)]
    )


def _set_text(names: Sequence[str]) -> str:
    return labels(names) or "nothing"
