"""A structure's data: its rows in the store, or its counts and the way back to its source."""

from collections.abc import Callable, Collection, Mapping
from contextlib import AbstractContextManager

from cistore.data.counting.addresses import open_engine
from cistore.data.counting.engine import Engine
from cistore.data.counting.in_place import InPlace
from cistore.data.counting.memory import Counts
from cistore.data.counting.source import DataSource
from cistore.errors import SourceError
from cistore.model.remote import Address
from cistore.model.spelling import label
from cistore.model.statement import Statement
from cistore.model.structure import Structure
from cistore.operations import lookup
from cistore.stats.gaps import has_gaps
from cistore.storage import remotes
from cistore.storage.database import Connection
from cistore.storage.datasets import read_dataset

_RECONNECT = (
    "This needs counts that the store lacks. To reconnect, load the data again under the same "
    "name, which keeps all that was learned."
)


class StoredData:
    """`reading` gives a connection to the store, and `frames` has any Spark DataFrame by name."""

    def __init__(
        self,
        structure: Structure,
        reading: Callable[[], AbstractContextManager[Connection]],
        frames: Mapping[str, object],
    ) -> None:
        self._structure, self._reading, self._frames = structure, reading, frames
        # The columns that were read so far. Of data in place, they are its sample.
        self.rows: Counts | None = None
        self._in_place: InPlace | None = None
        # A program may infer with the same variables many times, and their tests stay the same.
        self.notes_on_claims: dict[tuple[Statement, ...], list[str]] = {}

    def source(self, variables: Collection[str] | None = None) -> DataSource:
        """The data, with at least these variables, or with all."""
        if self._structure.source_rows is None:
            return self._with_columns(variables)
        if self._in_place is None:
            name, sample = self._structure.name, self._with_columns(None)
            with self._reading() as connection:
                remote = remotes.read_remote(connection, self._structure)
                tables = remotes.read_counts(connection, name)
            self._in_place = InPlace(sample, remote, tables, lambda: self._connect(remote.address))
        return self._in_place

    def source_of(self, statements: Collection[Statement]) -> DataSource:
        """The data with all that their tests need. A stable one may need any variable, and so
        may one with gaps, to tell how its rows differ from the others."""
        if any(statement.stable for statement in statements):
            return self.source()
        source = self.source({name for statement in statements for name in statement.variables})
        return self.source() if has_gaps(source.sample()) else source

    def save_counts(self, connection: Connection) -> None:
        """Keep the tables that were counted in place, so that they need not be counted again."""
        if self._in_place:
            remotes.add_counts(connection, self._structure.name, self._in_place.tables)

    def _with_columns(self, variables: Collection[str] | None) -> Counts:
        lookup.require_data(self._structure)
        wanted = set(self._structure.states if variables is None else variables)
        if self.rows is None or not wanted <= self.rows.states.keys():
            wanted.update(self.rows.states if self.rows else ())
            with self._reading() as connection:
                self.rows = Counts(read_dataset(connection, self._structure, wanted))
        return self.rows

    def _connect(self, address: Address) -> Engine:
        name = self._structure.name
        if not address.place and name not in self._frames:
            raise SourceError(f"{label(name)} came from a Spark DataFrame. {_RECONNECT}")
        try:
            engine = open_engine(address, self._frames.get(name))
            engine.fields()
        except SourceError as error:
            raise SourceError(f"{error}\n{_RECONNECT}") from None
        return engine
