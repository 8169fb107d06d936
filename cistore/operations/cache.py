"""What an open Store keeps of the last few structures, for as long as the store does not change."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property

from cistore.data.counting.engines import open_engine
from cistore.data.counting.in_place import InPlace, Tables
from cistore.data.counting.memory import Counts
from cistore.data.counting.source import DataSource
from cistore.errors import InputError, SourceError
from cistore.inference.calculator import Calculator
from cistore.inference.compiled import CompiledNetwork
from cistore.logic.beliefs import Beliefs
from cistore.model.cpt import Network
from cistore.model.remote import Engine
from cistore.model.spelling import label
from cistore.model.structure import Structure
from cistore.model.verdict import Answer
from cistore.operations import lookup
from cistore.storage import remotes
from cistore.storage.cpts import read_network
from cistore.storage.database import Connection, Database
from cistore.storage.datasets import read_dataset
from cistore.storage.statements import read_statements
from cistore.storage.structures import read_structure, require_unchanged
from cistore.usage import command

_STRUCTURES_KEPT = 4


class Ready:
    """A structure with its solver. Its network and its data are read when first needed."""

    def __init__(
        self,
        database: Database,
        structure: Structure,
        connection: Connection,
        frames: Mapping[str, object],
    ) -> None:
        self.database, self.structure, self._frames = database, structure, frames
        self.stored = read_statements(connection, structure)
        self.premises = lookup.premises_of(structure, self.stored.table)
        self.dependences = lookup.read_dependences(connection, structure)
        self._beliefs = [Beliefs(self.premises, self.dependences, flag) for flag in (False, True)]
        self._source: Counts | None = None
        self._in_place: InPlace | None = None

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
            if self._in_place:
                stored = remotes.read_counts(connection, self.structure.name)
                if new := {k: own for k, own in self._in_place.tables.items() if k not in stored}:
                    self._require_same_rows(stored)
                    remotes.add_counts(connection, self.structure.name, new)
            yield connection

    def _require_same_rows(self, stored: Tables) -> None:
        """Another process may have counted the source meanwhile, before or after it changed."""
        if self._in_place and () in stored and (stored[()] != self._in_place.tables[()]).any():
            raise SourceError("the data changed while it was being counted. Load it again.")

    @cached_property
    def network(self) -> Network:
        lookup.require_cpts(self.structure)
        with self.reading() as connection:
            return read_network(connection, self.structure)

    @cached_property
    def calculator(self) -> Calculator:
        return Calculator(CompiledNetwork(self.network))

    def keep_data_of(self, former: "Ready") -> None:
        """Not the counts of data in place: its rows can differ though its sample is the same."""
        self._source = former._source

    def source(self, variables: Collection[str] | None = None) -> DataSource:
        """The data, with at least these variables."""
        if self.structure.source_rows is None:
            return self._stored_rows(variables)
        if self._in_place is None:
            name, sample = self.structure.name, self._stored_rows(None)
            with self.reading() as connection:
                remote = remotes.read_remote(connection, name)
                tables = remotes.read_counts(connection, name)
            self._in_place = InPlace(sample, remote, tables, self._connect)
        return self._in_place

    def _connect(self) -> Engine:
        name = self.structure.name
        with self.reading() as connection:
            address = remotes.read_remote(connection, name).address
        fix = (
            "This needs counts that the store lacks. To reconnect, load the data again under the "
            "same name, which keeps all that was learned."
        )
        if not address.place and name not in self._frames:
            raise SourceError(f"{label(name)} came from a Spark DataFrame. {fix}")
        try:
            engine = open_engine(address, self._frames.get(name))
            engine.fields()
        except SourceError as error:
            raise SourceError(f"{error}\n{fix}") from None
        return engine

    def _stored_rows(self, variables: Collection[str] | None) -> Counts:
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
        # Spark DataFrames, which have no address to store.
        self.frames: dict[str, object] = {}
        self._kept: dict[str, tuple[object, Ready]] = {}

    def __getitem__(self, name: str) -> Ready:
        stamp, ready = self._kept.pop(name, (None, None))
        if ready is None or stamp is None or stamp != self.database.stamp():
            with self.database.reading() as connection:
                structure, stamp = read_structure(connection, name), self.database.stamp()
                if ready is None or ready.structure.revision != structure.revision:
                    former, ready = ready, Ready(self.database, structure, connection, self.frames)
                    if former and former.structure.fingerprint == structure.fingerprint:
                        ready.keep_data_of(former)
        self._kept[name] = stamp, ready
        if len(self._kept) > _STRUCTURES_KEPT:
            del self._kept[next(iter(self._kept))]
        return ready
