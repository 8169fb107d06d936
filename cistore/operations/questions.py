"""`implies` and `closure`."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from cistore.declaring import defaults
from cistore.errors import InputError, SourceError
from cistore.logic import qualifying
from cistore.logic.beliefs import Beliefs
from cistore.logic.contexts.reasoner import ContextReasoner
from cistore.logic.premises import Premises
from cistore.logic.qualifying import Basis
from cistore.model.names import in_order
from cistore.model.results import Closure
from cistore.model.spelling import label
from cistore.model.statement import Statement, with_stable_marked
from cistore.model.structure import Kind
from cistore.model.verdict import Answer, Verdict, Verdicts
from cistore.operations import lookup
from cistore.operations.snapshot import Snapshot
from cistore.options import AskingOptions, ImpliesOptions
from cistore.progress import tracked
from cistore.storage.origins import read_origins

_PLAINLY = defaults(AskingOptions)


def implies(snapshot: Snapshot, typed: Sequence[str], options: ImpliesOptions) -> Verdicts:
    """A verdict for each typed question, and for each in the options' file."""
    file = lookup.question_file(snapshot.database, options)
    questions = lookup.questions_for(snapshot.structure, typed, file)
    lookup.require_some(questions)
    verdicts = [answer(snapshot, q, options) for q in tracked("Deciding", questions)]
    if premises := {premise for verdict in verdicts for premise in verdict.support or ()}:
        with snapshot.reading() as connection:
            origins = read_origins(connection, snapshot.structure, premises)
        verdicts = [
            replace(own, origins={s: origins[s] for s in own.support or () if s in origins})
            for own in verdicts
        ]
    return Verdicts(verdicts)


def answer(snapshot: Snapshot, question: Statement, options: AskingOptions) -> Verdict:
    """The verdict on one question, with all that its reader should know."""
    structure = snapshot.structure
    reasoner = _reasoner_for(snapshot, question, options)
    verdict = reasoner.ask(question, explain=options["explain"], timeout=options["timeout"])
    if _wants_numbers(snapshot, reasoner.beliefs, verdict):
        from cistore.logic.contexts.numbers import with_the_numbers

        verdict = with_the_numbers(verdict, snapshot.calculator)
    is_data = structure.kind == Kind.DATA
    if question.dependent:
        if verdict.answer == Answer.NOT_IMPLIED and (is_data or structure.graph):
            fix = "Test it" if is_data else 'Add it with "not:" if you know it'
            verdict = verdict.noting(f"Only stated dependences count, and no arc is one. {fix}.")
    elif verdict.answer == Answer.IMPLIED:
        if not question.has_states:
            verdict = qualifying.crediting_vacuous_arcs(structure, verdict)
        if is_data:
            verdict = _against_the_data(snapshot, verdict)
    elif not (options["positive"] or question.has_states):
        verdict = qualifying.noting_intersection(reasoner.beliefs.premises, verdict)
    for note in lookup.notes_on(structure):
        verdict = verdict.noting(note)
    return verdict


def bare_answer(snapshot: Snapshot, question: Statement) -> Answer:
    """That of `answer` with the default options, without the time that its notes take."""
    if question.has_states or snapshot.structure.kind == Kind.DATA:
        return answer(snapshot, question, _PLAINLY).answer
    reasoner = _reasoner_for(snapshot, question, _PLAINLY)
    bare = reasoner.ask(question).answer
    return answer(snapshot, question, _PLAINLY).answer if bare == Answer.UNKNOWN else bare


def _reasoner_for(
    snapshot: Snapshot, question: Statement, options: AskingOptions
) -> ContextReasoner:
    structure = snapshot.structure
    if fixed := snapshot.logic.premises.selected.intersection([*question.a, *question.b]):
        raise InputError(
            f"{label(min(fixed))} is selected, so it is always given, and cannot be on a side."
        )
    if question.dependent and question.has_states:
        raise InputError(
            "a dependence cannot fix a state. Ask whether the independence is implied."
        )
    beliefs = snapshot.logic.beliefs(options["timeout"], options["positive"])
    if former := [name for name in question.variables if name not in structure.states]:
        wider = Premises(beliefs.premises.table.with_names(former))
        beliefs = Beliefs(wider, beliefs.dependences, beliefs.positive)
    return snapshot.reasoner(beliefs)


def _wants_numbers(snapshot: Snapshot, beliefs: Beliefs, verdict: Verdict) -> bool:
    """They explain a CSI that fails, and may settle a doubt. But they must have every premise."""
    structure, question = snapshot.structure, verdict.statement
    is_open = verdict.answer == Answer.UNKNOWN and verdict.method != "timeout"
    if not (is_open or (verdict.answer == Answer.NOT_IMPLIED and question.has_states)):
        return False
    if not (structure.has_cpts and structure.graph_in_force) or question.dependent:
        return False
    if len(beliefs.premises.table) or beliefs.dependences or structure.csis or structure.selected:
        return False
    return not beliefs.positive or all(cpt.table.all() for cpt in snapshot.network.cpts.values())


def _against_the_data(snapshot: Snapshot, verdict: Verdict) -> Verdict:
    from cistore.stats.rejection import own_test

    question, basis = verdict.statement, _basis_of(snapshot, verdict.statement)
    source = snapshot.data.source_of([question])
    try:
        test = own_test(source, question)
    except SourceError:
        if not source.is_all_at_hand:
            return qualifying.without_its_source(verdict, basis != Basis.TYPED)
        test = own_test(source.source_for((), needs_rows=True), question)
    return qualifying.judged_by_data(verdict, test, basis, source.is_all_at_hand)


def _basis_of(snapshot: Snapshot, question: Statement) -> Basis:
    structure = snapshot.structure
    if not structure.learned:
        return Basis.TYPED
    if structure.learned == "stable" and any(
        own.stable
        and (own.a, own.b) == (question.a, question.b)
        and {*own.given} <= {*question.given}
        for own in snapshot.logic.premises.table
    ):
        # That statement has passed a test that covers this one.
        return Basis.ADOPTED
    # The tables' CSIs were found by tests, whoever drew the graph.
    adopted = snapshot.logic.premises if structure.learned == "graph" else snapshot.typed_premises
    if not (adopted.graph or len(adopted.table) or structure.csis):
        return Basis.LEARNED
    reasoner = ContextReasoner(Beliefs(adopted, ()), structure.states, structure.csis, None)
    return Basis.ADOPTED if reasoner.ask(question).answer == Answer.IMPLIED else Basis.LEARNED


def closure(snapshot: Snapshot) -> Closure:
    """The implied elementary statements, less any that a learned structure's data puts in doubt."""
    structure = snapshot.structure
    result, notes = snapshot.closure(), lookup.notes_on(structure)
    if structure.kind == Kind.DATA and structure.learned:
        statements = [statement.as_ordinary() for statement in result.implied]
        # One pass then counts every table of data in place.
        with suppress(SourceError):
            snapshot.data.source().prepare(statement.variables for statement in statements)
        verdicts = [_against_the_data(snapshot, Verdict(s, Answer.IMPLIED, "")) for s in statements]
        if doubtful := [v.statement for v in verdicts if v.answer != Answer.IMPLIED]:
            passed = [v.statement for v in verdicts if v.answer == Answer.IMPLIED]
            implied = with_stable_marked(passed, in_order(snapshot.logic.premises.observable))
            result = Closure(implied, [*doubtful, *result.undecided], None, None)
            notes.append(f"Undecided, as the data does not bear them out: {len(doubtful):,}.")
    return replace(result, notes=notes)
