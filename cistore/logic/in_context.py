"""A question that fixes states: by the graph, by CSI-separation, and by the network's numbers."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations, islice

from cistore.context.vacuous_arcs import as_csis, holds_in_one_table, vacuous_arcs
from cistore.errors import LimitError
from cistore.inference.calculator import Calculator, Impossible
from cistore.inference.dependence import largest_difference
from cistore.logic.beliefs import Beliefs
from cistore.logic.premises import Premises
from cistore.logic.reasoner import decide
from cistore.model.cpt import Network
from cistore.model.names import in_order
from cistore.model.statement import Statement
from cistore.model.table import StatementTable
from cistore.model.verdict import Answer, Verdict

# All of them, where there are up to eight other variables.
_MOST_CONDITIONING_SETS = 255


def ask_in_context(
    beliefs: Beliefs,
    question: Statement,
    tables: Callable[[], Network] | None,
    calculator: Callable[[], Calculator],
    *,
    explain: bool,
    timeout: float | None,
) -> Verdict:
    """`tables` is None where there are no CPTs. Both are called only if the answer needs them."""
    general = question.in_every_context()
    verdict = beliefs.ask(general, explain=explain, timeout=timeout)
    if verdict.answer == Answer.IMPLIED:
        return replace(verdict, statement=question).noting("It holds in every context.")
    if tables is None:
        note = "It is not known to hold in every context, and there are no CPTs to show this one."
        return Verdict(question, Answer.UNKNOWN, "none", (note,))
    network = tables()
    vacuous = vacuous_arcs(network, question)
    support = as_csis(network, question, vacuous) if explain else None
    notes: tuple[str, ...] = ()
    suspected: Collection[str] = ()
    if graph := beliefs.premises.graph:
        alone = Premises(StatementTable.of([], graph.nodes), graph.without(vacuous))
        verdict = decide(alone, general, explain=explain or question.stable)
        if verdict.answer == Answer.IMPLIED:
            return Verdict(question, Answer.IMPLIED, "CSI-separation", notes, support)
        notes += verdict.notes
        suspected = verdict.fails_as.given if verdict.fails_as else ()
    elif not question.stable and holds_in_one_table(network, question, vacuous):
        return Verdict(question, Answer.IMPLIED, "CSI in one table", notes, support)
    verdict = _by_the_numbers(beliefs, calculator, question, suspected)
    return replace(verdict, notes=(*notes, *verdict.notes))


def _by_the_numbers(
    beliefs: Beliefs,
    calculator: Callable[[], Calculator],
    question: Statement,
    suspected: Collection[str],
) -> Verdict:
    """The network's own distribution satisfies its graph and its CSIs, so it can refute. Observing
    the `suspected` variables opens a path in the graph."""

    def unknown(why: str) -> Verdict:
        note = f"CSI-separation does not show it, and {why}."
        return Verdict(question, Answer.UNKNOWN, "CSI-separation", (note,))

    if not beliefs.premises.graph:
        return unknown("the tables do not make up a whole network that is in force")
    free = in_order(beliefs.premises.observable.difference(question.variables))
    difference, tried = None, 0
    try:
        for case in _ordinary_cases(question, free, suspected):
            tried += 1
            if difference := largest_difference(calculator(), case):
                break
    except Impossible:
        note = "The context cannot occur, so anything holds in it."
        return Verdict(question, Answer.IMPLIED, "an impossible context", (note,))
    except LimitError:
        return unknown("it is too large to check in the network's numbers")
    if difference is None:
        extent = "to nine places, which may be by accident"
        if question.stable and tried < 2 ** len(free):
            extent = f"under the {tried:,} conditioning sets that were tried, of 2^{len(free)}"
        return unknown(f"the network's numbers hold it, {extent}")
    pairs = zip(difference.events, difference.probabilities, strict=True)
    low, high = difference.probabilities
    digits = 4 if high - low > 1e-3 else 12
    shown = ", but ".join(f"{event} = {p:.{digits}g}" for event, p in pairs)
    if len(beliefs.premises.table) or beliefs.dependences:
        return unknown(f"the added statements need not hold in the tables. There, {shown}")
    cpts = calculator().compiled.network.cpts.values()
    if beliefs.positive and not all(cpt.table.all() for cpt in cpts):
        return unknown(f"the tables have zeros. There, {shown}")
    fails_as = case if case.given != question.given else None
    method = "the network's numbers"
    return Verdict(question, Answer.NOT_IMPLIED, method, (f"{shown}.",), fails_as=fails_as)


def _ordinary_cases(
    question: Statement, free: Sequence[str], suspected: Collection[str]
) -> Iterator[Statement]:
    """The question, and for a stable one the likeliest to fail of those with more observed."""
    more: Iterable[Collection[str]] = [()]
    if question.stable:
        by_size = (chosen for size in range(len(free)) for chosen in combinations(free, size + 1))
        more = [(), set(free).intersection(suspected), *islice(by_size, _MOST_CONDITIONING_SETS)]
    for observed in dict.fromkeys(map(frozenset, more)):
        given = tuple(in_order(observed.union(question.given)))
        yield replace(question, given=given, stable=False)
