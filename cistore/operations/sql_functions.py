"""`implies` and `probability`, as SQL calls them: with None where they do not apply."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache, lru_cache

from cistore.errors import InputError
from cistore.formats.statements.syntax import parse_statement
from cistore.model.names import clean
from cistore.model.statement import Statement
from cistore.model.verdict import Answer
from cistore.operations import lookup
from cistore.operations.cache import Cache
from cistore.operations.evidence import read_states
from cistore.operations.questions import bare_answer
from cistore.operations.snapshot import Snapshot

# One text is often asked of every structure.
_parsed = lru_cache(1_024)(parse_statement)


class SqlFunctions:
    """For as long as the store cannot change, so that each structure is looked up once."""

    def __init__(self, store: Cache) -> None:
        self._open = cache(lambda name: store[clean(name)])

    def implies_text(self, structure: str, text: str) -> str | None:
        """The answer for a statement as it is typed."""
        snapshot: Snapshot = self._open(structure)
        with lookup.about_typed([text]):
            question = _parsed(text)
        lookup.require_some([question] if question else [])
        assert question is not None
        if question.has_states or "I(" in text:
            try:
                (question,) = lookup.questions_for(snapshot.structure, [text])
            except InputError:
                return None
        return _answer(snapshot, question)

    def implies_sets(
        self, structure: str, a: Sequence[str], b: Sequence[str], given: Sequence[str]
    ) -> str | None:
        """The answer for an ordinary statement. Sets that overlap make none."""
        snapshot: Snapshot = self._open(structure)
        if not all(name in snapshot.structure.states for name in (*a, *b, *given)):
            return None
        try:
            question = Statement.of(a, b, given)
        except InputError:
            return None
        return _answer(snapshot, question)

    def probability(
        self, structure: str, event: Mapping[str, str], given: Mapping[str, str]
    ) -> float | None:
        """None also where the network has no such state, or what is given cannot occur."""
        from cistore.inference.calculator import Impossible
        from cistore.inference.compiled import Evidence

        snapshot: Snapshot = self._open(structure)
        states = snapshot.structure.states
        if not snapshot.structure.has_cpts or snapshot.network.without_table:
            return None
        try:
            known = [read_states(snapshot.structure, own, "given") for own in (event, given)]
        except InputError:
            return None
        with suppress(Impossible):
            calculator = snapshot.calculator
            number = calculator.compiled.number
            asked, seen = (
                {number[name]: states[name].index(state) for name, state in own.items()}
                for own in known
            )
            free = tuple(variable for variable in asked if variable not in seen)
            table, _ = calculator.joint(free, Evidence(seen, frozenset(), {}))
            is_consistent = all(
                seen.get(variable, state) == state for variable, state in asked.items()
            )
            return float(table[tuple(asked[variable] for variable in free)]) * is_consistent
        return None


def _answer(snapshot: Snapshot, question: Statement) -> str | None:
    structure = snapshot.structure
    for name in question.variables:
        if name not in structure.states and name not in structure.former_variables:
            return None
    if not snapshot.logic.premises.selected.isdisjoint([*question.a, *question.b]):
        return None
    # Anything follows from a conflict, but one structure's must not stop a query over all.
    if snapshot.logic.dependences and snapshot.logic.is_in_conflict():
        return Answer.UNKNOWN.value
    return bare_answer(snapshot, question).value
