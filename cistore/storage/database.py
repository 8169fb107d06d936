"""Opening the store. A connection lasts for one step, so no lock is held through a computation."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb

from cistore import scratch
from cistore.errors import InputError, StoreError
from cistore.passwords import is_connection_string
from cistore.quoting import literal
from cistore.storage import schema
from cistore.storage.history import OpenChange, recording
from cistore.storage.store_file import DAMAGE, StoreFile
from cistore.usage import command, other_store
from cistore.workbench import SETTINGS, first_lines, interruptible, quiet

Connection = duckdb.DuckDBPyConnection

# How long a file's time of change may stand still. FAT keeps it only to two seconds, and file
# systems that keep fractions of a second advance it with each tick of the kernel's clock.
_COARSE_TICK_SECONDS = 2.0
_FINE_TICK_SECONDS = 0.05


class Database:
    """The store at `path`, or one in memory. One for scratch work need not keep a log, and a
    colleague's is never written to, not even to migrate it."""

    def __init__(self, path: Path | None, *, keeps_log: bool = True, is_ours: bool = True) -> None:
        self._keeps_log, self._is_ours = keeps_log, is_ours
        if path:
            refuse_connection_string(path, "The store is a file")
        self.file = StoreFile(path) if path else None
        self.place = str(path) if path else "the store"
        self._memory: Connection | None = None
        self._reader: Connection | None = None
        # An upgraded copy of a read-only file, and the file's stamp when it was made.
        self._copy: Connection | None = None
        self._copy_stamp: object | None = None
        self._writes = 0
        scratch.clear_abandoned(scratch.temporary_path().parent)
        if self.file:
            scratch.clear_abandoned(self.file.path.parent)

    def close(self) -> None:
        """Let go of what is held in memory. A store with no file is lost."""
        if self._memory:
            self._memory.close()
        self._copy = None

    @property
    def exists(self) -> bool:
        """Whether the file has been created. A store in memory always exists."""
        return self.file is None or self.file.path.exists()

    @property
    def is_writable(self) -> bool:
        """Whether its permissions allow a write. Another process may still hold the lock."""
        return self.file is None or self.file.is_writable

    def refuse_own_file(self, path: Path) -> None:
        """Reading it as a plain file would drop this process's lock on it."""
        refuse_connection_string(path, "A file is needed here")
        if self.is_own_file(path):
            raise InputError(f"{path} is the store itself. Name another file.")

    def is_own_file(self, path: Path) -> bool:
        """Whether the path leads to the store."""
        with suppress(OSError):
            if self.file:
                return path.resolve() == self.file.path or path.samefile(self.file.path)
        return False

    def stamp(self) -> object | None:
        """A value that changes whenever the store does, or None if that cannot be told yet."""
        if self.file is None:
            return self._writes
        try:
            status = self.file.path.stat()
        except OSError:
            return None
        # A second change within one tick of the file system's clock would leave the same time.
        has_fraction = status.st_mtime_ns % 10**9 != 0
        tick = _FINE_TICK_SECONDS if has_fraction else _COARSE_TICK_SECONDS
        if time.time() - status.st_mtime < tick or self.file.has_log:
            return None
        return status.st_ino, status.st_mtime_ns, status.st_ctime_ns, status.st_size, self._writes

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """A connection that cannot write. Inside another, it shares that one's lock."""
        with self.reported():
            outer = self._reader
            connection = outer.cursor() if outer else self._open_for_reading()
            self._reader = outer or connection
            try:
                connection.execute("BEGIN TRANSACTION READ ONLY")
                yield connection
            finally:
                self._reader = outer
                connection.close()

    @contextmanager
    def writing(self, *, create: bool = False) -> Iterator[Connection]:
        """A connection in a transaction, which is committed if all goes well."""
        is_new = create and not self.exists
        with self.exclusive(create=create) as connection:
            self._writes += 1
            try:
                version, current = schema.stored_format(connection, self.place)
                is_new &= version == 0
                if version and not current:
                    # A migration stays, even if this write fails.
                    schema.upgrade(connection, version)
                connection.begin()
                if not version:
                    schema.install(connection, version)
                yield connection
                connection.commit()
            except BaseException:
                if is_new and self.file:
                    # This is done under the lock, so that no other writer has used the file.
                    with suppress(OSError):
                        self.file.path.unlink()
                raise

    @contextmanager
    def changing(self, name: str, command: str, *, create: bool = False) -> Iterator[OpenChange]:
        """A transaction that changes one structure, and logs that."""
        with self.writing(create=create) as connection:
            if not self._keeps_log:
                yield OpenChange(connection)
                return
            with recording(connection, name, command) as change:
                yield change

    @contextmanager
    def exclusive(self, *, create: bool = False) -> Iterator[Connection]:
        """A connection that holds the write lock. Closing it rolls back what is not committed."""
        with self.reported(), self._connect(read_only=False, create=create) as connection:
            yield connection

    @contextmanager
    def reported(self) -> Iterator[None]:
        """Turn what DuckDB and the system raise into a StoreError."""
        try:
            with interruptible():
                yield
        except (duckdb.Error, OSError) as error:
            if self.file and isinstance(error, duckdb.Error) and DAMAGE.search(str(error)):
                raise self.file.damaged() from None
            damaged = isinstance(error, duckdb.CatalogException | duckdb.InvalidInputException)
            hint = f" Run {command('check')}." if damaged else ""
            raise StoreError(f"cannot use {self.place}: {first_lines(error)}{hint}") from None

    def _open_for_reading(self) -> Connection:
        connection = self._connect(read_only=True)
        try:
            version, current = schema.stored_format(connection, self.place)
        except BaseException:
            connection.close()
            raise
        if current:
            return connection
        connection.close()
        if self.file and not (self.file.is_writable and self._is_ours):
            return quiet(self._upgraded_copy(self.file.path, version).cursor())
        with self.writing():
            pass
        return self._connect(read_only=True)

    def _upgraded_copy(self, path: Path, version: int) -> Connection:
        stamp = self.stamp()
        if self._copy is None or stamp is None or self._copy_stamp != stamp:
            copy = quiet(duckdb.connect(config=SETTINGS))
            copy.execute(
                f"""ATTACH {literal(str(path))} AS original (TYPE duckdb, READ_ONLY);
                    COPY FROM DATABASE original TO memory;
                    DETACH original"""
            )
            schema.upgrade(copy, version)
            self._copy, self._copy_stamp = copy, stamp
        return self._copy

    def _connect(self, *, read_only: bool, create: bool = False) -> Connection:
        if self.file is None:
            self._memory = self._memory or duckdb.connect(config=SETTINGS)
            return quiet(self._memory.cursor())
        if not create and not self.exists:
            raise StoreError(
                f"there is no store at {self.place}. Create one with load, analyze or add, or "
                f"{other_store()}."
            )
        return quiet(self.file.connect(read_only=read_only))


def refuse_connection_string(path: Path, instead: str) -> None:
    """Raise an InputError that does not repeat the string, as it may hold a password. `instead`
    says what was expected."""
    if is_connection_string(str(path)):
        raise InputError(
            f"this looks like a connection to a server. {instead}. Only load and analyze read from "
            "one, by an address such as postgresql://me@host/clinic, with the password in "
            "PGPASSWORD or ~/.pgpass."
        )


def is_read_only(connection: Connection) -> bool:
    """Whether its database was opened so that no transaction can write to it."""
    sql = "SELECT readonly FROM duckdb_databases() WHERE database_name = current_database()"
    return bool(connection.execute(sql).fetchall()[0][0])
