"""`implies`, `compare` and `closure`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cistore.context.vacuous_arcs import as_csis, holds_in_one_table, vacuous_arcs
from cistore.errors import InputError
from cistore.logic.closure import find_closure
from cistore.logic.comparison import entailment, widened
from cistore.logic.premises import Premises
from cistore.logic.reasoner import ask, decide
from cistore.model.cpt import Network
from cistore.model.names import first_labels, in_order, label, unknown_name
from cistore.model.progress import tracked
from cistore.model.results import Closure, Comparison
from cistore.model.statement import Statement
from cistore.model.structure import Kind, Structure
from cistore.model.table import StatementTable
from cistore.model.verdict import Answer, Verdict
from cistore.operations import lookup
from cistore.storage.cpts import read_network
from cistore.storage.database import Database
from cistore.storage.datasets import read_rejections

_KEPT_READY = 4
_ARCS_NAMED = 5


@dataclass
class Ready:
    stamp: object | None
    structure: Structure
    premises: Premises
    network: Network | None
    rejected: Mapping[str, float]


class Questions:
    """Keeps the last few structures ready, with what their solvers have learned, for as long as
    the store does not change."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._ready: dict[str, Ready] = {}

    def prepare(self, name: str) -> Ready:
        ready = self._ready.pop(name, None)
        if ready is None or ready.stamp is None or ready.stamp != self._database.stamp():
            with self._database.reading() as connection:
                structure, premises = lookup.structure_and_premises(self._database, name)
                network = read_network(connection, structure) if structure.has_cpts else None
                rejected = read_rejections(connection, name) if structure.kind == Kind.DATA else {}
                ready = Ready(self._database.stamp(), structure, premises, network, rejected)
        self._ready = dict([*self._ready.items(), (name, ready)][-_KEPT_READY:])
        return ready

    def implies(
        self,
        name: str,
        typed: Sequence[str],
        file: Path | None,
        encoding: str | None,
        explain: bool,
        timeout: float | None,
    ) -> list[Verdict]:
        require_timeout(timeout)
        if file:
            self._database.refuse_own_file(file)
        ready = self.prepare(name)
        questions = lookup.questions_for(ready.structure, typed, file, encoding)
        lookup.require_some(questions)
        return [answer(ready, one, explain, timeout) for one in tracked("Deciding", questions)]


def require_timeout(timeout: float | None) -> None:
    if timeout is not None and not timeout > 0:
        raise InputError("--timeout takes a number of seconds above 0.")


def answer(
    ready: Ready, question: Statement, explain: bool = False, timeout: float | None = None
) -> Verdict:
    if fixed := ready.premises.selected.intersection([*question.a, *question.b]):
        raise InputError(
            f"{label(min(fixed))} is selected, so it is always given, and cannot be on a side."
        )
    if question.context:
        verdict = _in_context(ready, question, explain, timeout)
    else:
        verdict = ask(ready.premises, question, explain=explain, timeout=timeout)
        verdict = _crediting_vacuous_arcs(ready.structure, verdict)
    for note in lookup.notes_on(ready.structure):
        verdict = verdict.noting(note)
    if ready.rejected and verdict.answer == Answer.IMPLIED:
        p = ready.rejected.get(str(question.as_ordinary()))
        if p is not None:
            return verdict.noting(f"A test on the data rejected this statement (p = {p:.2g}).")
    return verdict


def _crediting_vacuous_arcs(structure: Structure, verdict: Verdict) -> Verdict:
    """Say so where the graph as it is drawn would not give the answer."""
    graph = structure.graph
    if not (graph and structure.vacuous and verdict.answer == Answer.IMPLIED):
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


def _in_context(ready: Ready, question: Statement, explain: bool, timeout: float | None) -> Verdict:
    for name, state in question.context:
        if (states := ready.structure.states[name]) and state not in states:
            raise unknown_name(state, f"a state of {label(name)}", states)
    observed = [*question.given, *(name for name, _ in question.context)]
    general = Statement.of(question.a, question.b, observed, stable=question.stable)
    verdict = ask(ready.premises, general, explain=explain, timeout=timeout)
    if verdict.answer == Answer.IMPLIED:
        return replace(verdict, statement=question).noting("It holds in every context.")
    if ready.network is None:
        note = "It is not known to hold in every context, and there are no CPTs to show this one."
        return Verdict(question, Answer.UNKNOWN, "none", (note,))
    vacuous = vacuous_arcs(ready.network, dict(question.context))
    support = as_csis(ready.network, question, vacuous) if explain else None
    notes: tuple[str, ...] = ()
    if graph := ready.premises.graph:
        alone = Premises(StatementTable.of([], graph.nodes), graph.without(vacuous))
        verdict = decide(alone, general, explain=explain)
        if verdict.answer == Answer.IMPLIED:
            return Verdict(question, Answer.IMPLIED, "CSI-separation", notes, support)
        notes += verdict.notes
    elif not question.stable and holds_in_one_table(ready.network, question, vacuous):
        return Verdict(question, Answer.IMPLIED, "CSI in one table", notes, support)
    note = (
        "CSI-separation does not show it, but can miss independence that the numbers hold. "
        "Compare probabilities with cistore infer."
    )
    return Verdict(question, Answer.UNKNOWN, "CSI-separation", (*notes, note))


def compare(database: Database, first: str, second: str, timeout: float | None) -> Comparison:
    require_timeout(timeout)
    with database.reading():
        one, ones = lookup.structure_and_premises(database, first)
        other, others = lookup.structure_and_premises(database, second)
    if one.kind == Kind.STATEMENTS:
        ones = widened(ones, others)
    if other.kind == Kind.STATEMENTS:
        others = widened(others, ones)
    notes = list(dict.fromkeys([*lookup.notes_on(one), *lookup.notes_on(other)]))
    for structure, own, theirs in ((one, ones, others), (other, others, ones)):
        if unshared := in_order(own.observable - theirs.observable):
            notes.append(f"Observed only in {label(structure.name)}: {first_labels(unshared)}")
    if one.has_cpts or other.has_cpts:
        notes.append("Independence statements are compared, and probabilities are not.")
    return Comparison(entailment(ones, others, timeout), entailment(others, ones, timeout), notes)


def closure(database: Database, name: str) -> Closure:
    structure, premises = lookup.structure_and_premises(database, name)
    return replace(find_closure(premises), notes=lookup.notes_on(structure))
