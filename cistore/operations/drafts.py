"""Work of several steps on one structure, which reaches the store whole or not at all."""

from typing import Self

from cistore.model.structure import Structure
from cistore.operations.cache import Cache
from cistore.operations.loading import in_place_of
from cistore.storage import structures
from cistore.storage.copying import copy_all_but_data, copy_structure
from cistore.storage.database import Database


class Draft:
    """`cache` is a store in memory with a copy of the structure, or if `afresh` with nothing."""

    def __init__(self, original: Cache, name: str, afresh: bool) -> None:
        self._original, self._name, self._afresh = original, name, afresh
        self._start: Structure | None = None
        self.cache = Cache(Database(None, keeps_log=False))
        self.cache.frames.update(original.frames)

    def __enter__(self) -> Self:
        database = self._original.database
        if database.exists and not self._afresh:
            with database.reading() as source:
                self._start = structures.find_structure(source, self._name)
                if self._start:
                    with self.cache.database.writing() as target:
                        copy_structure(source, target, self._start)
        return self

    def __exit__(self, *_: object) -> None:
        self.cache.database.close()

    def publish(self) -> list[str]:
        """Write any change to the store, in one transaction. Returns what that discarded."""
        name, start, discarded = self._name, self._start, []
        with self.cache.database.reading() as source:
            result = structures.read_structure(source, name)
            if start is None or result.revision != start.revision:
                with self._original.database.changing(name, "analyze", create=True) as change:
                    target = change.connection
                    if self._afresh:
                        discarded = structures.describe_holdings(target, name)
                    else:
                        structures.require_revision(target, name, start.revision if start else None)
                    what = f"analyzed {structures.read_summary(source, name).source}"
                    change.summary = in_place_of(what, discarded)
                    if start and start.fingerprint == result.fingerprint:
                        copy_all_but_data(source, target, name)
                    else:
                        copy_structure(source, target, result)
        self._original.frames.update(self.cache.frames)
        return discarded
