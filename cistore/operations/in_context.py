"""A question that fixes states: by the graph, by CSI-separation, and by the network's numbers."""

from dataclasses import replace

from cistore.context.vacuous_arcs import as_csis, holds_in_one_table, vacuous_arcs
from cistore.errors import LimitError
from cistore.inference.dependence import largest_difference
from cistore.inference.engine import Impossible
from cistore.logic.beliefs import Beliefs
from cistore.logic.premises import Premises
from cistore.logic.reasoner import decide
from cistore.model.statement import Statement
from cistore.model.table import StatementTable
from cistore.model.verdict import Answer, Verdict
from cistore.operations.cache import Ready


def answer(
    ready: Ready, beliefs: Beliefs, question: Statement, explain: bool, timeout: float | None
) -> Verdict:
    general = question.in_every_context()
    verdict = beliefs.ask(general, explain=explain, timeout=timeout)
    if verdict.answer == Answer.IMPLIED:
        return replace(verdict, statement=question).noting("It holds in every context.")
    if not ready.structure.has_cpts:
        note = "It is not known to hold in every context, and there are no CPTs to show this one."
        return Verdict(question, Answer.UNKNOWN, "none", (note,))
    vacuous = vacuous_arcs(ready.network, question)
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
    verdict = _by_the_numbers(ready, beliefs, question)
    return replace(verdict, notes=(*notes, *verdict.notes))


def _by_the_numbers(ready: Ready, beliefs: Beliefs, question: Statement) -> Verdict:
    """The network's own distribution satisfies its graph and its CSIs, so it can refute."""

    def unknown(why: str) -> Verdict:
        note = f"CSI-separation does not show it, and {why}."
        return Verdict(question, Answer.UNKNOWN, "CSI-separation", (note,))

    if not ready.premises.graph:
        return unknown("the tables do not make up a whole network that is in force")
    try:
        found = largest_difference(ready.engine, question)
    except Impossible:
        note = "The context cannot occur, so anything holds in it."
        return Verdict(question, Answer.IMPLIED, "an impossible context", (note,))
    except LimitError:
        return unknown("it is too large to check in the network's numbers")
    if found is None:
        return unknown("the network's numbers hold it, to nine places, which may be by accident")
    pairs = zip(found.events, found.probabilities, strict=True)
    digits = 4 if found.probabilities[1] - found.probabilities[0] > 1e-3 else 12
    shown = ", but ".join(f"{event} = {p:.{digits}g}" for event, p in pairs)
    if len(ready.premises.table) or beliefs.dependences:
        return unknown(f"the added statements need not hold in the tables. There, {shown}")
    if beliefs.positive and not all(cpt.table.all() for cpt in ready.network.cpts.values()):
        return unknown(f"the tables have zeros. There, {shown}")
    return Verdict(question, Answer.NOT_IMPLIED, "the network's numbers", (f"{shown}.",))
