"""A structure's statements, read from the store and ready for questions."""

from cistore.errors import InputError
from cistore.logic.beliefs import Beliefs
from cistore.logic.premises import Premises
from cistore.model.spelling import label
from cistore.model.statement import Statement
from cistore.model.structure import Structure
from cistore.model.table import StatementTable
from cistore.model.verdict import Answer
from cistore.storage.database import Connection
from cistore.storage.statements import read_statements
from cistore.usage import command


class StoredLogic:
    """`stored` has the independences with their numbers and marks."""

    def __init__(self, connection: Connection, structure: Structure) -> None:
        self._name = structure.name
        self.stored = read_statements(connection, structure)
        table = self.stored.table
        if structure.vacuous and not structure.graph_in_force:
            table += StatementTable.of(structure.vacuous_statements, table.names)
        self.premises = Premises(
            table, structure.active_graph, structure.latent, structure.selected
        )
        self.dependences: list[Statement] = []
        if structure.has_dependences:
            denied = read_statements(connection, structure, dependent=True).table
            self.dependences = [statement.negated() for statement in denied]
        self._general = Beliefs(self.premises, self.dependences)
        self._positive = Beliefs(self.premises, self.dependences, positive=True)

    def is_in_conflict(self, timeout: float | None = None) -> bool:
        """Whether its independences are shown to contradict a dependence."""
        return self._general.with_answer(Answer.IMPLIED, timeout) is not None

    def beliefs(self, timeout: float | None = None, positive: bool = False) -> Beliefs:
        """What answers questions. Anything would follow from a conflict, so that is an error."""
        beliefs = self._positive if positive else self._general
        if broken := beliefs.with_answer(Answer.IMPLIED, timeout):
            look = command("conflicts", self._name, **({"positive": True} if positive else {}))
            raise InputError(
                f"{label(self._name)} is in conflict: its independences contradict {broken}. "
                f"See why, and what to remove, with: {look}"
            )
        return beliefs
