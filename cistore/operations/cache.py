"""What an open Store keeps of the last few structures, for as long as the store does not change."""

from cistore.model.structure import Structure
from cistore.operations.snapshot import Snapshot
from cistore.storage.database import Database
from cistore.storage.structures import read_structure

# A command uses at most two. Each may hold a large solver or data set.
_STRUCTURES_KEPT = 4


class Cache:
    """Indexed by a structure's name, it gives that structure as it is now."""

    def __init__(self, database: Database) -> None:
        self.database = database
        # Spark DataFrames, which have no address to store.
        self.frames: dict[str, object] = {}
        # Whether the caller holds a connection from `connect`.
        self.is_lent = False
        self._stamped: dict[str, tuple[object, Snapshot]] = {}

    def __getitem__(self, name: str) -> Snapshot:
        stamp, snapshot = self._stamped.pop(name, (None, None))
        if snapshot is None or stamp is None or stamp != self.database.stamp():
            with self.database.reading() as connection:
                structure, stamp = read_structure(connection, name), self.database.stamp()
                if snapshot is None or snapshot.structure.revision != structure.revision:
                    former = snapshot
                    snapshot = Snapshot(self.database, structure, connection, self.frames)
                    if former and _has_same_data(former.structure, structure):
                        snapshot.data.rows = former.data.rows
        self._stamped[name] = stamp, snapshot
        if len(self._stamped) > _STRUCTURES_KEPT:
            del self._stamped[next(iter(self._stamped))]
        return snapshot


def _has_same_data(first: Structure, second: Structure) -> bool:
    return first.fingerprint == second.fingerprint and first.variables == second.variables
