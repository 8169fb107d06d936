"""`compare`."""

from cistore.errors import InputError
from cistore.formats.statements.states import with_known_states
from cistore.logic.beliefs import Beliefs
from cistore.logic.comparison import entailment, widened
from cistore.logic.premises import Premises
from cistore.model.graph import canonical_link, link_text
from cistore.model.names import in_order
from cistore.model.results import Comparison, Entailment, RowDifference
from cistore.model.spelling import first_labels, label
from cistore.model.statement import Statement
from cistore.model.structure import Structure
from cistore.model.verdict import Answer
from cistore.operations import lookup
from cistore.operations.snapshot import Snapshot
from cistore.progress import tracked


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
        notes.append(
            "The relation is that of the independences. The CPTs' probabilities and CSIs are not "
            "compared."
        )
    if first.structure.has_cpts and second.structure.has_cpts:
        from cistore.inference.differences import comparable_tables, most_different_rows

        rows = most_different_rows(first.network, second.network)
        tables = first.network.cpts.keys() | second.network.cpts.keys()
        if unlike := tables.difference(comparable_tables(first.network, second.network)):
            notes.append(f"These tables differ in shape: {first_labels(in_order(unlike))}")
    of_first = Beliefs(left, first.logic.beliefs(timeout).dependences)
    of_second = Beliefs(right, second.logic.beliefs(timeout).dependences)
    both_ways = (
        _entailment(first, of_first, second, of_second, timeout),
        _entailment(second, of_second, first, of_first, timeout),
    )
    edges = (
        _edges_of(first.structure, second.structure),
        _edges_of(second.structure, first.structure),
    )
    return Comparison(*both_ways, list(dict.fromkeys(notes)), *edges, rows)


def _entailment(
    holder: Snapshot, held: Beliefs, claimant: Snapshot, claimed: Beliefs, timeout: float | None
) -> Entailment:
    """What the holder's CSIs add to its answers, and its answers for the other's stated CSIs."""
    plain, other = entailment(held, claimed, timeout), claimant.structure
    has_csis = (
        holder.structure.has_cpts or holder.structure.csis or holder.structure.states_to_declare
    )
    if not has_csis and not other.csis:
        return plain
    premises, scope = held.premises, claimed.premises.observable

    def answer_to(claim: Statement, before: Answer) -> Answer:
        named = scope if claim.stable else frozenset(claim.variables)
        if not premises.table.number.keys() >= named or named & premises.selected:
            return Answer.UNKNOWN if other.selected & named else Answer.NOT_IMPLIED
        if not (has_csis or claim.has_states):
            return before
        try:
            claim = with_known_states(claim, holder.structure.states)
        except InputError:
            return Answer.UNKNOWN
        ask = holder.reasoner(held).ask
        answer = ask(claim, timeout=timeout).answer
        if not claim.stable or scope == premises.observable:
            return answer
        if answer == Answer.IMPLIED and scope <= premises.observable:
            return answer
        fails = ask(claim.as_ordinary(), timeout=timeout).answer == Answer.NOT_IMPLIED
        return Answer.NOT_IMPLIED if fails else Answer.UNKNOWN

    doubted = dict.fromkeys(plain.not_implied, Answer.NOT_IMPLIED)
    # With its states declared, its CSIs may add up to a statement that has none.
    wholes = dict.fromkeys(csi.in_every_context() for csi in other.csis)
    narrower = _narrower_switches(holder.structure, other)
    ask_claimant = claimant.reasoner(claimed).ask
    sums = [
        own
        for own in wholes
        if narrower and ask_claimant(own, timeout=timeout).answer == Answer.IMPLIED
    ]
    doubted |= dict.fromkeys([*plain.undecided, *other.csis, *sums], Answer.UNKNOWN)
    answers = {claim: answer_to(claim, doubted[claim]) for claim in tracked("Comparing", doubted)}
    missing = [claim for claim, answer in answers.items() if answer == Answer.NOT_IMPLIED]
    undecided = [claim for claim, answer in answers.items() if answer == Answer.UNKNOWN]
    if missing:
        return Entailment(Answer.NOT_IMPLIED, missing, undecided)
    # Fewer claims are asked of a graph than amount to these, as separation obeys further rules.
    graph = other.active_graph
    is_whole = not (other.latent or other.selected) and (graph is None or graph.directed)
    is_settled = not (undecided or narrower) and (plain.answer == Answer.IMPLIED or is_whole)
    return Entailment(Answer.IMPLIED if is_settled else Answer.UNKNOWN, [], undecided)


def _narrower_switches(holder: Structure, other: Structure) -> list[str]:
    """Those of the other's CSIs that it allows fewer states than the holder does."""
    switches = in_order({among.variable for csi in other.csis for among in csi.sets_of_states})
    return [
        name
        for name in switches
        if other.states[name]
        and not (holder.states.get(name) and set(holder.states[name]) <= set(other.states[name]))
    ]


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
    if narrower := _narrower_switches(other, structure):
        notes.append(f"Only {name} rules out further states of: {first_labels(narrower)}")
    if structure.is_open and not other.is_open and premises.table.stable.any():
        notes.append(
            f"Beside further variables, as in conflicts, the stable statements of {name} cover "
            f"those too, and {label(other.name)} does not."
        )
    return notes
