"""`implies`, `compare` and `closure`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from cistore import operations
from cistore.errors import InputError
from cistore.files import Source
from cistore.logic.beliefs import Beliefs
from cistore.logic.closure import find_closure
from cistore.logic.comparison import entailment, widened
from cistore.logic.in_context import ask_in_context
from cistore.logic.positive import follows_by_intersection
from cistore.logic.premises import Premises
from cistore.logic.reasoner import decide
from cistore.model.names import in_order
from cistore.model.results import Closure, Comparison
from cistore.model.spelling import first_labels, label
from cistore.model.statement import Statement, with_stable_marked
from cistore.model.structure import Kind, Structure
from cistore.model.table import StatementTable
from cistore.model.verdict import Answer, Verdict, Verdicts
from cistore.operations import lookup
from cistore.operations.cache import Ready
from cistore.progress import tracked
from cistore.usage import option

_ARCS_NAMED = 5


class Asking(NamedTuple):
    explain: bool = False
    timeout: float | None = None
    positive: bool = False


def implies(ready: Ready, typed: Sequence[str], file: Source | None, options: Asking) -> Verdicts:
    questions = lookup.questions_for(ready.structure, typed, file)
    lookup.require_some(questions)
    return Verdicts(answer(ready, one, options) for one in tracked("Deciding", questions))


def answer(ready: Ready, question: Statement, options: Asking) -> Verdict:
    if fixed := ready.premises.selected.intersection([*question.a, *question.b]):
        raise InputError(
            f"{label(min(fixed))} is selected, so it is always given, and cannot be on a side."
        )
    explain, timeout, positive = options
    beliefs, is_data = ready.beliefs(timeout, positive), ready.structure.kind == Kind.DATA
    if former := [name for name in question.variables if name not in ready.structure.states]:
        wider = Premises(beliefs.premises.table.with_names(former))
        beliefs = Beliefs(wider, beliefs.dependences, positive)
    if question.has_states and question.dependent:
        raise InputError(
            "a dependence cannot fix a state. Ask whether the independence is implied."
        )
    if question.has_states:
        tables = (lambda: ready.network) if ready.structure.has_cpts else None
        verdict = ask_in_context(
            beliefs, question, tables, lambda: ready.calculator, explain=explain, timeout=timeout
        )
    else:
        verdict = beliefs.ask(question, explain=explain, timeout=timeout)
    if question.dependent:
        if verdict.answer == Answer.NOT_IMPLIED and (is_data or ready.structure.graph):
            fix = "Test it" if is_data else 'Add it with "not:" if you know it'
            verdict = verdict.noting(f"Only stated dependences count, and no arc is one. {fix}.")
    elif verdict.answer == Answer.IMPLIED:
        if not question.has_states:
            verdict = _crediting_vacuous_arcs(ready.structure, verdict)
        verdict = _against_the_data(ready, verdict) if is_data else verdict
    elif not (positive or question.has_states):
        verdict = _noting_intersection(beliefs.premises, verdict)
    for note in lookup.notes_on(ready.structure):
        verdict = verdict.noting(note)
    return verdict


def _noting_intersection(premises: Premises, verdict: Verdict) -> Verdict:
    if not follows_by_intersection(premises, verdict):
        return verdict
    flag = option("positive", True)
    return verdict.noting(f"It is implied if no probability is zero: see {flag}.")


def _against_the_data(ready: Ready, verdict: Verdict) -> Verdict:
    test = operations.testing.rejection_of(ready, verdict.statement)
    if test is None:
        return verdict
    what = "it" if test.statement == verdict.statement.as_ordinary() else test.statement
    rejection = f"the data rejects {what}: p = {test.p:.2g}, effect {test.effect:.2f} ({test.how})."
    if not ready.structure.learned:
        return replace(verdict, test=test).noting(
            f"It follows from what was typed, but {rejection}"
        )
    note = f"It follows from what was learned, but {rejection}"
    return Verdict(verdict.statement, Answer.UNKNOWN, "test", (note,), test=test)


def _crediting_vacuous_arcs(structure: Structure, verdict: Verdict) -> Verdict:
    """Say so where the graph as it is drawn would not give the answer."""
    graph = structure.graph
    if not (graph and structure.vacuous):
        return verdict
    drawn = Premises(StatementTable.of([], graph.nodes), graph)
    if decide(drawn, verdict.statement).answer == Answer.IMPLIED:
        return verdict
    above = graph.ancestors(
        graph.nodes if verdict.statement.stable else verdict.statement.variables
    )
    arcs = [f"{label(a)} -> {label(b)}" for a, b in sorted(structure.vacuous) if b in above]
    if not arcs:
        return verdict
    shown = ", ".join(arcs[:_ARCS_NAMED]) + (", ..." if len(arcs) > _ARCS_NAMED else "")
    return verdict.noting(f"Vacuous arcs change no probability, and are left out: {shown}")


def compare(first: Ready, second: Ready, timeout: float | None) -> Comparison:
    one, ones, other, others = first.structure, first.premises, second.structure, second.premises
    if one.is_open:
        ones = widened(ones, others)
    if other.is_open:
        others = widened(others, ones)
    notes = list(dict.fromkeys([*lookup.notes_on(one), *lookup.notes_on(other)]))
    for structure, own, theirs in ((one, ones, others), (other, others, ones)):
        if unshared := in_order(own.observable - theirs.observable):
            notes.append(f"Observed only in {label(structure.name)}: {first_labels(unshared)}")
    for ready, rest in ((first, other), (second, one)):
        if ready.structure.is_open and not rest.is_open and ready.premises.table.stable.any():
            notes.append(
                f"Beside further variables, as in conflicts, the stable statements of "
                f"{label(ready.structure.name)} cover those too, and {label(rest.name)} does not."
            )
    if one.has_cpts or other.has_cpts:
        notes.append("Independence statements are compared, and probabilities are not.")
    left = Beliefs(ones, first.beliefs(timeout).dependences)
    right = Beliefs(others, second.beliefs(timeout).dependences)
    return Comparison(entailment(left, right, timeout), entailment(right, left, timeout), notes)


def closure(ready: Ready) -> Closure:
    found, notes = find_closure(ready.beliefs().premises), lookup.notes_on(ready.structure)
    if ready.structure.kind == Kind.DATA and ready.structure.learned:
        tests = operations.testing.run(ready, found.implied)
        if rejected := [test.statement for test in tests if test.rejects]:
            passed = [test.statement for test in tests if not test.rejects]
            implied = with_stable_marked(passed, in_order(ready.premises.observable))
            found = Closure(implied, [*rejected, *found.undecided], None, None)
            notes.append(f"Undecided as the data rejects them: {len(rejected):,}.")
    return replace(found, notes=notes)
