"""`implies`, `compare` and `closure`."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from cistore.declaring import defaults
from cistore.errors import InputError, SourceError
from cistore.logic import qualifying
from cistore.logic.beliefs import Beliefs
from cistore.logic.closure import find_closure
from cistore.logic.comparison import entailment, widened
from cistore.logic.premises import Premises
from cistore.logic.qualifying import Basis
from cistore.logic.reasoner import decide
from cistore.model.graph import canonical_link, link_text
from cistore.model.names import in_order
from cistore.model.results import Closure, Comparison, RowDifference
from cistore.model.spelling import first_labels, label
from cistore.model.statement import Statement, with_stable_marked
from cistore.model.structure import Kind, Structure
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
    beliefs = _beliefs_for(snapshot, question, options)
    if question.has_states:
        verdict = _in_context(snapshot, beliefs, question, options)
    else:
        verdict = beliefs.ask(question, explain=options["explain"], timeout=options["timeout"])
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
        verdict = qualifying.noting_intersection(beliefs.premises, verdict)
    for note in lookup.notes_on(structure):
        verdict = verdict.noting(note)
    return verdict


def bare_answer(snapshot: Snapshot, question: Statement) -> Answer:
    """That of `answer` with the default options, without the time that its notes take."""
    if question.has_states or snapshot.structure.kind == Kind.DATA:
        return answer(snapshot, question, _PLAINLY).answer
    return _beliefs_for(snapshot, question, _PLAINLY).ask(question).answer


def _beliefs_for(snapshot: Snapshot, question: Statement, options: AskingOptions) -> Beliefs:
    if fixed := snapshot.logic.premises.selected.intersection([*question.a, *question.b]):
        raise InputError(
            f"{label(min(fixed))} is selected, so it is always given, and cannot be on a side."
        )
    beliefs = snapshot.logic.beliefs(options["timeout"], options["positive"])
    if former := [name for name in question.variables if name not in snapshot.structure.states]:
        wider = Premises(beliefs.premises.table.with_names(former))
        return Beliefs(wider, beliefs.dependences, beliefs.positive)
    return beliefs


def _in_context(
    snapshot: Snapshot, beliefs: Beliefs, question: Statement, options: AskingOptions
) -> Verdict:
    from cistore.logic.in_context import ask_in_context

    if question.dependent:
        raise InputError(
            "a dependence cannot fix a state. Ask whether the independence is implied."
        )
    return ask_in_context(
        beliefs,
        question,
        (lambda: snapshot.network) if snapshot.structure.has_cpts else None,
        lambda: snapshot.calculator,
        explain=options["explain"],
        timeout=options["timeout"],
    )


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
    if not snapshot.structure.learned:
        return Basis.TYPED
    if snapshot.structure.learned == "graph" and not question.has_states:
        return Basis.ADOPTED
    typed = snapshot.typed_premises
    if len(typed.table) and not question.has_states:
        is_typed = decide(typed, question).answer == Answer.IMPLIED
        return Basis.ADOPTED if is_typed else Basis.LEARNED
    return Basis.LEARNED


def compare(first: Snapshot, second: Snapshot, timeout: float | None) -> Comparison:
    """What each of two structures says that the other does not."""
    left, right = first.logic.premises, second.logic.premises
    if first.structure.is_open:
        left = widened(left, right)
    if second.structure.is_open:
        right = widened(right, left)
    notes = [*lookup.notes_on(first.structure), *lookup.notes_on(second.structure)]
    notes += _notes_on_scope(first.structure, left, second.structure, right)
    notes += _notes_on_scope(second.structure, right, first.structure, left)
    rows: list[RowDifference] = []
    if first.structure.has_cpts or second.structure.has_cpts:
        notes.append("The relation is that of the independences, and not of the probabilities.")
    if first.structure.has_cpts and second.structure.has_cpts:
        from cistore.inference.differences import comparable_tables, most_different_rows

        rows = most_different_rows(first.network, second.network)
        tables = first.network.cpts.keys() | second.network.cpts.keys()
        if unlike := tables.difference(comparable_tables(first.network, second.network)):
            notes.append(f"These tables differ in shape: {first_labels(in_order(unlike))}")
    of_first = Beliefs(left, first.logic.beliefs(timeout).dependences)
    of_second = Beliefs(right, second.logic.beliefs(timeout).dependences)
    both_ways = entailment(of_first, of_second, timeout), entailment(of_second, of_first, timeout)
    edges = (
        _edges_of(first.structure, second.structure),
        _edges_of(second.structure, first.structure),
    )
    return Comparison(*both_ways, list(dict.fromkeys(notes)), *edges, rows)


def _edges_of(structure: Structure, other: Structure) -> list[str]:
    """Those that the other's graph lacks, if both have one."""
    if structure.graph is None or other.graph is None:
        return []
    own, others = ({*map(canonical_link, g.as_drawn()[1])} for g in (structure.graph, other.graph))
    return in_order(map(link_text, own - others))


def _notes_on_scope(
    structure: Structure, premises: Premises, other: Structure, others_premises: Premises
) -> list[str]:
    name, notes = label(structure.name), []
    if unshared := in_order(premises.observable - others_premises.observable):
        notes.append(f"Observed only in {name}: {first_labels(unshared)}")
    if structure.is_open and not other.is_open and premises.table.stable.any():
        notes.append(
            f"Beside further variables, as in conflicts, the stable statements of {name} cover "
            f"those too, and {label(other.name)} does not."
        )
    return notes


def closure(snapshot: Snapshot) -> Closure:
    """The implied elementary statements, less any that a learned structure's data puts in doubt."""
    structure = snapshot.structure
    result, notes = find_closure(snapshot.logic.beliefs().premises), lookup.notes_on(structure)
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
