"""What must be said beside an answer, or in its place, because of where its premises came from."""

from dataclasses import replace
from enum import Enum, auto

from cistore.logic.graphs.separation import find_open_path, find_stable_failure
from cistore.logic.positive import follows_by_intersection
from cistore.logic.premises import Premises
from cistore.model.findings import CiTest, Finding
from cistore.model.spelling import label, p_in_words
from cistore.model.structure import Structure
from cistore.model.verdict import Answer, Verdict
from cistore.usage import option

_ARCS_NAMED = 5


class Basis(Enum):
    """What an answer about a data set rests on."""

    # Statements that a person typed, with nothing learned.
    TYPED = auto()
    # A person's graph or statements, beside what was learned or fitted.
    ADOPTED = auto()
    # A search, in which a missing arc may only be a lack of evidence.
    LEARNED = auto()


def judged_by_data(verdict: Verdict, test: CiTest | None, basis: Basis, is_all: bool) -> Verdict:
    """An `implied` of a data set's structure, given its own test. `is_all` if the sample of data in
    place is all its rows."""
    is_supported = test is not None and test.verdict == Finding.INDEPENDENT
    if test and test.rejects:
        what = "it" if test.statement == verdict.statement.as_ordinary() else test.statement
        doubt = f"the data rejects {test.fails_as or what}: {_figures(test)}."
    elif basis == Basis.TYPED:
        return verdict
    elif not is_all and (test is None or test.from_sample):
        doubt = "it can be tested only on the sample, which may miss a dependence. Load a copy."
    elif is_supported:
        return replace(verdict, test=test)
    elif basis == Basis.ADOPTED:
        return verdict
    elif test is None:
        doubt = "it is too large to test."
    elif test.verdict == Finding.DEPENDENT:
        doubt = f"its test finds a dependence: {_figures(test)}."
    elif test.verdict == Finding.CANNOT_TEST:
        doubt = f"it cannot be tested: {test.reason}."
    else:
        doubt = f"its test is inconclusive: {test.reason}."
    if basis == Basis.TYPED:
        return replace(verdict, test=test).noting(f"It follows from what was typed, but {doubt}")
    note = f"It follows from what was learned, but {doubt}"
    return Verdict(verdict.statement, Answer.UNKNOWN, "test", (note,), test=test)


def _figures(test: CiTest) -> str:
    effect = "" if test.effect is None else f", effect {test.effect:.2f}"
    return f"{p_in_words(test.p or 0)}{effect} ({test.how})"


def without_its_source(verdict: Verdict, is_learned: bool) -> Verdict:
    """An `implied` whose test needs counts of data in place, which cannot be made now."""
    why = "cannot be counted now, as the source is gone or has changed. Load it again to reconnect."
    if not is_learned:
        return verdict.noting(f"It follows from what was typed. Its test {why}")
    note = f"It follows from what was learned on a sample, and its test {why}"
    return Verdict(verdict.statement, Answer.UNKNOWN, "test", (note,))


def noting_intersection(premises: Premises, verdict: Verdict) -> Verdict:
    """Say so where assuming no zeros would make it implied."""
    if not follows_by_intersection(premises, verdict):
        return verdict
    flag = option("positive", True)
    return verdict.noting(f"It is implied if no probability is zero: see {flag}.")


def crediting_vacuous_arcs(structure: Structure, verdict: Verdict) -> Verdict:
    """Say so where the graph as it is drawn would not give the answer."""
    graph = structure.graph
    if not (graph and structure.vacuous) or verdict.cases:
        return verdict
    question = verdict.statement
    if not (find_stable_failure if question.stable else find_open_path)(graph, question):
        return verdict
    above = graph.ancestors(graph.nodes if question.stable else question.variables)
    arcs = [f"{label(a)} -> {label(b)}" for a, b in sorted(structure.vacuous) if b in above]
    if not arcs:
        return verdict
    shown = ", ".join(arcs[:_ARCS_NAMED]) + (", ..." if len(arcs) > _ARCS_NAMED else "")
    return verdict.noting(f"Vacuous arcs change no probability, and are left out: {shown}")
