"""A structure as it stood at one revision. Its network and its data are read when first needed."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from cistore.logic.beliefs import Beliefs
from cistore.logic.closure import find_closure
from cistore.logic.contexts.reasoner import ContextReasoner
from cistore.logic.premises import Premises
from cistore.model.cpt import Network
from cistore.model.graph import Edge
from cistore.model.results import Closure
from cistore.model.structure import Structure
from cistore.model.table import StatementTable
from cistore.operations import lookup
from cistore.operations.stored_data import StoredData
from cistore.operations.stored_logic import StoredLogic
from cistore.storage.cpts import read_network
from cistore.storage.database import Connection, Database
from cistore.storage.statements import read_claims
from cistore.storage.structures import require_unchanged

if TYPE_CHECKING:
    from cistore.inference.calculator import Calculator
    from cistore.logic.stable_part import StablePart

# One allows zeros, and one does not.
_REASONERS_KEPT = 2


class Snapshot:
    """`frames` are the Spark DataFrames that structures were loaded from, by name."""

    def __init__(
        self,
        database: Database,
        structure: Structure,
        connection: Connection,
        frames: Mapping[str, object],
    ) -> None:
        self.database, self.structure = database, structure
        self.logic = StoredLogic(connection, structure)
        self.data = StoredData(structure, self.reading, frames)
        self.reasoner = lru_cache(_REASONERS_KEPT)(self._reasoner)

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """A connection, if the structure has not changed."""
        with self.database.reading() as connection:
            require_unchanged(connection, self.structure)
            yield connection

    @contextmanager
    def changing(self, command: str, summary: str) -> Iterator[Connection]:
        """A connection for what was computed from the structure, if that has not changed."""
        with self.database.changing(self.structure.name, command) as change:
            require_unchanged(change.connection, self.structure)
            change.summary = summary
            yield change.connection

    @cached_property
    def network(self) -> Network:
        """Its CPTs. It is an error if there are none."""
        lookup.require_cpts(self.structure)
        with self.reading() as connection:
            return read_network(connection, self.structure)

    @cached_property
    def untabled_arcs(self) -> list[Edge]:
        """Those of a learned graph for which its tables had no room."""
        return self.structure.arcs_beyond({v: cpt.parents for v, cpt in self.network.cpts.items()})

    def _reasoner(self, beliefs: Beliefs) -> ContextReasoner:
        """What answers from these beliefs and the structure's CSIs."""
        structure = self.structure
        network = (lambda: self.network) if structure.has_cpts else None
        are_declared = structure.declares_states and any(structure.states.values())
        return ContextReasoner(beliefs, structure.states, structure.csis, network, are_declared)

    def closure(self) -> Closure:
        """All the elementary statements that it implies."""
        beliefs = Beliefs(self.logic.beliefs().premises, ())
        return find_closure(beliefs.premises, self._reasoner(beliefs).ask)

    def stable_part(self) -> "StablePart":
        """What it implies that holds whatever else is observed."""
        from cistore.logic.stable_part import stable_part

        structure = self.structure
        has_equal_rows = structure.has_cpts and any(
            cpt.row_classes.max() + 1 < len(cpt.rows) for cpt in self.network.cpts.values()
        )
        premises = self.logic.beliefs().premises
        return stable_part(premises, structure.csis, has_equal_rows, self.closure)

    @cached_property
    def typed_premises(self) -> Premises:
        """Only the independences that a person stated."""
        with self.reading() as connection:
            claims = [
                row.claim for row in read_claims(connection, self.structure.name) if row.is_stated
            ]
        typed = [claim.statement for claim in claims if not claim.statement.dependent]
        return Premises(StatementTable.of(typed, self.structure.variables))

    @cached_property
    def calculator(self) -> "Calculator":
        """The network, compiled for inference."""
        from cistore.inference.calculator import Calculator
        from cistore.inference.compiled import CompiledNetwork

        return Calculator(CompiledNetwork(self.network))
