"""Opening the store. A connection lasts for one step, so no lock is held through a computation."""

import os
import re
import secrets
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb

from cistore.errors import StoreError
from cistore.storage import schema

Connection = duckdb.DuckDBPyConnection

# DuckDB 1.4 and 1.5 cannot open the format that later versions write by default.
STORAGE_VERSION = "v1.4.0"
LOCK_WAIT_SECONDS = 3.0
# What does not fit is spilled to a temporary folder.
SETTINGS: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "temp_directory": str(Path(tempfile.gettempdir(), f"cistore-{secrets.token_hex(8)}")),
}
_HOLDER = re.compile(r"held in (.*?\(PID \d+\))")


def first_lines(error: Exception) -> str:
    return str(error).partition("\n\nLINE")[0].strip()


@contextmanager
def interruptible() -> Iterator[None]:
    """DuckDB reports Ctrl-C as an error of its own."""
    try:
        yield
    except (RuntimeError, duckdb.Error) as error:
        if isinstance(error, duckdb.InterruptException) or "Query interrupted" in str(error):
            raise KeyboardInterrupt from None
        raise


class Database:
    """The store at `path`, or one in memory."""

    def __init__(self, path: Path | None) -> None:
        self.place = str(path) if path else "the store"
        self.path = path.resolve() if path else None
        self._memory: Connection | None = None
        self._reader: Connection | None = None
        self._writes = 0
        self._require_database_file()

    def close(self) -> None:
        if self._memory:
            self._memory.close()

    @property
    def exists(self) -> bool:
        return self.path is None or self.path.exists()

    def stamp(self) -> object | None:
        """A value that changes whenever the store does, or None if that cannot be told yet."""
        if self.path is None:
            return self._writes
        try:
            status = self.path.stat()
        except OSError:
            return None
        # A second change within one tick of the file system's clock would leave the same time.
        tick = 0.05 if status.st_mtime_ns % 10**9 else 2.0
        if time.time() - status.st_mtime < tick or Path(f"{self.path}.wal").exists():
            return None
        return status.st_ino, status.st_mtime_ns, status.st_ctime_ns, status.st_size, self._writes

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """A connection that cannot write. Inside another, it shares that one's lock."""
        with self._reported():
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
        with self._reported(), self.exclusive(create=create) as connection:
            self._writes += 1
            try:
                connection.begin()
                version, current = schema.stored_format(connection, self.place)
                is_new &= version == 0
                if version < len(schema.migrations()) or not current:
                    schema.upgrade(connection, version)
                yield connection
                connection.commit()
            except BaseException:
                if is_new and self.path:
                    with suppress(OSError):
                        self.path.unlink()
                raise

    @contextmanager
    def exclusive(self, *, create: bool = False) -> Iterator[Connection]:
        """A connection that holds the write lock. Closing it rolls back what is not committed."""
        with self._reported(), self._connect(read_only=False, create=create) as connection:
            yield connection

    def _open_for_reading(self) -> Connection:
        connection = self._connect(read_only=True)
        try:
            version, current = schema.stored_format(connection, self.place)
            if version == len(schema.migrations()):
                if not current and not self._is_writable():
                    schema.install_definitions(connection, temporary=True)
                if current or not self._is_writable():
                    return connection
        except BaseException:
            connection.close()
            raise
        connection.close()
        with self.writing():
            pass
        return self._connect(read_only=True)

    def _is_writable(self) -> bool:
        if self.path is None or not self.path.exists():
            return True
        # The mode counts even for the superuser, whom the system would let through.
        return os.access(self.path, os.W_OK) and bool(self.path.stat().st_mode & 0o222)

    def _connect(self, *, read_only: bool, create: bool = False) -> Connection:
        if self.path is None:
            self._memory = self._memory or duckdb.connect(config=SETTINGS)
            return quiet(self._memory.cursor())
        if not create and not self.exists:
            raise StoreError(
                f"there is no store at {self.place}. Create one with load, analyze or add, or "
                "name another with --db."
            )
        if not read_only and not self._is_writable():
            raise StoreError(f"{self.place} is read-only. Make it writable, or work on a copy.")
        settings = {**SETTINGS, "storage_compatibility_version": STORAGE_VERSION}
        give_up = time.monotonic() + LOCK_WAIT_SECONDS
        while True:
            try:
                # Without the prefix, DuckDB opens x.csv as a database in memory and loses writes.
                return quiet(duckdb.connect(f"duckdb:{self.path}", read_only, settings))
            except (duckdb.IOException, duckdb.ConnectionException) as error:
                here = isinstance(error, duckdb.ConnectionException)
                if not here and "lock" not in str(error).replace(str(self.path), ""):
                    raise
                if time.monotonic() > give_up:
                    found = _HOLDER.search(str(error))
                    holder = "this program" if here else found[1] if found else "another process"
                    raise StoreError(
                        f"{self.place} is in use by {holder}. Close it there, or try again later."
                    ) from None
                time.sleep(0.05)

    def _require_database_file(self) -> None:
        if self.path is None or not self.path.exists():
            return
        with self._reported():
            start = b""
            if self.path.is_file():
                with self.path.open("rb") as file:
                    start = file.read(12)
        if not start.endswith(b"DUCK"):
            raise StoreError(
                f"{self.place} is not a cistore store. Pass --db a store, or a new file's name."
            )

    @contextmanager
    def _reported(self) -> Iterator[None]:
        try:
            with interruptible():
                yield
        except (duckdb.Error, OSError) as error:
            damaged = isinstance(error, duckdb.CatalogException | duckdb.InvalidInputException)
            hint = " Run cistore check." if damaged else ""
            raise StoreError(f"cannot use {self.place}: {first_lines(error)}{hint}") from None


def quiet(connection: Connection) -> Connection:
    """DuckDB would draw its own progress bar among the results."""
    connection.execute("SET enable_progress_bar = false")
    return connection
