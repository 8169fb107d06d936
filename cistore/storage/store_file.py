"""The store's file: connecting to it, and putting a new one in its place.

DuckDB's lock is a POSIX record lock, which a process loses when it closes any descriptor of the
file. So nothing but DuckDB ever opens it.
"""

import os
import re
import stat
import time
import zlib
from contextlib import suppress
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection as Connection

from cistore import scratch
from cistore.errors import StoreError
from cistore.quoting import identifier
from cistore.usage import other_store
from cistore.workbench import SETTINGS

# DuckDB 1.4 and 1.5 cannot open the format that later versions write by default.
STORAGE_VERSION = "v1.4.0"
# Another command holds the lock only for a step, so a short wait usually outlasts it.
LOCK_WAIT_SECONDS = 3.0
# DuckDB cannot wait for a lock, so it is tried this often.
_LOCK_RETRY_SECONDS = 0.05
# A DuckDB file has three headers of 4 KB before its first block.
_HEADER_BYTES = 3 * 4096
_ANY_WRITE_PERMISSION = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH
_LOCKED = re.compile(r"set lock|used by another process|already open in", re.IGNORECASE)
_OPEN_HERE = re.compile(r"different configuration|file handle conflict")
_HOLDER = re.compile(r"(?:held|already open) in\s+(.*?\(PID \d+\))")
DAMAGE = re.compile(r"not read (?:enough|all) bytes|Corrupt database|checksum", re.IGNORECASE)


class StoreFile:
    """The file of a store, which need not exist yet. `place` is its path as the user gave it."""

    def __init__(self, path: Path) -> None:
        self.place, self.path = str(path), path.resolve()
        self._log = f"{self.path}.wal"
        # It tells this store's replacement from that of another in the same folder.
        self._replacement = f".{zlib.crc32(os.fsencode(self.path.name)):08x}.part"

    @property
    def is_writable(self) -> bool:
        """Whether its permissions allow a write. A file that is yet to be created counts as
        writable."""
        if not self.path.exists():
            return True
        # The mode counts even for the superuser, whom the system would let through.
        return os.access(self.path, os.W_OK) and bool(
            self.path.stat().st_mode & _ANY_WRITE_PERMISSION
        )

    def connect(self, *, read_only: bool) -> Connection:
        """A connection to the file that is at the path once the lock is held."""
        if self.path.exists() and not self.path.is_file():
            raise self._not_a_store()
        if not read_only and not self.is_writable:
            raise StoreError(f"{self.place} is read-only. Make it writable, or work on a copy.")
        while True:
            opened, connection = self._wait_for_lock(read_only)
            try:
                if not read_only:
                    self._cancel_replacement()
                # Between opening the file and locking it, another may have taken its place.
                is_current = self._identity() == opened
                if is_current and self._is_whole(connection):
                    return connection
                if not read_only and opened:
                    connection.execute("PRAGMA disable_checkpoint_on_shutdown")
            except BaseException:
                connection.close()
                raise
            connection.close()
            if is_current:
                raise self.damaged()

    def new_replacement(self) -> Path:
        """Where to write the file's replacement, while holding the write lock."""
        return scratch.new_path(self.path.parent, self._replacement)

    def replace_with(self, replacement: Path) -> None:
        """Call it with the file closed, as Windows cannot replace an open one. A writer that gets
        in before the swap deletes the replacement, so no write is lost."""
        try:
            replacement.replace(self.path)
        except (FileNotFoundError, PermissionError):
            raise StoreError(
                f"another process began to use {self.place}, so it was left as it was. Run the "
                "command again."
            ) from None

    def damaged(self) -> StoreError:
        """The error for a file that was cut short or corrupted."""
        return StoreError(
            f"{self.place} is damaged: part of the file is missing or changed, as after a copy "
            "that did not finish. Restore it from a backup."
        )

    def _cancel_replacement(self) -> None:
        for path in scratch.found_in(self.path.parent):
            if path.name.endswith(self._replacement):
                path.unlink(missing_ok=True)

    def _identity(self) -> tuple[int, int] | None:
        with suppress(FileNotFoundError):
            status = self.path.stat()
            return status.st_dev, status.st_ino
        return None

    def _is_whole(self, connection: Connection) -> bool:
        """DuckDB opens a file that was cut short, unless it needs the lost part at once."""
        sql = """SELECT block_size, total_blocks FROM pragma_database_size()
                 WHERE database_name = current_database()"""
        block_bytes, blocks = connection.execute(sql).fetchall()[0]
        present = (self.path.stat().st_size - _HEADER_BYTES) // max(block_bytes, 1)
        # Free blocks at the end need not be in the file, so that count can only acquit it.
        return present >= blocks or present >= _blocks_needed(connection)

    @property
    def has_log(self) -> bool:
        """Whether a write-ahead log lies beside it, which may hold changes that the file lacks."""
        return os.access(self._log, os.F_OK)

    def _wait_for_lock(self, read_only: bool) -> tuple[tuple[int, int] | None, Connection]:
        settings = {**SETTINGS, "storage_compatibility_version": STORAGE_VERSION}
        give_up = time.monotonic() + LOCK_WAIT_SECONDS
        while True:
            opened = self._identity()
            try:
                # Without the prefix, DuckDB opens x.csv as a database in memory and loses writes.
                return opened, duckdb.connect(f"duckdb:{self.path}", read_only, settings)
            except duckdb.Error as error:
                message = str(error).replace(str(self.path), "")
                if "not a valid DuckDB database" in message:
                    raise self._not_a_store() from None
                if not (_OPEN_HERE.search(message) or _LOCKED.search(message)):
                    raise
                if time.monotonic() > give_up:
                    raise self._in_use(message) from None
                time.sleep(_LOCK_RETRY_SECONDS)

    def _in_use(self, message: str) -> StoreError:
        named = _HOLDER.search(message)
        holder = named[1] if named else "another process"
        if _OPEN_HERE.search(message):
            holder = "this program"
        return StoreError(
            f"{self.place} is in use by {holder}. Close it there, or try again later."
        )

    def _not_a_store(self) -> StoreError:
        return StoreError(f"{self.place} is not a cistore store. Leave it, and {other_store()}.")


def _blocks_needed(connection: Connection) -> int:
    """How many blocks the file must have to reach the last one that a table uses."""
    sql = "SELECT table_name FROM duckdb_tables() WHERE schema_name = 'main' AND NOT temporary"
    blocks: list[int | None] = []
    for (table,) in connection.execute(sql).fetchall():
        sql = """SELECT unnest(additional_block_ids || [block_id])
                 FROM pragma_storage_info(?) WHERE persistent"""
        blocks += (block for (block,) in connection.execute(sql, [identifier(table)]).fetchall())
    return max((block + 1 for block in blocks if block is not None), default=0)
