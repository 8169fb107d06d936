"""What an open Store keeps of the last few structures, for as long as the store does not change."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cached_property

from cistore.data.counts import Counts
from cistore.errors import InputError
from cistore.inference.compiled import CompiledNetwork
from cistore.inference.engine import Engine
from cistore.logic.beliefs import Beliefs
from cistore.model.cpt import Network
from cistore.model.spelling import label
from cistore.model.structure import Structure
from cistore.model.verdict import Answer
from cistore.operations import lookup
from cistore.storage.cpts import read_network
from cistore.storage.database import Connection, Database
from cistore.storage.datasets import read_dataset
from cistore.storage.statements import read_statements
from cistore.storage.structures import read_structure, require_unchanged
from cistore.usage import command

_STRUCTURES_KEPT = 4


class Ready:
    """A structure with its solver. Its network and its data are read when first needed."""

    def __init__(self, database: Database, structure: Structure, connection: Connection) -> None:
        self.database, self.structure = database, structure
        self.stored = read_statements(connection, structure)
        self.premises = lookup.premises_of(structure, self.stored.table)
        self.dependences = lookup.read_dependences(connection, structure)
        self._beliefs = [Beliefs(self.premises, self.dependences, flag) for flag in (False, True)]
        self._source: Counts | None = None

    def is_in_conflict(self, timeout: float | None = None) -> bool:
        return self._beliefs[False].with_answer(Answer.IMPLIED, timeout) is not None

    def beliefs(self, timeout: float | None = None, positive: bool = False) -> Beliefs:
        """What answers questions. Anything would follow from a conflict, so that is an error."""
        if broken := self._beliefs[positive].with_answer(Answer.IMPLIED, timeout):
            name = self.structure.name
            look = command("conflicts", name, **({"positive": True} if positive else {}))
            raise InputError(
                f"{label(name)} is in conflict: its independences contradict {broken}. "
                f"See why, and what to remove, with: {look}"
            )
        return self._beliefs[positive]

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with self.database.reading() as connection:
            require_unchanged(connection, self.structure)
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """A connection for what was computed from the structure, if that has not changed."""
        with self.database.writing() as connection:
            require_unchanged(connection, self.structure)
            yield connection

    @cached_property
    def network(self) -> Network:
        lookup.require_cpts(self.structure)
        with self.reading() as connection:
            return read_network(connection, self.structure)

    @cached_property
    def engine(self) -> Engine:
        return Engine(CompiledNetwork(self.network))

    def keep_data_of(self, former: "Ready") -> None:
        self._source = former._source

    def source(self, variables: Collection[str] | None = None) -> Counts:
        """The data, with at least these variables."""
        lookup.require_data(self.structure)
        wanted = set(self.structure.states if variables is None else variables)
        if self._source is None or not wanted <= self._source.sizes.keys():
            wanted.update(self._source.sizes if self._source else ())
            with self.reading() as connection:
                self._source = Counts(read_dataset(connection, self.structure, wanted))
        return self._source


class Cache:
    def __init__(self, database: Database) -> None:
        self.database = database
        self._kept: dict[str, tuple[object, Ready]] = {}

    def __getitem__(self, name: str) -> Ready:
        stamp, ready = self._kept.pop(name, (None, None))
        if ready is None or stamp is None or stamp != self.database.stamp():
            with self.database.reading() as connection:
                structure, stamp = read_structure(connection, name), self.database.stamp()
                if ready is None or ready.structure.revision != structure.revision:
                    former, ready = ready, Ready(self.database, structure, connection)
                    if former and former.structure.fingerprint == structure.fingerprint:
                        ready.keep_data_of(former)
        self._kept[name] = stamp, ready
        if len(self._kept) > _STRUCTURES_KEPT:
            del self._kept[next(iter(self._kept))]
        return ready
