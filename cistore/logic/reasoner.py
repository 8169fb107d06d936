"""Decides questions: by separation, by SAT on the lattices, and then by the ordinary searches.

Premises imply a statement if it holds in every discrete distribution in which they do. For stable
premises that is so exactly when their lattices cover its lattice (Theorem 14 of Niepert, Van Gucht
and Gyssens). For ordinary ones an uncovered set still refutes, but a cover proves nothing.
"""

from dataclasses import dataclass, replace
from itertools import islice, pairwise

import numpy as np

from cistore.logic.graphs.separation import (
    find_open_path,
    find_stable_failure,
    find_undirected_path,
)
from cistore.logic.graphs.statements import margin_statements
from cistore.logic.ordinary.parity import find_parity_set
from cistore.logic.ordinary.search import OrdinarySearch
from cistore.logic.ordinary.witnesses import Checker, along_path, even_parity, shared_coin
from cistore.logic.premises import Premises
from cistore.logic.stable.derivation import derive
from cistore.model.arrays import Bools
from cistore.model.graph import Graph
from cistore.model.names import in_order
from cistore.model.spelling import label, labels
from cistore.model.statement import Statement
from cistore.model.table import StatementTable
from cistore.model.verdict import Answer, Counterexample, Verdict
from cistore.progress import Deadline, OutOfTime
from cistore.usage import option

# A stable question can need exponentially many, and each is an ordinary question of its own.
MOST_CONDITIONING_SETS = 256
# A margin takes a moral graph for each of its variables, and a DAG this small needs none.
_MOST_MARGIN_VARIABLES = 100
# A proof lists its premises, and more would fill a screen.
_MOST_PREMISES_DERIVED_FROM = 40
IF_STABLE = "It would be implied if the premises were stable."


def ask(
    premises: Premises, question: Statement, *, explain: bool = False, timeout: float | None = None
) -> Verdict:
    """`decide`, for a question about the selected cases."""
    if premises.selected.issubset(question.given):
        return decide(premises, question, explain=explain, timeout=timeout)
    verdict = decide(premises, with_selection(premises, question), explain=explain, timeout=timeout)
    return replace(verdict, statement=question).noting(selection_note(premises))


def selection_note(premises: Premises) -> str:
    """For an answer whose question does not name the selected variables."""
    return f"Selected, and so always given: {labels(in_order(premises.selected))}"


def with_selection(premises: Premises, question: Statement) -> Statement:
    """The statement with the selected variables given too, read as an independence."""
    given = premises.selected.union(question.given)
    return Statement.of(question.a, question.b, given, stable=question.stable)


def decide(
    premises: Premises,
    question: Statement,
    *,
    explain: bool = False,
    timeout: float | None = None,
    quick: bool = False,
) -> Verdict:
    """Whether the premises imply a statement without a context, in every discrete distribution.

    If `explain`, the verdict has its evidence. After `timeout` seconds it is `unknown`. A `quick`
    attempt leaves more unknown.
    """
    try:
        return _Inquiry(premises, explain, Deadline(timeout), quick).decide(question)
    except OutOfTime:
        return out_of_time(question, timeout)


def out_of_time(question: Statement, timeout: float | None) -> Verdict:
    """The verdict once so many seconds have passed."""
    note = f"No answer came within {timeout:g} s. A larger {option('timeout')} may bring one."
    return Verdict(question, Answer.UNKNOWN, "timeout", (note,))


@dataclass
class _Inquiry:
    premises: Premises
    explain: bool
    deadline: Deadline
    quick: bool

    def decide(self, question: Statement) -> Verdict:
        premises = self.premises
        if premises.graph and (verdict := self._by_graph(premises.graph, question)) is not None:
            return verdict
        if premises.hidden.isdisjoint(question.variables):
            sides = premises.observed_sides(question)
            outside = premises.stable_solver.find_uncovered(sides, self.deadline)
            if outside is None:
                return self._covered(question)
            if premises.all_stable:
                return self._uncovered(question, outside)
        outside = premises.lattice_solver.find_uncovered(premises.sides(question), self.deadline)
        if outside is not None:
            return self._uncovered(question, outside)
        verdict = self._by_parity(question)
        if verdict is None:
            verdict = self._by_cases(question) if question.stable else self._by_search(question)
        if verdict.answer == Answer.IMPLIED or premises.graph:
            return verdict
        return verdict.noting(IF_STABLE)

    def _by_graph(self, graph: Graph, question: Statement) -> Verdict | None:
        failing = question.as_ordinary()
        path = None
        if not graph.directed:
            method = "separation"
            path = find_undirected_path(self.premises.moral, question)
        elif question.stable:
            method = "separation in the moral graph"
            if failure := find_stable_failure(graph, question):
                failing, path = failure
        else:
            method = "d-separation"
            if not self.explain and not len(self.premises.table):
                is_separated = self.premises.is_d_separated(question)
                return Verdict(
                    question, Answer.IMPLIED if is_separated else Answer.NOT_IMPLIED, method
                )
            path = find_open_path(graph, question)
        if path is None:
            support = self._graph_support(graph, question) if self.explain else None
            return Verdict(question, Answer.IMPLIED, method, support=support)
        if not len(self.premises.table):
            verdict = _failing_as(Verdict(question, Answer.NOT_IMPLIED, method), failing)
            if not self.explain:
                return verdict
            return replace(
                verdict, path=tuple(path), notes=(f"This path is open: {drawn_path(graph, path)}",)
            )
        if not graph.directed:
            return None
        # The added statements may or may not rule out dependence along this path.
        distribution = along_path(self.premises.names, graph, path, failing.given)
        # It factorises by the graph, so only the added statements can fail in it.
        if distribution and Checker(distribution).refutes(self.premises.table, failing):
            verdict = Verdict(question, Answer.NOT_IMPLIED, "linear counterexample")
            shown = distribution if self.explain else None
            return replace(_failing_as(verdict, failing), counterexample=shown)
        return None if question.stable else self._by_margin(graph, question)

    def _by_margin(self, dag: Graph, question: Statement) -> Verdict | None:
        """A large DAG's statements name every node, so first try what it says of the few that the
        question and the added statements mention."""
        table = self.premises.table
        mentioned = np.unique(np.concatenate([part.members for part in table.parts]))
        named = {*question.variables, *(table.names[i] for i in mentioned)}
        if len(named) > _MOST_MARGIN_VARIABLES or len(dag.nodes) <= _MOST_MARGIN_VARIABLES:
            return None
        added = StatementTable.of([*table, *margin_statements(dag, named)], in_order(named))
        margin = Premises(added, hidden=self.premises.hidden & named)
        verdict = replace(self, premises=margin).decide(question)
        return verdict if verdict.answer == Answer.IMPLIED else None

    def _graph_support(self, graph: Graph, question: Statement) -> tuple[Statement, ...]:
        if not graph.directed:
            return (question.as_stable(),)
        # Only the statements of the question's ancestors matter, and only as to each other.
        observed = graph.observed if question.stable else ()
        above = graph.ancestors([*question.variables, *observed])
        order = [node for node in graph.topological_order() if node in above]
        return tuple(
            Statement.of([node], rest, graph.parents[node])
            for place, node in enumerate(order)
            if (rest := set(order[:place]).difference(graph.parents[node]))
        )

    def _covered(self, question: Statement) -> Verdict:
        verdict = Verdict(question, Answer.IMPLIED, "SAT")
        if not self.explain:
            return verdict
        premises = self.premises
        try:
            solver = premises.new_support_solver()
            sources, minimal = solver.find_support(premises.observed_sides(question), self.deadline)
        except OutOfTime:
            return verdict.noting("The time ran out before its support was found.")
        support = []
        for source in sources:
            if isinstance(source, int):
                support.append(premises.table.statement(source))
            else:
                a, b, given = ([premises.names[i] for i in part] for part in source)
                support.append(Statement.of(a, b, given, stable=True))
        verdict = replace(verdict, support=tuple(sorted(support, key=str)))
        if len(support) <= _MOST_PREMISES_DERIVED_FROM and not premises.hidden:
            verdict = replace(verdict, steps=derive(support, question))
        return verdict if minimal else verdict.noting("The time ran out: fewer premises may do.")

    def _uncovered(self, question: Statement, outside: Bools) -> Verdict:
        if not self.explain:
            return Verdict(question, Answer.NOT_IMPLIED, "SAT")
        distribution = shared_coin(self.premises.names, self.premises.named(outside))
        return self._refuted(question, "SAT", distribution, question.as_ordinary())

    def _by_parity(self, question: Statement) -> Verdict | None:
        premises = self.premises
        if not premises.fully_listed:
            return None
        allowed = premises.may_vary(question)
        bits = find_parity_set(premises.full_index, question, allowed, self.deadline)
        if bits is None:
            return None
        observed = set(bits).difference(question.a, question.b).union(question.given)
        failing = Statement.of(question.a, question.b, observed)
        distribution = even_parity(premises.names, bits) if self.explain else None
        verdict = self._refuted(question, "parity counterexample", distribution, failing)
        if self.explain and distribution is None:
            return verdict.noting(
                f"Let {labels(bits)} be fair bits of even parity, and the rest constant. That "
                f"counterexample has {2 ** (len(bits) - 1):,} rows, too many to list."
            )
        return verdict

    def _by_search(self, question: Statement) -> Verdict:
        premises = self.premises
        return OrdinarySearch(
            premises.full_index,
            question,
            premises.hidden,
            premises.fully_listed,
            self.explain,
            self.deadline,
        ).decide(quick=self.quick)

    def _by_cases(self, question: Statement) -> Verdict:
        """A stable question, by one elementary question for each set U of its lattice that the
        stable premises leave uncovered. By induction from the largest U down, that is enough."""
        premises = self.premises
        if not premises.hidden.isdisjoint(question.variables):
            note = "Only the graph can answer a stable question about a latent variable."
            return Verdict(question, Answer.UNKNOWN, "none", (note,))
        sides = premises.observed_sides(question)
        uncovered = premises.stable_solver.all_uncovered(sides, self.deadline)
        a, b, _ = sides
        cases = []
        for outside in list(islice(uncovered, MOST_CONDITIONING_SETS + 1)):
            x, y = (next(premises.names[i] for i in side if outside[i]) for side in (a, b))
            observed = set(premises.named(~outside)) - premises.hidden
            case = self.decide(Statement.of([x], [y], observed))
            if case.answer == Answer.NOT_IMPLIED:
                notes = tuple(note for note in case.notes if note != IF_STABLE)
                return _failing_as(replace(case, statement=question, notes=notes), case.statement)
            cases.append(case)
        if len(cases) > MOST_CONDITIONING_SETS:
            note = (
                f"It needs a proof under more than {MOST_CONDITIONING_SETS} conditioning sets, "
                "which is past the limit. Ask for those that you need as ordinary statements."
            )
            return Verdict(question, Answer.UNKNOWN, "none", (note,))
        if doubt := [case for case in cases if case.answer == Answer.UNKNOWN]:
            note = f"It needs {doubt[0].statement}. {doubt[0].notes[0]}"
            return Verdict(question, Answer.UNKNOWN, "none", (note,))
        verdict = Verdict(question, Answer.IMPLIED, "a proof for each conditioning set")
        if not self.explain:
            return verdict
        support = {premise for case in cases for premise in case.support or ()}
        stable = premises.table.where(premises.as_good_as_stable)
        support.update(premise for premise in stable if _lattices_meet(premise, question))
        if premises.graph:
            support.update(premises.graph_statements)
        steps = tuple(dict.fromkeys(step for case in cases for step in case.steps))
        return replace(verdict, support=tuple(sorted(support, key=str)), steps=steps)

    def _refutes(self, distribution: Counterexample, failing: Statement) -> bool:
        return Checker(distribution).refutes(self.premises.full_index.table, failing)

    def _refuted(
        self,
        question: Statement,
        method: str,
        distribution: Counterexample | None,
        failing: Statement,
    ) -> Verdict:
        verdict = _failing_as(Verdict(question, Answer.NOT_IMPLIED, method), failing)
        if distribution is None or not self.explain:
            return verdict
        if not self._refutes(distribution, failing):
            raise AssertionError(f"a counterexample to {question} failed its exact check")
        return replace(verdict, counterexample=distribution)


def _failing_as(verdict: Verdict, failing: Statement) -> Verdict:
    same = failing == verdict.statement.as_ordinary()
    return verdict if same else replace(verdict, fails_as=failing)


def _lattices_meet(first: Statement, second: Statement) -> bool:
    least = {*first.given, *second.given}
    return not any(least.issuperset(side) for side in (first.a, first.b, second.a, second.b))


def drawn_path(graph: Graph, path: list[str]) -> str:
    """The path as text, with the marks of its edges, such as "a -> b <- c"."""
    text = label(path[0])
    for before, node in pairwise(path):
        if before in graph.parents[node]:
            arrow = graph.mark(before, node)
        else:
            arrow = graph.mark(node, before).replace("->", "<-")
        text += f" {arrow} {label(node)}"
    return text
